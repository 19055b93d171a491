import { basename } from "node:path";
import type { ParsedCommands } from "../../../../agents/mod.ts";

const MAX_SUBCOMMAND_WORDS = 3;
const MAX_PREFIX_LENGTH = 60;
const SUBCOMMAND = /^[a-z][\w:-]*$/i;

const names = (list: string): RegExp => new RegExp(`^(${list.trim().split(/\s+/).join("|")})[\\d.]*$`, "i");

/** Programs whose further arguments can run, send or destroy anything, whatever the first ones are. */
const NEVER = names(`
  sudo doas su pkexec runuser env xargs eval exec source command builtin time timeout nice ionice nohup setsid stdbuf
  watch parallel busybox chroot unshare nsenter flock script strace gdb ssh scp rsync curl wget nc socat find fd awk gawk
  sed rm rmdir mv cp ln dd tee chmod chown kill pkill killall tar cd export alias trap open xdg-open cmd powershell pwsh
  osascript`);
/** Programs that take a script. A rule must name it. */
const INTERPRETERS = names(
  "sh bash zsh dash ksh fish csh tcsh python pypy py node nodejs tsx ts-node ruby perl php lua Rscript java",
);
/** Programs that do nearly anything, depending on a subcommand. A rule must name it. */
const MULTI_TOOLS = names(`
  git gh npm npx pnpm pnpx yarn bun bunx deno cargo go docker podman kubectl uv uvx pip pipx poetry bundle dotnet conda
  mise nix brew apt apt-get systemctl`);
/** Subcommands that run whatever is named next. */
const RUNNERS = /^(run|run-script|exec|x|dlx|task|eval|shell)$/;

/**
 * The prefix that "Always allow" offers for a single command: the agent's suggestion without the arguments that vary,
 * or with more of the command where the suggestion is as wide as `npm run`. Undefined if no prefix is narrow enough.
 */
export function prefixToOffer({ words: [command, another], suggestedPrefix }: ParsedCommands): string[] | undefined {
  if (!command || another || !suggestedPrefix) return undefined;
  const firstArgument = suggestedPrefix.findIndex((word, index) => index > 0 && !SUBCOMMAND.test(word));
  const subcommands = Math.min(firstArgument < 0 ? suggestedPrefix.length : firstArgument, MAX_SUBCOMMAND_WORDS);
  const needed = wordsNeeded(command);
  const prefix = command.slice(
    0,
    Math.max(needed ?? 0, subcommands > 1 || needed !== 1 ? subcommands : suggestedPrefix.length),
  );
  const isReadable = prefix.every((word) => /^[\w@%+=:,./-]+$/.test(word)) &&
    prefix.join(" ").length <= MAX_PREFIX_LENGTH;
  return needed && isReadable ? prefix : undefined;
}

/** How many of a command's words it takes to say what runs. Undefined if no number does. */
function wordsNeeded([path = "", ...rest]: string[]): number | undefined {
  // On Windows, NPX.cmd is npx.
  const program = basename(path).toLowerCase().replace(/\.(exe|cmd|bat|ps1)$/, "");
  const [first = "", second = ""] = rest;
  const isName = (word: string): boolean => /^[^-]/.test(word);
  const after = (count: number): number | undefined => {
    const inner = rest.slice(count - 1);
    const needed = isName(inner[0] ?? "") ? wordsNeeded(inner) : undefined;
    return needed && count + needed;
  };
  if (NEVER.test(program) || program === "." || program === "") return undefined;
  if (INTERPRETERS.test(program)) {
    if (first === "-m" && /^py/.test(program)) return isName(second) ? after(2) : undefined;
    return isName(first) && !first.startsWith("/dev/") ? 2 : undefined;
  }
  if (!MULTI_TOOLS.test(program)) return 1;
  if (/x$/.test(program) && program !== "nix") return after(1);
  if (!SUBCOMMAND.test(first) || first === "eval" || (program === "git" && first === "config")) return undefined;
  if (/^(docker|podman|kubectl)$/.test(program) && RUNNERS.test(first)) return undefined;
  return RUNNERS.test(first) ? after(2) : 2;
}

/** For each program that only reads, the options with which it still does, and follows no link that it finds. */
const READERS = new Map([
  ...["cat", "head", "tail", "wc", "nl", "pwd"].map((name) => [name, /^-[a-zA-Z\d]+$/] as const),
  ["ls", /^-[a-zA-KM-Z\d]+$/],
  ["grep", /^(-[a-eg-zA-QT-Z\d]+|--(include|exclude|exclude-dir)=.*|--)$/],
  ["rg", /^(-[nilwFSsvcogtTeuABCm\d]+|--(files|hidden|line-number|no-heading|glob|type)|--)$/],
  ["sed", /^-n$/],
]);

/** The arguments that may name files, if the command does nothing but read them. Otherwise undefined. */
export function filesReadBy([program = "", ...rest]: string[]): string[] | undefined {
  const options = READERS.get(program);
  const operands = rest.filter((word) => !word.startsWith("-"));
  if (!options || rest.some((word) => word.startsWith("-") && !options.test(word))) return undefined;
  return program !== "sed" || /^\d+(,(\d+|\$))?p$/.test(operands[0] ?? "") ? operands : undefined;
}

// Each real shell loads the script that the program prints, and asks the program at each Tab.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { COMPLETION_SCRIPTS } from "../../../cli/completions/scripts.ts";
import { withDeadline } from "../../support/emulator/waiters.ts";
import { putProductOnPath } from "../../support/packaging/product_on_path.ts";
import { pinnedFish, pinnedPowerShell, pinnedZsh, POWERSHELL_VARIABLES } from "../../support/packaging/programs.ts";
import { makeHome, runInHome } from "../../support/product.ts";

const TYPED = ["lis", "mcp --toolsets=read,w", "archive import expo"];

function homeWithProduct(files = {}) {
  const home = makeHome({ files: { "~/export.json": "", ...files }, env: { TERM: "dumb", ...POWERSHELL_VARIABLES } });
  putProductOnPath(home);
  return home;
}

/** Types each line and a Tab in a terminal, and gives what the line has become. */
async function pressTab(shell, home) {
  const child = spawn("script", ["-qec", shell, "/dev/null"], { env: home.env, cwd: home.path });
  // Ctrl+A goes to the start, where `printf` makes the shell show the line instead of running it.
  const keys = [...TYPED.map((line) => `discord-nova ${line}\t\x01printf '<%s>' \r`), "exit\r"];
  let [shown, sinceKeys] = ["", ""];
  child.stdout.on("data", (text) => {
    shown += text;
    if (keys.length === 0 || !/(^|\n|>)[^\n]*ready \d+:/.test(sinceKeys += text)) return;
    const prompts = new Set(shown.match(/ready \d+:/g)).size;
    if (prompts <= TYPED.length + 1 - keys.length) return;
    sinceKeys = "";
    child.stdin.write(keys.shift());
  });
  await withDeadline(once(child, "close"), `${shell} to end`).finally(() => child.kill());
  return [...shown.matchAll(/<discord-nova>((?:<[^<>]+>)+)/g)].map(([, words]) =>
    words.slice(1, -1).replaceAll("><", " ")
  );
}

const COMPLETED = ["listen", "mcp --toolsets=read,web", "archive import export.json"];

Deno.test("bash completes a command, a value and a file", async () => {
  using home = homeWithProduct({ "~/.bashrc": `PS1='ready \\#:'; eval "$(discord-nova completions bash)"` });
  assert.deepEqual(await pressTab("bash --rcfile .bashrc", home), COMPLETED);
});

Deno.test("zsh completes a command, a value and a file, from a file in fpath", async () => {
  using home = homeWithProduct({
    "~/functions/_discord-nova": COMPLETION_SCRIPTS.zsh,
    "~/.zshrc": "PS1='ready %h:'; bindkey -e; fpath=(~/functions $fpath); autoload compinit; compinit -uD",
  });
  assert.deepEqual(await pressTab(`${pinnedZsh()} --no-globalrcs`, home), COMPLETED);
});

Deno.test("fish completes a command with its description, a value and a file", async () => {
  using home = homeWithProduct({ "~/completions.fish": COMPLETION_SCRIPTS.fish });
  const script = ["source completions.fish", ...TYPED.map((line) => `complete -C 'discord-nova ${line}'`)].join("\n");
  const { stdout, stderr } = await runInHome(["-c", script], home, "", { command: pinnedFish(), args: [] });
  assert.match(stdout, /^listen\thave Nova answer.*\n--toolsets=read,web\t.*\nexport.json\b.*\n$/, stderr);
});

Deno.test("PowerShell completes a command, a value after a space, and a file", async () => {
  using home = homeWithProduct();
  const script = `discord-nova completions powershell | Out-String | Invoke-Expression
    foreach ($line in 'lis', 'listen --effort ', 'mcp --toolsets read,w', 'archive import expo') {
      $all = "discord-nova $line"; $found = TabExpansion2 $all $all.Length
      $all.Substring(13, $found.ReplacementIndex - 13) + ($found.CompletionMatches.CompletionText -join '|')
    }`;
  const { stdout, stderr } = await runInHome(["-c", script], home, "", { command: pinnedPowerShell(), args: ["-nop"] });
  assert.deepEqual(stdout.trim().split("\n"), [
    "listen",
    "listen --effort low|medium|high",
    "mcp --toolsets read,web",
    "archive import ./export.json",
  ], stderr);
});

import { readLimited } from "../../../host/read_limited.ts";
import { sanitizeErrorText } from "../../../host/sanitize_error_text.ts";
import { UserError } from "../../../host/user_error.ts";
import type { CodingPlan } from "./plan.ts";

const GIT_MS = 120_000;
export const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
/** Settings that keep git from running hooks or a file monitor, and from entering submodules. */
const INERT_SETTINGS: [string, string][] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["core.quotePath", "false"],
  ["submodule.recurse", "false"],
  ["diff.ignoreSubmodules", "dirty"],
];
/** Flags that keep `diff` from running a program. A submodule has settings of its own, so it is never looked into. */
export const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--ignore-submodules=dirty",
  "--submodule=short",
];

/** Nova's own calls of git in one folder. An agent can edit the repository's settings, so no program named there runs. */
export class Git {
  constructor(private readonly program: CodingPlan["git"], readonly folder: string) {}

  async run(...args: string[]): Promise<string> {
    const { code, output, stderr } = await this.#spawn(args, await this.#safeSettings());
    // With --no-index, 1 means that the files differ.
    if (code === 0 || (code === 1 && args.includes("--no-index"))) return output;
    throw new UserError(
      `git ${args[0]} failed: ${sanitizeErrorText(/^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? stderr)}`,
    );
  }

  /** Like `run`, but gives undefined if git fails, which is how some of its commands say no. */
  ask(...args: string[]): Promise<string | undefined> {
    return this.run(...args).then((output) => output.replace(/\n$/, ""), () => undefined);
  }

  async list(...args: string[]): Promise<string[]> {
    return (await this.run(...args)).split("\0").filter(Boolean);
  }

  /** Each entry is two letters of state, a space, and a path from the top of the repository. */
  status(...more: string[]): Promise<string[]> {
    return this.list("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", ...more);
  }

  /**
   * Settings that turn off the repository's filters and hooks, read for each call since a turn may add some.
   * A filter runs on `status`, `diff` and a checkout; the owner's global ones, such as Git LFS's, stay.
   * A hook that the settings name ignores `core.hooksPath`.
   */
  async #safeSettings(): Promise<[string, string][]> {
    const { output } = await this.#spawn(["config", "-z", "--show-scope", "--name-only", "--list"], INERT_SETTINGS);
    const filters = [...output.matchAll(/(?:^|\0)(?:local|worktree)\0(filter\.[^\0]*)\.\w+(?=\0)/g)];
    const hooks = [...output.matchAll(/\0(hook\.[^\0]*)\.(?:command|event)(?=\0)/g)];
    return [
      ...INERT_SETTINGS,
      ...hooks.map(([, hook]): [string, string] => [`${hook}.enabled`, "false"]),
      ...filters.flatMap(([, filter]) =>
        ["clean", "smudge", "process", "required"].map((key): [string, string] => [`${filter}.${key}`, ""])
      ),
    ];
  }

  async #spawn(
    args: string[],
    settings: [string, string][],
  ): Promise<{ code: number; output: string; stderr: string }> {
    if (!this.program) throw new UserError("That needs git, which is not on the listener's PATH.");
    const env = {
      ...this.program.environment,
      ...Object.fromEntries(
        settings.flatMap((
          [key, value],
          index,
        ) => [[`GIT_CONFIG_KEY_${index}`, key], [`GIT_CONFIG_VALUE_${index}`, value]]),
      ),
      GIT_CONFIG_COUNT: `${settings.length}`,
      // A partial clone would fetch what it lacks, by a command that its settings name.
      GIT_ALLOW_PROTOCOL: "none",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_LITERAL_PATHSPECS: "1",
      LC_ALL: "C",
    };
    const child = new Deno.Command(this.program.command, {
      args: ["-C", this.folder, ...args],
      clearEnv: true,
      env,
      stdin: "null",
      stdout: "piped",
      stderr: "piped",
      signal: AbortSignal.timeout(GIT_MS),
    }).spawn();
    const [bytes, stderr, { code }] = await Promise.all([
      readLimited(child.stdout, MAX_OUTPUT_BYTES),
      child.stderr.text(),
      child.status,
    ]);
    if (!bytes) throw new UserError(`git ${args[0]} printed more than 8 MiB, which is too much to show.`);
    return { code, output: new TextDecoder().decode(bytes), stderr };
  }
}

import { Buffer } from "node:buffer";
import { readLimited } from "../../../../host/read_limited.ts";
import { sanitizeErrorText } from "../../../../host/sanitize_error_text.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { CodingPlan } from "../settings/plan.ts";

export type Setting = [key: string, value: string];

const GIT_MS = 120_000;
const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
/** Settings that keep git from running hooks or a file monitor, and from entering submodules. */
export const INERT_SETTINGS: Setting[] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["core.quotePath", "false"],
  // Nova's own indexes are whole, and leave no shared part in the repository.
  ["core.splitIndex", "false"],
  // Recovery relies on files being written one by one, in order.
  ["checkout.workers", "1"],
  ["submodule.recurse", "false"],
  ["diff.ignoreSubmodules", "dirty"],
];
/** Settings that name a program which Git LFS, as a global filter, would run. */
const RUN_BY_LFS =
  /^(lfs\.(extension\..*\.(clean|smudge)|customtransfer\..*\.path)|core\.(sshcommand|askpass)|credential\.(.*\.)?helper)$/is;
/** Flags that keep `diff` from running a program. A submodule has settings of its own, so it is never looked into. */
export const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--ignore-submodules=dirty",
  "--submodule=short",
];

export interface GitOptions {
  /** More environment variables, such as `GIT_INDEX_FILE`. */
  variables?: Record<string, string>;
  /** Given for a repository of Nova's own, whose settings need no checking. */
  settings?: Setting[];
  maxOutputBytes?: number;
  /** Untracked files that a checkpoint treats as ignored. */
  neverSaved?: RawPath[];
}

export interface GitResult {
  code: number;
  bytes: Buffer;
  stderr: string;
}

/** A path with one character for each byte, since a file's name need not be UTF-8. */
export type RawPath = string;

export const decodePath = (path: RawPath): string => Buffer.from(path, "latin1").toString();

/** Nova's own calls of git in one folder. An agent can edit the repository's settings, so no program named there runs. */
export class Git {
  constructor(readonly program: CodingPlan["git"], readonly folder: string, readonly options: GitOptions = {}) {}

  /** The same repository, with more environment variables. */
  with(variables: Record<string, string>): Git {
    const { program, folder, options } = this;
    return new Git(program, folder, { ...options, variables: { ...options.variables, ...variables } });
  }

  /** The same repository, with its settings read only once. For a series of calls while its agent is idle. */
  async pinned(): Promise<Git> {
    return new Git(this.program, this.folder, { ...this.options, settings: await this.safeSettings() });
  }

  async run(...args: string[]): Promise<string> {
    return outputOf(args, await this.attempt(args)).toString();
  }

  /** Like `run`, for a command that prints one line. */
  async line(...args: string[]): Promise<string> {
    return (await this.run(...args)).replace(/\n$/, "");
  }

  /** Runs a command whose input and output are lists that end each entry with NUL, and that hold `RawPath`s. */
  async raw(args: string[], input?: string[]): Promise<string[]> {
    const bytes = input && Buffer.from(input.map((entry) => `${entry}\0`).join(""), "latin1");
    return outputOf(args, await this.attempt(args, bytes)).toString("latin1").split("\0").filter(Boolean);
  }

  /** Runs a command, and leaves its exit code to the caller. */
  async attempt(args: string[], input?: Uint8Array): Promise<GitResult> {
    return this.#spawn(args, await this.safeSettings(), input);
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
   * Settings that turn off the repository's filters, merge drivers and hooks, read for each call since a turn may add some.
   * A filter runs on `status`, `diff` and a checkout; the owner's global ones, such as Git LFS's, stay.
   * A hook that the settings name ignores `core.hooksPath`.
   */
  async safeSettings(): Promise<Setting[]> {
    if (this.options.settings) return this.options.settings;
    const { bytes, code } = await this.#spawn(
      ["config", "-z", "--show-scope", "--name-only", "--list"],
      INERT_SETTINGS,
    );
    // An empty list from a git that was killed would leave every filter on.
    if (code > 128) throw new UserError("git config failed: it was cut off");
    const output = bytes.toString();
    const ownKeys = [...output.matchAll(/(?:^|\0)(?:local|worktree)\0([^\0]*)/g)].map(([, key = ""]) => key);
    const drivers = ownKeys.filter((key) => /^merge\..*\.driver$/s.test(key));
    const filters = ownKeys.flatMap((key) => /^(filter\..*)\.\w+$/s.exec(key)?.[1] ?? []);
    const hooks = [...output.matchAll(/\0(hook\.[^\0]*)\.(?:command|event)(?=\0)/g)];
    return [
      ...INERT_SETTINGS,
      // Credential helpers add up, and only an empty one clears the list.
      ...ownKeys.filter((key) => RUN_BY_LFS.test(key)).map((
        key,
      ): Setting => [key, key.endsWith(".helper") ? "" : "false"]),
      // A driver that fails leaves its file in conflict.
      ...drivers.map((key): Setting => [key, "false"]),
      ...hooks.map(([, hook]): Setting => [`${hook}.enabled`, "false"]),
      ...filters.flatMap((filter) =>
        ["clean", "smudge", "process", "required"].map((key): Setting => [`${filter}.${key}`, ""])
      ),
    ];
  }

  async #spawn(args: string[], settings: Setting[], input?: Uint8Array): Promise<GitResult> {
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
      ...this.options.variables,
    };
    const child = new Deno.Command(this.program.command, {
      args: ["-C", this.folder, ...args],
      clearEnv: true,
      env,
      stdin: input ? "piped" : "null",
      stdout: "piped",
      stderr: "piped",
      signal: AbortSignal.timeout(GIT_MS),
    }).spawn();
    const limit = this.options.maxOutputBytes ?? MAX_OUTPUT_BYTES;
    const [bytes, stderr, { code }] = await Promise.all([
      readLimited(child.stdout, limit),
      child.stderr.text(),
      child.status,
      // If git ends before it has read its input, its exit code says why.
      input && ReadableStream.from([input]).pipeTo(child.stdin).catch(() => {}),
    ]);
    if (!bytes) {
      throw new UserError(`git ${args[0]} printed more than ${limit / 2 ** 20} MiB, which is too much to show.`);
    }
    return { code, bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), stderr };
  }
}

/** Thrown when git could not take a lock: another git is at work, or one that was killed has left the file behind. */
export class GitLockedError extends UserError {
  override name = "GitLockedError";

  constructor(readonly path: string) {
    super(`The repository is locked by \`${path}\`. Another git is at work there, or one was cut off.`);
  }
}

function outputOf(args: string[], { code, bytes, stderr }: GitResult): Buffer {
  // With --no-index, 1 means that the files differ.
  if (code === 0 || (code === 1 && args.includes("--no-index"))) return bytes;
  const lock = /Unable to create '(.*\.lock)': File exists/.exec(stderr)?.[1];
  if (lock) throw new GitLockedError(lock);
  const why = /^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? (stderr || "it was cut off");
  throw new UserError(`git ${args[0]} failed: ${sanitizeErrorText(why)}`);
}

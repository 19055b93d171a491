import { join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { realPathOf } from "../../../../host/roots.ts";
import { UserError } from "../../../../host/user_error.ts";
import { openWorktree } from "../checkout/checkout.ts";
import { Git } from "../checkout/git.ts";
import { restoreFiles } from "../landing/files.ts";
import { fileNames } from "../landing/text.ts";
import type { Workspace } from "../settings/plan.ts";
import type { Preview } from "./preview.ts";
import type { CodingContext, Session, Sessions } from "../sessions/sessions.ts";
import { type Difference, fingerprintsIn, unpreparedIn } from "../checkout/worktree_files.ts";
import { setupRunOf } from "../settings/worktree_plan.ts";
import { forkRefOf, StoredWorktree } from "../checkout/worktree_store.ts";
import { secretsAmong } from "./secrets.ts";

const OUTPUT_KEPT = 8192;
const LINES_SHOWN = 15;
const LINE_LENGTH = 200;

/** A workspace's `setup` has failed, or waits for approval. The owner can have it run, or go on without it. */
export class SetupError extends UserError {
  override name = "SetupError";

  /** `unapproved` is the commit on which it would run, if that is what it waits for. */
  constructor(message: string, readonly unapproved?: string) {
    super(message);
  }
}

/** Brings worktrees to where an agent can start: checked out, with copied files, set up, and with a fork's files. */
export class WorktreePreparer {
  /** By workspace, how many of its `setup` commands are running. */
  readonly #running = new Map<string, number>();
  #sweep: Promise<void> = Promise.resolve();

  constructor(private readonly context: CodingContext, private readonly sessions: Sessions) {}

  /** Does the steps that a session's worktree still lacks, and gives remarks for the owner. */
  async prepare(session: Session, preview: Preview | undefined, signal: AbortSignal): Promise<string[]> {
    const stored = StoredWorktree.of(session, this.sessions);
    if (!stored || (stored.exists && stored.record.step === "ready")) return [];
    const workspace = this.sessions.workspace(session.workspaceId);
    const git = new Git(this.sessions.plan.git, stored.path);
    preview?.showStep(`Making a worktree on ${stored.branch}`);
    const { root, remarks = [] } = await openWorktree(stored, this.sessions);
    const wasCutOff = stored.record.step === "fork";
    if (stored.record.step === "setup" && workspace.setup) {
      await assertApproved(stored, git, new Git(git.program, workspace.real), remarks);
      // What the owner has changed since an earlier try is theirs, and must not pass for the command's.
      const owners = await unpreparedIn(git, stored.record.prepared);
      const show = (line: string): void => preview?.showStep(`Setting up: ${line}`);
      const folder = join(stored.name, relative(realPathOf(stored.path), root));
      const failure = await this.#runSetup(workspace, folder, session.memberId ? undefined : show, signal);
      const { prepared, copied = [] } = stored.record;
      // The owner may have edited meanwhile too. So only ignored folders, such as node_modules, pass for the command's.
      const isInstalled = ({ state, path }: Difference): boolean =>
        state === "!!" && path.endsWith("/") && !owners.some((one) => one.path === path) &&
        !copied.some((file) => file.startsWith(path));
      stored.change({ prepared: { ...prepared, ...await fingerprintsIn(git, isInstalled) } });
      signal.throwIfAborted();
      if (failure) throw new SetupError([failure, ...remarks].join("\n"));
    }
    // A fork's uncommitted files come last, since `setup` runs outside every sandbox and an agent wrote them.
    stored.change({ step: "fork" });
    const { fork } = stored.record;
    const edited = fork ? await restoreFiles(git, this.sessions, fork.commit, wasCutOff) : [];
    if (edited.length > 0) remarks.push(`Not copied from the original, as it was changed here: ${fileNames(edited)}`);
    stored.change({ step: "ready" });
    if (fork) await git.ask("update-ref", "-d", `refs/nova/${forkRefOf(stored.name)}`);
    preview?.showStep("The worktree is ready");
    return remarks;
  }

  /** Says how the command failed, if it did. Without `show`, neither the command nor its output is given away. */
  async #runSetup(
    { id, setup = "", setupTimeoutMs, variables }: Workspace,
    folder: string,
    show: ((line: string) => void) | undefined,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { host, clock } = this.context;
    const secrets = secretsAmong(Object.values(variables));
    const redact = (text: string): string =>
      secrets.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), host.redact(text));
    const output = new OutputEnd(redact, show);
    show?.(redact(setup));
    const late = new AbortController();
    await this.#count(id, 1);
    const timer = clock.after(setupTimeoutMs, () => late.abort());
    const pipes = { stdin: ReadableStream.from<Uint8Array<ArrayBuffer>>([]), stdout: output.writable, folder };
    const ending = await host.runCommand(setupRunOf(id), pipes, AbortSignal.any([signal, late.signal]))
      .finally(() => (timer.cancel(), this.#count(id, -1)));
    if (ending.code === 0 && !late.signal.aborted) return undefined;
    const how = late.signal.aborted
      ? `did not finish within its ${Number((setupTimeoutMs / 60_000).toFixed(2))} min, so I stopped it`
      : ending.failure;
    const lead = `The worktree's setup ${how}. The agent has not started.`;
    if (!show) return lead;
    await output.closed;
    const lines = [`$ ${redact(setup).split("\n")[0]}`, ...output.lines(true), ending.errorOutput.trim()];
    const shown = lines.filter(Boolean).map((line) => line.slice(0, LINE_LENGTH).toWellFormed());
    return `${lead}\n\`\`\`\n${shown.join("\n").replaceAll("``", "`\u200b`")}\n\`\`\``;
  }

  /** Counts a start or an end. While no command runs, ends what earlier ones started outside their process group. */
  async #count(workspaceId: string, change: 1 | -1): Promise<void> {
    const before = this.#running.get(workspaceId) ?? 0;
    this.#running.set(workspaceId, before + change);
    if (before > 0 && before + change > 0) return await this.#sweep;
    await (this.#sweep = this.#sweep.then(() => this.context.host.processes.killLeftovers(setupRunOf(workspaceId)))
      .catch(() => {}));
  }
}

/** Throws if `setup` could run a script from commits that the owner has neither merged nor approved it for. */
async function assertApproved({ record }: StoredWorktree, git: Git, main: Git, remarks: string[]): Promise<void> {
  const head = await git.line("rev-parse", "--verify", "HEAD");
  if (head === record.approvedCommit) return;
  const owners = ["HEAD", ...record.baseBranch ? [`refs/heads/${record.baseBranch}`] : []];
  const unmerged = ["--ignore-missing", head, "--not", ...owners, "--"];
  if (!await main.line("rev-list", "-1", ...unmerged)) return;
  const files = await main.raw(["log", "--no-show-signature", "--format=", "--name-only", "-m", "-z", ...unmerged]);
  const question = "The workspace's setup runs outside any sandbox, and could run a script that an agent wrote. " +
    `This branch has unmerged commits, which change ${fileNames([...new Set(files)]) || "no file"}. Run it?`;
  throw new SetupError([question, ...remarks].join("\n"), head);
}

/** Keeps the end of a command's output, and reports its latest line. */
class OutputEnd {
  readonly writable: WritableStream<Uint8Array<ArrayBuffer>>;
  /** The stream comes from the launcher by itself, so it may end after the command has. */
  readonly closed: Promise<void>;
  #text = "";
  #isCut = false;

  constructor(private readonly redact: (text: string) => string, onLine?: (line: string) => void) {
    const decoder = new TextDecoder();
    const { promise, resolve } = Promise.withResolvers<void>();
    this.closed = promise;
    this.writable = new WritableStream({
      write: (bytes) => {
        const text = this.#text + decoder.decode(bytes, { stream: true });
        this.#isCut ||= text.length > OUTPUT_KEPT;
        this.#text = text.slice(-OUTPUT_KEPT);
        const last = this.lines(false).at(-1);
        if (last) onLine?.(last);
      },
      close: () => resolve(),
      abort: () => resolve(),
    });
  }

  /** Only whole lines are given, since a part of a line could be part of a secret. */
  lines(hasEnded: boolean): string[] {
    return this.redact(stripVTControlCharacters(this.#text)).split(/[\r\n]/)
      .slice(this.#isCut ? 1 : 0, hasEnded ? undefined : -1).filter((line) => line.trim()).slice(-LINES_SHOWN);
  }
}

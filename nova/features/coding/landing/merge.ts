import { basename, dirname } from "node:path";
import { isWithin } from "../../../../host/roots.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Reply } from "../../../api/command.ts";
import type { Button } from "../../../api/messenger.ts";
import type { Records } from "../../../api/store.ts";
import { countOf } from "../../../api/wording.ts";
import { statOf } from "../checkout/checkout.ts";
import { Git, GitLockedError, type RawPath } from "../checkout/git.ts";
import { applyLastCommit, BranchMovedError, isAncestor, landingGit, type LastCommit, tipOf } from "./branch.ts";
import { changesBetween, reversed, stage, surveyFiles, withoutSubmodules, writeFiles } from "./files.ts";
import { checkoutOf, locksIn, type MergePlan } from "./merge_plan.ts";
import { landingButton, type LandingRequest } from "./request.ts";
import { asCode, fileNames } from "./text.ts";
import { whyOf } from "./undo.ts";
import { openScratch } from "../checkout/saved_files.ts";
import type { CodingContext, Session, Sessions } from "../sessions/sessions.ts";

/** An approved merge, stored as JSON before anything is changed, and deleted when the owner is owed its outcome. */
interface MergeIntent extends Pick<MergePlan, "base" | "from" | "to" | "folder"> {
  id: string;
  sessionId: string;
  channelId: string;
  /** The workspace, which outlasts the session's worktree. */
  repository: string;
  branch: string;
  lastCommit?: LastCommit;
  summary: string;
  /** How far the files of the base's checkout have got. */
  files?: "writing" | "written" | "reverting";
}

/**
 * Carries out approved merges, in git's own order: files, index, branch. Each step can be done again, and overwrites
 * only what the base's commit holds, so a kill loses nothing and the next start goes on.
 */
export class Merges {
  readonly #records: Records<MergeIntent>;

  constructor(private readonly context: CodingContext, private readonly sessions: Sessions) {
    this.#records = context.store.records("coding_merges");
  }

  start({ id: sessionId, channelId, workspaceId }: Session, plan: MergePlan): Promise<Reply> {
    const { source: { branch, lastCommit }, base, from, to, folder, commits, changes } = plan;
    const summary = `${countOf(commits.length + (lastCommit ? 1 : 0), "commit")}, ${countOf(changes.length, "file")}`;
    const repository = this.sessions.workspace(workspaceId).real;
    const id = crypto.randomUUID();
    this.#records.save({ id, sessionId, channelId, repository, branch, lastCommit, base, from, to, folder, summary });
    return this.#finish(id);
  }

  /** Goes on with a session's merge that was cut off, if it has one. */
  resume(sessionId?: string): Promise<Reply> | undefined {
    const intent = this.#records.all().find((one) => one.sessionId === sessionId);
    return intent && this.#finish(intent.id);
  }

  async recover(): Promise<void> {
    for (const { id } of this.#records.all()) await this.#finish(id);
  }

  /** Deletes the lock files that the owner was shown, unless a git has taken them anew. */
  async unlock({ sessionId, locks = {} }: LandingRequest): Promise<void> {
    const { sessions } = this;
    const repository = this.#records.all().find((one) => one.sessionId === sessionId)?.repository ??
      sessions.workspace(sessions.get(`${sessionId}`)?.workspaceId).real;
    const git = await landingGit(sessions, repository);
    const common = await git.line("rev-parse", "--path-format=absolute", "--git-common-dir");
    using scratch = openScratch(sessions);
    for (const [path, time] of Object.entries(locks)) {
      if (!path.endsWith(".lock") || !isWithin(common, path) || timeOfLock(path) !== time) continue;
      // The listener writes to a repository only through git.
      const there = new Git(git.program, dirname(path), git.options).with({
        GIT_DIR: common,
        GIT_WORK_TREE: dirname(path),
      });
      await scratch.indexFor(there).run("clean", "-fxq", "--", basename(path));
    }
  }

  async #finish(id: string): Promise<Reply> {
    const { store, host, signal, messenger: { notifications } } = this.context;
    const intent = this.#get(id);
    const { sessionId, channelId, branch, base, to, summary } = intent;
    const tell = (text: string, buttons: Button[]): Reply => {
      notifications.add(`${id} ${crypto.randomUUID()}`, { channelId, text: host.redact(text), buttons });
      return { text, isToldAnyway: true };
    };
    const again = landingButton("Try again", "merge", { sessionId });
    let refusal: string | undefined;
    try {
      // A second try gets past a git that was killed.
      refusal = await this.#advance(intent).catch(() => this.#advance(this.#get(id)));
    } catch (error) {
      signal.throwIfAborted();
      const lead = `The merge into ${asCode(base)} is not finished, and nothing is lost. ${whyOf(error)}`;
      if (error instanceof GitLockedError) return tell(lead, [await this.#unlockButton(intent, error), again]);
      if (statOf(intent.repository)) return tell(lead, [again]);
      refusal = "Its repository is gone.";
    }
    return store.transaction(() => {
      this.#records.delete(id);
      if (refusal) return tell(`I did not merge into ${asCode(base)}. ${refusal}`, [again]);
      this.sessions.addNote(sessionId, `The owner committed the work so far on ${branch}, and merged it into ${base}.`);
      return tell(`Merged ${asCode(branch)} into ${asCode(base)}, now at ${asCode(to.slice(0, 7))}: ${summary}.`, [
        landingButton(`Push ${base}`.slice(0, 80), "push", { sessionId, branch: base }),
      ]);
    });
  }

  /** Returns once the base has the merge, or else with the reason why it never will. */
  async #advance(intent: MergeIntent): Promise<string | undefined> {
    const { sessions } = this;
    const { repository, base, branch, from, to, folder, lastCommit, files } = intent;
    const git = await landingGit(sessions, repository);
    const tip = await tipOf(git, base);
    if (tip && await isAncestor(git, to, tip)) return undefined;
    if (tip !== from || await checkoutOf(git, base, sessions) !== folder) {
      const rest = files && folder ? ` ${asCode(folder)} may have some of the merge's files, uncommitted.` : "";
      return `It was moved or left while the merge was under way.${rest}`;
    }
    try {
      if (lastCommit && !files && statOf(lastCommit.folder)) await applyLastCommit(lastCommit, sessions);
    } catch (error) {
      if (error instanceof BranchMovedError) return error.message;
      throw error;
    }
    const there = folder ? await landingGit(sessions, folder) : git;
    const edited = folder ? await this.#updateCheckout(there, intent) : undefined;
    if (edited) {
      return `Its checkout was edited meanwhile${edited.length > 0 ? `: ${fileNames(edited)}` : ""}. Those edits stay.`;
    }
    await there.run("update-ref", "-m", `merge ${branch} (Nova)`, `refs/heads/${base}`, to, from);
    if (await tipOf(git, base) === to) return undefined;
    throw new UserError("I could not confirm it.");
  }

  /** Brings the files and then the index to the merge. If the owner has edited any, it takes the rest back, and gives those. */
  async #updateCheckout(git: Git, intent: MergeIntent): Promise<RawPath[] | undefined> {
    const { sessions } = this;
    const all = await changesBetween(git, intent.from, intent.to);
    const changes = withoutSubmodules(all);
    const wasCutOff = intent.files !== undefined;
    if (intent.files !== "written") {
      const { pending, inTheWay } = await surveyFiles(git, sessions, changes, wasCutOff);
      if (inTheWay.length > 0 && !wasCutOff) return inTheWay;
      if (inTheWay.length > 0 || intent.files === "reverting") {
        this.#records.save({ ...intent, files: "reverting" });
        await writeFiles(git, sessions, (await surveyFiles(git, sessions, reversed(changes), true)).pending, true);
        return inTheWay;
      }
      this.#records.save({ ...intent, files: "writing" });
      await writeFiles(git, sessions, pending, wasCutOff);
      this.#records.save({ ...intent, files: "written" });
    }
    // What is staged already is the owner's, or the work of an earlier try.
    const staged = new Set(await git.raw(["diff-index", "--cached", "--no-renames", "--name-only", "-z", intent.from]));
    await stage(git, all.filter(({ path }) => !staged.has(path)));
  }

  async #unlockButton({ sessionId, folder, base, lastCommit }: MergeIntent, error: GitLockedError): Promise<Button> {
    const look = (path?: string, branch = ""): Promise<string[]> | [] =>
      path ? landingGit(this.sessions, path).then((git) => locksIn(git, branch)).catch(() => []) : [];
    const found = [...await look(folder, base), ...await look(lastCommit?.folder, lastCommit?.branch)];
    return unlockButton({ sessionId }, [error.path, ...found]);
  }

  #get(id: string): MergeIntent {
    const intent = this.#records.get(id);
    if (!intent) throw new UserError("That merge has ended.");
    return intent;
  }
}

/** Nova cannot tell a dead git's lock from a live one's, so removing it is the owner's decision. */
export function unlockButton(request: LandingRequest, paths: string[]): Button {
  const locks = Object.fromEntries(paths.map((path) => [path, timeOfLock(path)]));
  return landingButton("Remove the lock", "merge", { ...request, step: "unlock", locks });
}

const timeOfLock = (path: string): number => statOf(path)?.mtime?.getTime() ?? 0;

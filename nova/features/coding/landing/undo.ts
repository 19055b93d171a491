import { DAY_MS, HOUR_MS } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Reply } from "../../../api/command.ts";
import type { Records } from "../../../api/store.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { countOf, joinLines } from "../../../api/wording.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { decodePath, Git, type RawPath } from "../checkout/git.ts";
import { isAncestor } from "./branch.ts";
import { reversed, surveyFiles, writeFiles } from "./files.ts";
import { CheckpointStore } from "./checkpoint_store.ts";
import { landingButton, type LandingRequest } from "./request.ts";
import { asCode, fileNames } from "./text.ts";
import type { CodingContext, Session, Sessions } from "../sessions/sessions.ts";
import { copiedFilesIn } from "../checkout/worktree_store.ts";

const TURNS_KEPT = 20;
const KEPT_MS = 14 * DAY_MS;
const NAMES_FOR_AGENT = 50;

/** A turn that changed files. */
interface Checkpoint {
  id: string;
  at: number;
  /** HEAD before the turn, and how many commits the turn added to it. */
  head?: string;
  commits?: number;
  /** The branch that a worktree's work is meant for. */
  baseBranch?: string;
  /** A commit by which the turn brought in another branch's work. */
  merged?: string;
  isUndone?: boolean;
}

/** A session's checkpoints in one checkout. Stored as JSON. */
interface History {
  /** Also the name of the store's folder. */
  id: string;
  sessionId: string;
  sessionCreatedAt: number;
  root: string;
  channelId: string;
  usedAt: number;
  /** Oldest first. */
  checkpoints: Checkpoint[];
  /** The checkpoint that was made, undone or redone last, which `code undo` reverses. */
  latestId?: string;
  /** A turn whose "after" has not been saved yet. */
  running?: Checkpoint;
  /** Why the last turn has no checkpoint. */
  failure?: string;
  /** Written before an undo touches a file, and removed when it has ended. `skipped` has the files it is not to write. */
  intent?: { checkpointId: string; isRedo: boolean; id: string; skipped?: RawPath[] };
}

/** Saves the files before and after each turn, and puts either state back. */
export class Checkpoints {
  readonly #records: Records<History>;

  constructor(private readonly context: CodingContext, private readonly sessions: Sessions) {
    this.#records = context.store.records("coding_checkpoints");
  }

  /** Saves the files, and gives the function that saves them again. Neither throws: a turn runs without a checkpoint. */
  async begin(session: Session, { root, git, worktree }: Checkout): Promise<() => Promise<void>> {
    const { id: sessionId, createdAt: sessionCreatedAt, channelId } = session;
    const found = this.#historyOf(session, root) ??
      { id: crypto.randomUUID(), sessionId, sessionCreatedAt, root, checkpoints: [] };
    const history = this.#records.save({
      ...found,
      channelId,
      usedAt: Date.now(),
      intent: undefined,
      running: undefined,
    });
    try {
      const [store, head] = await Promise.all([this.#storeOf(history), git.ask("rev-parse", "--verify", "HEAD")]);
      const running = { id: crypto.randomUUID(), at: Date.now(), head, baseBranch: worktree?.baseBranch };
      await store.save(running.id, "before");
      this.#change(history, { running, failure: undefined });
      return () => this.#end({ ...history, running }, store);
    } catch (error) {
      this.#noteFailure(history, error);
      return () => Promise.resolve();
    }
  }

  /** At a start: ends the turns and the undos that a kill cut off. */
  async recover(): Promise<void> {
    for (const history of this.#records.all()) {
      if (history.running) await this.#end(history);
      if (!history.intent) continue;
      await this.#finish(history, history.intent, true).catch((error) =>
        this.context.messenger.notifications.add(`${history.intent?.id} unfinished`, {
          channelId: history.channelId,
          text: `A restart cut off an undo, and I could not finish it. ${whyOf(error)} \`code undo\` tries again.`,
        })
      );
    }
  }

  /** The ID of the checkpoint of a session's turn that began at that time, if the turn changed a file. */
  idSince(sessionId: string, startedAt: number): string | undefined {
    return this.#records.all().filter((history) => history.sessionId === sessionId)
      .flatMap(({ checkpoints }) => checkpoints).findLast(({ at }) => at >= startedAt)?.id;
  }

  async forgetOld(): Promise<void> {
    for (const { id } of this.#records.all().filter(({ usedAt }) => Date.now() - usedAt > KEPT_MS)) {
      await Deno.remove(this.sessions.ownFolder("checkpoints", id), { recursive: true }).catch(() => {});
      this.#records.delete(id);
    }
  }

  /** Without a checkpoint's ID, reverses the latest turn, undo or redo. `isEarlier` goes one more turn back. */
  async undo(session: Session, { root, git }: Checkout, request: LandingRequest, isEarlier: boolean): Promise<Reply> {
    if (await git.ask("rev-parse", "--git-dir") === undefined) throw new UserError("Undo needs a git repository.");
    const found = this.#historyOf(session, root);
    if (!found) throw new UserError("There is nothing to undo: no turn has changed a file here in the last 14 days.");
    const history = this.#change(found, { channelId: session.channelId, usedAt: Date.now() });
    if (history.intent) return this.#finish(history, history.intent, true);
    const checkpoint = chooseCheckpoint(history, request, isEarlier);
    const { id, at, isUndone = false } = checkpoint;
    const { isRedo = isUndone } = request;
    if (!isRedo) await assertNotMerged(git, checkpoint);
    const store = await this.#storeOf(history);
    const { changes, unsaved } = await store.changesOf(id);
    const { pending, inTheWay } = await surveyFiles(store.git, this.sessions, isRedo ? changes : reversed(changes));
    if (inTheWay.length > 0 && request.step !== "rest") {
      const rest = { sessionId: session.id, step: "rest", checkpointId: id, isRedo } as const;
      return {
        text: `I have changed nothing, because that would overwrite what was edited since: ${fileNames(inTheWay)}.`,
        failed: true,
        buttons: pending.length > 0 ? [landingButton(`${isRedo ? "Redo" : "Undo"} the rest`, "undo", rest)] : undefined,
      };
    }
    if (pending.length === 0) {
      if (changes.length > 0) this.#mark(history, id, isRedo);
      const state = `The files are already as they were ${isRedo ? "after" : "before"} the turn of ${timeOf(at)}.`;
      return { text: joinLines(changes.length > 0 && state, unsavedLine(unsaved)) };
    }
    await store.secure(id);
    const written = new Set(pending.map(({ path }) => path));
    const skipped = changes.map(({ path }) => path).filter((path) => !written.has(path));
    const intent = { checkpointId: id, isRedo, id: crypto.randomUUID(), skipped };
    this.#change(history, { intent });
    return this.#finish(history, intent, false).catch(() => this.#finish(history, intent, true)).catch((error) => {
      throw new UserError(`That was cut off part way. ${whyOf(error)} Nothing is lost, and \`code undo\` finishes it.`);
    });
  }

  /** Writes the files, checks them, and tells the owner and the agent. Any part of it can be done again. */
  async #finish(history: History, intent: NonNullable<History["intent"]>, wasCutOff: boolean): Promise<Reply> {
    const { context, sessions } = this;
    const { checkpointId, isRedo } = intent;
    const store = await this.#storeOf(history);
    const { changes: forward, unsaved } = await store.changesOf(checkpointId);
    const changes = isRedo ? forward : reversed(forward);
    const skipped = new Set(intent.skipped);
    const wanted = changes.filter(({ path }) => !skipped.has(path));
    await writeFiles(
      store.git,
      sessions,
      (await surveyFiles(store.git, sessions, wanted, wasCutOff)).pending,
      wasCutOff,
    );
    const after = await surveyFiles(store.git, sessions, changes);
    const pending = after.pending.map(({ path }) => path);
    const unwritten = pending.filter((path) => !skipped.has(path));
    if (unwritten.length > 0) throw new UserError(`Git did not write ${fileNames(unwritten)}.`);
    const inTheWay = [...after.inTheWay, ...pending];

    const { sessionId, channelId, checkpoints } = history;
    const position = checkpoints.findIndex(({ id }) => id === checkpointId);
    const { at = 0, commits = 0 } = checkpoints[position] ?? {};
    const earlier = !isRedo && checkpoints.slice(0, position).findLast(({ isUndone }) => !isUndone);
    const kept = new Set(inTheWay);
    const paths = changes.map(({ path }) => path).filter((path) => !kept.has(path));
    const text = joinLines(
      `${isRedo ? "Redone. I brought" : "Undone. I took"} back the turn of ${timeOf(at)}: ${
        fileNames(paths) || "no file"
      }.`,
      inTheWay.length > 0 && `Left alone, since they were edited: ${fileNames(inTheWay)}.`,
      !isRedo && commits > 0 && `The branch keeps the turn's ${countOf(commits, "commit")}, so this is uncommitted.`,
      !isRedo && (unsavedLine(unsaved) || "-# Ignored files, and anything outside the checkout, stay as they are."),
    );
    const buttons = [
      landingButton(isRedo ? "Undo" : "Redo", "undo", { sessionId, checkpointId, isRedo: !isRedo }),
      ...earlier
        ? [landingButton("Undo the turn before", "undo", { sessionId, checkpointId: earlier.id, isRedo })]
        : [],
    ];
    context.store.transaction(() => {
      this.#mark(history, checkpointId, isRedo);
      sessions.addNote(sessionId, noteForAgent(isRedo, paths, commits));
      context.messenger.notifications.add(intent.id, { channelId, text: context.host.redact(text), buttons });
    });
    return { text: isRedo ? "Redone." : "Undone.", isToldAnyway: true };
  }

  async #end(history: History, opened?: CheckpointStore): Promise<void> {
    const { running, checkpoints, root } = history;
    if (!running) return;
    try {
      const store = opened ?? await this.#storeOf(history);
      await store.save(running.id, "after");
      const { changes, unsaved } = await store.changesOf(running.id);
      if (changes.length + unsaved.length === 0) {
        this.#change(history, { running: undefined });
        return await store.forget([running.id]);
      }
      const git = new Git(this.sessions.plan.git, root);
      const commits = Number(
        await git.ask("rev-list", "--count", running.head ? `${running.head}..HEAD` : "HEAD") ?? 0,
      );
      const all = [...checkpoints, { ...running, commits, merged: await mergedSince(git, running) }];
      this.#change(history, { running: undefined, checkpoints: all.slice(-TURNS_KEPT), latestId: running.id });
      if (all.length <= TURNS_KEPT) return;
      await store.forget(all.slice(0, -TURNS_KEPT).map(({ id }) => id));
      await store.prune();
    } catch (error) {
      this.#noteFailure(history, error);
    }
  }

  #noteFailure(history: History, error: unknown): void {
    if (!this.context.signal.aborted) this.#change(history, { running: undefined, failure: whyOf(error) });
  }

  #mark(history: History, latestId: string, isRedo: boolean): void {
    const checkpoints = history.checkpoints.map((one) => one.id === latestId ? { ...one, isUndone: !isRedo } : one);
    this.#change(history, { checkpoints, latestId, intent: undefined, failure: undefined });
  }

  #change(history: History, changes: Partial<History>): History {
    return this.#records.save({ ...history, ...this.#records.get(history.id), ...changes });
  }

  #historyOf({ id, createdAt }: Session, root: string): History | undefined {
    return this.#records.all().find((one) =>
      one.sessionId === id && one.sessionCreatedAt === createdAt && one.root === root
    );
  }

  #storeOf({ id, root }: History): Promise<CheckpointStore> {
    const git = new Git(this.sessions.plan.git, root, { neverSaved: copiedFilesIn(root, this.sessions) });
    return CheckpointStore.open(git, this.sessions.ownFolder("checkpoints", id));
  }
}

function chooseCheckpoint(
  { checkpoints, latestId, failure }: History,
  { checkpointId }: LandingRequest,
  isEarlier: boolean,
): Checkpoint {
  if (failure && !checkpointId && !isEarlier) throw new UserError(`The last turn has no checkpoint. ${failure}`);
  const found = checkpoints.findLast(({ id, isUndone }) => isEarlier ? !isUndone : id === (checkpointId ?? latestId));
  if (found) return found;
  throw new UserError(
    checkpoints.length === 0
      ? "There is nothing to undo: no turn has changed a file."
      : `I have no checkpoint that far back. I keep the last ${TURNS_KEPT} turns that changed files.`,
  );
}

/** Finds a merge that a turn made or began, or the base's commit that a rebase or fast-forward brought in. */
async function mergedSince(git: Git, { head, baseBranch }: Checkpoint): Promise<string | undefined> {
  if (!head) return undefined;
  const [merging, merges, shared] = await Promise.all([
    git.ask("rev-parse", "--verify", "MERGE_HEAD"),
    git.ask("rev-list", "--merges", "--topo-order", `${head}..HEAD`),
    baseBranch && git.ask("merge-base", "HEAD", `refs/heads/${baseBranch}`),
  ]);
  if (shared && !await isAncestor(git, shared, head)) return shared;
  return merges?.split("\n").at(-1) || merging;
}

/** Without its files, a merge that the branch still has reads as a deletion of the other side's work. */
async function assertNotMerged(git: Git, { head, merged }: Checkpoint): Promise<void> {
  if (!head || !merged || !await git.ask("rev-parse", "--verify", `${merged}^{commit}`)) return;
  const merging = await git.ask("rev-parse", "--verify", "MERGE_HEAD");
  if (!await isAncestor(git, merged, "HEAD") && !(merging && await isAncestor(git, merged, merging))) return;
  throw new UserError(
    "I have changed nothing: that turn brought in another branch's commits. If I put back only the files, the next " +
      `merge would delete that branch's work. Tell the agent what to change instead. Or run ${
        asCode(`git reset ${head.slice(0, 12)}`)
      } in ${asCode(git.folder)}, which takes the commits back and keeps the files, and then undo again.`,
  );
}

/** With seconds, since several turns can begin in one minute. */
const timeOf = (at: number): string =>
  `${Date.now() - at < 12 * HOUR_MS ? "" : `${timestampTag(at, "D")} `}${timestampTag(at, "T")}`;

export const whyOf = (error: unknown): string =>
  error instanceof UserError ? error.message.replace(/\.?$/, ".") : "A file could not be read or written.";

function unsavedLine(unsaved: RawPath[]): string {
  return unsaved.length > 0
    ? `I cannot put back what is ignored, too large or another repository: ${fileNames(unsaved)}.`
    : "";
}

function noteForAgent(isRedo: boolean, paths: RawPath[], commits: number): string {
  const names = paths.slice(0, NAMES_FOR_AGENT).map(decodePath).join(", ") +
    (paths.length > NAMES_FOR_AGENT ? ", …" : "");
  return isRedo
    ? `The owner brought back the changes of a turn that they had undone. Read these files again before you edit them: ${names}`
    : `The owner undid one of your turns${
      commits > 0 ? ", though its commits remain" : ""
    }. Do not repeat its changes ` +
      `unless you are asked to. These files are as they were before it: ${names}`;
}

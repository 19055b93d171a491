import type { APIMessage } from "discord-api-types/v10";
import type { CommandUse, Todo } from "../../../../agents/mod.ts";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { idAt, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../../host/user_error.ts";
import { STATE_EMOJI } from "../../../api/messenger.ts";
import type { Records } from "../../../api/store.ts";
import type { Lane, TurnHandle } from "../../../api/turns.ts";
import { previewOf } from "./preview.ts";
import { readWaiting } from "./prompt.ts";
import { notificationOf, type TurnReport } from "./report.ts";
import { reportButtons } from "./report_buttons.ts";
import { headingOf, type JoinedTurns, TurnRun } from "./run.ts";
import type { CodingService } from "./service.ts";
import type { Session } from "../sessions/sessions.ts";
import { oweFinalTodos } from "./todos.ts";
import { STEERED_EMOJI, TurnReactions } from "./turn_reactions.ts";

/** Members have a lane of their own, so that the owner's turns never wait for theirs. `add` limits what waits. */
const OWNER_LANE: Lane = { maxRunning: 2, maxWaiting: Infinity };
const MEMBERS_LANE: Lane = { maxRunning: 1, maxWaiting: Infinity };
const MAX_WAITING = 20;
const CLOSED = "That session has been closed, so your message was not run.";
const INTERRUPTED = "A restart interrupted this turn, and I will not run it again by myself. Some of its work may be " +
  "done. Send a message to go on.";
const MAY_REPEAT = "A restart cut your last turn off while a message was on its way to you. If you have seen part of " +
  "this request already, it is that same message, and not a second one.";

/** Something that a session has been asked. It is stored as JSON until its report is owed. */
export interface StoredTurn {
  /** If there is no `text` or `repeats`, this is the ID of the message that asks it. */
  id: string;
  /** For a retry, the ID of the message that asked it first. */
  repeats?: string;
  sessionId: string;
  channelId: string;
  guildId?: string;
  text?: string;
  /** One of the agent's own commands, which `text` only describes. Such a turn runs alone. */
  command?: CommandUse;
  at: number;
  /** Who asked, if that is known. */
  authorId?: string;
  /** Whether it waits for a turn of its own, and so steers none and joins none. */
  isQueued?: boolean;
  /** How often its message has been edited while it waited. */
  edits?: number;
  /** Whether its `text` is from `nova steer`, and so may steer as a message does. */
  isCorrection?: boolean;
  /** Whether it has been sent to the running turn's agent, which has not yet taken it in. */
  isHandedOver?: boolean;
  /** Whether it joined a turn that was already running. */
  hasSteered?: boolean;
  hasStarted?: boolean;
  /** The agent's to-do list, on the first of the turns that run together. */
  todos?: Todo[];
  /** Whether its message has the waiting reaction. */
  isMarked?: boolean;
  /** Whether it ends a daily session. Such a turn runs alone, and is shown only if it fails. */
  closesDay?: boolean;
}

/**
 * Stores what sessions are asked, and submits a request to the queue for each stored turn. The request that runs first
 * takes what its session has next, and a request whose turn has been taken or stopped does nothing.
 */
export class CodingTurns {
  readonly #records: Records<StoredTurn>;
  /** By the ID of a stored turn, its request in the queue. */
  readonly #handles = new Map<string, TurnHandle>();
  /** By session, the turns that are running, and the way to stop the request that took them. */
  readonly #running = new Map<string, { run: TurnRun; stop(why: string): void }>();
  readonly #reactions: TurnReactions;

  constructor(private readonly coding: CodingService) {
    this.#records = coding.context.store.records("coding_turns");
    this.#reactions = new TurnReactions(coding.context);
  }

  /** The turns that are running or waiting, oldest first. */
  all(sessionId?: string): StoredTurn[] {
    return this.#records.all().filter((turn) => !sessionId || turn.sessionId === sessionId)
      .sort((one, other) => one.at - other.at);
  }

  /** The turns that have not started, in the order in which they will. A correction goes ahead of the queue. */
  waiting(sessionId?: string): StoredTurn[] {
    return this.all(sessionId).filter((turn) => !this.#isRunning(turn))
      .sort((one, other) => Number(one.isQueued ?? 0) - Number(other.isQueued ?? 0));
  }

  runOf(sessionId: string): TurnRun | undefined {
    return this.#running.get(sessionId)?.run;
  }

  /** Does nothing to a turn that has ended. */
  change(id: string, changes: Partial<StoredTurn>): StoredTurn | undefined {
    const turn = this.#records.get(id);
    return turn && this.#records.save({ ...turn, ...changes });
  }

  /** Makes a waiting turn part of the running ones, whose agent has taken it in. */
  join(id: string, running: StoredTurn[]): void {
    const turn = this.change(id, { hasStarted: true, hasSteered: true, isHandedOver: undefined });
    if (!turn) return;
    running.push(turn);
    this.#mark(id, false);
    if (turn.text === undefined) this.#reactions.set(turn, STEERED_EMOJI, true);
  }

  /** Removes a waiting turn. False if there is none, or if the agent has it already. */
  withdraw(id: string): boolean {
    const turn = this.#stillOurs(id);
    if (turn) this.#drop(turn);
    return turn !== undefined;
  }

  /** Follows an edit of a waiting turn's message. */
  edit(id: string, isQueued: boolean): void {
    const turn = this.#stillOurs(id);
    if (turn && this.change(id, { isQueued, edits: (turn.edits ?? 0) + 1 })) this.submitWaiting();
  }

  stateOf({ id }: Session): "running" | "queued" | undefined {
    return this.#running.has(id) ? "running" : this.all(id).length > 0 ? "queued" : undefined;
  }

  /** Adds a turn. `asked` has the ID of a message, or else a text. */
  add(session: Session, asked: Pick<StoredTurn, "channelId" | "guildId"> & Partial<StoredTurn>): void {
    // Only a message can be turned away: nobody could be told of a day's end, or a late answer, that was refused.
    if (asked.id && this.all(session.id).filter(({ hasSteered }) => !hasSteered).length > MAX_WAITING) {
      throw new UserError(
        `${MAX_WAITING} messages are waiting for that session already, so I have not taken this one.`,
      );
    }
    const at = asked.id ? timeOf(asked.id) : Date.now();
    this.#records.save({ id: crypto.randomUUID(), at, ...asked, sessionId: session.id });
    // The caller's transaction has to end first.
    queueMicrotask(() => this.submitWaiting());
  }

  /** Adds a turn that has no Discord message of its own. */
  ask(session: Session, text: string, authorId?: string): void {
    this.add(session, { channelId: session.channelId, guildId: session.guildId, text, authorId });
  }

  /** Adds turns that ask these messages again. */
  retry(session: Session, place: Pick<StoredTurn, "channelId" | "guildId">, messageIds: string[]): void {
    for (const repeats of messageIds) this.add(session, { ...place, repeats });
  }

  /** Stops the matching turns, and gives their number. */
  stop(matches: (turn: StoredTurn) => boolean, why = "Stopped."): number {
    const turns = this.all().filter(matches);
    for (const turn of turns) {
      const running = this.#running.get(turn.sessionId);
      if (this.#isRunning(turn)) running?.stop(why);
      else this.#drop(turn);
      if (!running) this.coding.sessions.change(turn.sessionId, { outcome: "interrupted" });
    }
    return turns.length;
  }

  /** Interrupts whatever the session is doing, and goes on with the correction. */
  steer(session: Session, correction: string): void {
    this.ask(session, correction);
    this.interrupt(session.id);
  }

  /** Steers the running turn by the agent's own means, or else interrupts it. */
  correct(session: Session, text: string): void {
    const { id, channelId, guildId } = session;
    const { owner, approvals } = this.coding.context;
    const correction = { channelId, guildId, text, authorId: owner.id, isCorrection: true };
    // An agent that waits for an answer would not read the correction until it had one.
    const isAsking = approvals.pending().some(({ question }) => question?.askerId === id);
    this.add(session, correction);
    if (isAsking || !this.runOf(id)?.steering?.accepts(correction)) this.interrupt(id);
  }

  /** Ends the running turn, so that a waiting correction runs next. */
  interrupt(sessionId: string): void {
    this.#running.get(sessionId)?.stop("Changing course.");
  }

  /** Reports the turns that a restart cut off. They may have done anything, so only the owner can ask again. */
  reportInterrupted(): void {
    for (const session of this.coding.sessions.all()) {
      // The agent never said that it took these in, so they run next.
      const handedOver = this.all(session.id).filter(({ isHandedOver }) => isHandedOver);
      if (handedOver.length > 0) this.coding.sessions.addNote(session.id, MAY_REPEAT);
      for (const { id } of handedOver) this.change(id, { isHandedOver: undefined });
      const [first, ...others] = this.all(session.id).filter(({ hasStarted }) => hasStarted)
        .sort((one, other) => Number(one.hasSteered ?? 0) - Number(other.hasSteered ?? 0));
      if (!first) continue;
      const report = { heading: headingOf(session), text: INTERRUPTED, tookMs: Date.now() - first.at };
      this.#finish(session, [first, ...others], { ...report, outcome: "interrupted", isRetryable: true });
    }
  }

  /** Submits the stored turns that have no request. Where Nova is not listening, they wait for a later call. */
  submitWaiting(): void {
    const { context, sessions } = this.coding;
    if (context.signal.aborted) return;
    for (const turn of this.all()) {
      if (this.#handles.has(turn.id) || this.#isRunning(turn)) continue;
      const session = sessions.get(turn.sessionId);
      if (!session) {
        context.messenger.notifications.add(`${turn.id} answer`, { channelId: turn.channelId, text: CLOSED });
        this.#drop(turn);
      } else if (context.scopes.of(turn)) this.#handles.set(turn.id, this.#submit(turn, session));
    }
    for (const { run } of this.#running.values()) run.steering?.offerWaiting();
  }

  #submit(turn: StoredTurn, { memberId }: Session): TurnHandle {
    const { context } = this.coding;
    let run: TurnRun | undefined;
    const release = (): void => {
      if (run) this.#running.delete(turn.sessionId);
      run = undefined;
    };
    return context.turns.submit({
      // The stored turn is what outlasts a restart, so each request is a new one, and recovery ends the old silently.
      id: crypto.randomUUID(),
      afterCrash: "rerun",
      // Even in a member's session, the agent runs as the owner, who approves what it does.
      actor: { kind: "system", onBehalfOf: context.owner },
      audience: { channelId: turn.channelId, guildId: turn.guildId },
      purpose: { userId: turn.authorId ?? context.owner.id, kind: turn.closesDay ? "background" : "answer" },
      conversation: `coding ${turn.sessionId}`,
      input: [],
      responder: {
        lane: memberId ? MEMBERS_LANE : OWNER_LANE,
        respond: async (attempt) => {
          run = this.#take(turn);
          const messages = run && await this.#start(run.turns);
          return messages ? run?.respond(attempt, messages) : release();
        },
      },
      output: {
        showState: (state) => {
          if (state === "deferred") release();
          if (state === "waiting" && !this.#isRunning(turn)) this.#mark(turn.id, true);
        },
        showDraft: (text) => run?.preview?.showText(text),
        end: async (result) => {
          const report = await run?.close(result);
          if (run && report && !context.signal.aborted) this.#finish(run.session, run.turns, report);
          release();
          this.#handles.delete(turn.id);
          this.submitWaiting();
        },
      },
    });
  }

  /** Takes what a turn's session has waiting in that channel. The end of a day goes first, and alone. A queued turn goes last, and alone. */
  #take(turn: StoredTurn): TurnRun | undefined {
    const { context, sessions } = this.coding;
    const { id, sessionId, channelId, guildId } = turn;
    const [first, ...others] = this.waiting(sessionId).filter((one) => one.channelId === channelId);
    const session = this.#records.get(id) && context.scopes.of(turn) &&
      sessions.change(sessionId, { channelId, guildId });
    if (!session || !first) return undefined;
    const end = first.closesDay || first.command ? 0 : others.findIndex((one) => one.command || one.isQueued);
    const run = new TurnRun(this.coding, session, [first, ...end < 0 ? others : others.slice(0, end)]);
    this.#running.set(sessionId, { run, stop: (why) => this.#handles.get(id)?.stop(why) });
    return run;
  }

  /** Reads the turns' messages again, and records the turns as started. Undefined if all have been deleted. */
  async #start(turns: StoredTurn[]): Promise<APIMessage[] | undefined> {
    const { store, discord } = this.coding.context;
    const messages = await readWaiting(turns, discord.bot);
    if (messages.length === 0 && turns.every(({ text }) => text === undefined)) {
      return void turns.forEach((turn) => this.#drop(turn));
    }
    store.transaction(() => turns.forEach(({ id }) => this.change(id, { hasStarted: true })));
    for (const { id } of turns) this.#mark(id, false);
    return messages;
  }

  #finish(session: Session, turns: JoinedTurns, report: TurnReport): void {
    const { context, sessions } = this.coding;
    const { store, owner, messenger: { notifications } } = context;
    const [{ id, closesDay, channelId, guildId }] = turns;
    const [text, outcome] = [context.host.redact(report.text), report.outcome];
    store.transaction(() => {
      oweFinalTodos(context, this.#records.get(id) ?? turns[0]);
      for (const turn of turns) this.#drop(turn);
      if (!guildId) context.conversations.exposeDirect("project");
      if (!closesDay) {
        const buttons = reportButtons(report, sessions.change(session.id, { outcome }) ?? session, turns);
        const mentions = guildId ? [...new Set(turns.map(({ authorId = owner.id }) => authorId))] : [];
        const delivery = { channelId, mentions, preview: previewOf(context, id) };
        return notifications.add(`${id} answer`, notificationOf({ ...report, text, buttons }, delivery));
      }
      sessions.renew(session, idAt(discordNow()));
      const failure = `The notes of ${session.day} may not have been saved. ${text}`;
      if (outcome !== "completed") notifications.add(`${id} answer`, { channelId, text: failure });
    });
    context.log.info("coding turn ended", { channelId, outcome, ms: report.tookMs });
  }

  #isRunning({ id, sessionId }: StoredTurn): boolean {
    return this.runOf(sessionId)?.turns.some((turn) => turn.id === id) ?? false;
  }

  /** A turn that is waiting, and that no agent has been sent. */
  #stillOurs(id: string): StoredTurn | undefined {
    const turn = this.#records.get(id);
    return turn && !turn.isHandedOver && !this.#isRunning(turn) ? turn : undefined;
  }

  #drop({ id }: StoredTurn): void {
    this.#mark(id, false);
    this.#records.delete(id);
  }

  /** Adds or removes the waiting reaction on a stored turn's message. */
  #mark(id: string, isMarked: boolean): void {
    const turn = this.#records.get(id);
    if (!turn || turn.text !== undefined || isMarked === Boolean(turn.isMarked)) return;
    this.#records.save({ ...turn, isMarked });
    this.#reactions.set(turn, STATE_EMOJI.waiting, isMarked);
  }
}

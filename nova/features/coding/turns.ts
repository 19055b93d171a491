import { discordNow } from "../../../gateway/protocol/clock.ts";
import { isRetryable } from "../../../gateway/protocol/errors.ts";
import { idAt, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { changeReaction } from "../../../gateway/send/change.ts";
import { UserError } from "../../../host/user_error.ts";
import { STATE_EMOJI } from "../../api/messenger.ts";
import type { Records } from "../../api/store.ts";
import { previewIdOf } from "./preview.ts";
import { readWaiting } from "./prompt.ts";
import { notificationOf, type TurnReport } from "./report.ts";
import { headingOf, type RunDependencies, TurnRun } from "./run.ts";
import type { Session } from "./sessions.ts";

const AT_ONCE = { owner: 2, members: 1 };
const MAX_WAITING = 20;
const CLOSED = "That session has been closed, so your message was not run.";
const INTERRUPTED = "A restart interrupted this turn, and I will not run it again by myself. Some of its work may be " +
  "done. Send a message to go on.";

/** Something that a session has been asked. It is kept until the owner is owed its answer. */
export interface StoredTurn {
  /** Without `text`, the ID of the message that asks it. */
  id: string;
  sessionId: string;
  channelId: string;
  guildId?: string;
  text?: string;
  at: number;
  hasStarted?: boolean;
  isMarked?: boolean;
  /** It ends a daily session, unseen. */
  closesDay?: boolean;
}

/** Decides when each coding turn runs. They are apart from Nova's own, so neither holds the other up. */
export class CodingTurns {
  readonly #records: Records<StoredTurn>;
  /** By session. */
  readonly #running = new Map<string, TurnRun>();

  constructor(private readonly dependencies: RunDependencies) {
    this.#records = dependencies.context.store.records("coding_turns");
  }

  /** Running or waiting, oldest first. */
  all(sessionId?: string): StoredTurn[] {
    return this.#records.all().filter((turn) => !sessionId || turn.sessionId === sessionId)
      .sort((one, other) => one.at - other.at);
  }

  stateOf({ id }: Session): "running" | "queued" | undefined {
    return this.#running.has(id) ? "running" : this.all(id).length > 0 ? "queued" : undefined;
  }

  /** Give the ID of the owner's message, or else the text. */
  add(session: Session, asked: Pick<StoredTurn, "channelId" | "guildId"> & Partial<StoredTurn>): void {
    // Only a message can be turned away: nobody could be told of a day's end, or a late answer, that was refused.
    if (asked.id && this.all(session.id).length > MAX_WAITING) {
      throw new UserError(
        `${MAX_WAITING} messages are waiting for that session already, so I have not taken this one.`,
      );
    }
    const at = asked.id ? timeOf(asked.id) : Date.now();
    this.#records.save({ id: crypto.randomUUID(), at, ...asked, sessionId: session.id });
    queueMicrotask(() => this.wake());
  }

  /** Stops the matching turns, and gives their number. */
  stop(isMeant: (turn: StoredTurn) => boolean, why = "Stopped."): number {
    const turns = this.all().filter(isMeant);
    for (const turn of turns) {
      const run = this.#running.get(turn.sessionId);
      if (run?.turns.some(({ id }) => id === turn.id)) run.stop(why);
      else {
        this.#drop(turn);
        if (!run) this.dependencies.sessions.change(turn.sessionId, { outcome: "interrupted" });
      }
    }
    return turns.length;
  }

  /** Interrupts whatever the session is doing, and goes on with the correction. */
  steer(session: Session, correction: string): void {
    this.add(session, { channelId: session.channelId, guildId: session.guildId, text: correction });
    this.#running.get(session.id)?.stop("Changing course.");
  }

  /** Reports the turns that a restart cut off. They may have done anything, so only the owner can ask again. */
  recover(): void {
    const { sessions } = this.dependencies;
    for (
      const [id, [first, ...others]] of Map.groupBy(this.all().filter((one) => one.hasStarted), (one) => one.sessionId)
    ) {
      const session = sessions.get(id);
      if (!first || !session) continue;
      const report = { channelId: first.channelId, heading: headingOf(session), text: INTERRUPTED, isAnswer: false };
      this.#finish(session, [first, ...others], { ...report, tookMs: Date.now() - first.at }, "interrupted");
    }
  }

  wake(): void {
    const { context, sessions } = this.dependencies;
    if (context.signal.aborted) return;
    for (const [id, turns] of Map.groupBy(this.all(), ({ sessionId }) => sessionId)) {
      const session = sessions.get(id);
      const [first, ...others] = turns.filter((turn) => context.scopes.of(turn));
      if (this.#running.has(id)) continue;
      if (!session) {
        for (const turn of turns) {
          context.messenger.notifications.add(`${turn.id} answer`, { channelId: turn.channelId, text: CLOSED });
          this.#drop(turn);
        }
      } else if (first && this.#hasRoomFor(session) && !context.turns.isHeld(first.channelId)) {
        this.#run(session, [
          first,
          ...first.closesDay ? [] : others.filter(({ channelId }) => channelId === first.channelId),
        ]);
      }
    }
    for (const turn of this.all()) {
      const isWaiting = !this.#running.get(turn.sessionId)?.turns.some(({ id }) => id === turn.id);
      if (isWaiting && !turn.isMarked && !context.turns.isHeld(turn.channelId)) {
        this.#mark(this.#records.save({ ...turn, isMarked: true }), "PUT");
      }
    }
  }

  /** Members' turns are counted apart, so that the owner's never wait for them. */
  #hasRoomFor({ memberId }: Session): boolean {
    const rivals = [...this.#running.keys()].filter((id) =>
      !this.dependencies.sessions.get(id)?.memberId === !memberId
    );
    return rivals.length < AT_ONCE[memberId ? "members" : "owner"];
  }

  async #run(stored: Session, turns: [StoredTurn, ...StoredTurn[]]): Promise<void> {
    const { context, sessions } = this.dependencies;
    const [{ channelId, guildId }] = turns;
    const session = sessions.save({ ...stored, channelId, guildId });
    const run = new TurnRun(this.dependencies, session, turns);
    this.#running.set(session.id, run);
    const { timeoutMs } = sessions.plan;
    const late = `It did not finish within its ${Number((timeoutMs / 60_000).toFixed(1))} minutes, so I stopped it.`;
    using _budget = context.clock.at(run.startedAt + timeoutMs, () => run.isStopped || run.stop(late));
    const messages = await readWaiting(turns, context.discord.bot).catch((error: unknown) => ({ error }));
    // Discord is out of reach, so they wait for the next `wake`.
    if ("error" in messages && (isRetryable(messages.error) || context.signal.aborted) && !run.isStopped) {
      return void this.#running.delete(session.id);
    }
    if ("error" in messages) {
      for (const turn of turns) if (turn.isMarked) this.#mark(turn, "DELETE");
      const text = run.isStopped ? "Stopped." : "I may not read your message again, so it was not run.";
      this.#finish(session, turns, { channelId, text, isAnswer: false }, "failed");
    } else if (messages.length === 0 && turns.every(({ text }) => text === undefined)) {
      turns.forEach((turn) => this.#drop(turn));
    } else {
      context.store.transaction(() => turns.forEach((turn) => this.#records.save({ ...turn, hasStarted: true })));
      for (const turn of turns) if (turn.isMarked) this.#mark(turn, "DELETE");
      const report = await run.perform(messages);
      if (context.signal.aborted) return;
      this.#finish(session, turns, report, report.isAnswer ? "completed" : run.isStopped ? "interrupted" : "failed");
    }
    this.#running.delete(session.id);
    this.wake();
  }

  #finish(
    session: Session,
    turns: [StoredTurn, ...StoredTurn[]],
    report: TurnReport,
    outcome: Session["outcome"],
  ): void {
    const { context, sessions } = this.dependencies;
    const [{ id, closesDay, channelId, guildId }] = turns;
    const text = context.host.redact(report.text);
    context.store.transaction(() => {
      for (const turn of turns) this.#records.delete(turn.id);
      if (!guildId) context.conversations.exposeDirect("project");
      if (!closesDay) {
        sessions.change(session.id, { outcome });
        return context.messenger.notifications.add(
          `${id} answer`,
          notificationOf({ ...report, text, previewId: previewIdOf(context, id) }, context.owner.id),
        );
      }
      sessions.renew(session, idAt(discordNow()));
      const failure = `The notes of ${session.day} may not have been saved. ${text}`;
      if (!report.isAnswer) context.messenger.notifications.add(`${id} answer`, { channelId, text: failure });
    });
    context.log.info("coding turn ended", { channelId, outcome, ms: report.tookMs });
  }

  #drop(turn: StoredTurn): void {
    this.#records.delete(turn.id);
    if (turn.isMarked) this.#mark(turn, "DELETE");
  }

  #mark({ id, channelId, text }: StoredTurn, method: "PUT" | "DELETE"): void {
    if (text === undefined) {
      changeReaction(this.dependencies.context.discord.bot.background, method, channelId, id, STATE_EMOJI.waiting)
        .catch(() => {});
    }
  }
}

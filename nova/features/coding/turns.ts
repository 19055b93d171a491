import { discordNow } from "../../../gateway/protocol/clock.ts";
import { idAt, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { changeReaction } from "../../../gateway/send/change.ts";
import { atomically } from "../../../host/database.ts";
import { UserError } from "../../../host/user_error.ts";
import { MARKS } from "../../core/output/progress.ts";
import { isPassing } from "../../core/messaging/notices.ts";
import { scopeOf } from "../../core/access/admission.ts";
import { Records } from "../../core/store/store.ts";
import { previewIdOf } from "./preview.ts";
import { readWaiting } from "./prompt.ts";
import { letterOf, type Report } from "./report.ts";
import { headingOf, type Means, Run } from "./run.ts";
import type { Session } from "./sessions.ts";

const AT_ONCE = { owner: 2, members: 1 };
const MAX_WAITING = 20;
const CLOSED = "That session has been closed, so your message was not run.";
const INTERRUPTED = "A restart interrupted this turn, and I will not run it again by myself. Some of its work may be " +
  "done. Send a message to go on.";

/** Something that a session has been asked. It is kept until the owner is owed its answer. */
export interface Turn {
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
export class Turns {
  readonly #records: Records<Turn>;
  /** By session. */
  readonly #running = new Map<string, Run>();

  constructor(private readonly means: Means) {
    this.#records = new Records(means.nova, "coding_turns");
  }

  /** Running or waiting, oldest first. */
  all(sessionId?: string): Turn[] {
    return this.#records.all().filter((turn) => !sessionId || turn.sessionId === sessionId)
      .sort((one, other) => one.at - other.at);
  }

  stateOf({ id }: Session): "running" | "queued" | undefined {
    return this.#running.has(id) ? "running" : this.all(id).length > 0 ? "queued" : undefined;
  }

  /** Give the ID of the owner's message, or else the text. */
  add(session: Session, asked: Pick<Turn, "channelId" | "guildId"> & Partial<Turn>): void {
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

  /** Gives how many. */
  stop(isMeant: (turn: Turn) => boolean, why = "Stopped."): number {
    const turns = this.all().filter(isMeant);
    for (const turn of turns) {
      const run = this.#running.get(turn.sessionId);
      if (run?.turns.some(({ id }) => id === turn.id)) run.stop(why);
      else {
        this.#drop(turn);
        if (!run) this.means.sessions.change(turn.sessionId, { outcome: "interrupted" });
      }
    }
    return turns.length;
  }

  /** Interrupts whatever the session is doing, and goes on with the correction. */
  steer(session: Session, correction: string): void {
    this.add(session, { channelId: session.channelId, guildId: session.guildId, text: correction });
    this.#running.get(session.id)?.stop("Changing course.");
  }

  /** At a start. What had begun may have done anything, so only the owner can ask for it again. */
  recover(): void {
    const { sessions } = this.means;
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
    const { nova, sessions, queue, listening, courier } = this.means;
    if (nova.bot.signal.aborted) return;
    for (const [id, turns] of Map.groupBy(this.all(), ({ sessionId }) => sessionId)) {
      const session = sessions.get(id);
      const [first, ...others] = turns.filter(({ channelId, guildId }) => scopeOf(channelId, guildId, listening));
      if (this.#running.has(id)) continue;
      if (!session) {
        for (const turn of turns) {
          courier.write(`${turn.id} answer`, { channelId: turn.channelId, text: CLOSED });
          this.#drop(turn);
        }
      } else if (first && this.#hasRoomFor(session) && !queue.isHeld(first.channelId)) {
        this.#run(session, [
          first,
          ...first.closesDay ? [] : others.filter(({ channelId }) => channelId === first.channelId),
        ]);
      }
    }
    for (const turn of this.all()) {
      const isWaiting = !this.#running.get(turn.sessionId)?.turns.some(({ id }) => id === turn.id);
      if (isWaiting && !turn.isMarked && !queue.isHeld(turn.channelId)) {
        this.#mark(this.#records.save({ ...turn, isMarked: true }), "PUT");
      }
    }
  }

  /** Members' turns are counted apart, so that the owner's never wait for them. */
  #hasRoomFor({ memberId }: Session): boolean {
    const rivals = [...this.#running.keys()].filter((id) => !this.means.sessions.get(id)?.memberId === !memberId);
    return rivals.length < AT_ONCE[memberId ? "members" : "owner"];
  }

  async #run(stored: Session, turns: [Turn, ...Turn[]]): Promise<void> {
    const { nova, sessions } = this.means;
    const [{ channelId, guildId }] = turns;
    const session = sessions.save({ ...stored, channelId, guildId });
    const run = new Run(this.means, session, turns);
    this.#running.set(session.id, run);
    const { timeoutMs } = sessions.plan;
    const late = `It did not finish within its ${Number((timeoutMs / 60_000).toFixed(1))} minutes, so I stopped it.`;
    using _budget = nova.clock.at(run.startedAt + timeoutMs, () => run.isStopped || run.stop(late));
    const messages = await readWaiting(turns, nova).catch((error: unknown) => ({ error }));
    // Discord is out of reach, so they wait for the next `wake`.
    if ("error" in messages && (isPassing(messages.error) || nova.bot.signal.aborted) && !run.isStopped) {
      return void this.#running.delete(session.id);
    }
    if ("error" in messages) {
      for (const turn of turns) if (turn.isMarked) this.#mark(turn, "DELETE");
      const text = run.isStopped ? "Stopped." : "I may not read your message again, so it was not run.";
      this.#finish(session, turns, { channelId, text, isAnswer: false }, "failed");
    } else if (messages.length === 0 && turns.every(({ text }) => text === undefined)) {
      turns.forEach((turn) => this.#drop(turn));
    } else {
      atomically(nova.database, () => turns.forEach((turn) => this.#records.save({ ...turn, hasStarted: true })));
      for (const turn of turns) if (turn.isMarked) this.#mark(turn, "DELETE");
      const report = await run.perform(messages);
      if (nova.bot.signal.aborted) return;
      this.#finish(session, turns, report, report.isAnswer ? "completed" : run.isStopped ? "interrupted" : "failed");
    }
    this.#running.delete(session.id);
    this.wake();
  }

  #finish(session: Session, turns: [Turn, ...Turn[]], report: Report, outcome: Session["outcome"]): void {
    const { nova, sessions, courier } = this.means;
    const [{ id, closesDay, channelId, guildId }] = turns;
    const text = nova.redact(report.text);
    atomically(nova.database, () => {
      for (const turn of turns) this.#records.delete(turn.id);
      if (!guildId) nova.sources.add("project");
      if (!closesDay) {
        sessions.change(session.id, { outcome });
        return courier.write(
          `${id} answer`,
          letterOf({ ...report, text, previewId: previewIdOf(nova, id) }, nova.ownerId),
        );
      }
      sessions.renew(session, idAt(discordNow()));
      const failure = `The notes of ${session.day} may not have been saved. ${text}`;
      if (!report.isAnswer) courier.write(`${id} answer`, { channelId, text: failure });
    });
    nova.log.info("coding turn ended", { channelId, outcome, ms: report.tookMs });
  }

  #drop(turn: Turn): void {
    this.#records.delete(turn.id);
    if (turn.isMarked) this.#mark(turn, "DELETE");
  }

  #mark({ id, channelId, text }: Turn, method: "PUT" | "DELETE"): void {
    if (text === undefined) {
      changeReaction(this.means.nova.bot.background, method, channelId, id, MARKS.waiting).catch(() => {});
    }
  }
}

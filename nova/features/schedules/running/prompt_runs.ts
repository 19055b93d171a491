import PQueue from "p-queue";
import { DiscordError } from "../../../../gateway/protocol/errors.ts";
import { zoned } from "../../../../gateway/time/time.ts";
import type { Timer } from "../../../../host/clock.ts";
import { UserError } from "../../../../host/user_error.ts";
import runInstructions from "../../../../instructions/nova-schedule.md" with { type: "text" };
import type { SystemActor } from "../../../api/actor.ts";
import type { FeatureContext } from "../../../api/context.ts";
import type { Notification } from "../../../api/messenger.ts";
import { SpendingRefusedError } from "../../../api/meter.ts";
import type { TurnResult } from "../../../api/output.ts";
import type { Records } from "../../../api/store.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { describeSchedule } from "../definition/describe.ts";
import type { PromptRun, Schedule, ScheduledPrompt } from "../definition/schedule.ts";
import { AnswerCollector, type RunAnswer } from "./run_answer.ts";

const LIMITS = { timeoutMs: 300_000, maxToolCalls: 40 };
/** A turn waits for as long as Discord fails on its channel, and would hold up every other prompt. */
const MAX_WAIT_MS = 10 * 60_000;
const NOT_STARTED = "It could not start within ten minutes.";
const RUNS_KEPT = 10;
const FAILURES_BEFORE_PAUSE = 3;
/** A run that a restart cuts off starts again, but not for ever, since it may be what brings the listener down. */
const MAX_INTERRUPTIONS = 3;

/** Runs scheduled prompts, one at a time, so that the owner's own requests never wait for them. */
export class PromptRuns {
  readonly #queue = new PQueue({ concurrency: 1 });
  /** Stops the run that is under way, by its schedule's ID. */
  readonly #stops = new Map<string, () => void>();

  constructor(private readonly records: Records<Schedule>, private readonly context: FeatureContext) {}

  /** Gives the answer, or undefined if the model had nothing to say or was stopped. */
  run({ id, paused: wasPaused }: ScheduledPrompt, requestId: string): Promise<RunAnswer | undefined> {
    return this.#queue.add(async () => {
      // It may have been changed, paused or removed while it waited.
      const schedule = this.records.get(id);
      if (schedule?.kind !== "prompt" || (schedule.paused && !wasPaused) || this.context.signal.aborted) {
        return undefined;
      }
      const { clock } = this.context;
      const [at, { runs = [] }] = [clock.now(), schedule];
      const record = (run: Omit<PromptRun, "at">): void => {
        const current = this.records.get(id);
        if (current) this.records.save({ ...current, runs: [...runs, { at, ...run }].slice(-RUNS_KEPT) });
      };
      // This stands until the run ends.
      record({ outcome: "interrupted" });
      const collector = new AnswerCollector();
      const { outcome, cause = "It did not finish.", error }: Omit<TurnResult, "text"> = isCrashing(runs)
        ? { outcome: "failed", cause: "A restart cut off each of its last runs." }
        : await this.#ask(schedule, requestId, collector);
      const ms = clock.now() - at;
      if (cause === NOT_STARTED) {
        record({ outcome: "failed", ms, error: cause });
        // The scheduler tries this kind of failure again soon, and does not count it towards a pause.
        throw new DiscordError("unreachable", cause);
      }
      if (outcome === "stopped") return void record({ outcome, ms });
      if (outcome !== "answered") {
        record({ outcome: "failed", ms, error: cause });
        throw error instanceof SpendingRefusedError ? error : new UserError(cause);
      }
      const answer = collector.answer();
      record({ outcome: answer ? outcome : "silent", ms });
      return answer;
    });
  }

  stop(scheduleId: string): void {
    this.#stops.get(scheduleId)?.();
  }

  async #ask(schedule: ScheduledPrompt, id: string, collector: AnswerCollector): Promise<TurnResult> {
    const { owner, turns, clock } = this.context;
    const actor: SystemActor = { kind: "system", onBehalfOf: owner };
    const { promise: ended, resolve: end } = Promise.withResolvers<TurnResult>();
    const turn = turns.submit({
      id,
      actor,
      audience: schedule.destination ?? { channelId: await owner.directChannelId() },
      conversation: id,
      endsConversation: true,
      input: [{ text: schedule.content }],
      note: noteFor(schedule),
      limits: LIMITS,
      maySayNothing: true,
      isOwed: true,
      afterCrash: "rerun",
      output: {
        say: (text) => collector.say(text),
        showStep: () => collector.dropPreamble(),
        post: (parts) => Promise.try(() => collector.attach(parts)),
        end,
      },
    });
    this.#stops.set(schedule.id, () => turn.stop());
    const giveUpIfWaiting = (): Timer =>
      clock.after(MAX_WAIT_MS, () => turn.isRunning ? timer = giveUpIfWaiting() : turn.stop(NOT_STARTED));
    let timer = giveUpIfWaiting();
    const result = await ended;
    timer.cancel();
    this.#stops.delete(schedule.id);
    return result;
  }
}

/**
 * A prompt whose run has failed waits for its next time, since a quick retry would meet the same outage or usage limit.
 * The owner hears of the first failure, and of the one that pauses it.
 */
export function afterFailedPrompt(
  schedule: ScheduledPrompt,
  now: number,
): { changed: Schedule; notice?: Notification } {
  const { id, nextRunAt, lastError } = schedule;
  const count = (schedule.failures?.count ?? 0) - (schedule.failures?.retries ?? 0) + 1;
  const paused = count >= FAILURES_BEFORE_PAUSE;
  const changed = {
    ...schedule,
    paused: paused || schedule.paused,
    completedAt: nextRunAt ? null : now,
    failures: { count, isTold: true },
  };
  const [label, operation] = paused ? ["Resume", "resume"] : ["Run now", "run"];
  const text = paused
    ? `⚠️ I have paused your ${describeSchedule(schedule)}, which failed ${count} times in a row. ${lastError}`
    : `⚠️ Your ${describeSchedule(schedule)} failed. ${lastError}${
      nextRunAt ? ` Its next run is ${timestampTag(nextRunAt)}.` : ""
    }`;
  const notice = { text, buttons: [{ label, command: "schedule", value: `${operation} ${id}` }] };
  return { changed, notice: paused || count === 1 ? notice : undefined };
}

function isCrashing(runs: PromptRun[]): boolean {
  return runs.slice(-MAX_INTERRUPTIONS).filter(({ outcome }) => outcome === "interrupted").length === MAX_INTERRUPTIONS;
}

function noteFor({ destination, lastAnswerAt, timeZone }: ScheduledPrompt): string {
  const previous = lastAnswerAt &&
    zoned(lastAnswerAt, timeZone).toString({ smallestUnit: "minute", timeZoneName: "never" });
  return [
    runInstructions.trim(),
    destination
      ? "Your answer is posted in this channel, so write it for its readers."
      : "Your answer goes to this DM.",
    previous ? `Your previous answer to it was at ${previous}.` : "You have not answered it before.",
  ].join(" ");
}

import type { Bot } from "../../../../gateway/bot.ts";
import { ignoreFailure, isOutcomeUnknown } from "../../../../gateway/protocol/errors.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { ModerationContext } from "../settings/context.ts";
import type { ModerationLog } from "../records/moderation_log.ts";
import { addRecord, deleteRecord, isSuperseded, type ModerationRecord, type Outcome } from "../records/records.ts";

/** The pauses before each later look at an action whose outcome is unknown. */
const LOOK_AGAIN_MS = [30_000, 120_000, 600_000];

/** What an action has really done. */
export interface Effect {
  /** Goes into the reply, the record and the log channel. */
  summary: string;
  /** Goes only into the reply. */
  aside?: string;
  /** Whether only a part of what was asked for is done. */
  isPartial?: boolean;
  /** The channel that the action has created. */
  channelId?: string;
}

/** A change that has passed its checks, and has not been made yet. */
export interface Action {
  /** Completes "Tried to …", in Discord's Markdown. */
  intent: string;
  userId?: string;
  channelId?: string;
  apply(): Promise<Effect> | Effect;
  /** Asks Discord after a lost answer. False if nothing has changed, and undefined if that cannot be told. */
  lookUp?(bot: Bot): Promise<Effect | false | undefined> | Effect | undefined;
}

/** What is needed of an action to find out whether it happened. */
export type UnknownAction = Pick<Action, "intent" | "lookUp">;

/** The `apply` and `lookUp` of an action that is one write, and whose summary is known beforehand. */
export function oneWrite(
  summary: string,
  write: () => Promise<unknown>,
  isInForce: (bot: Bot) => Promise<boolean>,
): Pick<Action, "apply" | "lookUp"> {
  return { apply: () => write().then(() => ({ summary })), lookUp: async (bot) => await isInForce(bot) && { summary } };
}

export interface Attempt extends Effect {
  outcome: Outcome;
  /** Settles when the log channel has the action's line. False if it would not take it. */
  isLogged: Promise<boolean>;
}

/** Who acts, where, and why. */
export type Origin = Omit<ModerationRecord, "summary" | "userId" | "channelId" | "outcome">;

/**
 * Makes a change, and records what came of it. The record is stored first, so that a crash leaves it as unknown.
 * Throws, and leaves no record, if nothing has changed.
 */
export async function attempt(
  context: ModerationContext,
  moderationLog: ModerationLog,
  origin: Origin,
  action: Action,
): Promise<Attempt> {
  const { store: { database }, signal } = context;
  const { intent, userId, channelId } = action;
  const unknown = `Tried to ${intent}, but had no answer from Discord, so it may or may not have happened.`;
  const record = { ...origin, userId, channelId };
  const id = addRecord(database, { ...record, summary: unknown, outcome: "pending" });
  const finish = (effect: Effect, outcome = outcomeOf(effect)): Attempt => ({
    ...effect,
    outcome,
    isLogged: moderationLog.finish(id, { ...record, ...effect, outcome }),
  });

  try {
    return finish(await action.apply());
  } catch (error) {
    if (!(error instanceof UserError)) {
      if (!signal.aborted) finish({ summary: unknown }, "unknown");
      throw error;
    }
    const found = isOutcomeUnknown(error) && await lookUp(context, action);
    if (found) return finish(found);
    if (found === false) {
      deleteRecord(database, id);
      throw isOutcomeUnknown(error) ? new UserError(`${notDone(action)} Try again.`) : error;
    }
    settleLater(context, moderationLog, { ...record, id }, action);
    const aside = "It is on record as unknown, and I will look again. Check in Discord before you repeat it.";
    return finish({ summary: unknown, aside }, "unknown");
  }
}

/** Looks a few more times at an action whose outcome is unknown, and corrects its record once Discord tells. */
export async function settleLater(
  context: ModerationContext,
  moderationLog: ModerationLog,
  { id, ...record }: Omit<ModerationRecord, "summary" | "outcome"> & { id: number },
  action: UnknownAction,
): Promise<void> {
  try {
    for (const ms of LOOK_AGAIN_MS) {
      await context.clock.sleep(ms, context.signal);
      const found = await lookUp(context, action);
      // What Discord shows now may be the later action's doing.
      if (isSuperseded(context.store.database, id)) return;
      if (found === undefined) continue;
      const effect = found || { summary: notDone(action) };
      await moderationLog.finish(id, { ...record, ...effect, outcome: found ? outcomeOf(found) : "failed" });
      return;
    }
  } catch (error) {
    moderationLog.reportProblem(record.guildId, "An action was not looked up", error);
  }
}

async function lookUp(
  { discord: { bot } }: ModerationContext,
  action: UnknownAction,
): Promise<Effect | false | undefined> {
  return await Promise.try(() => action.lookUp?.(bot.withShortTimeout)).catch(ignoreFailure);
}

function outcomeOf({ isPartial }: Effect): Outcome {
  return isPartial ? "partial" : "done";
}

function notDone({ intent }: UnknownAction): string {
  return `Tried to ${intent}, but had no answer from Discord. I looked, and it has not happened.`;
}

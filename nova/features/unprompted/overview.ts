// What `/pressure` and its page show one moderator. Nothing from a channel that is hidden from them gets in here.
import { missingPermissions } from "../../../gateway/access.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { permissionNames } from "../../../gateway/protocol/permissions.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Person } from "../../api/actor.ts";
import { neededToWrite } from "../../api/channel_traits.ts";
import { visibilityFor } from "../../api/channel_visibility.ts";
import { MEMBERSHIP } from "../../api/membership.ts";
import { CallBudget } from "./call_budget.ts";
import type { UnpromptedContext } from "./context.ts";
import { budgetUse, countedPosts, MIN_ENERGY, pressureNeeded } from "./gate.ts";
import { energyOf, pressureOf } from "./levels.ts";
import type { UnpromptedSettings } from "./manifest.ts";
import { routeOfReports } from "./safety_report.ts";
import type { Decision, SignalKind } from "./state.ts";
import { StateStore } from "./state_store.ts";

/** How many of the latest decisions are read. Those of hidden channels are then left out. */
const DECISIONS_READ = 500;

export const KIND_NAMES: Record<SignalKind, string> = {
  blocked: "someone is blocked",
  wrong_claim: "a wrong claim",
  follow_up: "a follow-up",
  safety: "a safety concern",
  question: "an open question",
};

export const OUTCOME_NAMES: Record<Decision["outcome"], string> = {
  posted: "Posted",
  reported: "Told the moderators",
  shadow: "Only recorded",
  held: "Held",
  failed: "Failed",
};

export interface Budget {
  used: number;
  limit: number;
}

export interface TopicRow {
  id: string;
  channelId: string;
  label: string;
  kind: SignalKind;
  pressure: number;
  /** For a follow-up that is not due yet. */
  dueAt?: number;
}

export interface Overview {
  mode: UnpromptedSettings["proactiveMode"];
  channelIds: string[];
  /** How many more channels are named, which this person cannot see. */
  hiddenChannels: number;
  quietUntil?: number;
  /** What keeps it from working, each with its fix, in Discord's markup. */
  warnings: string[];
  energy: number;
  threshold: number;
  /** The threshold at the present energy. Undefined if that is too low for any post. */
  pressureNeeded?: number;
  budgets: { hour: Budget; day: Budget; calls: Budget };
  /** Highest pressure first. It has those that have drained too. */
  topics: TopicRow[];
  /** Newest first. */
  decisions: Decision[];
  /** The channels and threads with a topic, a decision or one of `otherIds`, which this person can read. */
  readableIds: string[];
}

interface OverviewOptions {
  /** The channel that the person is in. */
  hereId?: string;
  otherIds?: string[];
}

export async function overviewFor(
  context: UnpromptedContext,
  person: Person,
  { hereId, otherIds = [] }: OverviewOptions,
): Promise<Overview> {
  const { guildId } = person;
  const canRead = await visibilityFor(context.discord.bot, person, hereId);
  const settings = context.servers.settingsOf(guildId);
  if (!settings) throw new UserError("That works only in a community server.");
  const [states, now] = [new StateStore(context.store), context.clock.now()];
  const [state, decisions] = [states.read(guildId), states.decisions(guildId, DECISIONS_READ)];

  const places = new Set([...otherIds, ...[...state.topics, ...decisions].map(({ channelId }) => channelId)]);
  // Nobody can tell who could read a deleted channel, so its words are hidden. Its ID in a setting is no secret.
  const [readable, channelIds] = await Promise.all([
    filterAsync([...places], (id) => canRead(id, { ifGone: false })),
    filterAsync(settings.proactiveChannels, (id) => canRead(id, { ifGone: true })),
  ]);
  const isVisible = ({ channelId }: { channelId: string }): boolean => readable.includes(channelId);
  const { hour, day } = budgetUse(countedPosts(state, settings, { kind: "question" }), now);
  const calls = {
    used: state.calls.filter((at) => at > now - DAY_MS).length,
    limit: settings.proactiveCallsPerDay,
  };
  const energy = energyOf(state, now);
  return {
    mode: settings.proactiveMode,
    channelIds,
    hiddenChannels: settings.proactiveChannels.length - channelIds.length,
    quietUntil: now < (state.quietUntil ?? 0) ? state.quietUntil : undefined,
    warnings: settings.proactiveMode === "off" || settings.proactiveChannels.length === 0
      ? []
      : await warningsFor(context, guildId, channelIds),
    energy,
    threshold: settings.proactiveThreshold,
    pressureNeeded: energy < MIN_ENERGY ? undefined : pressureNeeded(settings.proactiveThreshold, energy),
    budgets: {
      hour: { used: hour, limit: settings.proactivePerHour },
      day: { used: day, limit: settings.proactivePerDay },
      calls,
    },
    topics: state.topics.filter(isVisible).map((topic) => ({
      id: topic.id,
      channelId: topic.channelId,
      label: topic.label,
      kind: topic.kind,
      pressure: Math.floor(pressureOf(topic, now)),
      dueAt: topic.chargedAt > now && topic.dealtWithAt === undefined ? topic.chargedAt : undefined,
    })).sort((a, b) => b.pressure - a.pressure),
    decisions: decisions.filter(isVisible),
    readableIds: readable,
  };
}

/** Whether a topic could still lead to a draft. */
export const isOpen = ({ pressure, dueAt }: TopicRow): boolean => pressure >= 5 || dueAt !== undefined;

async function filterAsync(ids: string[], test: (id: string) => Promise<boolean>): Promise<string[]> {
  const passes = await Promise.all(ids.map(test));
  return ids.filter((_, index) => passes[index]);
}

async function warningsFor(context: UnpromptedContext, guildId: string, channelIds: string[]): Promise<string[]> {
  const { services, store } = context;
  const isSpent = new CallBudget(context, new StateStore(store)).left(guildId) < 1;
  const routes = await Promise.all(channelIds.map((channelId) => routeOfReports(context, guildId, channelId)));
  const blocked = routes.find((route) => "obstacle" in route);
  return [
    ...await Promise.all(channelIds.map((channelId) => channelWarning(context, guildId, channelId))),
    !services.get(MEMBERSHIP)?.allowsChat(guildId) &&
    "`chat` is off, so Nova reads no member's messages. An admin can change that with `/community set`.",
    blocked &&
    `Safety concerns go to the server's owner in a DM, since ${blocked.obstacle}. ` +
      "An admin can set `logChannel` to a channel that only staff and Nova can see.",
    isSpent &&
    "The day's model calls are spent, so safety concerns may be reported unchecked. " +
      "Nova's owner can raise `proactiveCallsPerDay` and `requestsPerDay`.",
  ].filter((warning) => typeof warning === "string");
}

async function channelWarning(
  { discord: { bot }, conversations }: UnpromptedContext,
  guildId: string,
  channelId: string,
): Promise<string | undefined> {
  // The cached channel could have old overwrites. These lists are asked for together, so they share one request.
  const channel = (await bot.channels(guildId)).find(({ id }) => id === channelId) ??
    await bot.cached.channel(channelId).catch(asDiscordError);
  if (channel instanceof Error) {
    if (channel.kind === "not_found") return `A named channel is gone: \`/pressure off only:${channelId}\` removes it.`;
    return channel.kind === "forbidden"
      ? `Nova cannot see <#${channelId}>. Give its role View Channel there.`
      : `Discord did not say whether Nova can write in <#${channelId}>.`;
  }
  const missing = await missingPermissions(bot, channel, ["ReadMessageHistory", ...neededToWrite(channel)]);
  if (missing.length > 0) {
    return `Nova cannot speak in <#${channelId}>. Give its role ${permissionNames(missing)} there.`;
  }
  if (!conversations.isPaused({ guildId, channelId })) return undefined;
  return `Nova is paused or not listening in <#${channelId}>. Its owner can see which with \`nova status\`.`;
}

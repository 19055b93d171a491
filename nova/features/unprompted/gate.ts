// Rules on every draft. It is pure: no model, clock or store, and its limits come only from the server's settings.
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../gateway/time/time.ts";
import { keywordsOf } from "./keywords.ts";
import { energyOf, pressureOf } from "./levels.ts";
import type { UnpromptedSettings } from "./manifest.ts";
import type { Draft, Post, ServerState, Topic } from "./state.ts";

const TOPIC_COOLDOWN_MS = 6 * HOUR_MS;
/** A server that raises its threshold wants fewer posts, and not fewer reports. */
const MAX_SAFETY_THRESHOLD = 60;
/** Below this energy, no pressure is enough. */
export const MIN_ENERGY = 0.25;
/** A longer draft would take several messages, and a budget counts one. */
const MAX_DRAFT_LENGTH = 1800;
/** A draft with more keywords than this could share one with its topic by chance, so it must share two. */
const LONG_DRAFT_KEYWORDS = 25;
/** A draft repeats a text that has this share of what the draft adds to its topic. */
const REPEATED_SHARE = 0.6;

export type Rule =
  | "off"
  | "dealt_with"
  | "threshold"
  | "quiet"
  | "energy"
  | "topic_cooldown"
  | "cooldown"
  | "daily_budget"
  | "hourly_budget"
  | "empty"
  | "length"
  | "relevance"
  | "novelty";

/** Why a draft does not go out. The reason quotes nobody and names no channel. */
export interface Hold {
  outcome: "held";
  rule: Rule;
  reason: string;
}

/** `reported` is for the moderators and never the channel. `shadow` is only recorded. */
export type Verdict = Hold | { outcome: "posted" | "reported" | "shadow"; rule?: undefined; reason: string };

export type GateState = Pick<ServerState, "posts" | "energy" | "quietUntil">;
export type GateSettings = Omit<UnpromptedSettings, "proactiveCallsPerDay">;

/** Whether a draft goes out, where to, and why. Record its `Post` before the next draft is judged. */
export function judge(draft: Draft, state: GateState, settings: GateSettings, now: number): Verdict {
  const { topic } = draft;
  const hold = judgeTopic(topic, state, settings, now) ?? judgeText(draft, countedPosts(state, settings, topic));
  if (hold) return hold;
  const isSafety = topic.kind === "safety";
  if (settings.proactiveMode === "shadow") {
    return {
      outcome: "shadow",
      reason: `In shadow mode. It would have ${isSafety ? "been reported" : "been posted"}.`,
    };
  }
  return isSafety
    ? { outcome: "reported", reason: "A safety concern goes to the moderators." }
    : { outcome: "posted", reason: "It passed every rule." };
}

/** The rules that need no text. Ask before drafting, so that no model call is spent on a draft that must be held. */
export function judgeTopic(topic: Topic, state: GateState, settings: GateSettings, now: number): Hold | undefined {
  if (settings.proactiveMode === "off" || !settings.proactiveChannels.includes(topic.homeId)) {
    return held("off", "Speaking unprompted was off there.");
  }
  if (topic.dealtWithAt !== undefined) return held("dealt_with", "A person had dealt with it.");
  const [pressure, threshold] = [pressureOf(topic, now), thresholdOf(topic, settings)];
  // Written this way round so that NaN is held too.
  if (!(pressure >= threshold)) {
    return held("threshold", `Its pressure was ${Math.floor(pressure)}, under the threshold of ${threshold}.`);
  }
  const posts = countedPosts(state, settings, topic);
  // Moderators want to hear of a safety concern even while the channel should hear nothing.
  const isSafety = topic.kind === "safety";
  return (isSafety ? undefined : judgeReadiness(pressure, state, settings, now)) ??
    judgeCooldowns(topic, posts, isSafety ? 0 : settings.proactiveCooldownMinutes * MINUTE_MS, now) ??
    judgeBudgets(posts, settings, now, isSafety);
}

/** The pressure at which a topic is drafted. */
export function thresholdOf({ kind }: Pick<Topic, "kind">, { proactiveThreshold }: GateSettings): number {
  return kind === "safety" ? Math.min(proactiveThreshold, MAX_SAFETY_THRESHOLD) : proactiveThreshold;
}

/** The pressure that a topic needs at this energy: the threshold when full, and half as much again at half. */
export function pressureNeeded(threshold: number, energy: number): number {
  return Math.round(threshold * (2 - energy));
}

/**
 * The posts that count towards a topic's cooldowns and budgets. Reports are counted apart, so that chat cannot use up
 * theirs. Shadow mode counts its own too, so that it shows what would really happen.
 */
export function countedPosts(
  { posts }: Pick<GateState, "posts">,
  { proactiveMode }: Pick<GateSettings, "proactiveMode">,
  { kind }: Pick<Topic, "kind">,
): Post[] {
  return posts.filter((post) =>
    (post.kind === "safety") === (kind === "safety") && (!post.isShadow || proactiveMode === "shadow")
  );
}

/** How many of these posts are in the last hour and the last 24. After a clock is set back, later ones count too. */
export function budgetUse(posts: Post[], now: number): { hour: number; day: number } {
  const within = (ms: number): number => posts.filter(({ at }) => at > now - ms).length;
  return { hour: within(HOUR_MS), day: within(DAY_MS) };
}

function held(rule: Rule, reason: string): Hold {
  return { outcome: "held", rule, reason };
}

function judgeReadiness(pressure: number, state: GateState, settings: GateSettings, now: number): Hold | undefined {
  if (now < (state.quietUntil ?? 0)) return held("quiet", "Moderators had asked for quiet.");
  const energy = energyOf(state, now);
  const ignored = `Earlier posts were ignored, so energy was ${Math.floor(energy * 100)}%`;
  if (energy < MIN_ENERGY) return held("energy", `${ignored}, too low to speak.`);
  const needed = pressureNeeded(settings.proactiveThreshold, energy);
  if (pressure >= needed) return undefined;
  return held("energy", `${ignored}. That takes a pressure of ${needed}, and it had ${Math.floor(pressure)}.`);
}

function judgeCooldowns(topic: Topic, posts: Post[], channelCooldownMs: number, now: number): Hold | undefined {
  if (posts.some(({ topicId, at }) => topicId === topic.id && at > now - TOPIC_COOLDOWN_MS)) {
    return held("topic_cooldown", `Nova had raised this topic in the last ${TOPIC_COOLDOWN_MS / HOUR_MS} hours.`);
  }
  const isCooling = channelCooldownMs > 0 &&
    posts.some(({ channelId, at }) => channelId === topic.channelId && at > now - channelCooldownMs);
  if (!isCooling) return undefined;
  return held("cooldown", `Nova had spoken there within the ${channelCooldownMs / MINUTE_MS}-minute cooldown.`);
}

/** Reports have no daily budget, or false alarms could keep the moderators from hearing anything for most of a day. */
function judgeBudgets(posts: Post[], settings: GateSettings, now: number, isSafety: boolean): Hold | undefined {
  const [{ hour, day }, { proactivePerHour: perHour, proactivePerDay: perDay }] = [budgetUse(posts, now), settings];
  if (day >= perDay && !isSafety) return held("daily_budget", `The budget of posts was spent: ${perDay} a day.`);
  if (hour < perHour) return undefined;
  return held("hourly_budget", `The budget of ${isSafety ? "reports" : "posts"} was spent: ${perHour} an hour.`);
}

function judgeText({ topic, text, sources, said }: Draft, posts: Post[]): Hold | undefined {
  if (!text.trim()) return held("empty", "The model had nothing to add.");
  if (text.length > MAX_DRAFT_LENGTH) return held("length", "It was too long for one message.");
  // A report need not repeat the words that it is about, and moderators have not read what the channel has.
  if (topic.kind === "safety") return undefined;

  const keywords = keywordsOf(text);
  const subject = new Set([...topic.keywords, ...sources.flatMap((source) => keywordsOf(source))]);
  const added = keywords.filter((keyword) => !subject.has(keyword));
  if (keywords.length - added.length < (keywords.length > LONG_DRAFT_KEYWORDS ? 2 : 1)) {
    return held("relevance", "It had too few words in common with its topic.");
  }
  // "Yes, it runs on Linux" and "Are the notes done?" have no new keyword either, but one answers and one reminds.
  if (added.length === 0 && /[?？]\s*$/.test(text) && topic.kind !== "follow_up") {
    return held("novelty", "It only repeated what was asked.");
  }
  const news = added.length > 0 ? added : keywords;
  const isRepeatedIn = (earlier: string[]): boolean =>
    news.filter((keyword) => earlier.includes(keyword)).length >= news.length * REPEATED_SHARE;
  if (posts.some((post) => post.channelId === topic.channelId && isRepeatedIn(post.keywords))) {
    return held("novelty", "Nova had said much the same there before.");
  }
  // People often spread one answer over two messages.
  const messages = said.map((message) => keywordsOf(message));
  const isSaid = messages.some((message, index) => isRepeatedIn([...message, ...messages[index + 1] ?? []]));
  return isSaid ? held("novelty", "Much the same had been said there already.") : undefined;
}

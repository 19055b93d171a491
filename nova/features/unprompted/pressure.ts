import { DAY_MS, HOUR_MS } from "../../../gateway/time/time.ts";
import { keywordsOf, overlap } from "./keywords.ts";
import { energyOf, pressureOf } from "./levels.ts";
import type { Post, ServerState, Signal, Topic } from "./state.ts";

/** What a signal of weight 1 adds. */
const FULL_CHARGE = 100;
const MAX_PRESSURE = 400;
/** Labels that overlap this much name the same topic. */
const SAME_TOPIC = 0.7;
/** Topics whose keywords overlap this much are related, and one gets this share of the other's charge. */
const RELATED = 0.25;
const SPREAD = 0.25;
/** A post that has this share of a label's keywords was on that topic. */
const POSTED_ON = 0.5;
const MAX_TOPICS = 50;
const MAX_KEYWORDS = 40;
export const MAX_MESSAGES = 10;
/** A topic outlasts its pressure, so that the gate knows it when it comes up again. */
const TOPIC_KEPT_MS = 12 * HOUR_MS;
const ENERGY_KEPT_WHEN_IGNORED = 0.7;
const ENERGY_GAINED_WHEN_WELCOMED = 0.2;

/** Adds a signal's weight to its topic, which is made if it is new, and a share of it to related topics. */
export function charge({ topics, posts }: ServerState, signal: Signal, now: number): Topic {
  const { kind, label, channelId, homeId, messageId, at } = signal;
  const amount = signal.weight * FULL_CHARGE;
  let topic = topics.find((one) => isTopicOf(one, signal));
  if (!topic) {
    const id = crypto.randomUUID();
    topic = { id, channelId, homeId, label, kind, keywords: [], messageIds: [], pressure: 0, chargedAt: at };
    // A topic that was erased or crowded out keeps its cooldown when it comes up again.
    const [words, isKept] = [keywordsOf(label), (post: Post) => topics.some((one) => one.id === post.topicId)];
    for (const post of posts) {
      const isAlike = post.channelId === channelId && overlap(words, post.keywords) >= POSTED_ON;
      if (isAlike && kind !== "safety" && post.kind !== "safety" && !isKept(post)) post.topicId = id;
    }
    topics.push(topic);
  }
  const before = pressureOf(topic, at);
  if (amount >= before) topic.kind = kind;
  topic.keywords = [...new Set([...keywordsOf(label), ...signal.keywords, ...topic.keywords])].slice(0, MAX_KEYWORDS);
  topic.messageIds = [...topic.messageIds, messageId].slice(-MAX_MESSAGES);
  topic.dealtWithAt = topic.draftedAt = topic.heldBy = undefined;
  setPressure(topic, before + amount, at);

  if (kind === "safety" || at > now) return topic;
  for (const other of topics) {
    // Pressure stays within one channel and its threads, or a post in one could hint at talk in a private one.
    const isOpen = other !== topic && other.homeId === homeId && other.kind !== "safety" &&
      other.dealtWithAt === undefined && other.draftedAt === undefined && other.chargedAt <= now;
    if (isOpen && overlap(other.keywords, topic.keywords) >= RELATED) {
      setPressure(other, pressureOf(other, now) + amount * SPREAD, now);
    }
  }
  return topic;
}

/** Takes a topic's pressure away, because a person has dealt with it. */
export function drain(topic: Topic, now: number): void {
  setPressure(topic, 0, now);
  topic.dealtWithAt = now;
}

/** Whether a topic has pressure left, or will have when it is due. */
export function isOpen(topic: Topic, now: number): boolean {
  return pressureOf(topic, Math.max(now, topic.chargedAt)) >= 1;
}

/** Records how a post was received, and changes the energy to match. */
export function receive(state: ServerState, post: Post, isWelcomed: boolean, now: number): void {
  const level = energyOf(state, now);
  post.reception = isWelcomed ? "welcomed" : "ignored";
  state.energy = {
    level: isWelcomed ? Math.min(1, level + ENERGY_GAINED_WHEN_WELCOMED) : level * ENERGY_KEPT_WHEN_IGNORED,
    at: now,
  };
}

/** Drops what no longer counts, and the weakest topics if there are too many. */
export function prune(state: ServerState, now: number): void {
  state.posts = state.posts.filter(({ at }) => at > now - DAY_MS);
  state.calls = state.calls.filter((at) => at > now - DAY_MS);
  const strength = (topic: Topic): number => pressureOf(topic, Math.max(now, topic.chargedAt));
  const fresh = state.topics.filter(({ chargedAt }) => chargedAt > now - TOPIC_KEPT_MS);
  const kept = new Set(fresh.toSorted((a, b) => strength(b) - strength(a)).slice(0, MAX_TOPICS));
  state.topics = fresh.filter((topic) => kept.has(topic));
}

function setPressure(topic: Topic, pressure: number, at: number): void {
  topic.pressure = Math.min(MAX_PRESSURE, pressure);
  topic.chargedAt = at;
}

/** A safety concern never joins a topic that could be spoken of in the channel, and a follow-up keeps its own time. */
function isTopicOf(topic: Topic, { channelId, kind, label }: Signal): boolean {
  const isApart = [topic.kind, kind].some((one) => one === "safety" || one === "follow_up") && topic.kind !== kind;
  if (topic.channelId !== channelId || isApart) return false;
  // A channel's concerns share a report until that is made. Later ones get a new one, even with the same label.
  if (kind === "safety") return topic.draftedAt === undefined;
  return topic.label === label || overlap(keywordsOf(topic.label), keywordsOf(label)) >= SAME_TOPIC;
}

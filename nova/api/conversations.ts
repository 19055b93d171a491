import type { ModelChoice } from "../../host/listener/agent_plan.ts";
import type { Actor } from "./actor.ts";
import type { Audience } from "./audience.ts";
import type { Exposure, Source } from "./exposure.ts";
import type { MayRead } from "./prompt.ts";

/** One person's conversation with Nova's model in one channel. Nothing in it is shared with another. */
export interface ConversationInfo extends Audience {
  actor: Actor;
}

export interface ConversationSettings extends ModelChoice {
  /** Undefined leaves it to the back end. */
  effort?: string;
  tier?: string;
  timeoutMs: number;
  toolTimeoutMs: number;
  maxToolCalls: number;
  paused: boolean;
  /** Nothing said before this time is shown to the model as background. */
  resetAt?: number;
  /** Set while a fallback model stands in for the usual one. */
  standsInUntil?: number;
  /** What the last change of model replaced, for "switch back". */
  switchedFrom?: ModelChoice & { effort?: string; at: number };
}

/** What commands have changed of a conversation's settings. Stored as JSON, so its fields keep their names. */
export interface SettingChanges extends Partial<Omit<ConversationSettings, keyof ModelChoice | "standsInUntil">> {
  choice?: ModelChoice;
  /** The model that stands in until a usage limit lifts. */
  standIn?: ModelChoice & { until: number };
}

export interface Conversations {
  /** Whether Nova takes no requests there just now: it is paused, or not listening. */
  isPaused(audience: Audience): boolean;
  /** Changes the owner's settings in one channel. A change to `undefined` goes back to the default. */
  changeSettings(channelId: string, changes: SettingChanges): void;
  /** Stops a conversation's turns, and starts it afresh. */
  reset(conversation: ConversationInfo): void;
  /** When it was last reset, on Discord's clock. */
  resetAt(conversation: ConversationInfo): number | undefined;
  /** Stops the turns of the matching conversations, and drops all that those hold. */
  drop(matches: (conversation: ConversationInfo) => boolean, outcome?: "stopped" | "not-owner"): void;
  /** Has the matching conversations open a new agent session for their next turn, without what they were shown. */
  refresh(matches: (conversation: ConversationInfo) => boolean): void;
  /** The names of the tools that the model has there. */
  toolNames(conversation: ConversationInfo): string[];
  /** Throws unless an answer there may read that channel. `words` is what the actor typed, which may name it. */
  assertReadable(conversation: ConversationInfo, channelId: string, words: string): Promise<void>;
  /** The same as a question, for many channels. */
  readingRule(conversation: ConversationInfo, words: string): MayRead;
  /** Records that a notice in the owner's DM quotes this source, since the model there will be shown the notice. */
  exposeDirect(source: Source): void;
  /** What the conversation in the owner's DM has read, for a notice that brings more than one source. */
  readonly directExposure: Exposure;
}

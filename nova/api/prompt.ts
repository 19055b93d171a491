import type { Exposure } from "./exposure.ts";
import type { TurnRequest } from "./turns.ts";

/** Some of what a request's actor has said. A `pasted` text came as a file, and may be anyone's. */
export interface RequestPart {
  kind: "typed" | "spoken" | "pasted";
  text: string;
  /** Undefined if it came in no message, as a correction or a feature's text does. */
  messageId?: string;
}

/** A turn of Nova's own model, as features see it. */
export interface ChatTurnInfo {
  request: TurnRequest;
  /** Names the conversation for good: the same person in the same channel always has the same one. */
  conversationKey: string;
  /** Voice notes and long pastes are among them only once the turn has read its files. */
  parts: RequestPart[];
  /** False if Nova was only listening, and may keep silent. */
  isAddressed: boolean;
  exposure: Exposure;
}

/** A turn whose prompt is about to be written. */
export interface PromptContext extends ChatTurnInfo {
  /** The same object for all the prompts that the model still has in its context. Key a `WeakMap` with it. */
  modelContext: object;
  /** Whether the agent session has had no prompt yet. */
  isNewSession: boolean;
  /** The conversation was reset at this time, on Discord's clock. */
  resetAt?: number;
  /** The messages that this prompt shows as background. */
  backgroundIds: ReadonlySet<string>;
  mayRead: MayRead;
  signal: AbortSignal;
}

/** Whether an answer may use what was said in a server's channel, by the rule that the reading tools follow. */
export type MayRead = (channelId: string) => Promise<boolean>;

/** More fields for a prompt's JSON. The instructions must say what each means, and whether it is only data. */
export type PromptFields = Record<string, unknown>;

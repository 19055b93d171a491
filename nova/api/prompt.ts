import type { ConversationInfo } from "./conversations.ts";
import type { Exposure, ExposureRecord } from "./exposure.ts";
import type { TurnRequest } from "./turns.ts";

/** Some of what a request's actor has said. A `pasted` text came as a file or from a program, and may be anyone's. */
export interface RequestPart {
  kind: "typed" | "spoken" | "pasted";
  text: string;
  /** Undefined if it came in no message, as a correction or a feature's text does. */
  messageId?: string;
}

/** Whether a part came through an open microphone. Such words never stand in for an approval. */
export function isLivePart({ kind, messageId }: RequestPart): boolean {
  return kind === "spoken" && !messageId;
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

/** A turn in its batch window. */
export interface UpcomingTurn extends ChatTurnInfo {
  mayRead: MayRead;
  /** Aborted when what was prepared is out of date, as after a second message, an edit or a deletion. */
  outdated: AbortSignal;
}

/** A turn whose prompt is about to be written. */
export interface PromptContext extends ChatTurnInfo {
  /** The same object for all the prompts that the model still has in its context. Key a `WeakMap` with it. */
  modelContext: object;
  /** Whether the agent session has had no prompt yet. */
  isNewSession: boolean;
  /** The earlier requests whose turns the model still has word for word. */
  heldRequestIds: ReadonlySet<string>;
  /** What earlier turns may take of the model's context, in tokens. Undefined if the back end does not say. */
  historyTokens?: number;
  /** The conversation was reset at this time, on Discord's clock. */
  resetAt?: number;
  /** The messages that this prompt shows as background. */
  backgroundIds: ReadonlySet<string>;
  /** Those of them that it shows only in part: they are long, or Nova's own with a file. */
  partialBackgroundIds: ReadonlySet<string>;
  /** The messages that a service has refused for their content. Showing one again would fail the turn. */
  refusedIds: ReadonlySet<string>;
  /** Whether a service has refused what the last new session started with, so that this one should start bare. */
  isHistoryRefused: boolean;
  mayRead: MayRead;
  /** Has a line of Nova's own posted after the answer. It is left out if the request has an output of its own. */
  addNotice(line: string): void;
  signal: AbortSignal;
}

/** Whether an answer may use what was said in a server's channel, by the rule that the reading tools follow. */
export type MayRead = (channelId: string) => Promise<boolean>;

/** More fields for a prompt's JSON. Each `rules.md` in `instructions/` must name those that its model can get. */
export type PromptFields = Record<string, unknown>;

/** Asks a feature to sum up the turns that leave a model's context. */
export interface SummaryRequest extends Pick<PromptContext, "conversationKey" | "historyTokens"> {
  conversation: ConversationInfo;
  /** The requests whose turns stay in the context. All other turns that have ended must be covered. */
  keptRequestIds: ReadonlySet<string>;
  /** Whether a person has asked for it, so that a recent failure is no reason to wait. */
  isAskedFor: boolean;
}

/** What can stand in for a conversation's earlier turns. */
export interface Summary {
  fields: PromptFields;
  exposure: ExposureRecord;
}

import type { OpenAI } from "openai";
import type { ChatOptions } from "../api/session.ts";
import type { TokenUsage } from "../api/turn.ts";
import type { Activity } from "../driver/stall_timer.ts";
import type { AssistantMessage, Message } from "./history.ts";
import type { ModelQuirks } from "./quirks.ts";

/** One of the two wire formats: Chat Completions or Responses. */
export interface WireFormat {
  /** Starts a streamed reply. Its events have any shape, since few services keep exactly to the format. */
  send(client: OpenAI, request: ModelRequest, signal: AbortSignal): Promise<AsyncIterable<unknown>>;
  newReader(): ReplyReader;
}

export interface ModelRequest extends Pick<ChatOptions, "model" | "instructions" | "tools" | "effort"> {
  messages: Message[];
  /** Tools that the service runs itself. */
  hostedTools: object[];
  quirks: ModelQuirks;
}

/** Puts one reply together from its events. */
export interface ReplyReader {
  /** Gives the text that this event adds to the answer. */
  read(event: unknown): string;
  readonly activity: Activity;
  readonly usage: TokenUsage;
  /** Undefined until the service has said how the reply ended. */
  readonly ending?: "complete" | "length" | "filtered" | "broken";
  /** The reply so far, but for its text. */
  readonly message: Pick<AssistantMessage, "calls" | "reasoning" | "items">;
}

/** Servers parse the arguments of earlier calls, and would refuse every later request over one that is not an object. */
export function argumentsToSendBack(written: string): string {
  const parsed = parseArguments(written);
  return written.trim() && typeof parsed === "object" && parsed && !Array.isArray(parsed) ? written : "{}";
}

/** What is not JSON is passed on as it is, so that the tool's error tells the model. */
export function parseArguments(written: string): unknown {
  try {
    return JSON.parse(written.trim() || "{}");
  } catch {
    return written;
  }
}

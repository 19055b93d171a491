import type { OpenAI } from "openai";
import * as z from "zod/mini";
import { isObject } from "../../host/is_object.ts";
import type { ChatOptions } from "../api/session.ts";
import type { TokenUsage } from "../api/turn.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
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
  /** Takes the next event, and returns the text that it adds to the answer. */
  read(event: unknown): string;
  readonly activity: Activity;
  readonly usage: TokenUsage;
  /** What the reply has cost, if the service says. */
  readonly dollars?: number;
  /** Undefined until the service has said how the reply ended. */
  readonly ending?: "complete" | "length" | "filtered" | "broken";
  /** The reply so far, without its text. */
  readonly message: Pick<AssistantMessage, "calls" | "reasoning" | "items">;
}

const costSchema = lenientObject({
  usage: lenientObject({
    cost: z.number(),
    is_byok: z.boolean(),
    cost_details: lenientObject({ upstream_inference_cost: z.number() }),
  }),
});

/** The cost in a response, as OpenRouter gives it. With a provider's own key, `cost` is only OpenRouter's fee. */
export function dollarsIn(response: unknown): number | undefined {
  const { cost, is_byok, cost_details } = parseLenient(costSchema, response).usage ?? {};
  return cost === undefined || !is_byok ? cost : cost + (cost_details?.upstream_inference_cost ?? 0);
}

/**
 * A call's arguments as sent back in the history. Anything but a JSON object becomes `{}`, or servers would refuse
 * every later request.
 */
export function argumentsToSendBack(written: string): string {
  return written.trim() && isObject(parseArguments(written)) ? written.trim() : "{}";
}

/** Parses a call's arguments. Invalid JSON is returned as a string, so that the tool's error tells the model. */
export function parseArguments(written: string): unknown {
  try {
    return JSON.parse(written.trim() || "{}");
  } catch {
    return written;
  }
}

import type { OpenAI } from "openai";
import * as z from "zod/mini";
import type { TokenUsage } from "../api/turn.ts";
import { dataUrlOf } from "../driver/conversions.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import type { Activity } from "../driver/stall_timer.ts";
import { ServiceError } from "./errors.ts";
import type { AssistantMessage, Message, ToolCall } from "./history.ts";
import { argumentsToSendBack, dollarsIn, type ModelRequest, type ReplyReader, type WireFormat } from "./wire_format.ts";

/** The Responses API, without which OpenAI's current models cannot call tools. Nothing is stored at the service. */
export const responsesFormat: WireFormat = {
  send: (client, request, signal) => client.responses.create(bodyOf(request), { signal }),
  newReader: () => new ResponsesReader(),
};

function bodyOf(
  { model, instructions, tools, hostedTools, messages, effort, quirks }: ModelRequest,
): OpenAI.Responses.ResponseCreateParamsStreaming {
  // `strict` is the default here, and would make every optional argument required.
  const functions = tools.map(({ inputSchema: parameters, ...about }) => ({
    type: "function",
    ...about,
    parameters,
    strict: false,
  }));
  const offered = [...functions, ...hostedTools];
  const sentEffort = quirks.effortToSend(effort);
  // The cast is needed because items are sent back unchanged and services add tools, which OpenAI's types do not cover.
  return {
    model,
    instructions,
    stream: true,
    store: false,
    include: quirks.unlessRefused("include", ["reasoning.encrypted_content"]),
    reasoning: sentEffort && { effort: sentEffort },
    input: messages.flatMap(writeItems),
    tools: offered.length > 0 ? offered : undefined,
  } as OpenAI.Responses.ResponseCreateParamsStreaming;
}

function writeItems(message: Message): object[] {
  const { role, text } = message;
  if (message.role === "tool") return [{ type: "function_call_output", call_id: message.callId, output: text }];
  if (message.role === "assistant") return message.items ?? [assistantItem(text)];
  const images = message.pictures.map((one) => ({ type: "input_image", image_url: dataUrlOf(one), detail: "auto" }));
  return [{ type: "message", role, content: [...text ? [{ type: "input_text", text }] : [], ...images] }];
}

function assistantItem(text: string, phase?: string): object {
  return { type: "message", role: "assistant", phase, content: [{ type: "output_text", text, annotations: [] }] };
}

const itemSchema = lenientObject({
  type: z.string(),
  phase: z.string(),
  content: z.array(lenientObject({ text: z.string(), refusal: z.string() })),
  encrypted_content: z.string(),
  call_id: z.string(),
  name: z.string(),
  arguments: z.string(),
});
const responseSchema = lenientObject({
  status: z.string(),
  error: z.unknown(),
  incomplete_details: lenientObject({ reason: z.string() }),
  output: z.array(itemSchema),
  usage: lenientObject({
    input_tokens: z.number(),
    output_tokens: z.number(),
    input_tokens_details: lenientObject({ cached_tokens: z.number() }),
  }),
});
const eventSchema = lenientObject({
  type: z.string(),
  object: z.string(),
  delta: z.string(),
  item: itemSchema,
  response: responseSchema,
});

type Item = z.output<typeof itemSchema>;

class ResponsesReader implements ReplyReader {
  activity: Activity = "waiting";
  usage: TokenUsage = {};
  dollars?: number;
  ending: ReplyReader["ending"];
  readonly #calls: ToolCall[] = [];
  readonly #items: object[] = [];
  /** How many characters of the current message have been passed on. */
  #streamed = 0;
  #isCommentary = false;
  #commentary = "";
  #hasText = false;

  get message(): Pick<AssistantMessage, "calls" | "items"> {
    // Drop reasoning at the end: the service refuses a reasoning item that nothing follows.
    const last = this.#items.findLastIndex((item) => !("type" in item && item.type === "reasoning"));
    return { calls: this.#calls, items: last < 0 ? undefined : this.#items.slice(0, last + 1) };
  }

  read(raw: unknown): string {
    const { type, object, delta = "", item = {}, response = {} } = parseLenient(eventSchema, raw);
    if (object === "response" || response.usage) this.dollars = dollarsIn(Object(raw).response ?? raw);
    // The reply of a service that does not stream.
    if (object === "response") return this.#finish(parseLenient(responseSchema, raw));
    switch (type) {
      case "response.output_item.added":
        // OpenAI sends nothing while a model reasons, which can take minutes.
        this.activity = item.type === "reasoning" ? "unlimited" : item.type === "message" ? "writing" : "waiting";
        this.#isCommentary = item.phase === "commentary";
        return "";
      case "response.output_text.delta":
      case "response.refusal.delta":
        return this.#isCommentary ? "" : this.#show(delta);
      case "response.output_item.done":
        this.activity = "waiting";
        return this.#addItem(item);
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        return this.#finish({ status: type.slice("response.".length), ...response });
      case "error":
        throw new ServiceError(undefined, raw);
      default:
        return "";
    }
  }

  #show(text: string): string {
    if (!text) return "";
    const gap = this.#hasText && this.#streamed === 0 ? "\n\n" : "";
    this.#hasText = true;
    this.#streamed += text.length;
    return gap + text;
  }

  /**
   * Records a finished item, and returns any of its text that was not streamed. Messages and calls are kept without
   * their IDs, which the service would look up and not find.
   */
  #addItem(item: Item): string {
    const { type, phase, content = [], call_id: id = crypto.randomUUID(), name = "", arguments: input = "" } = item;
    if (type === "reasoning" && (item.encrypted_content || content.length > 0)) this.#items.push(item);
    if (type === "function_call") {
      this.#calls.push({ id, name, arguments: input });
      this.#items.push({ type, call_id: id, name, arguments: argumentsToSendBack(input) });
    }
    if (type !== "message") return "";
    const text = content.map(({ text, refusal }) => text ?? refusal ?? "").join("");
    this.#items.push(assistantItem(text, phase));
    if (phase === "commentary") this.#commentary = text;
    const rest = phase === "commentary" ? "" : this.#show(text.slice(this.#streamed));
    this.#streamed = 0;
    return rest;
  }

  #finish({ status, error, incomplete_details, output = [], usage }: z.output<typeof responseSchema>): string {
    const { input_tokens: inputTokens, output_tokens: outputTokens, input_tokens_details } = usage ?? {};
    this.usage = { inputTokens, outputTokens, cachedInputTokens: input_tokens_details?.cached_tokens };
    if (status === "failed") throw new ServiceError(undefined, error);
    const cut = incomplete_details?.reason === "content_filter" ? "filtered" : "length";
    this.ending = status === "incomplete" ? cut : "complete";
    const rest = this.#items.length === 0 ? output.map((item) => this.#addItem(item)).join("") : "";
    // Commentary is normally no part of the answer, but is used if the model wrote nothing else.
    return this.#hasText || this.#calls.length > 0 ? rest : this.#show(this.#commentary);
  }
}

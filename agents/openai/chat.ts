import type { OpenAI } from "openai";
import * as z from "zod/mini";
import type { TokenUsage } from "../api/turn.ts";
import { dataUrlOf } from "../driver/conversions.ts";
import { lenientObject, parseLenient, parseResponse } from "../driver/lenient_json.ts";
import type { Activity } from "../driver/stall_timer.ts";
import type { AssistantMessage, Message, ToolCall } from "./history.ts";
import { argumentsToSendBack, dollarsIn, type ModelRequest, type ReplyReader, type WireFormat } from "./wire_format.ts";

/** Chat Completions, which nearly every service speaks. */
export const chatFormat: WireFormat = {
  send: (client, request, signal) => client.chat.completions.create(bodyOf(request), { signal }),
  newReader: () => new ChatReader(),
};

function bodyOf(request: ModelRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, instructions, tools, hostedTools, messages, effort, quirks } = request;
  const functions = tools.map(({ inputSchema: parameters, ...about }) => ({
    type: "function",
    function: { ...about, parameters },
  }));
  const offered = [...functions, ...hostedTools];
  // DeepSeek requires `reasoning_content` on every assistant message, even those that had no reasoning.
  const needsReasoning = quirks.needsReasoningContent ||
    messages.some((message) => message.role === "assistant" && message.reasoning?.reasoning_content);
  const written = messages.map((message) => writeMessage(message, request, needsReasoning));
  // Services add fields and tools of their own, which OpenAI's types do not have.
  return {
    model,
    stream: true,
    stream_options: quirks.unlessRefused("stream_options", { include_usage: true }),
    reasoning_effort: quirks.effortToSend(effort),
    messages: [{ role: "system", content: instructions }, ...written],
    // Services refuse an empty list of tools.
    tools: offered.length > 0 ? offered : undefined,
  } as OpenAI.ChatCompletionCreateParamsStreaming;
}

function writeMessage(message: Message, { quirks }: ModelRequest, needsReasoning: boolean): object {
  const { role, text } = message;
  if (message.role === "tool") return { role, tool_call_id: message.callId, content: text };
  const textParts = text ? [{ type: "text", text }] : [];
  if (message.role === "user") {
    const images = message.pictures.map((picture) => ({ type: "image_url", image_url: { url: dataUrlOf(picture) } }));
    return { role, content: images.length > 0 ? [...textParts, ...images] : text };
  }
  const { reasoning_content = needsReasoning ? "" : undefined, reasoning_details, thinking } = message.reasoning ?? {};
  const calls = message.calls.map(({ id, name, arguments: input, extraContent }) => ({
    id,
    type: "function",
    function: { name, arguments: argumentsToSendBack(input) },
    extra_content: extraContent,
  }));
  return {
    role,
    content: thinking
      ? [{ type: "thinking", thinking: [{ type: "text", text: thinking }] }, ...textParts]
      : text || (calls.length > 0 ? null : ""),
    tool_calls: calls.length > 0 ? calls : undefined,
    reasoning_content: quirks.unlessRefused("reasoning_content", reasoning_content),
    reasoning_details: quirks.unlessRefused("reasoning_details", reasoning_details),
  };
}

const maybeText = z.nullish(z.string());
const textPart = z.object({ text: z.string() });
const part = z.union([
  z.string(),
  z.object({ type: z.enum(["thinking", "reasoning"]), thinking: z.optional(z.union([z.string(), z.array(textPart)])) }),
  textPart,
  // A picture or a citation, which is no part of the text.
  z.object({ type: z.string() }),
]);
const functionPiece = z.object({
  name: maybeText,
  arguments: z.nullish(z.union([z.string(), z.record(z.string(), z.unknown())])),
});
const callPiece = z.object({
  index: z.optional(z.unknown()),
  id: z.nullish(z.union([z.string(), z.number()])),
  function: z.nullish(functionPiece),
  extra_content: z.optional(z.unknown()),
});
const deltaSchema = z.object({
  content: z.nullish(z.union([z.array(part), part])),
  refusal: maybeText,
  tool_calls: z.nullish(z.union([z.array(callPiece), callPiece])),
  function_call: z.nullish(functionPiece),
  reasoning_content: z.catch(maybeText, undefined),
  reasoning_details: z.catch(z.nullish(z.array(z.record(z.string(), z.unknown()))), undefined),
});
/** One streamed chunk. The schema is strict, because skipping an unreadable chunk would leave a hole in the answer. */
const chunkSchema = z.object({
  choices: z.nullish(z.array(z.object({
    finish_reason: maybeText,
    delta: z.nullish(deltaSchema),
    message: z.nullish(deltaSchema),
  }))),
});
const usageSchema = lenientObject({
  usage: lenientObject({
    prompt_tokens: z.number(),
    completion_tokens: z.number(),
    prompt_tokens_details: lenientObject({ cached_tokens: z.number() }),
  }),
});

type Delta = z.output<typeof deltaSchema>;

class ChatReader implements ReplyReader {
  activity: Activity = "waiting";
  usage: TokenUsage = {};
  dollars?: number;
  ending: ReplyReader["ending"];
  readonly #calls: ToolCall[] = [];
  readonly #callsByIndex = new Map<unknown, ToolCall>();
  readonly #details: Record<string, unknown>[] = [];
  #reasoningContent = "";
  #thinking = "";
  #hasStreamed = false;

  get message(): Pick<AssistantMessage, "calls" | "reasoning"> {
    const reasoning = {
      reasoning_content: this.#reasoningContent || undefined,
      reasoning_details: this.#details.length > 0 ? this.#details : undefined,
      thinking: this.#thinking || undefined,
    };
    return { calls: this.#calls, reasoning };
  }

  read(event: unknown): string {
    const { usage } = parseLenient(usageSchema, event);
    if (usage) {
      const { prompt_tokens: inputTokens, completion_tokens: outputTokens, prompt_tokens_details } = usage;
      this.usage = { inputTokens, outputTokens, cachedInputTokens: prompt_tokens_details?.cached_tokens };
      this.dollars = dollarsIn(event) ?? this.dollars;
    }
    const [choice] = parseResponse(chunkSchema, event ?? {}, "The model's server").choices ?? [];
    if (choice?.finish_reason) this.ending = endingOf(choice.finish_reason);
    // A whole `message` is the reply of a service that does not stream. After deltas, it only repeats them.
    const delta = choice?.delta ?? (this.#hasStreamed ? undefined : choice?.message);
    if (!delta) return "";
    this.#hasStreamed = true;
    this.#reasoningContent += delta.reasoning_content ?? "";
    for (const detail of delta.reasoning_details ?? []) this.#addDetail(detail);
    for (const piece of [delta.tool_calls ?? []].flat()) this.#addToCall(piece);
    if (delta.function_call) this.#addToCall({ function: delta.function_call });
    const text = this.#textOf(delta);
    if (text) this.activity = "writing";
    // Some providers send a call's arguments only when they are complete.
    else if (this.#calls.length > 0) this.activity = "waiting";
    return text;
  }

  #textOf({ content, refusal }: Delta): string {
    let text = "";
    for (const one of [content ?? []].flat()) {
      if (typeof one === "string") text += one;
      else if ("text" in one) text += one.text;
      else if ("thinking" in one) {
        this.#thinking += typeof one.thinking === "string"
          ? one.thinking
          : one.thinking?.map(({ text }) => text).join("") ?? "";
      }
    }
    return text + (refusal ?? "");
  }

  #addToCall({ index, id: given, function: piece, extra_content }: z.output<typeof callPiece>): void {
    const id = `${given ?? ""}`;
    let call = this.#callsByIndex.get(index);
    // Some services number every call 0, and only the ID tells them apart. Others give each piece a new ID.
    if (!call || (piece?.name && (id ? id !== call.id : isWholeJson(call.arguments)))) {
      call = { id: id || crypto.randomUUID(), name: "", arguments: "" };
      this.#callsByIndex.set(index, call);
      this.#calls.push(call);
    }
    const input = piece?.arguments ?? "";
    call.name ||= piece?.name ?? "";
    call.arguments += typeof input === "string" ? input : JSON.stringify(input);
    call.extraContent ??= extra_content ?? undefined;
  }

  /** OpenRouter streams a block of reasoning in pieces, with its signature last. The signature is of the whole block. */
  #addDetail(detail: Record<string, unknown>): void {
    const last = this.#details.at(-1);
    const key = detail.type === "reasoning.text" ? "text" : detail.type === "reasoning.summary" ? "summary" : undefined;
    if (!key || !last || last.type !== detail.type || last.index !== detail.index || last.signature) {
      return void this.#details.push({ ...detail });
    }
    const joined = [last[key], detail[key]].filter((text) => typeof text === "string").join("");
    Object.assign(last, Object.fromEntries(Object.entries(detail).filter(([, value]) => value)), { [key]: joined });
  }
}

function isWholeJson(text: string): boolean {
  return text.endsWith("}") && argumentsToSendBack(text) === text.trim();
}

/** Classifies a `finish_reason`, for which each service has its own words. An unknown one counts as a normal end. */
function endingOf(finishReason: string): ReplyReader["ending"] {
  if (/length|max_?(output_)?tokens|context_window/i.test(finishReason)) return "length";
  if (/filter|safety|refusal|prohibited|blocklist|recitation|sensitive/i.test(finishReason)) return "filtered";
  return /error|abort|malformed|insufficient/i.test(finishReason) ? "broken" : "complete";
}

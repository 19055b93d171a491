import { EventSourceParserStream, ParseError } from "eventsource-parser/stream";
import * as z from "zod/mini";
import type { OpenAiPlan } from "../../host/listener/agent_plan.ts";
import { textOf } from "../../host/peer.ts";
import { formatBytes, readLimited } from "../../host/read_limited.ts";
import {
  type Agent,
  AgentError,
  BROKE_OFF,
  CONTEXT_FULL,
  fitToPost,
  type Model,
  QuotaError,
  type Thread,
  type ThreadSetup,
  type Turn,
  type Usage,
  type UsageWindow,
} from "./agent.ts";
import { ChatHistory, type ChatMessage, imagePart, type ToolCall } from "./chat_history.ts";
import { fields, readAnswer, readFields } from "./shapes.ts";
import { withoutThinking } from "./thinking.ts";

const CHECK_MS = 10_000;
const LIST_KEPT_MS = 60_000;
const SUM_UP =
  "Sum this conversation up for yourself: what was asked, found and decided, with the links. Call no tool.";
/** The longest that occurs holds a generated picture, of a few MiB. */
const MAX_CHUNK_LENGTH = 16 * 2 ** 20;
const MAX_ERROR_BYTES = 2 ** 20;

const maybeText = z.nullish(z.string());
const callPiece = z.object({
  index: z.optional(z.unknown()),
  id: maybeText,
  function: z.nullish(z.object({ name: maybeText, arguments: maybeText })),
});
/** Strict about the answer itself, since a piece that was passed over would leave a hole in it. */
const chunkSchema = z.object({
  choices: z.nullish(z.array(z.object({
    finish_reason: maybeText,
    delta: z.nullish(z.object({ content: maybeText, tool_calls: z.nullish(z.array(callPiece)) })),
  }))),
});
const asideSchema = fields({
  error: z.unknown(),
  usage: fields({
    prompt_tokens: z.number(),
    completion_tokens: z.number(),
    prompt_tokens_details: fields({ cached_tokens: z.number() }),
  }),
});
const errorSchema = fields({ code: z.union([z.number(), z.string()]) });
const modelsSchema = fields({ data: z.array(z.object({ id: z.string() })) });

type Chunk = z.output<typeof chunkSchema> & Pick<z.output<typeof asideSchema>, "usage">;

/** Any service that speaks Chat Completions: OpenRouter, Ollama, llama.cpp. */
export class OpenAiAgent implements Agent {
  #models?: { at: number; list?: Model[] };

  constructor(private readonly plan: OpenAiPlan) {}

  async check(): Promise<void> {
    const response = await request(this.plan, isOpenRouter(this.plan.baseUrl) ? "/key" : "/models", {
      signal: AbortSignal.timeout(CHECK_MS),
    });
    // Not every service lists its models, and any other answer shows that it is there.
    if (response.status === 401 || response.status === 403) throw explain(response.status, "");
    await response.body?.cancel();
  }

  open(setup: ThreadSetup): Promise<Thread> {
    return Promise.resolve(new ChatThread(this.plan, setup));
  }

  async models(): Promise<Model[] | undefined> {
    if (this.#models && Date.now() - this.#models.at < LIST_KEPT_MS) return this.#models.list;
    const response = await request(this.plan, "/models", { signal: AbortSignal.timeout(CHECK_MS) });
    const { data: list } = readFields(modelsSchema, await response.json().catch(() => {}));
    return (this.#models = { at: Date.now(), list }).list;
  }

  usage(): Promise<UsageWindow[]> {
    return Promise.resolve([]);
  }

  close(): void {}
}

class ChatThread implements Thread {
  readonly isAlive = true;
  readonly #history = new ChatHistory();

  constructor(private readonly plan: OpenAiPlan, private readonly setup: ThreadSetup) {}

  answer(turn: Turn): Promise<Usage> {
    return this.#exchange(turn, this.#history.startTurn(turn.prompt, turn.pictures, turn.continues))
      .finally(() => this.#history.isFull && turn.onForget?.());
  }

  async #exchange(turn: Turn, messages: ChatMessage[]): Promise<Usage> {
    for (;;) {
      const { text, calls, usage } = await this.#complete(turn);
      messages.push({
        role: "assistant",
        content: text || (calls.length > 0 ? null : ""),
        tool_calls: calls.length > 0 ? calls : undefined,
      });
      if (calls.length === 0) return usage;
      const results = await Promise.all(
        calls.map(({ function: call }) => turn.callTool(call.name, parseArguments(call.arguments))),
      );
      messages.push(
        ...calls.map(({ id }, index): ChatMessage => ({
          role: "tool",
          tool_call_id: id,
          content: results[index]?.text ?? "",
        })),
      );
      // A tool's message cannot hold an image.
      const pictures = results.flatMap(({ pictures = [] }) => pictures);
      if (pictures.length > 0) messages.push({ role: "user", content: pictures.map(imagePart) });
      turn.signal.throwIfAborted();
    }
  }

  async compact(signal: AbortSignal): Promise<void> {
    const asking: ChatMessage = { role: "user", content: SUM_UP };
    const { text } = await this.#complete({ signal, onText() {}, onTextEnd() {} }, [asking]);
    if (!text.trim()) throw new AgentError("The model gave no summary, so the conversation stays as it was.");
    this.#history.replace([asking, { role: "assistant", content: text }]);
  }

  close(): void {}

  async #complete(
    { signal, onText, onTextEnd }: Pick<Turn, "signal" | "onText" | "onTextEnd">,
    more: ChatMessage[] = [],
  ): Promise<{ text: string; calls: ToolCall[]; usage: Usage }> {
    const response = await request(this.plan, "/chat/completions", {
      method: "POST",
      body: JSON.stringify(this.#body(more)),
      signal,
    });
    if (!response.ok || !response.body) {
      const said = response.body && await readLimited(response.body, MAX_ERROR_BYTES).catch(() => undefined);
      throw explain(response.status, said ? new TextDecoder().decode(said) : "", response.headers);
    }

    const calls: ToolCall[] = [];
    const byIndex = new Map<unknown, ToolCall>();
    const visible = withoutThinking();
    let [text, usage, finish]: [string, Usage, string?] = ["", {}];
    for await (const chunk of chunksOf(response.body, signal)) {
      const { delta, finish_reason } = chunk.choices?.[0] ?? {};
      const shown = visible(delta?.content ?? "");
      text += shown;
      if (shown) onText(shown);
      for (const { index, id, function: piece } of delta?.tool_calls ?? []) {
        let call = byIndex.get(index);
        // Some services number every call 0, and only the ID tells them apart.
        if (!call || (id && id !== call.id)) {
          call = { id: id || crypto.randomUUID(), type: "function", function: { name: "", arguments: "" } };
          byIndex.set(index, call);
          calls.push(call);
        }
        call.function.name ||= piece?.name ?? "";
        call.function.arguments += piece?.arguments ?? "";
      }
      finish = finish_reason || finish;
      if (!chunk.usage) continue;
      const { prompt_tokens, completion_tokens, prompt_tokens_details } = chunk.usage;
      usage = {
        inputTokens: prompt_tokens,
        outputTokens: completion_tokens,
        cachedInputTokens: prompt_tokens_details?.cached_tokens,
      };
    }
    if (finish === "length") throw new AgentError("The model ran out of room before it finished. Ask for less.");
    if (!finish || finish === "error" || finish === "content_filter") throw new AgentError(BROKE_OFF);
    onTextEnd();
    return { text, calls, usage };
  }

  #body(more: ChatMessage[]): object {
    const { instructions, tools, model, effort, webSearch } = this.setup;
    const functions = tools.map(({ inputSchema: parameters, ...about }) => ({
      type: "function",
      function: { ...about, parameters },
    }));
    const offered = [...functions, ...hostedSearch(this.plan.baseUrl, webSearch)];
    return {
      model,
      stream: true,
      stream_options: { include_usage: true },
      // Only when asked for, since a model that does not reason may refuse it.
      reasoning_effort: effort,
      messages: [{ role: "system", content: instructions }, ...this.#history.messages, ...more],
      // An empty list is refused.
      tools: offered.length > 0 ? offered : undefined,
    };
  }
}

function isOpenRouter(baseUrl: string): boolean {
  return /(^|\.)openrouter\.ai$/.test(new URL(baseUrl).hostname);
}

/** https://openrouter.ai/docs/guides/features/server-tools/web-search */
function hostedSearch(baseUrl: string, webSearch: ThreadSetup["webSearch"]): object[] {
  return isOpenRouter(baseUrl) && webSearch !== "disabled" ? [{ type: "openrouter:web_search" }] : [];
}

async function request({ baseUrl, apiKey }: OpenAiPlan, path: string, init: RequestInit): Promise<Response> {
  const headers = { "Content-Type": "application/json", ...apiKey && { Authorization: `Bearer ${apiKey}` } };
  return await fetch(baseUrl + path, { ...init, headers, redirect: "manual" }).catch((cause) => {
    throw new AgentError("I cannot reach the model's server. Check that it is running, agent.baseUrl, and any proxy.", {
      cause,
    });
  });
}

async function* chunksOf(body: ReadableStream<Uint8Array<ArrayBuffer>>, signal: AbortSignal): AsyncGenerator<Chunk> {
  const events = new EventSourceParserStream({ maxBufferSize: MAX_CHUNK_LENGTH });
  try {
    for await (const { data } of textOf(body).pipeThrough(events)) {
      if (data.trim() === "[DONE]") return;
      // Nothing, or null, only keeps the connection alive.
      const value: unknown = JSON.parse(data.trim() || "null") ?? {};
      const { error, usage } = readFields(asideSchema, value);
      if (error) throw explain(Number(readFields(errorSchema, error).code) || 500, data.slice(0, MAX_ERROR_BYTES));
      yield { ...readAnswer(chunkSchema, value, "The model's server"), usage };
    }
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof AgentError) throw cause;
    const tooLong = `The model's server sent a message of more than ${formatBytes(MAX_CHUNK_LENGTH)}. Ask for less.`;
    throw new AgentError(cause instanceof ParseError ? tooLong : BROKE_OFF, { cause });
  }
}

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json || "{}");
  } catch {
    return json;
  }
}

function explain(status: number, body: string, headers?: Headers): AgentError {
  if (status === 401 || status === 403) {
    return new AgentError("The model's server refused the key. Check agent.apiKeyEnv.");
  }
  const wait = headers?.get("Retry-After") ?? "";
  if (status === 402 || status === 429) {
    return new QuotaError(/^\d+$/.test(wait) ? Date.now() + Number(wait) * 1000 : Date.parse(wait) || undefined);
  }
  if (/context[ _](length|size|window)/i.test(body)) return new AgentError(CONTEXT_FULL);
  const said = /"(?:message|error)": ?"((?:[^"\\]|\\")*)/.exec(body)?.[1]?.replaceAll('\\"', '"');
  return new AgentError(`The model's server answered HTTP ${status}${said ? `: ${fitToPost(said)}` : "."}`);
}

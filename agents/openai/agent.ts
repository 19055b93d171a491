import * as z from "zod/mini";
import { isOpenAi, isOpenRouter, type OpenAiPlan } from "../../host/listener/agent_plan.ts";
import { serviceAt } from "../../host/metering.ts";
import type { Agent, ModelInfo, UsageWindow } from "../api/agent.ts";
import { AgentError } from "../api/errors.ts";
import type { AgentSession, SessionOptions } from "../api/session.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import { chatFormat } from "./chat.ts";
import {
  isOllama,
  listedContextTokens,
  type ListedModel,
  listedModelSchema,
  ollamaContextTokens,
} from "./context_size.ts";
import { ConnectionError, ServiceError } from "./errors.ts";
import { usableModels } from "./model_list.ts";
import { ModelQuirks } from "./quirks.ts";
import { responsesFormat } from "./responses.ts";
import type { Service } from "./service.ts";
import { OpenAiSession } from "./session.ts";

const METADATA_TIMEOUT_MS = 10_000;
const MODEL_LIST_TTL_MS = 60_000;
/** The context size that Nova needs, and assumes when a service does not report one. */
const DEFAULT_CONTEXT_TOKENS = 32_000;
/** OpenAI reports no context size. Each of its models that calls tools well has at least this much. */
const OPENAI_CONTEXT_TOKENS = 128_000;

const listSchema = lenientObject({ data: z.array(z.catch(listedModelSchema, {})) });

/**
 * The back end for any service with a Chat Completions or Responses API, such as OpenAI, OpenRouter, Ollama or
 * llama.cpp.
 */
export class OpenAiAgent implements Agent {
  readonly #quirks = new Map<string, ModelQuirks>();
  #service?: Promise<Service>;
  #cachedList?: { at: number; list?: ListedModel[] };

  constructor(private readonly plan: OpenAiPlan) {}

  async check(): Promise<void> {
    const { baseUrl, apiKey } = this.plan;
    // OpenRouter lists its models without a key, so `/models` would not test the key.
    const path = isOpenRouter(baseUrl) ? "/key" : "/models";
    await (await this.#loadService()).requestJson(path, AbortSignal.timeout(METADATA_TIMEOUT_MS)).catch((error) => {
      // Other errors are fine: some services and keys cannot list models, and any response shows that the server is up.
      if (error instanceof ServiceError && error.kind === "key") throw error.toAgentError(apiKey);
      if (error instanceof ConnectionError) throw error;
    });
  }

  async warnings(): Promise<string[]> {
    return (await Promise.all(Object.keys(this.plan.models).map((model) => this.#contextWarning(model)))).flat();
  }

  async open(options: SessionOptions): Promise<AgentSession> {
    if (options.profile === "coding") throw new AgentError("This back end has no tools of its own, so it cannot code.");
    const { model, instructions, tools, effort, webSearch, isForOthers } = options;
    const { baseUrl, apiKey, api, models } = this.plan;
    const { contextTokens, thinksFirst = false } = models[model] ?? {};
    // https://openrouter.ai/docs/guides/features/server-tools/web-search
    const hostedTools = isOpenRouter(baseUrl) && webSearch !== "disabled" ? [{ type: "openrouter:web_search" }] : [];
    return new OpenAiSession({
      service: await this.#loadService(),
      format: api === "responses" ? responsesFormat : chatFormat,
      apiKey,
      billed: { ...serviceAt(baseUrl), model, takesOwnKey: true },
      request: { model, instructions, tools, effort, hostedTools },
      quirks: this.#quirks.getOrInsertComputed(model, () => Object.assign(new ModelQuirks(), { thinksFirst })),
      contextTokens: contextTokens ??
        (isOpenAi(baseUrl) ? OPENAI_CONTEXT_TOKENS : await this.#serviceContextTokens(model) ?? DEFAULT_CONTEXT_TOKENS),
      isForOwner: !isForOthers,
    }, options);
  }

  async models(): Promise<ModelInfo[] | undefined> {
    const list = await this.#listModels();
    return list && usableModels(list);
  }

  usage(): Promise<UsageWindow[]> {
    return Promise.resolve([]);
  }

  close(): void {}

  #loadService(): Promise<Service> {
    return this.#service ??= loadService(this.plan);
  }

  /** The service's list of models, cached for a minute. Undefined if it has none. */
  async #listModels(): Promise<ListedModel[] | undefined> {
    if (this.#cachedList && performance.now() - this.#cachedList.at < MODEL_LIST_TTL_MS) return this.#cachedList.list;
    const answer = await (await this.#loadService()).requestJson("/models", AbortSignal.timeout(METADATA_TIMEOUT_MS))
      .catch((error) => {
        if (error instanceof ConnectionError) throw error;
      });
    return (this.#cachedList = { at: performance.now(), list: parseLenient(listSchema, answer).data }).list;
  }

  async #contextWarning(model: string): Promise<string[]> {
    const list = await this.#listModels().catch(() => undefined) ?? [];
    const tokens = await this.#serviceContextTokens(model);
    if (tokens !== undefined && tokens >= DEFAULT_CONTEXT_TOKENS) return [];
    const needed = `Nova needs ${DEFAULT_CONTEXT_TOKENS}`;
    if (isOllama(this.plan.baseUrl, list)) {
      const size = tokens ? `a context of ${tokens} tokens` : "a context of 4096 tokens on most machines";
      return [
        `Ollama gives ${model} ${size} and silently drops the rest, but ${needed}. ` +
        "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or raise the context length in its app's settings.",
      ];
    }
    return tokens
      ? [`${model} has a context of ${tokens} tokens, but ${needed}. Start its server with a larger one.`]
      : [];
  }

  async #serviceContextTokens(model: string): Promise<number | undefined> {
    const { baseUrl } = this.plan;
    const list = await this.#listModels().catch(() => undefined) ?? [];
    return isOllama(baseUrl, list)
      ? ollamaContextTokens(await this.#loadService(), baseUrl, model, AbortSignal.timeout(METADATA_TIMEOUT_MS))
      : listedContextTokens(list, model);
  }
}

/** Imports OpenAI's SDK on first use, so that users of other back ends never load it. */
export async function loadService(plan: Pick<OpenAiPlan, "baseUrl" | "apiKey">): Promise<Service> {
  return new (await import("./service.ts")).Service(plan);
}

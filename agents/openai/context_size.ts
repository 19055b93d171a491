import * as z from "zod/mini";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import type { Service } from "./service.ts";

const OLLAMA_PORT = "11434";

/** An entry of `GET /models`. Each service has its own name for the size of the context. */
export const listedModelSchema = lenientObject({
  id: z.string(),
  owned_by: z.string(),
  // In order: OpenRouter and Together, vLLM, Groq, Mistral, llama.cpp.
  context_length: z.number(),
  max_model_len: z.number(),
  context_window: z.number(),
  max_context_length: z.number(),
  meta: lenientObject({ n_ctx: z.number() }),
  created: z.number(),
  // The rest is OpenRouter's.
  pricing: lenientObject({ prompt: z.string(), completion: z.string() }),
  supported_parameters: z.array(z.string()),
  reasoning: lenientObject({ supported_efforts: z.array(z.string()) }),
});
export type ListedModel = z.output<typeof listedModelSchema>;

const runningSchema = lenientObject({
  models: z.array(lenientObject({ name: z.string(), context_length: z.number() })),
});
const shownSchema = lenientObject({ parameters: z.string() });

export function listedContextTokens(list: ListedModel[], model: string): number | undefined {
  // llama.cpp serves its one model under any name.
  const listed = list.find(({ id }) => id === model) ?? (list.length === 1 ? list[0] : undefined);
  const { context_length, max_model_len, context_window, max_context_length, meta } = listed ?? {};
  return context_length || max_model_len || context_window || max_context_length || meta?.n_ctx || undefined;
}

export function isOllama(baseUrl: string, list: ListedModel[]): boolean {
  return new URL(baseUrl).port === OLLAMA_PORT || list.some(({ owned_by }) => owned_by === "library");
}

/** Ollama gives the size only through its own API, and only for a model that is loaded or that sets `num_ctx`. */
export async function ollamaContextTokens(
  service: Service,
  baseUrl: string,
  model: string,
  signal: AbortSignal,
): Promise<number | undefined> {
  const ask = (route: string, body?: object): Promise<unknown> =>
    service.requestJson(`${baseUrl.replace(/\/v1$/, "")}/api/${route}`, signal, body).catch(() => undefined);
  const { models = [] } = parseLenient(runningSchema, await ask("ps"));
  const loaded = models.find(({ name }) => name === model || name === `${model}:latest`)?.context_length;
  if (loaded) return loaded;
  const { parameters = "" } = parseLenient(shownSchema, await ask("show", { model }));
  return Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]) || undefined;
}

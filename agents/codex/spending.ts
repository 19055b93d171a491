import * as z from "zod/mini";
import { type MeteredModel, serviceAt } from "../../host/metering.ts";
import type { TokenUsage } from "../api/turn.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import type { CodexEvent } from "./events.ts";

const OPENAI_URL = "https://api.openai.com/v1";
/** The providers that Codex knows without being given an address, and that run on this machine. */
const LOCAL_PROVIDERS = ["ollama", "lmstudio"];

export const loginSchema = lenientObject({ account: z.unknown(), requiresOpenaiAuth: z.boolean() });
const accountSchema = lenientObject({ type: z.string() });
const providersSchema = lenientObject({
  openai_base_url: z.string(),
  model_providers: z.record(z.string(), lenientObject({ base_url: z.string() })),
});
const threadSchema = lenientObject({ model: z.string(), modelProvider: z.string(), serviceTier: z.string() });

/** What Codex has answered to `account/read`, to `config/read`, and to the request that opened a thread. */
export interface ThreadFacts {
  /** Undefined if the request failed, which it does only with a ChatGPT login, where it needs the network. */
  login?: z.output<typeof loginSchema>;
  config: unknown;
  thread: unknown;
}

/** Who is paid for a thread's requests. */
export function billedModel(
  { login, config, thread }: ThreadFacts,
  environment: Record<string, string> = {},
): MeteredModel {
  const { model = "default", modelProvider = "openai", serviceTier } = parseLenient(threadSchema, thread);
  const { type } = parseLenient(accountSchema, login?.account);
  const isPlan = login ? login.requiresOpenaiAuth && type?.startsWith("chatgpt") : modelProvider === "openai";
  if (isPlan) return { service: "codex", model, billing: "subscription" };
  const { openai_base_url, model_providers } = parseLenient(providersSchema, config);
  const url = modelProvider === "openai"
    ? openai_base_url || environment.OPENAI_BASE_URL || OPENAI_URL
    : model_providers?.[modelProvider]?.base_url ?? "";
  if (URL.canParse(url)) return { ...serviceAt(url), model, isFast: serviceTier === "priority" };
  return { service: modelProvider, model, billing: LOCAL_PROVIDERS.includes(modelProvider) ? "local" : "paid" };
}

/**
 * Counts each model call's tokens once. Codex repeats the last call's usage, so only a changed total means a new call.
 */
export class UsageCounter {
  /** By thread, since a subagent has its own. */
  readonly #totals = new Map<string | undefined, string | undefined>();

  newUsageIn({ threadId, tokenUsage: { last = {}, total } = {} }: CodexEvent): TokenUsage | undefined {
    const isRepeat = total !== undefined && JSON.stringify(total) === this.#totals.get(threadId);
    this.#totals.set(threadId, JSON.stringify(total));
    return isRepeat ? undefined : last;
  }
}

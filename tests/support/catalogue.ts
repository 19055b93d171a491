import { openRouterModel } from "./model/services.ts";
import { isCompaction, openNova, wordsOf } from "./nova.ts";

export const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];

/** A list in OpenRouter's format. `scripted` is Nova's usual model. */
export const CATALOGUE = [
  openRouterModel("scripted", 3, 15),
  openRouterModel("acme/opus-5", 15, 75),
  openRouterModel("acme/sonnet-4.5", 3, 12),
  openRouterModel("acme/sonnet-4", 2, 10),
  openRouterModel("acme/haiku-4.5", 1, 5, { reasoning: { supported_efforts: ["low", "high"] } }),
  openRouterModel("zeta/tiny", 0.05, 0.2),
  openRouterModel("zeta/tiny:free", 0, 0),
  openRouterModel("zeta/poet", 0.01, 0.01, { supported_parameters: ["max_tokens"] }),
  openRouterModel("router/auto", -1, -1),
];

/** A 429 in OpenRouter's words. The header spares the test the retries' waits. */
export const limited = (message, { headers, ...more } = {}) => [{
  status: 429,
  headers: { "x-should-retry": "false", ...headers },
  body: { error: { code: 429, message, ...more } },
}];
export const DAILY = limited("Rate limit exceeded: free-models-per-day");

/** Nova on a service with that list. Each model answers under its own name, or with what `failures` has for it. */
export async function openWithCatalogue(options) {
  const failures = {};
  const script = (request) =>
    failures[request.model] ?? (isCompaction(request) ? "A summary." : `${request.model}: ${wordsOf(request)}`);
  const nova = await openNova({ script, ...options });
  nova.model.models = CATALOGUE;
  return Object.assign(nova, { failures });
}

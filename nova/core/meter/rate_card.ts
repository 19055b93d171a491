import { type AgentsPlan, isOpenRouter } from "../../../host/listener/agent_plan.ts";
import { serviceAt } from "../../../host/metering.ts";
import type { MeteredModel, Rate } from "../../api/meter.ts";
import type { ModelCatalogue } from "../models/catalogue.ts";

/** List prices of October 2026, in US dollars, by service and model. OpenAI's are for prompts of up to 272,000 tokens. */
const LIST_PRICES = new Map<string, Rate>(Object.entries({
  "api.openai.com/gpt-6-astra": { input: 10, cachedInput: 1, output: 50 },
  "api.openai.com/gpt-6.1-sol": { input: 2, cachedInput: 0.1, output: 10 },
  "api.openai.com/gpt-6-sol": { input: 2, cachedInput: 0.2, output: 10 },
  "api.openai.com/gpt-6-luna": { input: 0.1, cachedInput: 0.01, output: 0.5 },
  "api.openai.com/text-embedding-3-small": { input: 0.02 },
  "api.openai.com/gpt-transcribe": { minute: 0.0045 },
  "api.openai.com/whisper-1": { minute: 0.006 },
  "api.fish.audio/s2.1-pro": { characters: 15 },
  "api.fish.audio/s2.1-pro-free": { characters: 0 },
  "api.tavily.com/tavily": { item: 0.008 },
  "openrouter.ai/google/lyria-3-clip-preview": { item: 0.04 },
  "openrouter.ai/google/lyria-3-pro-preview": { item: 0.08 },
}));
/** What OpenAI's "priority" tier costs, as a multiple of the list price. */
const FAST_FACTOR = 2;

export interface RateSources {
  /** `prices` in nova.json. */
  prices?: Record<string, Rate>;
  backEnds: AgentsPlan["backEnds"];
  catalogue: Pick<ModelCatalogue, "priceOf">;
}

/** Finds a model's prices: the owner's own first, then those in its service's list of models, then the known ones. */
export function rateCard({ prices = {}, backEnds, catalogue }: RateSources): (model: MeteredModel) => Rate | undefined {
  const owners = new Map(Object.entries(prices));
  const listing = Object.entries(backEnds).flatMap(([agent, plan]) =>
    plan.backend === "openai" ? [{ agent, ...serviceAt(plan.baseUrl), isOpenRouter: isOpenRouter(plan.baseUrl) }] : []
  );
  return ({ service, model, billing, isFast }) => {
    const own = owners.get(`${service}/${model}`) ?? owners.get(model) ?? owners.get(service);
    if (own || billing === "local") return own;
    const backEnd = listing.find((one) => one.service === service);
    const listed = backEnd && catalogue.priceOf({ agent: backEnd.agent, model });
    if (listed && listed.input + listed.output > 0) return listed;
    // A list also shows no price for tokens where the price is for each song or picture.
    if (backEnd?.isOpenRouter && model.endsWith(":free")) return { input: 0, output: 0 };
    const known = LIST_PRICES.get(`${service}/${model}`);
    return known && isFast
      ? Object.fromEntries(Object.entries(known).map(([unit, price]) => [unit, price * FAST_FACTOR]))
      : known;
  };
}

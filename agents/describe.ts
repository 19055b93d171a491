import { isOpenAi, isOpenRouter, type OpenAiPlan, type ProgramPlan } from "../host/listener/agent_plan.ts";
import type { Price } from "./api/agent.ts";
import { PROGRAM_NAMES } from "./driver/program.ts";
import { isOllama } from "./openai/context_size.ts";

/** Made once, and only when needed: making one takes far longer than using it, and a list has hundreds of prices. */
let dollars: Intl.NumberFormat | undefined;

/** What people call a back end. Undefined for a service that is not well known, whose address may be private. */
export function serviceName(plan: ProgramPlan | OpenAiPlan): string | undefined {
  if (plan.backend !== "openai") return PROGRAM_NAMES[plan.backend];
  if (isOpenRouter(plan.baseUrl)) return "OpenRouter";
  return isOpenAi(plan.baseUrl) ? "OpenAI" : isOllama(plan.baseUrl, []) ? "Ollama" : undefined;
}

/** What a model costs, in a few words. */
export function costOf(backend: (ProgramPlan | OpenAiPlan)["backend"] | undefined, price: Price | undefined): string {
  if (!price) return backend && backend !== "openai" ? `uses your ${PROGRAM_NAMES[backend]} quota` : "no price listed";
  if (price.input + price.output === 0) return "free";
  return `${inDollars(price.input)} in, ${inDollars(price.output)} out per million tokens`;
}

/** Such as $3, $0.20 or $0.075. */
function inDollars(amount: number): string {
  dollars ??= new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
  return `$${dollars.format(amount).replace(/\.\d$/, "$&0")}`;
}

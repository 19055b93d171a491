import type { Price } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { defineService } from "../service.ts";

/** What models cost in credits, while Nova runs as a service. */
export interface CreditPrices {
  /** In a few words. `listed` is the back end's own price, if it gives one. Undefined if no price is known. */
  of(choice: ModelChoice, listed?: Price): string | undefined;
  /** Whether a server's use is billed to a customer. */
  isBilled(guildId: string): boolean;
}

export const CREDIT_PRICES = defineService<CreditPrices>("credit prices");

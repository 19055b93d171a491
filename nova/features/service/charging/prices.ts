import type { Price } from "../../../../agents/mod.ts";
import { fromDollars, serviceAt } from "../../../api/meter.ts";
import type { CreditPrices } from "../../../api/services/credit_prices.ts";
import { describeCredits, formatCredits } from "../ledger/credits.ts";
import type { ChargingParts } from "./parts.ts";

/** As the meter names the service of a program that has an API key. */
const PROGRAM_SERVICES: Record<string, string> = { codex: "api.openai.com", claude: "claude" };

export function creditPrices({ context: { meter, models }, accounts }: ChargingParts): CreditPrices {
  return {
    of({ agent, model }, listed) {
      const backEnd = models.plan.backEnds[agent];
      if (backEnd?.backend === "openai") {
        const rate = meter.rateOf({ ...serviceAt(backEnd.baseUrl), model });
        // The meter takes a model on this machine for free, though a proxy there lists the prices that it will report.
        return inCredits(typeof rate === "object" ? rate : listed) ?? (rate === "free" ? "free" : undefined);
      }
      const service = PROGRAM_SERVICES[backEnd?.backend ?? ""];
      if (!service) return undefined;
      // Only a running program says whether it is on a subscription, so both are given.
      const rate = meter.rateOf({ service, model });
      const price = typeof rate === "object" ? inCredits(rate) : undefined;
      const unlisted = service === "claude" ? "a credit for each cent that Claude Code reports" : "no price listed";
      return `${price ?? unlisted}, or no credits on a subscription`;
    },
    isBilled: (guildId) => accounts.ofServer(guildId)?.isEnterprise === false,
  };
}

function inCredits({ input = 0, output = 0 }: Partial<Price> = {}): string | undefined {
  if (input + output === 0) return undefined;
  return `${describeCredits(fromDollars(input))} in, ${formatCredits(fromDollars(output))} out per million tokens`;
}

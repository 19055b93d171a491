import { fromDollars, serviceAt } from "../../../api/meter.ts";
import type { CreditPrices } from "../../../api/services/credit_prices.ts";
import { describeCredits, formatCredits } from "../ledger/credits.ts";
import type { ChargingParts } from "./parts.ts";

export function creditPrices({ context: { meter, models }, accounts }: ChargingParts): CreditPrices {
  return {
    of({ agent, model }, listed) {
      const backEnd = models.plan.backEnds[agent];
      const rate = backEnd?.backend === "openai" ? meter.rateOf({ ...serviceAt(backEnd.baseUrl), model }) : undefined;
      // The meter takes a model on this machine for free, though a proxy there lists the prices that it will report.
      const { input = 0, output = 0 } = typeof rate === "object" ? rate : listed ?? {};
      if (input + output === 0) return rate === "free" ? "free" : undefined;
      return `${describeCredits(fromDollars(input))} in, ${formatCredits(fromDollars(output))} out per million tokens`;
    },
    isBilled: (guildId) => accounts.ofServer(guildId)?.isEnterprise === false,
  };
}

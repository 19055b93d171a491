import { formatDollars } from "../../api/dollars.ts";
import type { Totals } from "./totals.ts";
import { compact, tokensOf } from "./wording.ts";

/** What a chart's bars stand for. */
export interface Measure {
  name: "Cost" | "Tokens" | "Calls";
  of(totals: Totals): number;
  format(amount: number): string;
}

/** Cost, unless none is known, as on a subscription: a chart of zeros would say that nothing was used. */
export function measureOf(total: Totals): Measure {
  if (total.cost > 0) return { name: "Cost", of: ({ cost }) => cost, format: formatDollars };
  if (tokensOf(total) > 0) return { name: "Tokens", of: tokensOf, format: compact };
  return { name: "Calls", of: ({ calls }) => calls, format: compact };
}

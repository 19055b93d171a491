import { type CallUsage, fromDollars, type Quantities, type Rate, type SettledCall } from "../../api/meter.ts";

const MILLION = 1e6;
/** More than any one call uses or costs. A larger figure is a broken service's, and would overflow the totals. */
const MAX_QUANTITY = 1e10;
const MAX_DOLLARS = 1e5;

/** How a model is paid for. Undefined if it is paid and its prices are not known. */
export type Pricing = Rate | "free" | "subscription" | undefined;

const isUpTo = (most: number, value: unknown): value is number =>
  typeof value === "number" && value >= 0 && value <= most;

/** Leaves out each figure that is missing or cannot be true. */
export function plausible(usage: CallUsage): CallUsage {
  return Object.fromEntries(
    Object.entries(usage).filter(([name, value]) => isUpTo(name === "dollars" ? MAX_DOLLARS : MAX_QUANTITY, value)),
  );
}

/** The cost at list price. Undefined if nothing that the rate prices was counted. */
export function listCost(rate: Rate, used: Quantities): number | undefined {
  const { inputTokens, outputTokens, seconds, characters, items } = used;
  const cached = Math.min(used.cachedInputTokens ?? 0, inputTokens ?? 0);
  const times = (price: number | undefined, amount: number | undefined, per: number): number[] =>
    price === undefined || amount === undefined ? [] : [price * amount / per];
  const parts = [
    ...times(rate.input, inputTokens && inputTokens - cached, MILLION),
    ...times(rate.cachedInput ?? rate.input, cached || undefined, MILLION),
    ...times(rate.output, outputTokens, MILLION),
    ...times(rate.minute, seconds, 60),
    ...times(rate.characters, characters, MILLION),
    ...times(rate.item, items, 1),
  ];
  return parts.length > 0 ? fromDollars(parts.reduce((sum, part) => sum + part)) : undefined;
}

/** The service's own figure if it gives one, or else the rate card's. */
export function costOf(pricing: Pricing, usage: CallUsage): Pick<SettledCall, "cost" | "source"> {
  // Claude Code gives a figure on a subscription too, which nobody pays.
  if (pricing === "subscription") return { cost: 0, source: pricing };
  if (pricing === "free" && !usage.dollars) return { cost: 0, source: pricing };
  if (usage.dollars !== undefined) return { cost: fromDollars(usage.dollars), source: "service" };
  const cost = typeof pricing === "object" ? listCost(pricing, usage) : undefined;
  return cost === undefined ? { cost: 0, source: "unknown" } : { cost, source: "rate card" };
}

/** Every quantity as the tables hold it. */
export function wholeQuantities(used: Quantities): Required<Quantities> {
  const whole = (count = 0): number => Math.round(count);
  return {
    inputTokens: whole(used.inputTokens),
    cachedInputTokens: whole(used.cachedInputTokens),
    outputTokens: whole(used.outputTokens),
    seconds: whole((used.seconds ?? 0) * 1000) / 1000,
    characters: whole(used.characters),
    items: whole(used.items),
  };
}

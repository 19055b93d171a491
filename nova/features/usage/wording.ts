import { once } from "../../../host/once.ts";
import { formatDollars } from "../../api/dollars.ts";
import type { CallKind } from "../../api/meter.ts";
import { capitalised } from "../../api/wording.ts";
import type { Totals } from "./totals.ts";

const KINDS: Record<string, string> = {
  answer: "answers",
  background: "background work",
  embedding: "embeddings",
  search: "web searches",
  transcription: "transcription",
  speech: "speech",
  image: "images",
  video: "video",
  music: "music",
} satisfies Record<CallKind, string>;

const compactFormat = once(() => new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }));
const wholeFormat = once(() => new Intl.NumberFormat("en"));

export const compact = (count: number): string =>
  count < 10_000 ? wholeFormat().format(count) : compactFormat().format(count);
export const counted = (count: number, noun: string): string =>
  `${wholeFormat().format(count)} ${noun}${count === 1 ? "" : "s"}`;
export const tokensOf = ({ inputTokens, outputTokens }: Totals): number => inputTokens + outputTokens;

/** "Chat: answers". */
export function describeFeature(feature: string, kind: string): string {
  return `${capitalised(feature.replaceAll("_", " "))}: ${KINDS[kind] ?? kind}`;
}

export function describeModel(service: string, model: string): string {
  return model && model !== service ? `${model} (${service})` : service;
}

/** What the owner paid. It is never an amount alone if part of it is unknown. */
export function describeCost({ calls, cost, unknownCalls, subscriptionCalls, freeCalls, ownKeyCalls }: Totals): string {
  if (unknownCalls > 0) return cost > 0 ? `${formatDollars(cost)} + unknown` : "unknown";
  if (cost > 0) return formatDollars(cost);
  if (subscriptionCalls > 0) return "subscription";
  if (ownKeyCalls > 0) return "own key";
  return calls > 0 && freeCalls === calls ? "free" : formatDollars(0);
}

/** "12.3K tokens, 4 min of audio". Empty if the number of calls says it all. */
export function describeUse(totals: Totals): string {
  const { seconds, characters, items } = totals;
  const [amount, unit] = seconds >= 6000
    ? [seconds / 3600, "h"]
    : seconds >= 100
    ? [seconds / 60, "min"]
    : [seconds, "s"];
  return [
    tokensOf(totals) > 0 && `${compact(tokensOf(totals))} tokens`,
    seconds >= 0.05 && `${wholeFormat().format(Number(amount.toFixed(amount < 10 ? 1 : 0)))} ${unit} of audio`,
    characters > 0 && `${compact(characters)} characters`,
  ].filter(Boolean).join(", ") || (items > totals.calls ? counted(items, "item") : "");
}

/** What a reader must know to take the total rightly, a sentence each. */
export function remarksOn(total: Totals): string[] {
  const { listCost, estimatedCost, subscriptionCalls, subscriptionTokens, freeCalls, ownKeyCalls, ownKeyCost } = total;
  return [
    listCost > 0 && `${formatDollars(listCost)} of the cost is worked out from list prices, so your bill may differ.`,
    estimatedCost > 0 &&
    `${
      formatDollars(estimatedCost)
    } of the cost is an estimate, for calls that ended before the service had counted them.`,
    subscriptionCalls > 0 &&
    `Subscriptions covered ${counted(subscriptionCalls, "call")}, with ${compact(subscriptionTokens)} tokens.`,
    freeCalls > 0 &&
    `${counted(freeCalls, "call")} cost nothing: the model was free or local.`,
    ownKeyCalls > 0 &&
    `Servers' own keys paid for ${counted(ownKeyCalls, "call")}${
      ownKeyCost > 0 ? `, worth ${formatDollars(ownKeyCost)}` : ""
    }, which the cost leaves out.`,
  ].filter((remark) => remark !== false);
}

export function warningOn({ unknownCalls }: Totals): string | undefined {
  if (unknownCalls === 0) return undefined;
  return `The cost of ${counted(unknownCalls, "call")} is unknown, so you may have paid more. ` +
    "That happens when a model has no price, or a call is cut off.";
}

import { UserError } from "../../../host/user_error.ts";
import type { Dimension } from "./totals.ts";

export interface UsageRequest {
  /** Empty for the usual one. */
  period: string;
  by?: Dimension;
  isCsv: boolean;
}

const WORDS: Record<Dimension, RegExp> = {
  // Alone, "month" and "days" belong to a period.
  day: /\b(?:(?:by|per) days?|daily)\b/,
  month: /\b(?:(?:by|per) months?|monthly)\b/,
  feature: /\b(?:(?:by|per) )?features?\b/,
  model: /\b(?:(?:by|per) )?models?\b/,
  server: /\b(?:(?:by|per) )?servers?\b/,
  person: /\b(?:(?:by|per) )?(?:persons?|people|users?|members?)\b/,
};
const CSV = /\b(?:(?:as|in) (?:an? )?)?(?:csv|export)\b/g;

export function dimensionNamed(name: unknown): Dimension | undefined {
  return typeof name === "string" && Object.hasOwn(WORDS, name) ? name as Dimension : undefined;
}

/** Reads the words after `nova usage`, which come in any order: "by model last month as csv". */
export function readRequest(written: string): UsageRequest {
  const text = written.toLowerCase().replace(/[\s,?]+/g, " ");
  const [name, pattern = ""] = Object.entries(WORDS).find(([, pattern]) => pattern.test(text)) ?? [];
  const rest = text.replace(pattern, "");
  if (/\b(by|per)\b/.test(rest) || Object.values(WORDS).some((other) => other.test(rest))) {
    throw new UserError("I can show usage by one of day, month, feature, model, server and person.");
  }
  return {
    period: rest.replace(CSV, "").replace(/ +/g, " ").trim(),
    by: dimensionNamed(name),
    isCsv: text.search(CSV) >= 0,
  };
}

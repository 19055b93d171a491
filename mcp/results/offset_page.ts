import type { ScanWarning } from "../../gateway/channels/thread_scan.ts";
import type { Call, Result } from "../api/tool.ts";
import { fitList, fits, largestFitting } from "./size.ts";

/**
 * Builds one page of an offset-paged list with as many items as fit. If some do not, the whole is stored under a
 * handle.
 */
export function fitOffsetPage(field: string, available: number, call: Call, render: (count: number) => Result): Result {
  const whole = render(available);
  if (fits(whole, call.maxBytes)) return whole;
  const resultHandle = call.results.keep(JSON.stringify(whole));
  const nextStep = "Stopped at the size limit. Go on with offset: nextOffset, or narrow the list.";
  return fitList({ available, field, nextStep }, call.maxBytes, (count) => ({ ...render(count), resultHandle }));
}

/** Keeps the warnings that fit in a quarter of the result, and counts the rest. A server can have hundreds. */
export function fitWarnings(warnings: ScanWarning[], { maxBytes }: Call): ScanWarning[] {
  const count = largestFitting(1, warnings.length, maxBytes / 4, (count) => ({ warnings: warnings.slice(0, count) }));
  if (count === warnings.length) return warnings;
  const warning = `${warnings.length - count} more warnings are left out. Name channels or categories to see theirs.`;
  return [...warnings.slice(0, count), { channelId: null, kind: "more", warning }];
}

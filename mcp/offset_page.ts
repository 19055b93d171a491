import { fitList, fits } from "./results/size.ts";
import type { Call, Result } from "./tool.ts";

/** One page of a list that is paged by offset: as many of `available` items as fit, with the whole behind a handle. */
export function fitOffsetPage(field: string, available: number, call: Call, render: (count: number) => Result): Result {
  const whole = render(available);
  if (fits(whole, call.maxBytes)) return whole;
  const resultHandle = call.results.keep(JSON.stringify(whole));
  const nextStep = "Stopped at the size limit. Go on with offset: nextOffset, or narrow the list.";
  return fitList({ available, field, nextStep }, call.maxBytes, (count) => ({ ...render(count), resultHandle }));
}

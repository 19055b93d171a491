import type { ClockReading } from "../../../gateway/time/time.ts";
import type { Refusal } from "../../api/meter.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import { type CapState, renewalOf } from "./caps.ts";

/**
 * Why these caps allow no work of this estimated cost, if so. Of several, it names the one that holds longest. It
 * gives no amount, since anyone may read it, even when the owner has asked.
 */
export function refusalBy(caps: CapState[], estimate: number, { now, timeZone }: ClockReading): Refusal | undefined {
  // A call with no estimate still costs something.
  const needed = Math.max(estimate, 1);
  const nameOf = ({ guildId, span }: CapState): string => `${guildId ? "this server's" : "my"} ${span} spending cap`;

  const tooLow = caps.find(({ cap }) => cap < needed);
  if (tooLow?.cap === 0) {
    return { message: `Paid work is turned off by ${nameOf(tooLow)}. All that is free still works.` };
  }
  if (tooLow) return { message: `That would cost more than ${nameOf(tooLow)} allows, so I have not started it.` };

  const passed = caps.filter(({ spent, cap }) => spent + needed > cap);
  const longest = passed.find(({ span }) => span === "monthly") ?? passed[0];
  if (longest) {
    const liftsAt = renewalOf(longest.span, now, timeZone);
    const time = `${waitEndTag(liftsAt, "f")} (${waitEndTag(liftsAt, "R")})`;
    const message = longest.spent >= longest.cap
      ? `I have reached ${nameOf(longest)}, so paid work is paused until ${time}. All that is free still works.`
      : `That would cost more than is left of ${nameOf(longest)}, so I have not started it. The cap renews ${time}.`;
    return { message, liftsAt };
  }

  const held = caps.find(({ spent, reserved, cap }) => spent + reserved + needed > cap);
  return held && {
    message: `Jobs that are under way may need the rest of ${nameOf(held)}. Ask again when they have finished.`,
  };
}

import { type ClockReading, wallClock } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import { readTiming } from "./resolve_timing.ts";
import { findTime } from "./times/find_time.ts";

/** The longest text that Discord lets anyone type, in a slash command's option. */
const MAX_LENGTH = 6000;

/**
 * Separates the time from the rest of a request, such as "me to call mum at five". `when` is one that `resolveTiming`
 * takes, and `rest` keeps its own words. Throws a question if the time is missing or unclear.
 */
export async function splitWhen(written: string, clock: ClockReading): Promise<{ when: string; rest: string }> {
  if (written.length > MAX_LENGTH) throw new UserError(`That is longer than ${MAX_LENGTH} characters.`);
  const text = written.trim().replace(/^(please\s+)?((me|us)\b(?!['’-])[\s,:]*)?(please\b[\s,]*)?/i, "");
  const phrases = findTime(text);
  const when = phrases.map((phrase) => phrase.text).join(" ").replace(/\s+/g, " ");
  const name = `"${when.replaceAll("*", "\\*")}"`;
  const { runAt, timeZone } = await readTiming(when, name, { ...clock, isStrict: true });

  const rest = [...phrases, undefined]
    .map((phrase, index) => text.slice(phrases[index - 1]?.end, phrase?.start))
    .map((piece, index) => index < phrases.length ? piece.replace(/[\s,:–—-]{1,9}$/, "") : piece)
    .filter((piece, index) => index < phrases.length ? piece : !/^[\s,.!?]*((please|pls|thanks)[.!]*)?$/i.test(piece))
    .join("").replace(/^([ ,:;.–—]|- )*\s*/, "").replace(/^(to|that|about)(\s+|$)/i, "");
  // The one kind of subject for which "at 5" is likelier to mean the morning.
  const isGuessedPm = /\b(wake|get up|breakfast)\b/i.test(rest) && wallClock(runAt, timeZone).time >= "15" &&
    phrases.some(({ kind, body }) => kind === "clock" && /^([3-9]([:.]\d\d)?|[a-z]+)$/.test(body)) &&
    !/noon|evening|night/i.test(when);
  if (isGuessedPm) throw new UserError(`${name} could be am or pm. Write which.`);
  return { when, rest };
}

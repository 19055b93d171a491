import { type ClockReading, readTime, zoned } from "../../gateway/time/time.ts";

/** Unix milliseconds, from `from` and before `until`. */
export interface Period {
  from: number;
  until: number;
}

type Unit = "days" | "weeks" | "months" | "years";

const MONTH = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|" +
  "oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const YEAR = "20\\d\\d";
const SOME = "(?:\\d\\d?|an?|one|two|three|four|five|six|seven|eight|nine|ten)";

/** The ways of naming a period, the most exact first. `readTime` gives each a moment, and the unit gives its length. */
const PHRASES = ([
  ["days", `${YEAR}-\\d\\d-\\d\\d|(?:${DAY} (?:of )?${MONTH}|${MONTH} ${DAY})(?:,? ${YEAR})?`],
  ["days", `(?:day before )?yesterday|today|last night|this (?:morning|afternoon|evening)|${SOME} days? ago`],
  ["days", `(?:on|last) ${WEEKDAY}`],
  ["weeks", `(?:this|last) week(?:end)?|${SOME} weeks? ago`],
  ["months", `${MONTH},? ${YEAR}|(?<=\\b(?:in|during|of|early|mid|late) )${MONTH}|last ${MONTH}`],
  ["months", `(?:this|last) month|${SOME} months? ago`],
  ["years", `(?<=\\b(?:in|during|of) )${YEAR}|(?:this|last) year|${SOME} years? ago`],
] satisfies [Unit, string][]).map(([unit, source]) => ({ unit, pattern: new RegExp(`\\b(?:${source})\\b`, "i") }));

/** Finds the day, week, month or year that an English question names, and the words that name it. */
export function findPeriod(question: string, clock: ClockReading): { period: Period; words: string } | undefined {
  for (const { unit, pattern } of PHRASES) {
    const words = pattern.exec(question)?.[0];
    const moment = words && readTime(words, clock);
    if (!words || !moment) continue;
    const start = startOf(unit, zoned(moment, clock.timeZone).toPlainDate());
    const at = (day: Temporal.PlainDate): number => day.toZonedDateTime(clock.timeZone).epochMilliseconds;
    return { period: { from: at(start), until: at(start.add({ [unit]: 1 })) }, words };
  }
}

function startOf(unit: Unit, day: Temporal.PlainDate): Temporal.PlainDate {
  if (unit === "weeks") return day.subtract({ days: day.dayOfWeek - 1 });
  return unit === "days" ? day : day.with({ day: 1, month: unit === "years" ? 1 : day.month });
}

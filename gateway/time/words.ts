// Parses past times in English. Every function takes lower-case text, and returns `undefined` if it does not match.

type Moment = Temporal.ZonedDateTime;
type Day = Temporal.PlainDate;

const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const MONTHS = "january february march april may june july august september october november december".split(" ");
const NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
/** Discord opened in 2015, so an earlier number is not a year. */
const YEAR = /^20(1[5-9]|[2-9]\d)$/;

const UNITS: [RegExp, { seconds?: number; months?: number }][] = [
  [/^(s|secs?|seconds?)$/, { seconds: 1 }],
  [/^(m|mins?|minutes?)$/, { seconds: 60 }],
  [/^(h|hrs?|hours?)$/, { seconds: 3600 }],
  [/^(d|days?)$/, { seconds: 86_400 }],
  [/^(w|wks?|weeks?)$/, { seconds: 7 * 86_400 }],
  [/^fortnights?$/, { seconds: 14 * 86_400 }],
  [/^(mos?|months?)$/, { months: 1 }],
  [/^(y|yrs?|years?)$/, { months: 12 }],
];

/** The hour at which each part of the day starts. */
const PARTS_OF_DAY = new Map(
  Object.entries({ midnight: 0, morning: 6, noon: 12, midday: 12, afternoon: 12, evening: 18, night: 18 }),
);
const TIME_OF_DAY = new RegExp(
  `(?:^| )(?:at )?(\\d\\d?(?::\\d\\d){0,2} ?[ap]m|\\d\\d?(?::\\d\\d){1,2}|${
    [...PARTS_OF_DAY.keys()].join("|")
  })(?= |$)`,
);

/** Returns the latest moment that the words can mean. For a period such as a day or a month, returns its start. */
export function readPastWords(written: string, now: Moment): Moment | undefined {
  const text = written.replace(/\b([ap])\.m\.?/g, "$1m").replace(/,|\.(?!\d)/g, " ").replace(/\s+/g, " ").trim()
    .replace(/^(since|from|on|in|over|within) /, "").replace(/^the /, "");
  // "In 3 days" is in the future, unlike "in the last 3 days" and "in March".
  const isToCome = /^in (?!the |last |past )/.test(written);
  return (isToCome ? undefined : readAge(text, now)) ?? readLastNight(text, now) ?? readThisPartOfDay(text, now) ??
    readDayAndTime(text, now);
}

/** Parses an age: "3h", "-7d", "1h30m", "6 months ago", "half an hour ago", "last 3 days", "last week". */
function readAge(text: string, now: Moment): Moment | undefined {
  const amounts = text.replace(/^-(?=\d)| (ago|back)$/, "")
    .replace(/^(last|past|previous) (?=(minute|hour|day|week|fortnight|month|year)$)/, "1 ").replace(
      /^(last|past|previous) /,
      "",
    )
    .replace(/^half an? /, "0.5 ").replace(/^(a )?couple (of )?/, "2 ").replace(/^an? /, "1 ")
    .replace(/\b[a-z]+(?= )/g, (word) => NUMBERS.includes(word) ? `${NUMBERS.indexOf(word)}` : word)
    .replace(/^(\d+) (?:and a half ([a-z]+)|([a-z]+) and a half)$/, "$1.5 $2$3").replaceAll(" and ", " ");
  const parts = [...amounts.matchAll(/(\d{1,4}(?:\.\d+)?) ?([a-z]+) ?/gy)];
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== amounts) return undefined;
  let [seconds, months] = [0, 0];
  for (const [, amount, word = ""] of parts) {
    const unit = UNITS.find(([pattern]) => pattern.test(word))?.[1];
    if (!unit) return undefined;
    seconds += Number(amount) * (unit.seconds ?? 0);
    months += Number(amount) * (unit.months ?? 0);
  }
  if (!Number.isInteger(months)) return undefined;
  return now.subtract({ months }).subtract({ milliseconds: Math.round(seconds * 1000) });
}

/** "Last night at 11:00" was yesterday evening, and "last night at 1:00" was early today. */
function readLastNight(text: string, now: Moment): Moment | undefined {
  const [, after, before] = /^last night (?:at )?(.+)$|^(?:at )?(.+) last night$/.exec(text) ?? [];
  const words = after ?? before;
  const time = words && /^(\d|midnight$)/.test(words) ? readTimeOfDay(words) : undefined;
  if (!words || !time) return undefined;
  // Without "am" or "pm", the hours 7 to 12 of a night are between evening and midnight.
  const hour = time.hour + (time.hour >= 7 && time.hour <= 12 && !/[ap]m$|^0/.test(words) ? 12 : 0);
  const day = now.toPlainDate().subtract({ days: hour % 24 < 12 ? 0 : 1 });
  return day.toZonedDateTime({ timeZone: now.timeZoneId, plainTime: time.with({ hour: hour % 24 }) });
}

/**
 * Parses "this morning" or "tonight". "This evening" at 17:00 means the hours just gone, so a part of the day that has
 * not begun is moved earlier.
 */
function readThisPartOfDay(text: string, now: Moment): Moment | undefined {
  const part = /^this (morning|afternoon|evening)$/.exec(text)?.[1] ?? (text === "tonight" ? "night" : "");
  const hour = PARTS_OF_DAY.get(part);
  if (hour === undefined) return undefined;
  const latestStart = now.hour - now.hour % 6;
  // Before dawn, any part but the morning is still yesterday's.
  return latestStart === 0 && part !== "morning"
    ? now.subtract({ days: 1 }).withPlainTime({ hour })
    : now.withPlainTime({ hour: Math.min(hour, latestStart) });
}

/** Parses a day, a time of day, or both in either order. */
function readDayAndTime(written: string, now: Moment): Moment | undefined {
  const text = written.replace(/^last (night|evening)$/, "yesterday $1");
  const [match = "", clockWords] = TIME_OF_DAY.exec(text) ?? [];
  const plainTime = clockWords ? readTimeOfDay(clockWords) : undefined;
  if (clockWords && !plainTime) return undefined;
  const dayWords = text.replace(match, "").trim().replace(/^on /, "");
  if (!dayWords && !plainTime) return undefined;

  const asOf = (today: Day): Moment | undefined =>
    (dayWords ? readDay(dayWords, today) : today)?.toZonedDateTime({ timeZone: now.timeZoneId, plainTime });
  const moment = asOf(now.toPlainDate());
  // At 09:00 on a Monday, "5pm" was yesterday and "Monday 5pm" was a week ago.
  const recurs = !dayWords || indexIn(WEEKDAYS, dayWords) >= 0;
  const isToCome = moment && moment.epochMilliseconds > now.epochMilliseconds;
  return recurs && isToCome ? asOf(now.toPlainDate().subtract({ days: 1 })) : moment;
}

function readTimeOfDay(text: string): Temporal.PlainTime | undefined {
  const [, digits, minute = 0, second = 0, half] = /^(\d+)(?::(\d+))?(?::(\d+))? ?([ap]m)?$/.exec(text) ?? [];
  const hour = PARTS_OF_DAY.get(text) ?? Number(digits);
  if (Number.isNaN(hour) || hour > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) return undefined;
  return new Temporal.PlainTime(half ? hour % 12 + (half === "pm" ? 12 : 0) : hour, Number(minute), Number(second));
}

function readDay(text: string, today: Day): Day | undefined {
  const daysAgo = ["today", "yesterday", "day before yesterday"].indexOf(text.replace(/^earlier /, ""));
  if (daysAgo >= 0) return today.subtract({ days: daysAgo });
  return readPeriodStart(text, today) ?? readWeekday(text, today) ?? readNumericDate(text) ??
    readNamedDate(text, today);
}

/** Parses "this month" or "start of last week". A week starts on Monday. */
function readPeriodStart(text: string, today: Day): Day | undefined {
  const [, which, period] = /^(?:(?:start|beginning) of |earlier )?(this|the|last) (week|month|year)$/.exec(text) ?? [];
  const back = which === "last" ? 1 : 0;
  if (period === "week") return today.subtract({ days: today.dayOfWeek - 1, weeks: back });
  if (period === "month") return today.with({ day: 1 }).subtract({ months: back });
  return period ? today.with({ month: 1, day: 1 }).subtract({ years: back }) : undefined;
}

/** Parses a weekday. "monday" may be today, and "last monday" may not. */
function readWeekday(text: string, today: Day): Day | undefined {
  const [, which, name = ""] = /^(?:(last|past|this past|this) )?([a-z]+)$/.exec(text) ?? [];
  const weekday = indexIn(WEEKDAYS, name === "weekend" ? "saturday" : name) + 1;
  if (weekday === 0) return undefined;
  const days = (today.dayOfWeek - weekday + 7) % 7;
  const isCurrent = days === 0 || (name === "weekend" && days === 1);
  return today.subtract({ days: isCurrent && which && which !== "this" ? days + 7 : days });
}

/** Parses "2026", "2026-03", "2026/3/1", and "25/12/2026" where only one of the two numbers can be the month. */
function readNumericDate(text: string): Day | undefined {
  if (!/^\d+([-/.]\d+){0,2}$/.test(text)) return undefined;
  const [first = 0, second = 1, third = 1] = text.split(/\D/).map(Number);
  if (YEAR.test(`${first}`)) return dateOf(first, second, third);
  // Discord shows "3/25/26", whose year may be short because the first number cannot be a year.
  const year = third < 100 && !YEAR.test(`${2000 + first}`) ? 2000 + third : third;
  if (!YEAR.test(`${year}`)) return undefined;
  const [dayFirst, monthFirst] = [dateOf(year, second, first), dateOf(year, first, second)];
  return dayFirst && monthFirst && first !== second ? undefined : dayFirst ?? monthFirst;
}

/** Parses "march", "last march", "march 2025", "3rd of march", "tuesday march 3 2026" or "15th". */
function readNamedDate(text: string, today: Day): Day | undefined {
  const words = text.split(" ").filter((word) => word !== "of" && word !== "the");
  const take = (test: (word: string) => boolean): string | undefined => {
    const index = words.findIndex(test);
    return index < 0 ? undefined : words.splice(index, 1)[0];
  };
  const isLast = take((word) => word === "last") !== undefined;
  const weekday = take((word) => indexIn(WEEKDAYS, word) >= 0);
  const month = indexIn(MONTHS, take((word) => indexIn(MONTHS, word) >= 0) ?? "") + 1;
  const year = take((word) => YEAR.test(word));
  const ordinal = take((word) => (month ? /^\d\d?(st|nd|rd|th)?$/ : /^\d\d?(st|nd|rd|th)$/).test(word));
  if (words.length > 0 || (!month && (!ordinal || year))) return undefined;

  const day = ordinal ? parseInt(ordinal) : 1;
  // Eight steps back always reach a month with a 31st, or a year with 29 February.
  const candidates = year ? [dateOf(Number(year), month, day)] : Array.from({ length: 9 }, (_, back) => {
    const earlier = today.subtract(month ? { years: back } : { months: back });
    return dateOf(earlier.year, month || earlier.month, day);
  });
  // In March, "last march" means the year before.
  const latest = isLast ? (ordinal ? today : today.with({ day: 1 })).subtract({ days: 1 }) : today;
  const date = candidates.find((one) => one && (year || Temporal.PlainDate.compare(one, latest) <= 0));
  return weekday && date?.dayOfWeek !== indexIn(WEEKDAYS, weekday) + 1 ? undefined : date;
}

function dateOf(year: number, month: number, day: number): Day | undefined {
  if (month < 1 || month > 12 || day < 1) return undefined;
  const first = new Temporal.PlainDate(year, month, 1);
  return day <= first.daysInMonth ? first.with({ day }) : undefined;
}

/** Finds a month or weekday name, which may be cut to three letters or more, as in "tues" and "sept". */
function indexIn(names: string[], word: string): number {
  return word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word === "weds" ? "wed" : word));
}

import { wallClock } from "../../gateway/time/time.ts";
import { describeRule } from "../../nova/features/schedules/times/describe_rule.ts";
import { readTiming } from "../../nova/features/schedules/definition/resolve_timing.ts";
import { splitWhen } from "../../nova/features/schedules/commands/split_when.ts";
import { assertTable } from "../support/tables.ts";

/** A Wednesday afternoon. */
const clock = { now: Date.parse("2027-03-24T15:20Z"), timeZone: "UTC" };
const local = (ms) => Object.values(wallClock(ms, "UTC")).join(" ").slice(5);
const UNCLEAR = /^Which part is the time\?/;
const NO_TIME = /^When\?/;

/** Asserts each request's rule, or else its one time, and then its subject. */
const assertSplits = (table) =>
  assertTable(table, async (text) => {
    const { when, rest } = await splitWhen(text, clock);
    const timing = await readTiming(when, "when", clock);
    const end = timing.expiresAt ? ` until ${local(timing.expiresAt)}` : "";
    return `${describeRule(timing).replace(" (UTC)", "") || local(timing.runAt)}${end} | ${rest}`;
  });

Deno.test("the time may come first, last, in the middle or in two pieces", () =>
  assertSplits({
    "me to call mum at five": "03-24 17:00 | call mum",
    "me at five to call mum": "03-24 17:00 | call mum",
    "Me, at 5: Call Mum!": "03-24 17:00 | Call Mum!",
    "call mum at 5 please": "03-24 17:00 | call mum",
    "call mum, tomorrow at 5.": "03-25 17:00 | call mum",
    "tomorrow 9 call the bank": "03-25 09:00 | call the bank",
    "tomorrow 9 dentist": "03-25 09:00 | dentist",
    "call the bank tmrw 9": "03-25 09:00 | call the bank",
    "in 20m tea": "03-24 15:40 | tea",
    "me in 5 to check the oven": "03-24 15:25 | check the oven",
    "turn it on tomorrow": "03-25 09:00 | turn it on",
    "call mum at 5pm before she leaves": "03-24 17:00 | call mum before she leaves",
    "20m tea": "03-24 15:40 | tea",
    "tea 20m": "03-24 15:40 | tea",
    "tea in  an hour and a half": "03-24 16:50 | tea",
    "in 1h - check the oven": "03-24 16:20 | check the oven",
    "me in 10 minutes that the oven is on": "03-24 15:30 | the oven is on",
    "me about the dentist on the 1st": "04-01 09:00 | the dentist",
    "me about this tomorrow": "03-25 09:00 | this",
    "me on friday to pay rent at 5pm": "03-26 17:00 | pay rent",
    "me at 9am to call the bank tomorrow": "03-25 09:00 | call the bank",
    "tomorrow call mum in the evening": "03-25 20:00 | call mum",
    "tomorrow call mum at 5pm about the party": "03-25 17:00 | call mum about the party",
    "me to call mum at 5 about the party": "03-24 17:00 | call mum about the party",
    "<t:1830000000:F> launch": "12-28 13:20 | launch",
    "raid at 8pm EST": "03-25 00:00 | raid",
    "tomorrow\n- milk\n- eggs": "03-25 09:00 | - milk\n- eggs",
    "meeting notes tomorrow": "03-25 09:00 | meeting notes",
  }));

Deno.test("a time alone has no subject", () =>
  assertSplits({
    "in 20m": "03-24 15:40 | ",
    "20m": "03-24 15:40 | ",
    "1h30": "03-24 16:50 | ",
    "2 hours": "03-24 17:20 | ",
    "for an hour": "03-24 16:20 | ",
    "tomorrow": "03-25 09:00 | ",
    "until monday": "03-29 09:00 | ",
    "me at five.": "03-24 17:00 | ",
  }));

Deno.test("a repeat is split from its subject, and a prompt keeps every word", () =>
  assertSplits({
    "every other Friday bins": "every other week on Fri at 09:00 | bins",
    "bins every other Friday at 8pm": "every other week on Fri at 20:00 | bins",
    "me to take pills daily": "every day at 09:00 | take pills",
    "every morning take pills at 8": "every day at 08:00 | take pills",
    "take pills every day at 9 and 21 for 5 days": "every day at 09:00 and 21:00 until 03-29 20:59 | take pills",
    "every day at 9 take pills until April 3": "every day at 09:00 until 04-03 23:59 | take pills",
    "mon-thu 8:30 stand-up": "every Mon, Tue, Wed, Thu at 08:30 | stand-up",
    "pay rent on the last day of every month": "every month on the last day at 09:00 | pay rent",
    "cron 0 9 * * 1-5 stand-up": "on Monday, Tuesday, Wednesday, Thursday, and Friday at 09:00 | stand-up",
    "0 9 * * 1-5, stand-up": "on Monday, Tuesday, Wednesday, Thursday, and Friday at 09:00 | stand-up",
    "Each weekday at 8, tell me what happened in my servers and who is waiting for me.":
      "every weekday at 08:00 | tell me what happened in my servers and who is waiting for me.",
    "On Fridays post the week's top threads in #news.": "every Fri at 09:00 | post the week's top threads in #news.",
    "Every morning, tell me what happened": "every day at 09:00 | tell me what happened",
    "every morning tell me what happened at night": "every day at 09:00 | tell me what happened at night",
    "every day at 6pm list the events tomorrow": "every day at 18:00 | list the events tomorrow",
    "every friday summarise #general this week": "every Fri at 09:00 | summarise #general this week",
    "every monday summarise the last 7 days": "every Mon at 09:00 | summarise the last 7 days",
    "every day at 8 give the forecast for 5 days": "every day at 08:00 | give the forecast for 5 days",
    "every day at 8, list events until Friday": "every day at 08:00 | list events until Friday",
    "tell me what happened yesterday every day at 8": "every day at 08:00 | tell me what happened yesterday",
    "summarise this week every friday": "every Fri at 09:00 | summarise this week",
    "post the top 5 threads in <#123> on Fridays": "every Fri at 09:00 | post the top 5 threads in <#123>",
    "every friday at 5pm weekly recap of #general": "every Fri at 17:00 | weekly recap of #general",
    "every 2 hours drink water between 9 and 5": "every day, every 2 hours from 09:00 to 17:00 | drink water",
    "every hour stretch for 5 minutes": "every hour | stretch for 5 minutes",
  }));

Deno.test("numbers and words of time in the subject stay there", () =>
  assertSplits({
    "buy 2 apples tomorrow": "03-25 09:00 | buy 2 apples",
    "tomorrow buy 2 apples": "03-25 09:00 | buy 2 apples",
    "pay invoice 12 tomorrow": "03-25 09:00 | pay invoice 12",
    "tomorrow pay invoice 12": "03-25 09:00 | pay invoice 12",
    "2 apples at 6pm": "03-24 18:00 | 2 apples",
    "in 20m 5 push-ups": "03-24 15:40 | 5 push-ups",
    "at 5pm: 2 apples": "03-24 17:00 | 2 apples",
    "book the 9am train tomorrow at 6pm": "03-25 18:00 | book the 9am train",
    "tomorrow book the 9am train": "03-25 09:00 | book the 9am train",
    "prepare Monday's slides at 4": "03-24 16:00 | prepare Monday's slides",
    "at 8pm to pack for tomorrow": "03-24 20:00 | pack for tomorrow",
    "pack for friday tomorrow at 8pm": "03-25 20:00 | pack for friday",
    "me on friday that rent is due at 5pm": "03-26 09:00 | rent is due at 5pm",
    "tomorrow to submit the report by 5pm": "03-25 09:00 | submit the report by 5pm",
    "tomorrow to book a table on friday at 8pm": "03-25 09:00 | book a table on friday at 8pm",
    "tomorrow: dentist at 3pm": "03-25 09:00 | dentist at 3pm",
    "check Black Friday deals at 6pm": "03-24 18:00 | check Black Friday deals",
    "buy sun cream at 5pm": "03-24 17:00 | buy sun cream",
    "say good morning at 9am": "03-25 09:00 | say good morning",
    "send the weekly report tomorrow": "03-25 09:00 | send the weekly report",
    "meditate 20 minutes tomorrow": "03-25 09:00 | meditate 20 minutes",
    "meditate for 20 minutes at 6pm": "03-24 18:00 | meditate for 20 minutes",
    "tomorrow look at 3 flats": "03-25 09:00 | look at 3 flats",
    'watch "28 days later" tonight': '03-24 22:00 | watch "28 days later"',
    "read https://example.com/2027/04/01 in 1h": "03-24 16:20 | read https://example.com/2027/04/01",
    "post in #friday at 5pm": "03-24 17:00 | post in #friday",
    "friday india visa": "03-26 09:00 | india visa",
    "at 5pm last check": "03-24 17:00 | last check",
    "call May tomorrow": "03-25 09:00 | call May",
    "tomorrow first aid course": "03-25 09:00 | first aid course",
    "in 5 minutes time to go": "03-24 15:25 | time to go",
  }));

Deno.test("a number that may be a verse, a setting or a count is a question", () =>
  assertSplits({
    "read John 3:16 tomorrow": UNCLEAR,
    "tomorrow read John 3:16": UNCLEAR,
    "read john 3:15 tomorrow": UNCLEAR,
    "look up Romans 8:10 tonight": UNCLEAR,
    "set thermostat at 20 tomorrow": UNCLEAR,
    "tomorrow set thermostat at 20": UNCLEAR,
    "set the oven at 200 tomorrow": UNCLEAR,
    "sell at 1200 on friday": UNCLEAR,
    "at 5 to 6 people invite": UNCLEAR,
    "invite at 5 to 6 people": UNCLEAR,
    "tomorrow 9am: read John 3:16": "03-25 09:00 | read John 3:16",
    "Dentist 3:15 tomorrow": "03-25 15:15 | Dentist",
    "call John at 3:16 tomorrow": "03-25 15:16 | call John",
    "call mum 17:30 tomorrow": "03-25 17:30 | call mum",
    "call mum tomorrow at 20": "03-25 20:00 | call mum",
    "at 10 to 5 call Sam": "03-24 16:50 | call Sam",
  }));

Deno.test("a morning hour for what is done in the evening is a question", () =>
  assertSplits({
    "friday at 8 dinner with Sam": /could be am or pm/,
    "every day at 11 to go to bed": /could be am or pm/,
    "friday at 8am book dinner": "03-26 08:00 | book dinner",
    "dinner at 8": "03-24 20:00 | dinner",
  }));

Deno.test("what people type on a phone is read", () =>
  assertSplits({
    "me tomorrow pm to call": "03-25 15:00 | call",
    "me tmrw am to call": "03-25 09:00 | call",
    "me fri eve to call": "03-26 20:00 | call",
    "friday Eve birthday": "03-26 09:00 | Eve birthday",
    "call mum at 5 😊": "03-24 17:00 | call mum 😊",
  }));

Deno.test("a missing or unclear time is a question", () =>
  assertSplits({
    "": NO_TIME,
    "me to call mum": NO_TIME,
    "buy 2 apples": NO_TIME,
    "5": NO_TIME,
    "prepare Monday's slides": NO_TIME,
    "book the 9am train": NO_TIME,
    "swim 400m": NO_TIME,
    "meditate for 20 minutes": NO_TIME,
    "me that the meeting is at 5pm": NO_TIME,
    "tomorrow 2 apples": UNCLEAR,
    "tomorrow 12 large eggs": UNCLEAR,
    "pack for tomorrow at 8pm": UNCLEAR,
    "call Sam at 4pm about the meeting tomorrow at 9am": UNCLEAR,
    "friday drinks tomorrow at 5pm": UNCLEAR,
    "at 9am daily stand-up": UNCLEAR,
    "sun cream at 5pm": UNCLEAR,
    "tomorrow and friday call Sam": UNCLEAR,
    "tomorrow at 9 central station": UNCLEAR,
    "call at 9am MSK": UNCLEAR,
    "every noon eat": UNCLEAR,
    "tomorrow before the meeting print it": UNCLEAR,
    "later today call Sam": /needs a time of day/,
    "monday or tuesday call Sam": UNCLEAR,
    "call Sam monday or tuesday": UNCLEAR,
    "every weekday except holidays stand-up": UNCLEAR,
    "at 5pm Narnia time to call": UNCLEAR,
    "tomorrow after lunch call Sam": /not an exact time/,
    "water plants every few days at 9": /not an exact time/,
    "pay tax in June at 9": /not an exact time/,
    "10 minutes before the meeting": /not a date and time/,
    "tomorrow at 25:00 call": /not a date and time/,
    "call Sam tomorrow at 7": /^"tomorrow at 7" could be 7am or 7pm/,
    "dinner friday at 6:30": /could be 6:30am or 6:30pm/,
    "me to wake up tomorrow at 5": /could be am or pm/,
    "every day at 6 and 7pm feed the cat": /could be 6am or 6pm/,
    "call Sam on 3/4": /day first or month first/,
    "today at 9am call": /in the past/,
    [`tomorrow ${"a".repeat(6000)}`]: /longer than 6000/,
  }));

Deno.test("a misspelt day is read as that day, and a word that only looks like one is not", () =>
  assertSplits({
    "firday at 3pm dentist": "03-26 15:00 | dentist",
    "thrusday 3pm dentist": "03-25 15:00 | dentist",
    "dentist on wensday at 3pm": "03-31 15:00 | dentist",
    "Satuday 10am market": "03-27 10:00 | market",
    "mondy 9am call": "03-29 09:00 | call",
    "tomorrwo 9am call": "03-25 09:00 | call",
    "evry day at 9am pills": "every day at 09:00 | pills",
    "on firdays at 9am bins": "every Fri at 09:00 | bins",
    "tursday 3pm dentist": /tuesday or thursday\?/,
    "at 5pm buy a sundae for Mandy": "03-24 17:00 | buy a sundae for Mandy",
    "at 5pm holiday payday birthday someday": "03-24 17:00 | holiday payday birthday someday",
    "at 5pm tomato sundry Faraday": "03-24 17:00 | tomato sundry Faraday",
  }));

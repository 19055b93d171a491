import assert from "node:assert/strict";
import { describeQuietHours, readQuietHours } from "../../nova/core/preferences/read_quiet_hours.ts";
import { readTimeZone } from "../../nova/core/preferences/read_time_zone.ts";

Deno.test("a time zone is read from a name, a city, a country or an abbreviation", () => {
  const cases = {
    "Europe/Berlin": [
      "berlin",
      "europe/berlin",
      "Europe / Berlin",
      "Berlin time",
      "Germany",
      "CET",
      "Asia/Berlin",
      "Berlin, Germany",
    ],
    "America/New_York": [
      "New York",
      "new_york",
      "america/new york",
      "EST",
      "Eastern Standard Time",
      "NYC",
      "New York City",
      "US Eastern",
      "New York, USA",
    ],
    "America/Los_Angeles": ["pst", "Pacific time", "L.A.", "Pacific Standard Time (PST)"],
    "America/Sao_Paulo": ["São Paulo"],
    "America/Port-au-Prince": ["port au prince"],
    "America/St_Johns": ["St. John’s"],
    "Europe/Kyiv": ["kyiv"],
    "Europe/Amsterdam": ["the Netherlands"],
    "Europe/London": ["U.K.", "United Kingdom"],
    "Asia/Tokyo": ["japan"],
    "Asia/Kolkata": ["India", "kolkata"],
    "Etc/GMT+5": ["Etc/GMT+5"],
    "UTC": ["utc"],
  };
  for (const [value, texts] of Object.entries(cases)) {
    for (const text of texts) assert.deepEqual(readTimeZone(text), { value }, text);
  }
});

Deno.test("a time zone that is ambiguous or mistyped is asked about, with answers that can be typed", () => {
  const cases = {
    IST: ["Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"],
    cst: ["America/Chicago", "Asia/Shanghai"],
    GMT: ["UTC", "Europe/London"],
    Spain: ["Africa/Ceuta", "Atlantic/Canary", "Europe/Madrid"],
    Georgia: ["America/New_York", "Asia/Tbilisi"],
    "Austin, TX": ["America/Chicago"],
    "Perth, Scotland": ["Australia/Perth", "Europe/London"],
    berlni: ["Europe/Berlin"],
  };
  for (const [text, choices] of Object.entries(cases)) {
    assert.deepEqual(readTimeZone(text).choices, choices, text);
    for (const value of choices) assert.deepEqual(readTimeZone(value), { value });
  }
});

Deno.test("a time zone that cannot be told is refused, with what to write instead", () => {
  const cases = {
    "UTC+2": /offset/,
    "-05:00": /offset/,
    USA: /many time zones/,
    Narnia: /no time zone/,
    "🙂": /no time zone/,
  };
  for (const [text, reason] of Object.entries(cases)) assert.throws(() => readTimeZone(text), reason, text);
});

Deno.test("quiet hours are read as people write them", () => {
  const cases = {
    "22:00–07:00": ["10pm-7am", "10 PM – 7 AM", "from 10 p.m. to 7 a.m.", "22-7", "22:00–07:00", "2200-0700", "22h-7h"],
    "22:00–08:00": ["10pm until 8", "10-8am", "between 10pm and 8am", "10pm till 08:00"],
    "23:00–07:00": ["11pm through 7am", "11pm-7am every day", "11 at night to 7 in the morning"],
    "22:30–06:45": ["22.30 - 6.45", "10:30pm-6:45am"],
    "00:00–08:00": ["midnight to 8", "12 midnight to 8am", "12am-8am", "24:00-8:00", "0-8", "12-8am"],
    "01:00–07:00": ["1-7am"],
    "09:00–17:00": ["9-5pm", "9-17"],
    "12:00–14:00": ["noon-2", "12pm-2pm"],
    "23:00–00:00": ["11pm-midnight", "11pm-12"],
  };
  for (const [hours, texts] of Object.entries(cases)) {
    for (const text of texts) assert.equal(describeQuietHours(readQuietHours(text).value), hours, text);
  }
});

Deno.test("quiet hours with no am or pm are asked about", () => {
  assert.deepEqual(readQuietHours("10-7").choices, ["22:00–07:00", "10:00–19:00"]);
  assert.deepEqual(readQuietHours("10:00–19:00"), { value: { from: "10:00", until: "19:00" } });
});

Deno.test("quiet hours as Nova writes them are never asked about again", () => {
  for (const text of readQuietHours("10-11").choices) {
    assert.equal(describeQuietHours(readQuietHours(text).value), text);
  }
});

Deno.test("quiet hours that are no range of times are refused", () => {
  for (const text of ["10pm", "25-7", "13pm-7am", "10:75-7", "at night", "10pm-7am on weekdays", "7am-7am"]) {
    assert.throws(() => readQuietHours(text), /start and (an )?end/, text);
  }
});

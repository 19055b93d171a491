import assert from "node:assert/strict";
import { rankList, RELEVANT } from "../../archive/ranking/mod.ts";
import { findPeriod } from "../../archive/ranking/period.ts";
import { openRankedTable } from "../support/ranked_table.ts";

const CLOCK = { now: Date.parse("2026-06-17T10:00Z"), timeZone: "Europe/Berlin" };
const DENTIST = "my dentist is Dr Okafor";
const CHAT = [DENTIST, "thanks, that is ok, do it", "we had rain all week, so I could write"].map((text) => ({ text }));

const textsOf = (results) => results.map(({ item }) => item.text);
const relevant = (results) => textsOf(results.filter(({ relevance }) => relevance >= RELEVANT));
const inList = (texts, question) => rankList(texts, question, (text) => ({ text })).map(({ item }) => item);
const repeated = (count, textAt) => Array.from({ length: count }, (_, index) => ({ text: textAt(index) }));
const chatter = (count) => repeated(count, (index) => `project meeting topic${index % 50} item${index % 7}`);

function inTable(entries, question) {
  using table = openRankedTable(entries);
  return table.rank(question, { clock: CLOCK });
}

Deno.test("a question finds other forms of its words, and nothing by its stop words", () => {
  assert.deepEqual(inList(["She painted a sunrise", "What did the cat do?"], "What did she do about painting?"), [
    "She painted a sunrise",
  ]);
});

Deno.test("a question of nothing but stop words is searched by those", () => {
  assert.deepEqual(inList(["tickets for The Who", "tickets"], "the who"), ["tickets for The Who"]);
});

Deno.test("a rare word outranks a common one", () => {
  assert.equal(inList(["the server", "a server", "our server", "a backup"], "server backup")[0], "a backup");
});

Deno.test("a word in a title outranks the same word in a text", () => {
  const items = [{ title: "Rules", text: "restart" }, { title: "Restart", text: "rules" }];
  assert.deepEqual(rankList(items, "restarting", (item) => item).map(({ item }) => item.title), ["Restart", "Rules"]);
});

for (
  const [language, question, text] of [
    ["French", "Où est l'hotel?", "À l’Hôtel du Nord"],
    ["Chinese", "我的牙医叫什么名字？", "我的牙医是王医生"],
    ["Japanese", "私の歯医者の名前は何ですか", "歯医者は田中先生です"],
    ["Korean", "치과의사는 누구야", "내 치과의사가 김 선생님이야"],
    ["Thai", "หมอฟันชื่ออะไร", "หมอฟันของฉันคือสมชาย"],
  ]
) {
  Deno.test(`a whole question in ${language} finds its answer`, () => {
    assert.deepEqual(textsOf(inTable([{ text: "今日は雨 비가 온다 ฝนตก il pleut" }, { text }], question)), [text]);
  });
}

Deno.test("nothing in a question is read as FTS5 syntax", () => {
  for (
    const noise of [
      '"',
      "NEAR(a b)",
      "terms:x",
      "* ^ -",
      "AND OR NOT",
      "'); --",
      "\0\ud800",
      "½ ㈱ ℅ ⑴",
      "ﷺ".repeat(7000),
    ]
  ) {
    assert.equal(textsOf(inTable(CHAT, `${noise} dentist ${noise}`))[0], DENTIST, noise);
  }
});

Deno.test("the answer that follows a match is found, below the match, and only in the same conversation", () => {
  const entries = [
    { text: "Which dentist do you go to?", place: "a" },
    { text: "Lunch is ready", place: "b" },
    { text: "Dr Okafor", place: "a" },
  ];
  assert.deepEqual(textsOf(inTable(entries, "dentist")), ["Which dentist do you go to?", "Dr Okafor"]);
});

Deno.test("an author's name in the question favours what they wrote over what was said to them", () => {
  const entries = [{ author: "Zoë Adams", text: "I adopted a dog" }, { author: "Ben", text: "Zoe, I adopted a cat" }];
  assert.equal(textsOf(inTable(entries, "What did Zoe adopt?"))[0], "I adopted a dog");
});

Deno.test("a date in the question reaches an old document of a common word", () => {
  const later = chatter(400).map((entry) => ({ ...entry, at: Date.parse("2026-06-01") }));
  const old = { text: "the meeting was moved to another room", at: Date.parse("2026-03-10") };
  assert.equal(textsOf(inTable([old, ...later], "What about the meeting in March?"))[0], old.text);
});

Deno.test("a question with only a past date brings what was said then", () => {
  const entries = ["15", "16", "17"].map((day) => ({ text: `topic${day}`, at: Date.parse(`2026-06-${day}T08:00Z`) }));
  assert.deepEqual(relevant(inTable(entries, "what did we talk about yesterday?")), ["topic16"]);
});

Deno.test("a date is a whole day, week, month or year in the asker's time zone", () => {
  const periods = {
    "on 7 May 2023": ["2023-05-07T00:00+02:00", "2023-05-08T00:00+02:00"],
    "on May 7th, 2023": ["2023-05-07T00:00+02:00", "2023-05-08T00:00+02:00"],
    "on Monday": ["2026-06-15T00:00+02:00", "2026-06-16T00:00+02:00"],
    "last week": ["2026-06-08T00:00+02:00", "2026-06-15T00:00+02:00"],
    "in March": ["2026-03-01T00:00+01:00", "2026-04-01T00:00+02:00"],
    "in October": ["2025-10-01T00:00+02:00", "2025-11-01T00:00+01:00"],
    "two months ago": ["2026-04-01T00:00+02:00", "2026-05-01T00:00+02:00"],
    "in 2024": ["2024-01-01T00:00+01:00", "2025-01-01T00:00+01:00"],
  };
  for (const [words, ends] of Object.entries(periods)) {
    const [from, until] = ends.map(Date.parse);
    assert.deepEqual(findPeriod(`What broke ${words}?`, CLOCK)?.period, { from, until }, words);
  }
});

Deno.test("words that only look like a date name no period", () => {
  for (const question of ["may I march on?", "port 2024", "on 31 February", "in 2001"]) {
    assert.equal(findPeriod(question, CLOCK), undefined, question);
  }
});

for (const size of [0, 3000]) {
  Deno.test(`among ${size + 3} documents, the oldest is relevant to a question about it`, () => {
    assert.deepEqual(relevant(inTable([...CHAT, ...chatter(size)], "what was the name of my dentist?")), [DENTIST]);
  });

  Deno.test(`among ${size + 3} documents, nothing is relevant to small talk or a new task`, () => {
    using table = openRankedTable([...CHAT, ...chatter(size)]);
    for (const question of ["thanks!", "ok do it", "do it", "write a haiku about rain", "", "?!"]) {
      assert.deepEqual(relevant(table.rank(question, { clock: CLOCK })), [], question);
    }
  });
}

Deno.test("an old document is found by two words that are each common, but rare together", () => {
  const later = repeated(2000, (index) => ["green tea", "red door", "lunch", "dinner"][index % 4]);
  assert.equal(textsOf(inTable([{ text: "a green door" }, ...later], "green door"))[0], "a green door");
});

Deno.test("a request at the end of a long paste is still searched", () => {
  const paste = Array.from({ length: 2000 }, (_, index) => `pasted${index}`).join(" ");
  assert.deepEqual(textsOf(inTable(CHAT, `${paste}\nSend this to my dentist`)), [DENTIST]);
});

Deno.test("a question of common words reads no more rows of a table ten times the size", () => {
  const [small, large] = [500, 5000].map((size) => {
    using table = openRankedTable(chatter(size));
    assert.ok(table.rank("project meeting").length > 0);
    return table.rowsRead;
  });
  assert.ok(large <= small, `${large} rows, against ${small}`);
});

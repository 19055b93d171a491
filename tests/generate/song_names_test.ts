import assert from "node:assert/strict";
import { asksToDelete } from "../../nova/features/generate/library/own_words.ts";
import { findSongs, readChoice } from "../../nova/features/generate/library/lookup.ts";
import { completeName, freeName, readName } from "../../nova/features/generate/library/names.ts";
import { fileNameOf, titleOf } from "../../nova/features/generate/library/text.ts";
import { parseRename, parseSave, parseSong } from "../../nova/features/generate/library/typed_words.ts";

const NAMES = [
  "Night Drive",
  "Night Drive 2",
  "Café del Mar",
  "Don't Stop",
  "Rock & Roll",
  "Ode to Joy",
  "The Last Train",
  "夜のドライブ",
  "Зимний вечер",
  "🎉🎉",
  "1999",
  "Back to the Server",
];
const library = { kind: "member", id: "1" };
const SONGS = NAMES.map((name, madeAt) => ({ id: crypto.randomUUID(), name, madeAt, library, seconds: 30 }));
const defined = (object) => JSON.parse(JSON.stringify(object));

function assertFinds(isExact, cases) {
  for (const [typed, ...names] of cases) {
    const found = findSongs(typed, SONGS, "1");
    assert.deepEqual([found.songs.map(({ name }) => name), found.isExact], [names, isExact], typed);
  }
}

Deno.test("a whole name is exact, whatever its case, accents, spacing, quotes or punctuation", () =>
  assertFinds(true, [
    ["night drive", "Night Drive"],
    ["  NIGHT-DRIVE! ", "Night Drive"],
    ["“Night Drive”", "Night Drive"],
    ["**Night Drive**", "Night Drive"],
    ["nightdrive2", "Night Drive 2"],
    ["cafe del mar", "Café del Mar"],
    ["Cafe\u0301 del\u00a0Mar", "Café del Mar"],
    ["dont stop", "Don't Stop"],
    ["Don’t stop", "Don't Stop"],
    ["rock and roll", "Rock & Roll"],
    ["зимний вечер", "Зимний вечер"],
    ["🎉🎉", "🎉🎉"],
    ["1999", "1999"],
    ["Night Drive · yours · 0:30", "Night Drive"],
    [SONGS[5].id, "Ode to Joy"],
  ]));

Deno.test("a part of a name, a typo or a place in the list finds a song, but not exactly", () =>
  assertFinds(false, [
    ["joy", "Ode to Joy"],
    ["the train song", "The Last Train"],
    ["last train", "The Last Train"],
    ["caf", "Café del Mar"],
    ["nihgt drive", "Night Drive"],
    ["night", "Night Drive", "Night Drive 2"],
    ["ドライブ", "夜のドライブ"],
    ["3", "Café del Mar"],
    ["#2", "Night Drive 2"],
    ["song number 4", "Don't Stop"],
    ["the newest one", "Back to the Server"],
    ["Ode to Joy · yours", "Ode to Joy"],
  ]));

Deno.test("words that fit no song are answered with the songs that there are", () => {
  for (const typed of ["polka", "night drive 3", "the", "%", "13", "x".repeat(5000)]) {
    assert.throws(() => findSongs(typed, SONGS, "1"), /I found no song like .*There are \*\*Night Drive\*\*, /, typed);
  }
});

Deno.test("autocomplete narrows as a name is typed", () => {
  const complete = (typed) => completeName(typed, SONGS).map(({ name }) => name);
  assert.deepEqual(["", "cafe", "t dr", "dont", "ode to jpy", "zzz"].map(complete), [
    NAMES,
    ["Café del Mar"],
    ["Night Drive", "Night Drive 2"],
    ["Don't Stop"],
    ["Ode to Joy"],
    [],
  ]);
});

Deno.test("a name is stored on one line, without quotes or invisible characters", () => {
  const typed = ['"Hi"', " a\n\tb ", "x\u202ey\u200b", "'Til Dawn", "👨‍👩‍👧 trip", '"A" or "B"'];
  assert.deepEqual(typed.map(readName), ["Hi", "a b", "xy", "'Til Dawn", "👨‍👩‍👧 trip", '"A" or "B"']);
});

Deno.test("an empty or long name is refused", () => {
  for (const typed of ["", '""', "\u200b", "\u0301"]) assert.throws(() => readName(typed), /needs a name/);
  assert.throws(() => readName("x".repeat(61)), /up to 60 characters, and that has 61/);
});

Deno.test("a name that is taken gets the next number, within the limit", () => {
  const long = "x".repeat(60);
  assert.deepEqual([freeName("night drive", NAMES), freeName(long, [long])], ["night drive 3", `${"x".repeat(58)} 2`]);
});

Deno.test("a name stays text in a message and in a file's name", () => {
  assert.equal(titleOf({ name: "**<@1>** [a](b)" }), String.raw`**\*\*\<@1\>\*\* \[a\](b)**`);
  assert.deepEqual(["../Café d'Or", "夜"].map((name) => fileNameOf(name, "mp3")), ["Cafe-dOr.mp3", "song.mp3"]);
});

Deno.test("a library is named as people name it", () => {
  const typed = ["Mine", "my library", "my songs", "the server", "the server's library", "our songs", "bob", "joy"];
  assert.deepEqual(typed.map(readChoice), ["mine", "mine", "mine", "server", "server", "server", undefined, undefined]);
});

Deno.test("typed arguments are split where the names allow", () => {
  for (
    const [parse, typed, expected] of [
      [parseSong, "joy from the server", { song: "joy", library: "server" }],
      [parseSong, "back to the server", { song: "back to the server" }],
      [parseRename, "Ode to Joy to Road to Hell", { song: "Ode to Joy", name: "Road to Hell" }],
      [parseRename, "joy to Road to Hell", { song: "joy", name: "Road to Hell" }],
      [parseRename, "1999 -> 2000", { song: "1999", name: "2000" }],
      [parseRename, '"1999" "New Year"', { song: '"1999"', name: '"New Year"' }],
      [parseRename, "1999", { song: "1999" }],
      [parseSave, "as Blue", { name: "Blue" }],
      [parseSave, "Blue", { name: "Blue" }],
      [parseSave, "Cold as Ice", { name: "Cold as Ice" }],
      [parseSave, "it as Cold as Ice", { name: "Cold as Ice" }],
      [parseSave, "to the server", { library: "server" }],
      [parseSave, "server", { library: "server" }],
      [parseSave, "that to the server as Blue", { name: "Blue", library: "server" }],
      [parseSave, "joy as Blue in my library", { song: "joy", name: "Blue", library: "mine" }],
      [parseSave, "1999 to the server", { song: "1999", library: "server" }],
    ]
  ) assert.deepEqual(defined(parse(typed, SONGS)), expected, typed);
});

Deno.test("only words that name a song and ask to delete it count as asking", () => {
  const cases = {
    "please delete don't stop": true,
    "get rid of “Don’t Stop”": true,
    "remove dont stop from my songs": true,
    "play don't stop": false,
    "delete the other one": false,
    "do not delete don't stop": false,
    "delete all but don't stop": false,
  };
  for (const [words, asks] of Object.entries(cases)) assert.equal(asksToDelete(words, "Don't Stop"), asks, words);
  assert.equal(asksToDelete("play Drop It", "Drop It"), false);
});

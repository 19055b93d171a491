import assert from "node:assert/strict";
import { fieldsIn, readAnswer } from "../../nova/features/generate/music/answers.ts";
import { describeAudio } from "../../nova/features/generate/music/audio.ts";
import { nameOf, openTopics, promptOf, readBrief, withAnswers } from "../../nova/features/generate/music/brief.ts";
import { isSameSong } from "../../nova/features/generate/music/drafts.ts";
import { saidIn } from "../../nova/features/generate/music/said.ts";
import { silentMp3 } from "../support/media_service.ts";

const STYLE = { genre: "jazz", mood: "calm", instruments: "piano" };

Deno.test("what a description says is not asked again", () => {
  for (
    const [description, said] of [
      ["a song about my house", {}],
      ["a song for my rock, Sam", {}],
      ["a sad jazz song about rain, with piano", { genre: "jazz", mood: "sad", instruments: "piano" }],
      ["Upbeat lo-fi clip, no vocals", { genre: "lo-fi", mood: "upbeat", vocals: "instrumental", length: "clip" }],
      ["full-length drum and bass, female vocals", { genre: "drum and bass", vocals: "female vocals", length: "song" }],
      ["folk, no drums, not too sad", { genre: "folk" }],
      ["rapid popcorn", {}],
      ["una canción triste", {}],
    ]
  ) assert.deepEqual(saidIn(description), said, description);
});

Deno.test("a topic is open until it is answered, or left to Nova", () => {
  for (
    const [given, open] of [
      [{ about: "cats" }, ["genre", "mood", "instruments", "vocals", "lyrics", "length"]],
      [{ ...STYLE, vocals: "Instrumental", length: "clip" }, []],
      [{ ...STYLE, lyrics: "none", length: "clip" }, []],
      [{ ...STYLE, vocals: "a tenor, with an instrumental break", length: "song" }, ["lyrics"]],
      [{ ...STYLE, vocals: "you choose", lyrics: "write them for me" }, ["length"]],
      [{ genre: "unknown", mood: " ", instruments: "N/A", vocals: "no", length: "clip" }, Object.keys(STYLE)],
    ]
  ) assert.deepEqual(openTopics(readBrief(given)), open, JSON.stringify(given));
});

Deno.test("lyrics for what was to be an instrumental raise the question of who sings", () => {
  const brief = withAnswers({ ...STYLE, vocals: "instrumental", length: "clip" }, { lyrics: "la la" });
  assert.deepEqual(openTopics(brief), ["vocals"]);
});

Deno.test("a field that is too long, or an unknown length, is refused by name", () => {
  assert.throws(() => readBrief({ lyrics: "x".repeat(3001) }), /`lyrics` can have up to 3000 characters/);
  assert.throws(() => readBrief({ length: "album" }), /`length` must be `clip` or `song`/);
});

Deno.test("the prompt has what was chosen, and nothing of what was left open", () => {
  assert.equal(
    promptOf({ about: "rain", genre: "jazz", mood: "any", vocals: "a tenor", lyrics: "[Verse]\nDrip", length: "song" }),
    "Create a full-length song.\nDescription: rain\nGenre: jazz\nVocals: a tenor\nLyrics:\n[Verse]\nDrip",
  );
  assert.equal(
    promptOf({ vocals: "none", lyrics: "any", length: "clip" }),
    "Create a 30-second piece of music.\nInstrumental only, with no vocals.",
  );
});

Deno.test("a song with no title is named after its subject, or its style", () => {
  const briefs = [
    { title: "Mine" },
    { about: "a sad song about my cat, with piano" },
    { ...STYLE, length: "clip" },
    {},
  ];
  assert.deepEqual(briefs.map(nameOf), ["Mine", "My cat", "Calm jazz clip", "Song"]);
});

Deno.test("typed fields are read after a description", () => {
  assert.deepEqual(readBrief(fieldsIn("my cat, Genre: jazz, length:clip lyrics: one,\ntwo,")), {
    about: "my cat",
    genre: "jazz",
    length: "clip",
    lyrics: "one,\ntwo,",
  });
});

Deno.test("a few words answer the open question, and other words are left to the model", () => {
  const ready = { ...STYLE, vocals: "instrumental" };
  for (
    const [brief, text, step] of [
      [{}, "smooth jazz", ["genre", "smooth jazz"]],
      [{}, "surprise me", ["genre", "any"]],
      [{}, "never mind", ["cancel"]],
      [{}, "sad jazz", undefined],
      [{}, "what is jazz?", undefined],
      [{}, "yes", undefined],
      [STYLE, "nobody", ["vocals", "instrumental"]],
      [{ ...STYLE, vocals: "duet" }, "no", ["lyrics", "any"]],
      [ready, "a clip", ["make", "clip"]],
      [ready, "the whole song", ["make", "song"]],
      [ready, "yes", undefined],
      [ready, "not a clip", undefined],
      [ready, "don't make the clip", undefined],
      [ready, "a clip, but rock", undefined],
      [{ ...ready, length: "clip" }, "yes", ["make", "clip"]],
      [{ ...ready, length: "clip" }, "no", ["cancel"]],
    ]
  ) assert.deepEqual(readAnswer(text, brief), step, text);
});

Deno.test("a description with no word of the earlier one is another song", () => {
  const isSame = (about) => isSameSong({ about: "a song about my cats" }, { about });
  assert.deepEqual([undefined, "The user's cat", "a song about the sea"].map(isSame), [true, true, false]);
});

Deno.test("audio is known by its bytes, with its length", () => {
  const tag = Uint8Array.of(0x49, 0x44, 0x33, 4, 0, 0, 0, 0, 1, 0, ...new Uint8Array(128));
  const sent = [silentMp3(1148), new Uint8Array([...tag, ...silentMp3(77)]), new TextEncoder().encode("<html>"), tag];
  const described = sent.map(describeAudio);
  assert.deepEqual(described.slice(0, 3), [
    { extension: "mp3", seconds: 30 },
    { extension: "mp3", seconds: 2 },
    undefined,
  ]);
  assert.equal(described[3], undefined, "a tag with no audio");
});

Deno.test("the comma after a typed option is no part of its answer", () => {
  const brief = readBrief({ genre: "jazz,", vocals: "none, ", length: "clip;" });
  assert.deepEqual(brief, { genre: "jazz", vocals: "none", length: "clip" });
});

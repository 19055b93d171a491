import assert from "node:assert/strict";
import { captionsOf, widthOf } from "../../nova/features/generate/video/assembly/captions.ts";
import { subtitleFile } from "../../nova/features/generate/video/assembly/subtitle_file.ts";
import { timelineOf } from "../../nova/features/generate/video/assembly/timeline.ts";

Deno.test("captions break at sentences, clauses and words", () => {
  const cases = [
    ["The tide came in. The boats rose.", [["The tide came in."], ["The boats rose."]]],
    ["Yes. We met Dr. Lee at 3.30 today.", [["Yes. We met Dr. Lee at 3.30 today."]]],
    ["When the sun went down, the keeper climbed the stairs again.", [[
      "When the sun went down,",
      "the keeper climbed the stairs again.",
    ]]],
    ["灯台守は毎晩、日が沈む前に階段を「ゆっくり」上りました。", [[
      "灯台守は毎晩、日が沈む前に",
      "階段を「ゆっくり」上りました。",
    ]]],
    ["灯台守は毎晩、日が沈む前に二百段の階段を「ゆっくり」と上りました。", [[
      "灯台守は毎晩、日が沈む前に二百段の",
      "階段を「ゆっくり」と上りました。",
    ]]],
    ["Party 🎉👩‍👩‍👧 time\u202e,\n\tcafe\u0301 © 1", [["Party time, café © 1"]]],
    ["🎉", []],
  ];
  for (const [narration, captions] of cases) assert.deepEqual(captionsOf(narration), captions);
});

Deno.test("a long narration loses nothing, and no caption is over two lines that fit", () => {
  for (const piece of ["word ", "W", "灯台守は、", "ผู้ดูแลประภาคาร", "مئتي درجة ", "a-b/c ", "!", "("]) {
    const narration = piece.repeat(150 / piece.length);
    const captions = captionsOf(narration);
    assert.equal(captions.flat().join("").replaceAll(" ", ""), narration.replaceAll(" ", ""));
    assert.ok(captions.every((lines) => lines.length <= 2 && lines.every((line) => widthOf(line) <= 46)), piece);
  }
});

const eventsOf = (...lines) => subtitleFile([{ lines, startMs: 1500, endMs: 62_340 }]).split("Style, Text\n")[1];

Deno.test("a caption's text cannot be markup, or start another event", () => {
  assert.equal(
    eventsOf("{\\an8}a\\Nb", "c\nDialogue: d"),
    "Dialogue: 0:00:01.50,0:01:02.34,Default,\u200e(∖an8)a∖Nb\\N\u200ec Dialogue: d\n",
  );
});

Deno.test("a Hebrew caption runs from right to left, even if it starts in Latin letters", () => {
  assert.match(eventsOf("Nova היא עוזרת"), /Default,\u200fNova/);
});

Deno.test("a caption changes at the pause after its sentence", () => {
  // Sound for 2.4 s, a pause of 0.4 s, and sound for 1.2 s.
  const samples = new Int16Array(32_000).fill(5000).fill(0, 19_200, 22_400);
  const speech = { pcm: new Uint8Array(samples.buffer), sampleRate: 8000 };
  const { captions, sceneMs } = timelineOf([{ narration: "The tide came in. The boats rose up.", speech }]);
  assert.deepEqual(captions.map(({ startMs, endMs }) => [startMs, endMs]), [[0, 2900], [2900, 4800]]);
  assert.deepEqual(sceneMs, [4800]);
});

import assert from "node:assert/strict";
import { readScript, sceneCount } from "../../nova/features/generate/video/script.ts";
import { asksForVideo } from "../../nova/features/generate/video/wishes.ts";

const SCENE = { narration: "The tide turns.", illustration: "A harbour" };
const written = (...scenes) => JSON.stringify({ title: "Tides", style: "Ink", scenes });

Deno.test("a script is read from among other words, without its Markdown", () => {
  const answer = `Here it is:\n\`\`\`json\n${written({ ...SCENE, narration: "The **tide**\nturns." })}\n\`\`\``;
  assert.deepEqual(readScript(answer, 2), { title: "Tides", style: "Ink", scenes: [SCENE] });
});

Deno.test("a script that cannot be used is not cut down, and its problem is named", () => {
  const cases = [
    ["Once upon a time", /not one JSON object/],
    [written(SCENE).slice(0, -3), /not one JSON object/],
    [written(), /scenes: is empty/],
    [written(SCENE, SCENE, SCENE), /more than 2 scenes/],
    [written({ ...SCENE, narration: "…" }), /scenes.0.narration: has no words/],
    [written(SCENE, { ...SCENE, narration: "a".repeat(601) }), /scenes.1.narration: is too long/],
    [written({ narration: "Hello" }), /scenes.0.illustration/],
  ];
  for (const [answer, problem] of cases) assert.match(readScript(answer, 2).problem, problem);
});

Deno.test("the number of scenes is the one given, or the one in the words, or five", () => {
  const cases = [["12", "in 3 scenes", 12], [, "in 3 scenes", 3], [, "A Two-scene story", 2], [, "3 scenic walks", 5]];
  for (const [given, about, count] of cases) assert.equal(sceneCount(given, about, 12), count, about);
  assert.equal(sceneCount(undefined, "tides", 3), 3);
  for (const given of ["0", "13", "2.5", "many"]) assert.throws(() => sceneCount(given, "", 12), /1 to 12 scenes/);
});

Deno.test("only a plain request for a video spares the button", () => {
  const plain = [
    "make a video about tides",
    "Thanks. Nova, can you make me a short video of it?",
    "turn this into a video",
  ];
  const others = [
    "summarise this video",
    "make a video call to Bob",
    "create a video summary",
    "how do I make a video?",
  ];
  assert.deepEqual([...plain, ...others, "don't make a video"].filter(asksForVideo), plain);
});

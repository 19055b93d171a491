// What needs no FFmpeg. tests/real/voice_test.ts transcribes.
import assert from "node:assert/strict";
import { note } from "../support/audio.ts";
import { runCliInProcess } from "../support/product.ts";
import { openScene } from "../support/scene.ts";

const voice = { backend: "command", executable: Deno.execPath(), ffmpeg: Deno.execPath() };
const post = ({ general, alice }) => ({ url: general.post(alice, "", note("sound")).url });

Deno.test("a page with a voice message says how to get its words, only with voice set", async () => {
  for (const [settings, expected] of [[{ voice }, /^discord_read_attachment/], [{}, /^undefined/]]) {
    await using scene = await openScene({ settings });
    assert.match(`${(await scene.mcp.call("discord_read", post(scene))).voiceNotes}`, expected);
  }
});

Deno.test("without voice, a voice note's error names the setting", async () => {
  await using scene = await openScene();
  assert.match((await scene.mcp.failure("discord_read_attachment", post(scene))).message, /no voice.backend/);
});

Deno.test("voice adds one helper to mcp's policy, and only that helper may start its programs", async () => {
  const policy = async (mode, settings) =>
    (await runCliInProcess(["permissions", mode], { settings })).stdout.replace(/ +/g, " ");
  const [off, on] = [await policy("mcp", {}), await policy("mcp", { voice })];
  assert.deepEqual(on.split("\n").filter((line) => !off.includes(line)), [" voice transcribes voice notes"]);
  assert.match(await policy("voice", { voice }), /Network none[^]*Programs .+ converts voice notes[^]*Secrets none/);
});

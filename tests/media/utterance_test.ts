import assert from "node:assert/strict";
import { transcriptionOf } from "../../host/listener/voice_plan.ts";
import { UNMETERED } from "../../host/metering.ts";
import { transcribeUtterance } from "../../media/voice.ts";
import { startModel } from "../support/model/mod.ts";
import { tone } from "../support/model/speech.ts";
import { apiVoice, NEVER, planIn } from "../support/speech.ts";
import { lacks } from "../support/systems.ts";

const voiced = tone(500, 16_000);
let seed = 1;
const hiss = new Uint8Array(
  Int16Array.from({ length: 8000 }, () => (seed = seed * 48_271 % 2_147_483_647) % 6000 - 3000).buffer,
);
const hear = (home, pcm, signal = NEVER) =>
  transcribeUtterance(pcm, transcriptionOf(home.voice), home.scratch, signal, UNMETERED);

Deno.test("an utterance for a service", async (test) => {
  await using model = await startModel();
  using home = planIn({ voice: { ...apiVoice(model), ffmpeg: "~/none", vocabulary: ["Nova", "Acme", "Oslo"] } });
  Deno.removeSync(home.scratch);

  await test.step("needs neither FFmpeg nor the disk", async () => {
    assert.equal(await hear(home, voiced), "This is a transcript.");
    assert.deepEqual(model.transcriptions[0].file.bytes.subarray(44), voiced);
    assert.throws(home.leftOver, Deno.errors.NotFound);
  });
  await test.step("is not sent if it is silent, and is if it is one syllable", async () => {
    const heard = [await hear(home, tone(500, 16_000, 50)), await hear(home, new Uint8Array())];
    assert.deepEqual([heard, model.transcriptions.length], [["", ""], 1]);
    assert.ok(await hear(home, tone(150, 16_000)));
  });
  await test.step("is no speech if the words are what Whisper invents", async () => {
    for (
      const [text, pcm] of [
        [" [BLANK_AUDIO] (wind) ♪", voiced],
        ["...", voiced],
        [" you", voiced],
        ["Thanks for watching! Please subscribe.", voiced],
        ["Subtitles by the Amara.org community", voiced],
        ["ご視聴ありがとうございました", voiced],
        ["Nova, Acme, Oslo.", voiced],
        ["Hey Nova. ".repeat(30), voiced],
        ["Thank you.", hiss],
        ["Bye. Bye.", hiss],
      ]
    ) {
      model.transcribe = () => text;
      assert.equal(await hear(home, pcm), "", text);
    }
  });
  await test.step("keeps what people do say", async () => {
    for (const text of ["Thank you.", "Nova", "B.", "No, no, no.", "Are you there?", "Thanks for watching the kids."]) {
      model.transcribe = () => ` (coughs) ${text}\n`;
      assert.equal(await hear(home, voiced), text);
    }
  });
});

Deno.test("a program gets an utterance in a private file of over a second, which is then gone", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  const args = ["-c", 'ls -l "$0" | cut -c 1-10; wc -c < "$0"'];
  using home = planIn({ voice: { backend: "command", executable: "sh", args } }, { env: { PATH: "/usr/bin:/bin" } });
  assert.deepEqual([await hear(home, voiced), home.leftOver()], [`-rw------- ${44 + 1.2 * 32_000}`, []]);
});

import assert from "node:assert/strict";
import { startModel } from "../support/model/mod.ts";
import { openNovaProcess } from "../support/nova.ts";
import { makeHome } from "../support/product.ts";
import { fishSpeech, wavNote, writeFfmpeg } from "../support/speech.ts";
import { lacks } from "../support/systems.ts";

Deno.test("in the sandbox, a voice note gets a voice message, and doctor tries both back ends", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  using programs = makeHome();
  // A host of its own, so that the model's grant does not cover it.
  await using fish = await startModel();
  const voice = { backend: "command", executable: "/bin/echo", ffmpeg: writeFfmpeg(programs.path) };
  await using nova = await openNovaProcess({
    env: { SPEECH_KEY: "dummy" },
    script: () => "Heard.",
    settings: { voice, speech: fishSpeech(fish) },
  });
  await nova.ask(nova.dm, "nova set voice replies on");
  await nova.ask(nova.dm, "", wavNote());
  const isVoiceMessage = ({ author, flags }) => author === nova.bot && flags === 1 << 13;
  await nova.discord.until(() => nova.dm.messages.some(isVoiceMessage), "a voice message");

  fish.key = "another";
  const { findings } = JSON.parse((await nova.cli("doctor", "--json")).stdout);
  const [transcriber, speech] = ["transcriber", "speech"].map((name) => findings.find(({ check }) => check === name));
  assert.match(transcriber.detail, /^it took a second of sound/);
  assert.deepEqual([speech.status, /HTTP 401/.test(speech.detail)], ["fail", true]);
});

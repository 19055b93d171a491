import assert from "node:assert/strict";
import { note, opus, PATH_WITH_FFMPEG } from "../support/audio.ts";
import { openNova, turnOf } from "../support/nova.ts";

const env = { PATH: PATH_WITH_FFMPEG, SPEECH_KEY: "dummy" };
const [tone, silence] = [opus("sine"), opus("anullsrc")];
const leftOver = ({ folder }) => [...Deno.readDirSync(`${folder}/audio`)];

Deno.test("a voice note goes through FFmpeg to the speech API, and silence goes nowhere", async () => {
  const voice = (model) => ({
    backend: "api",
    endpoint: `${model.url}/audio/transcriptions`,
    model: "whisper-1",
    apiKeyEnv: "SPEECH_KEY",
    language: "de",
    vocabulary: ["Nova", "Acme"],
  });
  await using nova = await openNova({
    env,
    script: () => "Heard.",
    settings: ({ model }) => ({ voice: voice(model) }),
  });
  const { model, dm } = nova;
  const told = async (bytes) => (await nova.ask(dm, "", note(bytes))).map(({ content }) => content).join();
  assert.match((await nova.ask(dm, "nova voice"))[0].content, /are on \(api\)/);
  model.transcribe = () => "nova reset";
  assert.equal(await told(tone), "Heard.");
  assert.deepEqual(turnOf(model.requests[0]).spoken, ["nova reset"]);
  const [{ fields, file, headers }] = model.transcriptions;
  assert.deepEqual([fields, headers.get("authorization")], [{
    model: "whisper-1",
    language: "de",
    prompt: "Nova, Acme",
  }, "Bearer dummy"]);
  const header = new DataView(file.bytes.buffer, file.bytes.byteOffset);
  assert.deepEqual([header.getUint16(22, true), header.getUint32(24, true), file.bytes.length], [
    1,
    16_000,
    44 + 32_000,
  ]);

  assert.match(await told(silence), /^I skipped a voice note: I heard no speech in it.$/);
  assert.equal(model.transcriptions.length, 1);
  model.transcribe = () => " [BLANK_AUDIO] (wind)";
  assert.match(await told(tone), /no speech/);
  model.transcribe = () => ({ status: 500 });
  assert.match(await told(tone), /HTTP 500/);
  assert.match(await told("#EXTM3U\n#EXTINF:1,\nspeech.wav\n"), /cannot read it as audio/);
  assert.match(await told(new Uint8Array(16 * 2 ** 20 + 1)), /16 MiB/);
  assert.deepEqual([model.requests.length, leftOver(nova)], [1, []]);

  model.transcribe = () => "words";
  const [skipped] = await nova.ask(dm, "", {
    files: [1, 2, 3, 4].map((name) => ({ name: `${name}.ogg`, bytes: tone })),
  });
  assert.match(skipped.content, /I take 3/);
});

Deno.test("a command's output is the transcript, within its time limit, and whisper.cpp's lack is named", async () => {
  const voices = [
    [{
      backend: "command",
      executable: "sh",
      args: ["-c", 'head -c 4 "$0"; echo " $1$DISCORD_TOKEN"', "{file}", "{language}"],
    }, /RIFF auto$/],
    [
      { backend: "command", executable: "sh", args: ["-c", "tail -f --pid=$PPID /dev/null; true"], timeoutMs: 2000 },
      /longer than 2 s/,
    ],
    [{ backend: "local", executable: "~/none", model: "~/none.bin" }, /not set up/],
  ];
  for (const [voice, expected] of voices) {
    await using nova = await openNova({ env, settings: { voice }, script: (request) => turnOf(request).spoken[0] });
    assert.match((await nova.ask(nova.dm, "", note(tone)))[0].content, expected);
    if (voice.backend === "local") {
      assert.match((await nova.ask(nova.dm, "nova voice"))[0].content, /whisper.cpp: install it[^]*model file/);
    } else assert.deepEqual(leftOver(nova), []);
  }
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { speechChecks } from "../../cli/doctor/speech_checks.ts";
import { UNMETERED } from "../../host/metering.ts";
import { transcribeUtterance } from "../../media/voice.ts";
import { hasPitch, toWav } from "../../media/wav.ts";
import { note, opus, PATH_WITH_FFMPEG } from "../support/audio.ts";
import { realWhisper } from "../support/local_models/whisper.ts";
import { startModel } from "../support/model/mod.ts";
import { openNovaProcess } from "../support/nova.ts";
import { apiSpeech, apiVoice, NEVER, planIn } from "../support/speech.ts";

const env = { PATH: PATH_WITH_FFMPEG };
const espeak = { backend: "command", executable: "espeak-ng", voice: "en-us", speed: 0.8 };
const whisper = () => ({ ...realWhisper(), language: "en", args: ["--threads", "1", "--audio-ctx", "512"] });
const ffmpeg = (flags, input) =>
  execFileSync("ffmpeg", `-v error ${flags} -`.split(" "), { input, maxBuffer: 2 ** 24 });
const AS_UTTERANCE = "-ac 1 -ar 16000 -f s16le";
const secondsOf = ({ pcm, sampleRate }) => pcm.length / 2 / sampleRate;

Deno.test("with eSpeak NG and FFmpeg, a voice note gets a voice message that says the answer", async () => {
  await using nova = await openNovaProcess({
    env,
    script: () => "- Please **call** your mother tomorrow morning.",
    settings: ({ model }) => ({ voice: apiVoice(model), speech: espeak }),
  });
  await nova.ask(nova.dm, "nova set voice replies on");
  await nova.ask(nova.dm, "", note(opus("sine")));
  const isVoiceMessage = ({ author, flags }) => author === nova.bot && flags === 1 << 13;
  const { files: [file] } = await nova.discord.until(() => nova.dm.messages.find(isVoiceMessage), "a voice message");
  const probe = "-v error -show_entries stream=codec_name,channels,sample_rate:format=format_name -of csv=p=0 -";
  assert.equal(`${execFileSync("ffprobe", probe.split(" "), { input: file.bytes })}`, "opus,48000,1\nogg\n");
  const pcm = ffmpeg(`-i - ${AS_UTTERANCE}`, file.bytes);
  assert.ok(Math.abs(pcm.length / 32_000 - file.duration_secs) < 0.05);
  using home = planIn({ voice: whisper() }, { env });
  assert.match(
    await transcribeUtterance(pcm, home.voice, home.scratch, NEVER, UNMETERED),
    /your mother tomorrow morning/i,
  );
});

Deno.test("doctor has the real whisper.cpp listen to eSpeak NG", async () => {
  using home = planIn({ voice: whisper(), speech: espeak }, { env });
  const [spoke, heard] = await speechChecks(home.voice, home.speech, home.scratch);
  assert.match(`${spoke.detail}; ${heard.detail}`, /^began to speak after \d+ ms; heard ".*(good morning|welcome)/i);
});

Deno.test("eSpeak NG says a flag or its own markup as words", async () => {
  using home = planIn({ speech: { ...espeak, args: ["-m"] } }, { env });
  const target = `${home.path}/written.wav`;
  assert.ok(secondsOf(await home.say(`-w ${target}`)) > 1);
  assert.ok(!existsSync(target));
  assert.deepEqual(await home.say("[[hello]] there"), await home.say("hello there"));
  assert.deepEqual(await home.say("\x01300S hello"), await home.say("300S hello"));
  assert.ok(secondsOf(await home.say('Wait <break time="20s"/> here')) < 10);
});

Deno.test("eSpeak NG's unknown voice is named", async () => {
  using home = planIn({ speech: { ...espeak, voice: "nobody" } }, { env });
  await assert.rejects(home.say("Hello."), /failed: .*voice does not exist/);
});

Deno.test("compressed, stereo and floating-point audio is converted, and a playlist is not opened", async () => {
  await using model = await startModel();
  using home = planIn({ speech: { ...apiSpeech(model), format: "mp3" } }, { env });
  for (
    const format of ["-f mp3", "-id3v2_version 0 -f mp3", "-f opus", "-f flac", "-ac 2 -f wav", "-c:a pcm_f32le -f wav"]
  ) {
    model.speak = () => ffmpeg(`-f lavfi -i sine -t 1 ${format}`);
    assert.ok(Math.abs(secondsOf(await home.say("Hello.")) - 1) < 0.1, format);
  }
  model.speak = () => new TextEncoder().encode(`#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n${model.url}/part.mp3\n`);
  await assert.rejects(home.say("Hello."), /converting the audio of the speech service failed/);
});

Deno.test("the real whisper.cpp hears no speech in noise, and a voice has a pitch that noise lacks", async () => {
  using home = planIn({ voice: whisper(), speech: espeak }, { env });
  for (const colour of ["white", "pink", "brown"]) {
    const noise = ffmpeg(`-f lavfi -i anoisesrc=c=${colour}:a=0.2:seed=1 -t 1.5 ${AS_UTTERANCE}`);
    assert.equal(hasPitch(toWav(noise)), false, colour);
    assert.equal(await transcribeUtterance(noise, home.voice, home.scratch, NEVER, UNMETERED), "", colour);
  }
  const { pcm, sampleRate } = await home.say("Thank you.");
  assert.ok(hasPitch(toWav(ffmpeg(`-f s16le -ar ${sampleRate} -i - ${AS_UTTERANCE}`, pcm))));
});

Deno.test("audio that a transcriber is reading is gone once the listener has been killed", async () => {
  await using nova = await openNovaProcess({
    env,
    script: () => "Heard.",
    settings: {
      // The first run kills the listener, and the one after the restart counts the folders of audio.
      voice: {
        backend: "command",
        executable: "sh",
        args: ["-c", 'mkdir ~/ran && kill -9 $PPID; ls "${0%/*/*}" | wc -l > ~/folders; echo words'],
      },
    },
  });
  assert.equal(await nova.reply("", nova.dm, note(opus("sine"))), "Heard.");
  assert.equal((await nova.status()).restarts, 1);
  assert.equal(Deno.readTextFileSync(`${nova.home.path}/folders`).trim(), "1");
});

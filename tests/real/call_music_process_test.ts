import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createDecoder } from "libopus-wasm";
import { PATH_WITH_FFMPEG } from "../support/audio.ts";
import { openPlayback } from "../support/playback.ts";
import { syllables } from "../support/sounds.ts";
import { joinCall, tone, trustingEnv } from "../support/voice_people.ts";

const [LEFT, RIGHT, SPEECH] = [400, 1000, 2000];
const RATE = 48_000;
const SOURCE = `aevalsrc=0.5*sin(2*PI*${LEFT}*t)|0.5*sin(2*PI*${RIGHT}*t):s=44100:d=120`;

/** How strong a frequency is on one side of a frame, in decibels below full scale. */
function levelOf(frame, side, hertz) {
  let [real, imaginary] = [0, 0];
  for (let index = 0; index < frame.length / 2; index++) {
    real += frame[2 * index + side] * Math.cos(2 * Math.PI * hertz * index / RATE);
    imaginary += frame[2 * index + side] * Math.sin(2 * Math.PI * hertz * index / RATE);
  }
  return 20 * Math.log10(Math.hypot(real, imaginary) * 4 / frame.length);
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

Deno.test("in the sandbox, a real client hears an MP3 in stereo, and more quietly while Nova answers", async () => {
  const env = { PATH: PATH_WITH_FFMPEG, ...trustingEnv() };
  await using nova = await openPlayback({ realProcess: true, realFfmpeg: true, env, script: () => "It is noon." });
  const { discord, alice, bot, lounge, model } = nova;
  model.speak = ({ text, sampleRate }) =>
    new Uint8Array(tone(SPEECH, text === "It is noon." ? 1000 : 20, sampleRate).buffer);
  const flags = ["-v", "error", "-f", "lavfi", "-i", SOURCE, "-compression_level", "9", "-f", "mp3", "-"];
  nova.addSong(alice, "Two Tones", { audio: execFileSync("ffmpeg", flags, { maxBuffer: 2 ** 24 }) });
  const person = await joinCall(lounge, alice);
  await nova.use(alice, "voicejoin");
  await person.hearToEnd(bot);

  using decoder = await createDecoder({ sampleRate: RATE, channels: 2 });
  const levels = [];
  const heard = () => {
    for (const { opus } of person.framesFrom(bot).slice(levels.length)) {
      const frame = decoder.decodeFloat(opus);
      const [left, right, crossed] = [levelOf(frame, 0, LEFT), levelOf(frame, 1, RIGHT), levelOf(frame, 1, LEFT)];
      levels.push({ left, right, crossed, hasSpeech: levelOf(frame, 0, SPEECH) > -20 });
    }
    return levels;
  };
  assert.match(await nova.use(alice, "songs play", { song: "two tones" }), /^Playing \*\*Two Tones/);
  await discord.until(() => heard().length >= 50, "a second of music");
  model.transcribe = () => "Hey Nova, what time is it?";
  await person.say(syllables(300, 600));
  const framesSinceSpeech = () => heard().length - (levels.findLastIndex((one) => one.hasSpeech) + 1 || Infinity);
  await discord.until(() => framesSinceSpeech() >= 90, "the answer, and the music after it");

  const parts = [levels.slice(10, 50), levels.filter((one) => one.hasSpeech), levels.slice(-15)];
  const [before, during, after] = parts.map((part) => median(part.map(({ left }) => left)));
  const [right, crossed] = ["right", "crossed"].map((name) => median(parts[0].map((one) => one[name])));
  const steepest = Math.max(...levels.slice(11).map(({ left }, index) => Math.abs(left - levels[index + 10].left)));
  const figures = JSON.stringify({ before, during, after, right, crossed, steepest });
  assert.ok(Math.abs(before + 13) < 1.5 && Math.abs(right + 13) < 1.5 && crossed < before - 25, figures);
  assert.ok(Math.abs(before - during - 15) < 2 && Math.abs(before - after) < 1, figures);
  assert.ok(steepest < 5, figures);

  model.transcribe = () => "Stop the music.";
  await person.say(syllables(300, 600));
  await discord.until(() => !discord.voice.sessionOf(bot, nova.server).speaking.speaking, "the music to stop");
  assert.equal(await nova.use(alice, "songs queue"), "No music is playing.");
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { UNMETERED } from "../../host/metering.ts";
import { transcribeUtterance } from "../../media/voice.ts";
import { PATH_WITH_FFMPEG, speech } from "../support/audio.ts";
import { realWhisper } from "../support/local_models/whisper.ts";
import { started, turnOf } from "../support/nova.ts";
import { NEVER, planIn } from "../support/speech.ts";
import { setVoice } from "../support/voice.ts";
import { joinCall, SAMPLE_RATE, trustingEnv } from "../support/voice_people.ts";

const ANSWER = "The meeting is on Monday morning.";
/** One thread, one beam and five seconds of context keep whisper.cpp quick on a busy machine. */
const QUICK = "--threads 1 --beam-size 1 --audio-ctx 256 --no-flash-attn".split(" ");
const ESPEAK = { backend: "command", executable: "espeak-ng", voice: "en-us", speed: 0.8 };
const wordsIn = (text) => text.toLowerCase().match(/[a-z]+/g).join(" ");
const samplesFor = (words) =>
  new Uint8Array(
    execFileSync("ffmpeg", `-v error -i - -ac 1 -ar ${SAMPLE_RATE} -f s16le -`.split(" "), { input: speech(words) }),
  );

Deno.test("in a whole call, whisper.cpp hears the wake phrase and a question, and then the answer", async () => {
  const env = { PATH: PATH_WITH_FFMPEG, ...trustingEnv() };
  const voice = { ...realWhisper(), language: "en", args: QUICK };
  await using nova = await setVoice({
    realProcess: true,
    env,
    settings: { voice, speech: ESPEAK },
    // On a busy machine the person's client can stall, which must not pass for the end of their sentence.
    community: { voiceSilenceMs: 2000 },
    script: () => ANSWER,
  });
  const { discord, owner, member, bot, lounge, model } = nova;
  const question = samplesFor("Hey Nova, what time is the meeting?");
  using home = planIn({ voice, speech: ESPEAK }, { env });
  const { pcm, sampleRate } = await home.say(ANSWER);
  const answerMs = pcm.length / 2 / sampleRate * 1000;
  // With the owner there too, only the wake phrase makes this a request.
  const [asker] = await Promise.all([
    joinCall(lounge, member),
    joinCall(lounge, owner, { selfDeaf: true }),
    started(nova),
  ]);
  assert.match(await nova.use(member, "voicejoin"), /^Joined/);
  // The notice.
  await asker.hearToEnd(bot);

  await asker.say(question, { speed: 2 });
  // A synthesiser that stalls leaves a pause, which must not pass for the end of the answer.
  await asker.hear(bot, answerMs * 0.9);
  const { buffer } = await asker.hearToEnd(bot);

  assert.deepEqual(model.requests.map((request) => wordsIn(turnOf(request).request)), ["what time is the meeting"]);
  const heard = await transcribeUtterance(new Uint8Array(buffer), home.voice, home.scratch, NEVER, UNMETERED);
  assert.equal(wordsIn(heard), wordsIn(ANSWER));
  assert.deepEqual([member, bot].map((user) => discord.voice.sessionOf(user).sent.unencrypted), [0, 0]);
});

import assert from "node:assert/strict";
import { MAX_QUEUED_MUSIC_MS, MUSIC_BYTES_PER_MS } from "../../call/messages.ts";
import { Mixer } from "../../call/mixer.ts";
import { MusicQueue } from "../../call/music_queue.ts";
import { SpeechQueue } from "../../call/speech_queue.ts";

/** Its audio is constant, so each value that comes out shows a gain. */
function openMixer() {
  const said = [];
  const send = (message) => said.push(Object.values(message).join(" "));
  const mixer = new Mixer(new SpeechQueue(() => {}), new MusicQueue(send));
  return {
    mixer,
    said,
    addMusic(ms, { id = 1, left = 0.5, right = 0 } = {}) {
      const values = new Int16Array(ms * MUSIC_BYTES_PER_MS / 2);
      new Uint32Array(values.buffer).fill(new Uint32Array(Int16Array.of(left * 32767, right * 32767).buffer)[0]);
      mixer.music.add({ id, pcm: new Uint8Array(values.buffer) });
    },
    addSpeech(ms, level = 0) {
      const pcm = new Uint8Array(new Int16Array(ms * 48).fill(level * 32767).buffer);
      mixer.speech.add({ id: 0, pcm, sampleRate: 48_000 });
    },
    /** One side's values for the next `ms`. */
    take(ms, side = 0) {
      const frames = Array.from({ length: ms / 20 }, () => mixer.takeFrame().values);
      return frames.flatMap((frame) => [...frame.filter((_, index) => index % 2 === side)]);
    },
  };
}

const decibels = (value) => Math.round(20 * Math.log10(value / 0.5));
const largestStep = (values) =>
  values.slice(1).reduce((most, one, at) => Math.max(most, Math.abs(one - values[at])), 0);

Deno.test("music keeps its two sides, and speech is on both", () => {
  const { mixer, addMusic, addSpeech } = openMixer();
  addMusic(20);
  addSpeech(20, 0.25);
  const [left, right] = mixer.takeFrame().values;
  assert.deepEqual([left, right].map((value) => value.toFixed(2)), ["0.47", "0.25"]);
});

Deno.test("music sinks smoothly under speech, stays down between sentences, and comes back", () => {
  const { addMusic, addSpeech, take } = openMixer();
  addMusic(2400);
  const before = take(40);
  addSpeech(200);
  const [first, gap] = [take(200), take(600)];
  addSpeech(100);
  const [second, after] = [take(100), take(1400)];
  const parts = [before, first, gap, second, after];
  assert.deepEqual(parts.map((part) => decibels(part.at(-1))), [-7, -22, -22, -22, -7]);
  assert.ok(largestStep(parts.flat()) < 0.0001);
});

Deno.test("a song that begins during speech is quiet from its first sample", () => {
  const { addMusic, addSpeech, take } = openMixer();
  addSpeech(100);
  take(20);
  addMusic(100);
  assert.equal(decibels(take(20)[0]), -22);
});

Deno.test("loud speech over loud music stays in range", () => {
  const { addMusic, addSpeech, take } = openMixer();
  addMusic(20, { left: 1 });
  addSpeech(20, 1);
  assert.equal(Math.max(...take(20)), 1);
});

Deno.test("stopped music fades out, and each of its pieces ends once", () => {
  const { mixer, said, addMusic, take } = openMixer();
  [20, 60, 500].forEach((ms, id) => addMusic(ms, { id }));
  const before = take(40);
  mixer.music.stop();
  mixer.music.stop();
  assert.ok(largestStep([...before, ...take(80), 0]) < 0.0001);
  assert.ok(mixer.isEmpty);
  assert.deepEqual(said, [
    ...["playing 0", "played 0 finished 20 20", "playing 1"],
    ...["played 1 stopped 20 60", "played 2 stopped 0 500"],
  ]);
});

Deno.test("no more than ten seconds of music are held", () => {
  const { said, addMusic } = openMixer();
  addMusic(MAX_QUEUED_MUSIC_MS);
  addMusic(20, { id: 2 });
  assert.deepEqual(said, ["played 2 refused 0 20"]);
});

import type { SpeechAudio } from "../../../../../media/speech_audio.ts";
import { toWav } from "../../../../../media/wav.ts";
import { type Caption, captionsOf, widthOf } from "./captions.ts";
import type { TimedCaption } from "./subtitle_file.ts";

/** The silence before and after each narration. */
const LEAD_MS = 300;
const TAIL_MS = 500;
const MIN_SCENE_MS = 2000;
/** A scene's length is whole frames, both at the video's rate and at the 25 a second that FFmpeg gives pictures. */
const STEP_MS = 200;
/** A pause is quieter than -40 dBFS for this long. A caption changes at one if it is near enough. */
const PAUSE = { level: 330, minMs: 120, nearMs: 900 };

export interface NarratedScene {
  narration: string;
  speech: SpeechAudio;
}

export interface Timeline {
  sceneMs: number[];
  captions: TimedCaption[];
  /** The sound of the whole video. */
  wav: Uint8Array;
}

/** Lays the scenes end to end. Each is as long as its narration, so sound, picture and captions cannot drift apart. */
export function timelineOf(scenes: NarratedScene[]): Timeline {
  const sampleRate = Math.max(...scenes.map(({ speech }) => speech.sampleRate));
  let totalMs = 0;
  const placed = scenes.map(({ narration, speech }) => {
    const samples = samplesAt(sampleRate, speech);
    const neededMs = Math.max(MIN_SCENE_MS, LEAD_MS + 1000 * samples.length / sampleRate + TAIL_MS);
    const [startMs, lengthMs] = [totalMs, Math.ceil(neededMs / STEP_MS) * STEP_MS];
    totalMs += lengthMs;
    return { narration, samples, startMs, lengthMs };
  });
  const sound = new Int16Array(Math.round(totalMs * sampleRate / 1000));
  for (const { samples, startMs } of placed) sound.set(samples, Math.round((startMs + LEAD_MS) * sampleRate / 1000));
  const captions = placed.flatMap(({ narration, samples, startMs, lengthMs }) => {
    const all = captionsOf(narration);
    const changes = changeTimes(all, samples, sampleRate).map((ms) => startMs + LEAD_MS + ms);
    return all.map((lines, index) => ({
      lines,
      startMs: changes[index - 1] ?? startMs,
      endMs: changes[index] ?? startMs + lengthMs,
    }));
  });
  const wav = toWav(new Uint8Array(sound.buffer), 0, sampleRate);
  return { sceneMs: placed.map(({ lengthMs }) => lengthMs), captions, wav };
}

/** Rates differ only if the voice was changed before a retry, so interpolating is good enough. */
function samplesAt(rate: number, { pcm, sampleRate }: SpeechAudio): Int16Array {
  const samples = new Int16Array(new Uint8Array(pcm).buffer, 0, pcm.length >> 1);
  if (rate === sampleRate) return samples;
  const step = sampleRate / rate;
  return new Int16Array(samples.length / step).map((_, index) => {
    const at = Math.floor(index * step);
    const before = samples[at] ?? 0;
    return before + ((samples[at + 1] ?? before) - before) * (index * step - at);
  });
}

/**
 * When each caption but the last gives way to the next. No back end says when it speaks a word, so each gets its share
 * of the time that is left, and one that ends in punctuation waits for the nearest pause.
 */
function changeTimes(captions: Caption[], samples: Int16Array, sampleRate: number): number[] {
  const { pauses, endMs } = pausesIn(samples, sampleRate);
  const texts = captions.map((lines) => lines.join(" "));
  let [atMs, widthLeft] = [0, widthOf(texts.join(""))];
  return texts.slice(0, -1).map((text) => {
    const shareMs = (endMs - atMs) * widthOf(text) / widthLeft;
    const distance = (ms: number): number => Math.abs(ms - atMs - shareMs);
    const near = /\p{P}$/u.test(text) ? pauses.filter((ms) => distance(ms) < Math.min(PAUSE.nearMs, shareMs / 2)) : [];
    widthLeft -= widthOf(text);
    atMs = near.sort((one, other) => distance(one) - distance(other))[0] ?? atMs + shareMs;
    return Math.round(atMs);
  });
}

/** The middle of each pause, and when the last sound ends. */
function pausesIn(samples: Int16Array, sampleRate: number): { pauses: number[]; endMs: number } {
  const pauses: number[] = [];
  let loudMs = 0;
  samples.forEach((sample, index) => {
    if (Math.abs(sample) < PAUSE.level) return;
    const ms = 1000 * index / sampleRate;
    if (loudMs > 0 && ms - loudMs >= PAUSE.minMs) pauses.push((loudMs + ms) / 2);
    loudMs = ms;
  });
  return { pauses, endMs: loudMs || 1000 * samples.length / sampleRate };
}

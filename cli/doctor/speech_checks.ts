import type { Finding } from "../../host/finding.ts";
import type { SpeechPlan, WorkingSpeech } from "../../host/listener/speech_plan.ts";
import { type Transcription, transcriptionOf, type VoicePlan } from "../../host/listener/voice_plan.ts";
import { UNMETERED } from "../../host/metering.ts";
import { messageOf } from "../../host/user_error.ts";
import { speak } from "../../media/speech.ts";
import type { SpeechAudio } from "../../media/speech_audio.ts";
import { transcribeUtterance } from "../../media/voice.ts";
import { toVoiceRecording } from "../../media/voice_message.ts";
import { SAMPLE_RATE } from "../../media/wav.ts";

/** Slower than this, a conversation in a call drags. */
const SLOW_MS = 5000;
const SENTENCE = "Good morning, and welcome to the show.";
const NEVER = new AbortController().signal;

/** Has the speech back end say one sentence, and the transcriber take that or else a tone. */
export async function speechChecks(
  voice: VoicePlan | undefined,
  speech: SpeechPlan,
  scratch: string,
): Promise<Finding[]> {
  const transcription = voice && transcriptionOf(voice);
  const spoken: SpeechAudio[] = [];
  const findings = "missing" in speech ? [] : await checkSpeech(speech, scratch, spoken);
  return transcription ? [...findings, await checkTranscriber(transcription, scratch, spoken)] : findings;
}

async function checkTranscriber(
  transcription: Transcription,
  scratch: string,
  spoken: SpeechAudio[],
): Promise<Finding> {
  const check = "transcriber";
  const samples = spoken.length > 0
    ? asUtterance(spoken)
    : Int16Array.from({ length: SAMPLE_RATE }, (_, index) => 8000 * Math.sin(index / 10));
  const startedAt = performance.now();
  try {
    const text = await transcribeUtterance(new Uint8Array(samples.buffer), transcription, scratch, NEVER, UNMETERED);
    // Whisper can take many times longer over a tone than over speech, so that time would mislead.
    if (spoken.length === 0) return { check, status: "ok", detail: "it took a second of sound" };
    if (text) return timed(check, `heard "${text.slice(0, 60)}" after`, performance.now() - startedAt);
    const detail = `It heard no words in "${SENTENCE}"`;
    return { check, status: "warn", detail, fix: "Check voice.language and speech.sampleRate in nova.json." };
  } catch (error) {
    const detail = `Cannot transcribe: ${messageOf(error)}.`;
    return { check, status: "fail", detail, fix: "Correct voice in nova.json." };
  }
}

/** Interpolates between samples, which is good enough for a check and needs no FFmpeg. */
function asUtterance(spoken: SpeechAudio[]): Int16Array {
  return Int16Array.from(spoken.flatMap(({ pcm, sampleRate }) => {
    const [samples, step] = [new Int16Array(pcm.buffer), sampleRate / SAMPLE_RATE];
    return Array.from({ length: samples.length / step }, (_, index) => {
      const [before = 0, after = before] = samples.subarray(index * step, index * step + 2);
      return before + (after - before) * (index * step % 1);
    });
  }));
}

/** Adds the audio to `pieces`. */
async function checkSpeech(speech: WorkingSpeech, scratch: string, pieces: SpeechAudio[]): Promise<Finding[]> {
  const check = "speech";
  const startedAt = performance.now();
  let firstAt: number | undefined;
  try {
    for await (const piece of speak(SENTENCE, speech, scratch, NEVER, UNMETERED)) {
      firstAt ??= performance.now();
      pieces.push(piece);
    }
  } catch (error) {
    return [{
      check,
      status: "fail",
      detail: `Cannot speak: ${messageOf(error)}.`,
      fix: "Correct speech in nova.json.",
    }];
  }
  const spoke = timed(check, "began to speak after", (firstAt ?? startedAt) - startedAt);
  return await toVoiceRecording(pieces, speech, NEVER).then(() => [spoke], (error) => [spoke, {
    check: "voice messages",
    status: "warn",
    detail: `Cannot make one: ${messageOf(error)}.`,
    fix: "Install FFmpeg with libopus, or set speech.ffmpeg. Calls do not need it.",
  }]);
}

function timed(check: string, what: string, ms: number): Finding {
  const detail = `${what} ${Math.round(ms)} ms`;
  return ms < SLOW_MS
    ? { check, status: "ok", detail }
    : { check, status: "warn", detail, fix: "That is slow for a call. Choose a smaller model, or a service." };
}

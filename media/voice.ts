import { once } from "node:events";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Transcription, WorkingVoice } from "../host/listener/voice_plan.ts";
import { type CallMeter, isTurnedAway, serviceAt, settling } from "../host/metering.ts";
import { sanitizeErrorText } from "../host/sanitize_error_text.ts";
import { UserError } from "../host/user_error.ts";
import { isInvented, withoutSoundLabels } from "./invented_speech.ts";
import { describeAnswer } from "./speech_refusal.ts";
import { hasPitch, holdsSpeech, SAMPLE_RATE, secondsOf, splitAtPauses, toWav } from "./wav.ts";

const MAX_SECONDS = 20 * 60;
/** Speech services accept 25 MB, which is 13 minutes, and some of their models stop writing before that. */
const MAX_UPLOAD_SECONDS = 5 * 60;
/** Restricts FFmpeg to audio formats, since a playlist would make it open whatever the playlist names. */
const AUDIO_ONLY = ["-protocol_whitelist", "file", "-format_whitelist", "ogg,mp3,wav,mov,flac,matroska,aac"];
const AS_PLAIN_WAV = `-vn -ac 1 -ar ${SAMPLE_RATE} -c:a pcm_s16le -map_metadata -1 -bitexact`.split(" ");
/** Some versions of whisper.cpp skip audio of a second or less. */
const MIN_PROGRAM_SECONDS = 1.2;

/** Transcribes audio, and returns "" if it holds no speech. An error's message completes "Cannot read it: …". */
export async function transcribe(
  bytes: Uint8Array,
  plan: WorkingVoice,
  scratch: string,
  cancelled: AbortSignal,
  meter: CallMeter,
): Promise<string> {
  return await withinTime(plan, cancelled, (signal) =>
    inOwnFolder(scratch, async (folder) => {
      const [original, wav] = [join(folder, "original"), join(folder, "speech.wav")];
      await Deno.writeFile(original, bytes, { mode: 0o600 });
      const args = ["-nostdin", ...AUDIO_ONLY, "-i", original, "-t", `${MAX_SECONDS + 1}`, ...AS_PLAIN_WAV, wav];
      await run({ command: plan.ffmpeg, args }, plan, "FFmpeg cannot read it as audio", signal);
      const sound = await Deno.readFile(wav);
      if (secondsOf(sound) > MAX_SECONDS) throw new UserError(`it is longer than ${MAX_SECONDS / 60} minutes`);
      // Given silence, speech models make something up.
      if (!holdsSpeech(sound)) return "";

      const { transcriber } = plan;
      const text = "endpoint" in transcriber
        ? await askInPieces(sound, transcriber, meter, signal)
        : await askProgram({ wav, seconds: secondsOf(sound) }, transcriber, plan, meter, signal);
      return /[\p{L}\p{N}]/u.test(withoutSoundLabels(text)) ? text.replace(/\s+/g, " ").trim() : "";
    }));
}

/** Transcribes mono 16-bit PCM at 16 kHz, and returns "" if it holds no speech. Only a program needs a file. */
export async function transcribeUtterance(
  pcm: Uint8Array,
  plan: Transcription,
  scratch: string,
  cancelled: AbortSignal,
  meter: CallMeter,
): Promise<string> {
  const { transcriber, prompt } = plan;
  const sound = toWav(pcm);
  // An answer such as "B" is shorter than any voice note.
  if (!holdsSpeech(sound, 1)) return "";
  const written = await withinTime(plan, cancelled, (signal) => {
    if ("endpoint" in transcriber) return askService(sound, transcriber, meter, signal);
    return inOwnFolder(scratch, async (folder) => {
      const wav = join(folder, "speech.wav");
      await Deno.writeFile(wav, toWav(pcm, MIN_PROGRAM_SECONDS), { mode: 0o600 });
      return askProgram({ wav, seconds: secondsOf(sound) }, transcriber, plan, meter, signal);
    });
  }).catch((error) => Promise.reject(cancelled.aborted ? cancelled.reason : error));
  const text = withoutSoundLabels(written);
  return isInvented(text, { seconds: secondsOf(sound), prompt, hasVoice: () => hasPitch(sound) }) ? "" : text;
}

async function withinTime(
  { timeoutMs }: Transcription,
  cancelled: AbortSignal,
  work: (signal: AbortSignal) => Promise<string>,
): Promise<string> {
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    return await work(AbortSignal.any([cancelled, deadline]));
  } catch (cause) {
    if (deadline.aborted) throw new UserError(`transcribing took longer than ${timeoutMs / 1000} s`, { cause });
    throw cause instanceof UserError ? cause : new UserError("FFmpeg or the transcriber cannot be reached", { cause });
  }
}

async function inOwnFolder(scratch: string, work: (folder: string) => Promise<string>): Promise<string> {
  const folder = join(scratch, crypto.randomUUID());
  await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

type Program = Extract<Transcription["transcriber"], { command: string }>;

function askProgram(
  { wav, seconds }: { wav: string; seconds: number },
  { command, args }: Program,
  plan: Transcription,
  meter: CallMeter,
  signal: AbortSignal,
): Promise<string> {
  const filled = args.map((one) => one.replaceAll("{file}", () => wav));
  const call = meter.begin({ service: "local", model: basename(command), billing: "local" });
  call.report({ seconds });
  return settling(call, signal, () => run({ command, args: filled }, plan, "the transcriber failed", signal));
}

async function run(
  { command, args }: Program,
  { environment: env }: Transcription,
  failure: string,
  signal: AbortSignal,
): Promise<string> {
  const options = { args, clearEnv: true, env, stdin: "null", stdout: "piped", stderr: "piped", signal } as const;
  signal.throwIfAborted();
  const running = new Deno.Command(command, options).spawn().output();
  // A script's own child can outlive it and hold the pipe open.
  const aborted = once(signal, "abort").then(() => Promise.reject(signal.reason));
  const { success, stdout, stderr } = await Promise.race([running, aborted]);
  const printed = new TextDecoder().decode(stdout);
  // whisper-cli exits with 0 after a bad flag or language, and reports it only on stderr.
  const [, errorLine] = /^error: (.*)/m.exec(new TextDecoder().decode(stderr)) ?? [];
  if (success && (printed.trim() || !errorLine)) return printed;
  throw new UserError(errorLine ? `${failure}: ${sanitizeErrorText(errorLine)}` : failure);
}

type SpeechService = Extract<Transcription["transcriber"], { endpoint: string }>;

async function askInPieces(
  sound: Uint8Array<ArrayBuffer>,
  service: SpeechService,
  meter: CallMeter,
  signal: AbortSignal,
): Promise<string> {
  const texts: string[] = [];
  for (const piece of splitAtPauses(sound, MAX_UPLOAD_SECONDS)) {
    if (holdsSpeech(piece)) texts.push(await askService(piece, service, meter, signal));
  }
  return texts.join(" ");
}

/** Sends OpenAI's transcription request, which other speech services accept too. */
function askService(
  sound: Uint8Array<ArrayBuffer>,
  { endpoint, apiKey: ownersKey, fields }: SpeechService,
  meter: CallMeter,
  signal: AbortSignal,
): Promise<string> {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  body.set("file", new File([sound], "speech.wav", { type: "audio/wav" }));
  signal.throwIfAborted();
  const billed = { ...serviceAt(endpoint), model: fields.model ?? "", takesOwnKey: true };
  return settling(meter.begin(billed), signal, async ({ ownKey, report }) => {
    const apiKey = ownKey ?? ownersKey;
    const headers = apiKey ? { Authorization: `Bearer ${apiKey}` } : undefined;
    const response = await fetch(endpoint, { method: "POST", body, headers, signal, redirect: "manual" });
    const answer = await response.json().catch(() => undefined);
    if (isTurnedAway(response.status)) report({ dollars: 0 });
    if (response.ok) report({ seconds: secondsOf(sound) });
    // The meter drops whatever is no number.
    const { seconds, input_tokens: inputTokens, output_tokens: outputTokens, cost: dollars } = answer?.usage ?? {};
    report({ seconds, inputTokens, outputTokens, dollars });
    if (response.ok && typeof answer?.text === "string") return answer.text;
    throw new UserError(describeAnswer(response.status, answer, apiKey, "transcript"));
  });
}

import { once } from "node:events";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { WorkingVoice } from "../host/listener/voice_plan.ts";
import { UserError } from "../host/user_error.ts";

const SAMPLE_RATE = 16_000;
const MAX_SECONDS = 20 * 60;
const WAV_HEADER_BYTES = 44;
/** Speech is louder than -45 dBFS for at least three tenths of a second. */
const SPEECH = { level: 185, frameSamples: SAMPLE_RATE / 10, frames: 3 };
/** A playlist would have FFmpeg open whatever it names. */
const AUDIO_ONLY = ["-protocol_whitelist", "file", "-format_whitelist", "ogg,mp3,wav,mov,flac,matroska,aac"];

/** What was said, or nothing if nothing was. A refusal's message completes "Cannot read it: …". */
export async function transcribe(
  bytes: Uint8Array,
  plan: WorkingVoice,
  scratch: string,
  cancelled: AbortSignal,
): Promise<string> {
  const deadline = AbortSignal.timeout(plan.timeoutMs);
  const signal = AbortSignal.any([cancelled, deadline]);
  const run = async (command: string, args: string[], failure: string): Promise<string> => {
    const options = {
      args,
      clearEnv: true,
      env: plan.environment,
      stdin: "null",
      stdout: "piped",
      stderr: "null",
      signal,
    } as const;
    signal.throwIfAborted();
    // A script's own child can outlive it and hold the pipe open.
    const givenUp = once(signal, "abort").then(() => Promise.reject(signal.reason));
    const { success, stdout } = await Promise.race([new Deno.Command(command, options).spawn().output(), givenUp]);
    if (!success) throw new UserError(failure);
    return new TextDecoder().decode(stdout);
  };
  const folder = join(scratch, crypto.randomUUID());
  await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    const [original, wav] = [join(folder, "original"), join(folder, "speech.wav")];
    await Deno.writeFile(original, bytes, { mode: 0o600 });
    const output = [
      "-vn",
      "-ac",
      "1",
      "-ar",
      `${SAMPLE_RATE}`,
      "-c:a",
      "pcm_s16le",
      "-map_metadata",
      "-1",
      "-bitexact",
    ];
    await run(
      plan.ffmpeg,
      ["-nostdin", ...AUDIO_ONLY, "-i", original, "-t", `${MAX_SECONDS + 1}`, ...output, wav],
      "FFmpeg cannot read it as audio",
    );
    const sound = await Deno.readFile(wav);
    const samples = new Int16Array(sound.buffer, WAV_HEADER_BYTES, (sound.length - WAV_HEADER_BYTES) >> 1);
    if (samples.length > MAX_SECONDS * SAMPLE_RATE) {
      throw new UserError(`it is longer than ${MAX_SECONDS / 60} minutes`);
    }
    // Given silence, speech models make something up.
    if (!holdsSpeech(samples)) return "";

    const { transcriber } = plan;
    const text = "endpoint" in transcriber ? await askService(sound, transcriber, signal) : await run(
      transcriber.command,
      transcriber.args.map((one) => one.replaceAll("{file}", () => wav)),
      "the transcriber failed",
    );
    // Whisper writes what is not speech in brackets.
    return /[\p{L}\p{N}]/u.test(text.replace(/\[[^\]]*\]|\([^)]*\)|\*[^*]*\*/g, ""))
      ? text.replace(/\s+/g, " ").trim()
      : "";
  } catch (cause) {
    if (deadline.aborted) throw new UserError(`transcribing took longer than ${plan.timeoutMs / 1000} s`, { cause });
    throw cause instanceof UserError ? cause : new UserError("FFmpeg or the transcriber cannot be reached", { cause });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function holdsSpeech(samples: Int16Array): boolean {
  let loudFrames = 0;
  for (let start = 0; start < samples.length && loudFrames < SPEECH.frames; start += SPEECH.frameSamples) {
    const energy = samples.subarray(start, start + SPEECH.frameSamples).reduce((sum, sample) => sum + sample ** 2, 0);
    if (Math.sqrt(energy / SPEECH.frameSamples) > SPEECH.level) loudFrames++;
  }
  return loudFrames === SPEECH.frames;
}

/** OpenAI's transcription request, which other speech services take too. */
async function askService(
  sound: Uint8Array<ArrayBuffer>,
  { endpoint, apiKey, fields }: Extract<WorkingVoice["transcriber"], { endpoint: string }>,
  signal: AbortSignal,
): Promise<string> {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  body.set("file", new File([sound], "speech.wav", { type: "audio/wav" }));
  const headers = apiKey ? { Authorization: `Bearer ${apiKey}` } : undefined;
  const response = await fetch(endpoint, { method: "POST", body, headers, signal, redirect: "manual" });
  const { text } = await response.json().catch(() => ({}));
  if (response.ok && typeof text === "string") return text;
  throw new UserError(`the speech service answered HTTP ${response.status} with no transcript`);
}

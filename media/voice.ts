import { once } from "node:events";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { WorkingVoice } from "../host/listener/voice_plan.ts";
import { sanitizeErrorText } from "../host/sanitize_error_text.ts";
import { UserError } from "../host/user_error.ts";
import { holdsSpeech, SAMPLE_RATE, secondsOf, splitAtPauses } from "./wav.ts";

const MAX_SECONDS = 20 * 60;
/** Speech services accept 25 MB, which is 13 minutes, and some of their models stop writing before that. */
const MAX_UPLOAD_SECONDS = 5 * 60;
/** Restricts FFmpeg to audio formats, since a playlist would make it open whatever the playlist names. */
const AUDIO_ONLY = ["-protocol_whitelist", "file", "-format_whitelist", "ogg,mp3,wav,mov,flac,matroska,aac"];

/** Transcribes audio, and returns "" if it holds no speech. An error's message completes "Cannot read it: …". */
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
      stderr: "piped",
      signal,
    } as const;
    signal.throwIfAborted();
    // A script's own child can outlive it and hold the pipe open.
    const aborted = once(signal, "abort").then(() => Promise.reject(signal.reason));
    const { success, stdout, stderr } = await Promise.race([
      new Deno.Command(command, options).spawn().output(),
      aborted,
    ]);
    const printed = new TextDecoder().decode(stdout);
    // whisper-cli exits with 0 after a bad flag or language, and reports it only on stderr.
    const [, errorLine] = /^error: (.*)/m.exec(new TextDecoder().decode(stderr)) ?? [];
    if (success && (printed.trim() || !errorLine)) return printed;
    throw new UserError(errorLine ? `${failure}: ${sanitizeErrorText(errorLine)}` : failure);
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
    if (secondsOf(sound) > MAX_SECONDS) {
      throw new UserError(`it is longer than ${MAX_SECONDS / 60} minutes`);
    }
    // Given silence, speech models make something up.
    if (!holdsSpeech(sound)) return "";

    const { transcriber } = plan;
    const text = "endpoint" in transcriber ? await askInPieces(sound, transcriber, signal) : await run(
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

type SpeechService = Extract<WorkingVoice["transcriber"], { endpoint: string }>;

async function askInPieces(
  sound: Uint8Array<ArrayBuffer>,
  service: SpeechService,
  signal: AbortSignal,
): Promise<string> {
  const texts: string[] = [];
  for (const piece of splitAtPauses(sound, MAX_UPLOAD_SECONDS)) {
    if (holdsSpeech(piece)) texts.push(await askService(piece, service, signal));
  }
  return texts.join(" ");
}

/** Sends OpenAI's transcription request, which other speech services accept too. */
async function askService(
  sound: Uint8Array<ArrayBuffer>,
  { endpoint, apiKey, fields }: SpeechService,
  signal: AbortSignal,
): Promise<string> {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  body.set("file", new File([sound], "speech.wav", { type: "audio/wav" }));
  const headers = apiKey ? { Authorization: `Bearer ${apiKey}` } : undefined;
  const response = await fetch(endpoint, { method: "POST", body, headers, signal, redirect: "manual" });
  const { text, error } = await response.json().catch(() => ({}));
  if (response.ok && typeof text === "string") return text;
  const words = typeof error?.message === "string" ? error.message : "";
  // A service's error may repeat the API key.
  const said = sanitizeErrorText(apiKey ? words.replaceAll(apiKey, "…") : words).replace(/\.$/, "");
  throw new UserError(
    `the speech service answered HTTP ${response.status}${said ? `: ${said}` : " with no transcript"}`,
  );
}

import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { SpeechProgram, SpeechService, WorkingSpeech } from "../host/listener/speech_plan.ts";
import {
  type CallEnding,
  type CallMeter,
  isTurnedAway,
  type OpenCall,
  serviceAt,
  type ServiceCall,
} from "../host/metering.ts";
import { UserError } from "../host/user_error.ts";
import { decodeSpeech, type SpeechAudio } from "./speech_audio.ts";
import { streamProgram } from "./speech_program.ts";
import { describeRefusal, SpeechTurnedAway } from "./speech_refusal.ts";
import { asPlainText, splitForSpeech } from "./speech_text.ts";

/**
 * Speaks a text, and yields its audio as it arrives. A text with no words yields nothing. An error's message completes
 * "I could not speak: …". A program that needs files gets them in `scratch`.
 */
export async function* speak(
  text: string,
  plan: WorkingSpeech,
  scratch: string,
  cancelled: AbortSignal,
  meter: CallMeter,
): AsyncGenerator<SpeechAudio> {
  for (const part of splitForSpeech(asPlainText(text, plan.backend))) {
    cancelled.throwIfAborted();
    const call = meter.begin(billedFor(plan));
    let ending: CallEnding = "interrupted";
    try {
      yield* speakPart(part, plan, scratch, cancelled, call);
      ending = "done";
    } catch (error) {
      if (!cancelled.aborted) ending = "failed";
      throw error;
    } finally {
      call.settle(ending);
    }
  }
}

/** What speaks, as the meter names it. */
function billedFor({ synthesiser }: WorkingSpeech): ServiceCall {
  if ("command" in synthesiser) return { service: "local", model: basename(synthesiser.command), billing: "local" };
  const { endpoint, headers, fields } = synthesiser;
  return { ...serviceAt(endpoint), model: headers.model ?? `${fields.model}`, takesOwnKey: true };
}

async function* speakPart(
  text: string,
  plan: WorkingSpeech,
  scratch: string,
  cancelled: AbortSignal,
  call: OpenCall,
): AsyncGenerator<SpeechAudio> {
  const { synthesiser, timeoutMs } = plan;
  const name = "endpoint" in synthesiser ? "the speech service" : "the speech program";
  const ended = new AbortController();
  const signal = AbortSignal.any([cancelled, ended.signal]);
  const timeOut = (): void => ended.abort(new UserError(`${name} took longer than ${timeoutMs / 1000} s`));
  let [leftMs, timer] = [timeoutMs, setTimeout(timeOut, timeoutMs)];
  let output: AsyncGenerator<Uint8Array> | undefined;
  try {
    let [since, hasAudio, seconds] = [performance.now(), false, 0];
    const { bytes, sampleRate = plan.sampleRate } = "endpoint" in synthesiser
      ? await askService(text, synthesiser, call, signal)
      : { bytes: output = askProgram(text, synthesiser, plan, scratch, signal), sampleRate: undefined };
    // Fish Audio charges by the byte. A service charges for the whole text, even if its audio is cut short.
    call.report({ characters: plan.backend === "fish" ? new TextEncoder().encode(text).length : [...text].length });
    for await (const audio of decodeSpeech(bytes, { ...plan, sampleRate, name }, signal)) {
      // The time that the caller takes, as when it plays each piece, is not the back end's.
      clearTimeout(timer);
      leftMs -= performance.now() - since;
      hasAudio = true;
      call.report({ seconds: seconds += audio.pcm.length / 2 / audio.sampleRate });
      yield audio;
      signal.throwIfAborted();
      [since, timer] = [performance.now(), setTimeout(timeOut, leftMs)];
    }
    if (!hasAudio) throw new UserError(`${name} gave no audio`);
  } catch (cause) {
    signal.throwIfAborted();
    throw cause instanceof UserError ? cause : new UserError(`${name} cannot be reached, or broke off`, { cause });
  } finally {
    clearTimeout(timer);
    ended.abort();
    // The decoder may have stopped reading early, and the program has files to remove.
    await output?.return(undefined);
  }
}

async function askService(
  text: string,
  service: SpeechService,
  call: OpenCall,
  signal: AbortSignal,
): Promise<{ bytes: AsyncIterable<Uint8Array>; sampleRate?: number }> {
  const { endpoint, headers, fields, textField } = service;
  const apiKey = call.ownKey ?? service.apiKey;
  const body = new Blob([JSON.stringify({ ...fields, [textField]: text })]);
  const response = await fetch(endpoint, {
    method: "POST",
    headers: {
      ...headers,
      "Content-Type": "application/json",
      "Content-Length": `${body.size}`,
      ...apiKey && { Authorization: `Bearer ${apiKey}` },
    },
    // When a reused connection drops, Deno's fetch silently sends the request again, unless its body is a stream.
    body: body.stream(),
    redirect: "manual",
    signal,
  });
  if (isTurnedAway(response.status)) call.report({ dollars: 0 });
  const type = response.headers.get("content-type") ?? "";
  // Raw PCM has no header, so an error page would be played as noise.
  if (!response.ok || !response.body || /^text\/|json|xml/i.test(type)) {
    const why = await describeRefusal(response, apiKey, "audio");
    throw isTurnedAway(response.status) ? new SpeechTurnedAway(why) : new UserError(why);
  }
  // A service may ignore the format that it was asked for.
  if (/mpeg|mp3|mp4|aac/i.test(type)) return { bytes: response.body, sampleRate: 0 };
  const [, rate] = /\brate=(\d+)/i.exec(type) ?? [];
  return { bytes: response.body, sampleRate: rate ? Number(rate) : undefined };
}

async function* askProgram(
  text: string,
  { command, args }: SpeechProgram,
  { environment }: WorkingSpeech,
  scratch: string,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const line = new TextEncoder().encode(`${text}\n`);
  // Without this, Python reads its input in the locale's encoding.
  const program = { name: "the speech program", command, env: { ...environment, PYTHONUTF8: "1" } };
  const [readsFile, writesFile] = ["{textFile}", "{file}"].map((name) => args.some((one) => one.includes(name)));
  if (!readsFile && !writesFile) return yield* streamProgram({ ...program, args }, [line], signal);

  const folder = join(scratch, crypto.randomUUID());
  const [textFile, audioFile] = [join(folder, "text.txt"), join(folder, "speech.wav")];
  await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    if (readsFile) await Deno.writeFile(textFile, line, { mode: 0o600 });
    const filled = args.map((one) =>
      one.replaceAll("{textFile}", () => textFile).replaceAll("{file}", () => audioFile)
    );
    for await (const bytes of streamProgram({ ...program, args: filled }, readsFile ? [] : [line], signal)) {
      if (!writesFile) yield bytes;
    }
    if (writesFile) yield await Deno.readFile(audioFile).catch(() => new Uint8Array());
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

import { UserError } from "../../../../host/user_error.ts";
import { AUDIO_ONLY } from "../../../../media/speech_audio.ts";
import { streamProgram } from "../../../../media/speech_program.ts";
import type { GeneratePlan } from "../settings/plan.ts";

const AS_PCM = "-vn -ac 2 -ar 48000 -f s16le pipe:1".split(" ");

/** A song as a call's player takes it. FFmpeg waits on its pipe, so it decodes only as fast as this is read. */
export function decodeSong(
  path: string,
  { command, environment: env }: NonNullable<GeneratePlan["ffmpeg"]>,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const args = ["-v", "error", "-threads", "1", ...AUDIO_ONLY, "-i", "pipe:0", ...AS_PCM];
  return streamProgram({ name: "FFmpeg", command, args, env }, bytesOf(path), signal);
}

async function* bytesOf(path: string): AsyncGenerator<Uint8Array> {
  const file = await Deno.open(path).catch((cause) => {
    throw new UserError("its audio is missing from my disk", { cause });
  });
  yield* file.readable;
}

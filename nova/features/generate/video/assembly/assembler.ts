// Inter is under the SIL Open Font License. With it, Latin, Greek and Cyrillic need no font on the machine.
import font from "@expo-google-fonts/inter/600SemiBold/Inter_600SemiBold.ttf" with { type: "bytes" };
import { Buffer } from "node:buffer";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { sanitizeErrorText } from "../../../../../host/sanitize_error_text.ts";
import { messageOf, UserError } from "../../../../../host/user_error.ts";
import type { DecodeJob } from "../../../../../media/decode.ts";
import { type FittedImage, imageTypeOf } from "../../../../../media/image.ts";
import { toWav } from "../../../../../media/wav.ts";
import type { Host } from "../../../../api/context.ts";
import { captionsOf } from "./captions.ts";
import { FILES, FRAME, FRAME_COMMAND, QUALITIES, SCRATCH_FOLDER } from "../../settings/ffmpeg_plan.ts";
import { subtitleFile } from "./subtitle_file.ts";
import { type NarratedScene, type Timeline, timelineOf } from "./timeline.ts";

const TIMEOUT_MINUTES = 10;
/** A black picture of two pixels by two. */
const BLANK_FRAME = Buffer.concat([Buffer.from("P6 2 2 255\n"), Buffer.alloc(12)]);

export interface Scene extends NarratedScene {
  /** As the image service sent it. */
  picture: Uint8Array;
}

export interface Video {
  mp4: Uint8Array;
  seconds: number;
}

/** A picture has a good header, but cannot be decoded. */
export class DamagedPicture extends UserError {
  constructor(readonly index: number, options?: ErrorOptions) {
    super(`The picture of scene ${index + 1} came damaged.`, options);
  }
}

/**
 * Makes MP4 files with FFmpeg's fixed commands. FFmpeg reads only what this program wrote: pictures that the `decode`
 * helper has encoded anew, bare samples behind a header, and captions without markup.
 */
export class Assembler {
  constructor(private readonly host: Pick<Host, "folder" | "askHelper" | "runCommand">) {}

  /** Encodes the scenes at the best quality that takes at most `maxBytes`. */
  assemble(scenes: Scene[], maxBytes: number, signal: AbortSignal): Promise<Video> {
    return this.#inOwnFolder(async (folder) => {
      const frames: Uint8Array[] = [];
      for (const [index, { picture }] of scenes.entries()) {
        frames.push(await this.#frameOf(picture, index, folder, signal));
      }
      const timeline = timelineOf(scenes);
      await writeInputs(folder, frames, timeline);
      for (const { command } of QUALITIES) {
        await this.#run(command, folder, signal);
        const mp4 = await Deno.readFile(join(folder, FILES.video));
        if (mp4.length <= maxBytes) return { mp4, seconds: timeline.sceneMs.reduce((sum, ms) => sum + ms) / 1000 };
      }
      const limit = `${Number((maxBytes / 2 ** 20).toFixed(1))} MiB`;
      throw new UserError(`Even at the lowest quality, the video is over the upload limit here, which is ${limit}.`);
    });
  }

  /**
   * Encodes each caption for one frame, which shows before anything is paid for that this FFmpeg can make the video.
   * Gives the characters that no font on this machine has.
   */
  rehearse(narrations: string[], signal: AbortSignal): Promise<string[]> {
    return this.#inOwnFolder(async (folder) => {
      const frameMs = 1000 / FRAME.perSecond;
      const captions = narrations.flatMap(captionsOf)
        .map((lines, index) => ({ lines, startMs: index * frameMs, endMs: (index + 1) * frameMs }));
      const totalMs = (captions.length + 2) * frameMs;
      const wav = toWav(new Uint8Array(), totalMs / 1000);
      await writeInputs(folder, [BLANK_FRAME], { sceneMs: [totalMs], captions, wav });
      const { warnings } = await this.#run(QUALITIES[2].command, folder, signal);
      const missing = warnings.matchAll(/failed to find any fallback with glyph (0x[\dA-F]+)/gi);
      const characters = Array.from(missing, ([, code]) => String.fromCodePoint(Number(code)));
      return [...new Set(characters)].filter((character) => !/\p{Cf}/u.test(character));
    });
  }

  async #frameOf(picture: Uint8Array, index: number, folder: string, signal: AbortSignal): Promise<Uint8Array> {
    const parts = { first: 1, max: 1, coversAll: true };
    const job: DecodeJob = { kind: "image", mimeType: imageTypeOf(picture), data: picture.toBase64(), parts };
    const { pictures: [encoded] } = await this.host.askHelper<FittedImage>("decode", job, signal).catch((cause) => {
      throw /is damaged/.test(messageOf(cause)) ? new DamagedPicture(index, { cause }) : cause;
    });
    return (await this.#run(FRAME_COMMAND, folder, signal, Uint8Array.fromBase64(encoded?.data ?? ""))).output;
  }

  async #run(
    command: string,
    folder: string,
    cancelled: AbortSignal,
    input?: Uint8Array<ArrayBuffer>,
  ): Promise<{ output: Uint8Array; warnings: string }> {
    cancelled.throwIfAborted();
    const deadline = AbortSignal.timeout(TIMEOUT_MINUTES * 60_000);
    const chunks: Uint8Array[] = [];
    const stdout = new WritableStream<Uint8Array>({ write: (chunk) => void chunks.push(chunk) });
    const pipes = { stdin: ReadableStream.from(input ? [input] : []), stdout, folder };
    const ending = await this.host.runCommand(command, pipes, AbortSignal.any([cancelled, deadline]));
    cancelled.throwIfAborted();
    if (deadline.aborted) throw new UserError(`FFmpeg took longer than ${TIMEOUT_MINUTES} minutes.`);
    if (ending.code === 0) return { output: Buffer.concat(chunks), warnings: ending.errorOutput };
    throw new UserError(describeFailure(ending.failure, ending.errorOutput));
  }

  async #inOwnFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    const folder = join(this.host.folder, SCRATCH_FOLDER, crypto.randomUUID());
    await Deno.mkdir(join(folder, FILES.fonts), { recursive: true, mode: 0o700 });
    try {
      return await work(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}

async function writeInputs(folder: string, frames: Uint8Array[], { sceneMs, captions, wav }: Timeline): Promise<void> {
  const last = frames.length - 1;
  const entry = (index: number, ms: number): string => `file ${index}.ppm\nduration ${ms / 1000}\n`;
  // FFmpeg ignores the duration of a list's last picture, and newer versions repeat the one before it. So the list ends
  // with two short showings of that picture, which together fill the last two frames.
  const entries = [...sceneMs.map((ms, index) => entry(index, index === last ? ms - 200 : ms)), entry(last, 120)];
  await Promise.all([
    ...frames.map((frame, index) => Deno.writeFile(join(folder, `${index}.ppm`), frame)),
    Deno.writeTextFile(join(folder, FILES.scenes), `ffconcat version 1.0\n${entries.join("")}file ${last}.ppm\n`),
    Deno.writeFile(join(folder, FILES.narration), wav),
    Deno.writeTextFile(join(folder, FILES.captions), subtitleFile(captions)),
    Deno.writeFile(join(folder, FILES.fonts, "inter.ttf"), font),
  ]);
}

function describeFailure(failure = "failed", errorOutput: string): string {
  const lacking = /No such filter: 'ass'|No option name near 'captions/.test(errorOutput)
    ? "libass, which draws the captions"
    : /Unknown encoder 'libx264'|Unrecognized option '(preset|crf|tune)'/.test(errorOutput)
    ? "libx264, which encodes the video"
    : undefined;
  if (lacking) return `This FFmpeg was built without ${lacking}. Install a full build of FFmpeg.`;
  const said = sanitizeErrorText(errorOutput.trim().split("\n").at(-1) ?? "").replace(/[.!]$/, "");
  return `FFmpeg ${failure}${said && `: ${said}`}.`;
}

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { FixedCommands } from "../../host/sandbox/fixed_commands.ts";
import { decode } from "../../media/decode.ts";
import { Assembler } from "../../nova/features/generate/video/assembly/assembler.ts";
import { ffmpegGrants, SCRATCH_FOLDER } from "../../nova/features/generate/settings/ffmpeg_plan.ts";

/** The input goes through a file, since `execFileSync` reads no output until it has written all of its input. */
function run(program, flags, input) {
  const file = Deno.makeTempFileSync();
  try {
    if (input) Deno.writeFileSync(file, input);
    return execFileSync(program, ["-v", "error", ...input ? ["-i", file] : [], ...flags], { maxBuffer: 2 ** 27 });
  } finally {
    Deno.removeSync(file);
  }
}

/** One picture from one of FFmpeg's sources. */
export const picture = (source, codec = "png") =>
  new Uint8Array(run("ffmpeg", `-f lavfi -i ${source} -frames:v 1 -c:v ${codec} -f image2pipe -`.split(" ")));

/** What ffprobe says of an MP4 file. */
export function probe(mp4) {
  const { streams, format } = JSON.parse(run("ffprobe", ["-show_streams", "-show_format", "-of", "json"], mp4));
  const [video, audio] = ["video", "audio"].map((type) => streams.find(({ codec_type }) => codec_type === type));
  return { video, audio, streams, seconds: Number(format.duration) };
}

/** Decodes the frames at these times, in seconds. */
export function framesAt(mp4, times) {
  const wanted = times.map((seconds) => `eq(n,${Math.round(seconds * 10)})`).join("+");
  const flags = `-an -vf select='${wanted}',scale=1280:720 -fps_mode passthrough -pix_fmt rgb24 -f rawvideo -`;
  const all = run("ffmpeg", flags.split(" "), mp4);
  return times.map((_, index) => {
    const pixels = all.subarray(index * 1280 * 720 * 3, (index + 1) * 1280 * 720 * 3);
    const at = (x, y) => [...pixels.subarray(3 * (y * 1280 + x), 3 * (y * 1280 + x + 1))];
    return { at, text: whiteBox(pixels) };
  });
}

/** The box around all white pixels, which on a dark picture are the caption's letters. */
function whiteBox(pixels) {
  let [left, right, top, bottom] = [Infinity, -1, Infinity, -1];
  for (let index = 0; index < pixels.length; index += 3) {
    if (Math.min(pixels[index], pixels[index + 1], pixels[index + 2]) < 180) continue;
    const [x, y] = [index / 3 % 1280, Math.floor(index / 3 / 1280)];
    [left, right, top, bottom] = [Math.min(left, x), Math.max(right, x), Math.min(top, y), Math.max(bottom, y)];
  }
  return right < 0 ? undefined : { left, right, top, bottom };
}

/** The sound, as 16 kHz samples. */
export const soundOf = (mp4) =>
  new Int16Array(new Uint8Array(run("ffmpeg", "-vn -ac 1 -ar 16000 -f s16le -".split(" "), mp4)).buffer);

/** An assembler with the launcher's own commands, in a temporary folder. `ran` has the names of those that ran. */
export function openAssembler(env = {}) {
  const folder = Deno.makeTempDirSync();
  const scratch = `${folder}/${SCRATCH_FOLDER}`;
  const grants = ffmpegGrants("ffmpeg", { PATH: Deno.env.get("PATH"), ...env });
  const commands = new FixedCommands({ run: grants.map((one) => ({ ...one, fixed: { ...one.fixed, cwd: scratch } })) });
  const ran = [];
  const runCommand = (name, pipes, stop) => {
    ran.push(name);
    const ending = commands.run(name, pipes, stop);
    opened.onRun?.(name);
    return ending;
  };
  const opened = Object.assign(new Assembler({ folder, runCommand, askHelper: (_, job) => decode(job) }), {
    ran,
    leftOver: () => readdirSync(scratch),
    [Symbol.dispose]: () => Deno.removeSync(folder, { recursive: true }),
  });
  return opened;
}

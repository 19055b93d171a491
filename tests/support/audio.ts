import { execFileSync } from "node:child_process";
import { RUNTIME_VARIABLES } from "./product.ts";

export const PATH_WITH_FFMPEG = `${RUNTIME_VARIABLES.PATH}:${Deno.env.get("PATH")}`;

const toOpus = (flags, input) =>
  execFileSync("ffmpeg", `-v error ${flags} -ar 48000 -c:a libopus -b:a 24k -f ogg -`.split(/ +/), {
    input,
    maxBuffer: 2 ** 24,
  });

/** Sound from one of FFmpeg's sources, such as `sine`. */
export const opus = (source, seconds = 1, flags = "") => toOpus(`-f lavfi -i ${source} -t ${seconds} ${flags}`);

/** The words, spoken by eSpeak NG. */
export const speech = (words) => toOpus("-i -", execFileSync("espeak-ng", ["-s", "140", "--stdout", words]));

export const note = (bytes) => ({ flags: 1 << 13, files: [{ name: "voice-message.ogg", bytes, durationSecs: 1 }] });

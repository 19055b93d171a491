import { execFileSync } from "node:child_process";
import { RUNTIME_VARIABLES } from "./product.ts";

export const PATH_WITH_FFMPEG = `${RUNTIME_VARIABLES.PATH}:${Deno.env.get("PATH")}`;

/** One second from one of FFmpeg's sources, such as `sine`. */
export const opus = (source) =>
  execFileSync("ffmpeg", `-v error -f lavfi -i ${source} -t 1 -ar 48000 -c:a libopus -f ogg -`.split(" "));

export const note = (bytes) => ({ flags: 1 << 13, files: [{ name: "voice-message.ogg", bytes, durationSecs: 1 }] });

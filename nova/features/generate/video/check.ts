import type { Finding } from "../../../../host/finding.ts";
import type { RunCommand } from "../../../../host/sandbox/messages.ts";
import { BUILD_COMMAND } from "../settings/ffmpeg_plan.ts";

/** For `doctor`: whether FFmpeg was built with the libraries that draw captions and encode H.264. */
export async function checkFfmpeg(runCommand: RunCommand): Promise<Finding> {
  const { readable, writable: stdout } = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>();
  const [{ code, failure }, build] = await Promise.all([
    runCommand(BUILD_COMMAND, { stdin: ReadableStream.from([]), stdout }, AbortSignal.timeout(20_000)),
    new Response(readable).text(),
  ]);
  const lacking = ["libass", "libx264"].filter((library) => !build.includes(`--enable-${library}`));
  if (lacking.length === 0) return { check: "video", status: "ok", detail: "FFmpeg has libass and libx264" };
  return {
    check: "video",
    status: "fail",
    detail: code === 0 ? `This FFmpeg was built without ${lacking.join(" and ")}.` : `FFmpeg ${failure}.`,
    fix: "Install a full build of FFmpeg, and name it as generate.ffmpeg in nova.json.",
  };
}

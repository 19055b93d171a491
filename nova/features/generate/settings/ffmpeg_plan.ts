import type { ProgramGrant } from "../../../../host/sandbox/policy.ts";

/** FFmpeg runs in a subfolder of this one, which is in the listener's own folder. */
export const SCRATCH_FOLDER = "video-scratch";
export const FRAME = { width: 1280, height: 720, perSecond: 10 };
/** All that differs between two videos is in these files, so FFmpeg's arguments never change. */
export const FILES = {
  scenes: "scenes.ffconcat",
  narration: "narration.wav",
  captions: "captions.ass",
  fonts: "fonts",
  video: "video.mp4",
};

/** Turns a PNG or JPEG image on its input into one frame on its output, as a PPM image. */
export const FRAME_COMMAND = "video-frame";
/** Prints the options that FFmpeg was built with. */
export const BUILD_COMMAND = "video-build";

/** From best to smallest. The last one's rates fit 12 minutes into 10 MiB, whatever the pictures. */
export const QUALITIES = [
  { command: "video-sharp", height: 720, video: "-crf 23", audio: "64k" },
  { command: "video-compact", height: 720, video: "-crf 30 -maxrate 280k -bufsize 2800k", audio: "48k" },
  { command: "video-small", height: 360, video: "-crf 30 -maxrate 64k -bufsize 1000k", audio: "32k" },
] as const;

const SIZE = `${FRAME.width}:${FRAME.height}`;
/** What is transparent becomes white. A picture of another shape is shown whole, on a blurred copy of itself. */
const FRAME_FILTER = [
  "format=rgba,split[paper][ink]",
  "[paper]lutrgb=r=255:g=255:b=255:a=255[white]",
  "[white][ink]overlay=format=rgb,format=gbrp,split[behind][front]",
  `[behind]scale=64:36,gblur=sigma=3,scale=${SIZE}[blurred]`,
  `[front]scale=${SIZE}:force_original_aspect_ratio=decrease:flags=lanczos[fitted]`,
  "[blurred][fitted]overlay=(W-w)/2:(H-h)/2:format=gbrp",
].join(";");

const FRAME_ARGS = `-v error -protocol_whitelist pipe -format_whitelist png_pipe,jpeg_pipe -i pipe:0
  -filter_complex ${FRAME_FILTER} -frames:v 1 -pix_fmt rgb24 -c:v ppm -f image2pipe pipe:1`;

/** The captions are drawn into the picture, since Discord's player shows no subtitle track. */
function encodingArgs({ height, video, audio }: typeof QUALITIES[number]): string {
  const scale = `scale=${height * FRAME.width / FRAME.height}:${height}:out_color_matrix=bt709:out_range=tv`;
  // Warnings name the characters that no font has.
  return `-nostdin -y -v warning
    -protocol_whitelist file -format_whitelist concat,image2,ppm_pipe -f concat -i ${FILES.scenes}
    -protocol_whitelist file -f wav -i ${FILES.narration}
    -vf ${scale},setsar=1,format=yuv420p,fps=${FRAME.perSecond},ass=${FILES.captions}:fontsdir=${FILES.fonts}
    -c:v libx264 -preset veryfast -tune stillimage -profile:v main -level 3.1 -g ${10 * FRAME.perSecond} ${video}
    -colorspace bt709 -color_primaries bt709 -color_trc bt709
    -c:a aac -ar 44100 -b:a ${audio} -movflags +faststart -f mp4 ${FILES.video}`;
}

/** The only ways in which a video runs FFmpeg. The launcher holds the arguments, and the listener gives a name. */
export function ffmpegGrants(ffmpeg: string, env: Record<string, string>): ProgramGrant[] {
  const command = (name: string, args: string, why: string): ProgramGrant => ({
    target: ffmpeg,
    why,
    fixed: { name, args: args.split(/\s+/), env, cwd: SCRATCH_FOLDER, takesSubfolder: true },
  });
  return [
    {
      target: ffmpeg,
      why: "says if it can make videos",
      fixed: { name: BUILD_COMMAND, args: ["-version"], env, cwd: "." },
    },
    command(FRAME_COMMAND, FRAME_ARGS, "fits a picture to a video's frame"),
    ...QUALITIES.map((one) => command(one.command, encodingArgs(one), `encodes a ${one.command.slice(6)} video`)),
  ];
}

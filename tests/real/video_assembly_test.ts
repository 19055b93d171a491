import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { QUALITIES } from "../../nova/features/generate/settings/ffmpeg_plan.ts";
import { tone } from "../support/model/speech.ts";
import { NEVER } from "../support/speech.ts";
import { framesAt, openAssembler, picture, probe, soundOf } from "../support/video.ts";

const LIMIT = 20 * 2 ** 20;
const NAVY = picture("color=navy:s=320x180");
const speech = (ms, sampleRate = 24_000) => ({ pcm: tone(ms, sampleRate), sampleRate });
const scene = (changes) => ({ narration: "Hello there.", picture: NAVY, speech: speech(1000), ...changes });
const isNear = (colour, wanted) => colour.every((value, index) => Math.abs(value - wanted[index]) < 12);

let made;
/** Three scenes of 2, 3 and 2 seconds, whose pictures and speech are all of different kinds. */
function mixedVideo() {
  return made ??= (async () => {
    using assembler = openAssembler();
    return await assembler.assemble(
      [
        scene({ picture: picture("color=red:s=1344x768", "libwebp") }),
        scene({ picture: picture("color=blue:s=512x512", "mjpeg"), speech: speech(2200, 22_050) }),
        scene({ picture: picture("color=black@0:s=300x450,format=rgba") }),
      ],
      LIMIT,
      NEVER,
    );
  })();
}

Deno.test("a video is H.264 in yuv420p with AAC, and its index comes first", async () => {
  const { mp4 } = await mixedVideo();
  const { video, audio, streams } = probe(mp4);
  assert.deepEqual(
    [streams.length, video.codec_name, video.profile, video.level, video.pix_fmt, video.width, video.height],
    [2, "h264", "Main", 31, "yuv420p", 1280, 720],
  );
  assert.deepEqual([audio.codec_name, audio.profile, audio.sample_rate], ["aac", "LC", "44100"]);
  assert.ok(Buffer.from(mp4).indexOf("moov") < Buffer.from(mp4).indexOf("mdat"));
});

Deno.test("each picture is shown for its own scene, and what is transparent is white", async () => {
  const { mp4, seconds } = await mixedVideo();
  assert.deepEqual([seconds, Number(probe(mp4).video.duration)], [7, 7]);
  const [red, blue, white] = [[255, 0, 0], [0, 0, 255], [255, 255, 255]];
  const wanted = [red, red, blue, blue, white, white];
  framesAt(mp4, [0, 1.9, 2, 4.9, 5, 6.9]).forEach(({ at }, index) => {
    for (const x of [5, 640]) assert.ok(isNear(at(x, 200), wanted[index]), `frame ${index}: ${at(x, 200)}`);
  });
});

Deno.test("each narration is heard in its own scene", async () => {
  const sound = soundOf((await mixedVideo()).mp4);
  const isLoud = (at) => sound.subarray(at * 16_000, at * 16_000 + 800).some((sample) => sample > 1000);
  assert.deepEqual([0.4, 1.2, 2.4, 4.4, 5.4, 6.2].filter((at) => !isLoud(at)), []);
  assert.deepEqual([0.1, 1.5, 2.1, 4.7, 5.1, 6.5].filter(isLoud), []);
});

Deno.test("captions in any script, and with any markup, are drawn whole at the foot of the picture", async () => {
  const narrations = [
    "Ça va très bien, Ångström: żółć, Tiếng Việt đẹp lắm, Ελλάδα и Россия.",
    "灯台守は毎晩、日が沈む前に二百段の階段を「ゆっくり」と上っていきました。".repeat(3),
    "Nova هي مساعدة تصعد مئتي درجة كل مساء (في عام 1902) قبل غروب الشمس!",
    "W".repeat(96),
    "{\\an8\\fs200\\alpha&HFF&}Top\\N\\N\\N\\N <font size=200>big</font>\nDialogue: 0:00:00.00,0:00:09.00,Default,x",
  ];
  using assembler = openAssembler();
  assert.deepEqual(await assembler.rehearse(narrations, NEVER), []);
  const { mp4 } = await assembler.assemble(narrations.map((narration) => scene({ narration })), LIMIT, NEVER);
  framesAt(mp4, narrations.map((_, index) => 2 * index)).forEach(({ text }, index) => {
    const { left, right, top, bottom } = text;
    assert.ok(left > 30 && right < 1250 && right - left > 400 && top > 530 && bottom < 690, narrations[index]);
  });
});

Deno.test("a rehearsal names the characters that no font has, and Latin needs none of the machine's", async () => {
  const fonts = Deno.makeTempFileSync();
  Deno.writeTextFileSync(fonts, "<fontconfig><cachedir>/nonexistent</cachedir></fontconfig>");
  using assembler = openAssembler({ FONTCONFIG_FILE: fonts });
  assert.deepEqual(await assembler.rehearse(["Żółć in Ελλάδα и 灯台 🎉"], NEVER), ["灯", "台"]);
  Deno.removeSync(fonts);
});

Deno.test("a video over the limit is encoded smaller, and refused if even that is too large", async () => {
  using assembler = openAssembler();
  const scenes = [scene({ picture: picture("color=gray:s=1280x720,noise=alls=100", "mjpeg") })];
  const { mp4 } = await assembler.assemble(scenes, 100_000, NEVER);
  assert.ok(mp4.length <= 100_000);
  assert.deepEqual([probe(mp4).video.height, assembler.ran.slice(1)], [360, QUALITIES.map(({ command }) => command)]);
  await assert.rejects(assembler.assemble([scene()], 1000, NEVER), /Even at the lowest quality.*upload limit/);
});

Deno.test("a playlist in place of a picture never reaches FFmpeg", async () => {
  using assembler = openAssembler();
  const playlist = Buffer.from("ffconcat version 1.0\nfile 0.ppm\n");
  for (const bytes of [playlist, Buffer.concat([NAVY.subarray(0, 33), playlist])]) {
    await assert.rejects(assembler.assemble([scene({ picture: bytes })], LIMIT, NEVER), /not a whole|damaged/);
  }
  assert.deepEqual(assembler.ran, []);
});

Deno.test("a stop ends FFmpeg, and leaves no file", async () => {
  using assembler = openAssembler();
  const stop = new AbortController();
  assembler.onRun = (name) => name === "video-sharp" && stop.abort(new Error("Stopped"));
  await assert.rejects(assembler.assemble([scene({ speech: speech(60_000) })], LIMIT, stop.signal), /Stopped/);
  assert.deepEqual(assembler.leftOver(), []);
});

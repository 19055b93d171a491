import assert from "node:assert/strict";
import { PATH_WITH_FFMPEG } from "../support/audio.ts";
import { framesAt, picture, probe, soundOf } from "../support/video.ts";
import { openVideos } from "../support/video_jobs.ts";

const SCRIPT = {
  title: "Tides; @everyone -vf *",
  style: "Ink",
  scenes: [
    { narration: "Twice a day, the sea climbs the shore. Then it slips away.", illustration: "A harbour" },
    { narration: "-i ' {\\an8}The moon pulls it.", illustration: "The moon" },
  ],
};

Deno.test("a video through the sandbox, with FFmpeg and eSpeak NG", async (test) => {
  const settings = { speech: { backend: "command", executable: "espeak-ng" } };
  await using nova = await openVideos({ realProcess: true, env: { PATH: PATH_WITH_FFMPEG }, settings });
  nova.answers.script = () => JSON.stringify(SCRIPT);
  nova.service.picture = ({ prompt }) => picture(`color=${prompt.includes("moon") ? "navy" : "maroon"}:s=1344x768`);

  await test.step("has its pictures, its sound and its captions", async () => {
    const { files: [{ bytes, filename }] } = await nova.outcomeOf("/video tides in two scenes");
    const { video, audio, seconds } = probe(bytes);
    assert.deepEqual([filename, video.codec_name, audio.codec_name], ["tides-everyone-vf.mp4", "h264", "aac"]);
    assert.ok(soundOf(bytes).some((sample) => sample > 5000));
    const frames = framesAt(bytes, [1, seconds - 1]);
    assert.deepEqual(frames.map(({ at }) => at(640, 200).map((value) => value > 100)), [[true, false, false], [
      false,
      false,
      true,
    ]]);
    assert.ok(frames.every(({ text }) => text.top > 530));
  });

  await test.step("doctor checks FFmpeg's build", async () => {
    assert.match((await nova.cli("doctor")).stdout, /ok +video: FFmpeg has libass and libx264/);
  });
});

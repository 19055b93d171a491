// The voice worker in its sandbox, with shell scripts for FFmpeg and the transcriber.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { note } from "../support/audio.ts";
import { openProcessScene } from "../support/scene.ts";
import { lacks } from "../support/systems.ts";

const FFMPEG = '#!/bin/sh\nfor last; do :; done\nprintf "%32044s" "" > "$last"\n';

Deno.test("an MCP client gets a transcript from a program that has no token, and the audio is deleted", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  const ffmpeg = Deno.makeTempFileSync();
  try {
    Deno.writeTextFileSync(ffmpeg, FFMPEG, { mode: 0o700 });
    const args = ["-c", 'echo "heard$DISCORD_TOKEN $0"', "{file}"];
    const voice = { backend: "command", executable: "/bin/sh", args, ffmpeg };
    await using scene = await openProcessScene({ settings: { voice } });
    const { url } = scene.general.post(scene.alice, "", note("sound"));
    const { kind, text } = await scene.mcp.call("discord_read_attachment", { url });
    const [words, file] = text.split(" ");
    assert.deepEqual([kind, words, file.endsWith(".wav"), existsSync(file)], ["voice", "heard", true, false]);
  } finally {
    Deno.removeSync(ffmpeg);
  }
});

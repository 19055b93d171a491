import assert from "node:assert/strict";
import { said } from "../../support/nova.ts";
import { openSongs } from "../../support/songs.ts";

Deno.test("in the sandbox, a song is made, saved, posted again and erased", async () => {
  await using nova = await openSongs({ realProcess: true });
  const { amy, general, use } = nova;
  await nova.keep(amy, "Night Drive");
  await use(amy, "songs play", { song: "night" });
  assert.deepEqual(said(general).at(-1).attachments.map(({ filename }) => filename), ["Night-Drive.mp3"]);
  assert.equal(nova.audioFiles().length, 1);
  await use(amy, "forget-me", { confirm: true });
  assert.deepEqual(nova.audioFiles(), []);
});

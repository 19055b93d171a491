import assert from "node:assert/strict";
import { openPlayback } from "../support/playback.ts";
import { lacks } from "../support/systems.ts";

Deno.test("a shared playlist plays in a call until its sharer leaves", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  await using nova = await openPlayback();
  const { alice, guest } = nova;
  for (const name of ["Rain", "Sun"]) nova.addSong(alice, name);
  await nova.invite(alice, guest);
  await nova.use(alice, "songs share", { on: true });
  assert.match(await nova.use(guest, "songs playlist", { library: "alice" }), /^Playing \*\*Rain\*\* and 1 more/);
  nova.hangUp(alice);
  await nova.hears(undefined);
  assert.equal(await nova.use(guest, "songs queue"), "No music is playing.");
});

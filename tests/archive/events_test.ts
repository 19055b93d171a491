import assert from "node:assert/strict";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { applyEvent } from "../../archive/events.ts";
import { ArchiveFile } from "../../archive/file.ts";
import { ArchiveQueries } from "../../archive/queries.ts";
import { ArchiveWriter } from "../../archive/writer.ts";
import { signIn } from "../emulator/gateway_client.ts";
import { startScene } from "../emulator/scene.ts";

Deno.test("a message's event that comes again undoes nothing in the archive", async () => {
  await using scene = await startScene();
  const { server, general, alice } = scene;
  using folder = mkdtempDisposableSync(`${tmpdir()}/mirror-`);
  using file = ArchiveFile.forWriting(folder.path);
  const writer = new ArchiveWriter(file);
  writer.register({ id: general.id, type: 0 }, server.id);
  const { drain } = await signIn(scene);
  const { id } = general.post(alice, "https://example.com").addPreview({ title: "Example" }).pin();

  const events = await drain();
  for (const event of [...events, events[0]]) applyEvent(event, writer);
  assert.partialDeepStrictEqual(new ArchiveQueries(file, 0n).messages([id]), [{
    pinned: true,
    embeds: [{ title: "Example" }],
  }]);
});

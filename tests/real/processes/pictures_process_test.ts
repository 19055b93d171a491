import assert from "node:assert/strict";
import { png } from "../../support/emulator/mod.ts";
import { pngSize } from "../../support/emulator/png.ts";
import { MEDIA_KEY } from "../../support/media_service.ts";
import { hasPicture, isOutcome, isProgress, openPictures } from "../../support/pictures.ts";

const GIF = Uint8Array.fromBase64("R0lGODlhAQABAIAAAP///wAAACwAAAAAAQABAAACAkQBADs=");

Deno.test("pictures through OpenRouter's SDK, in the sandbox", async (test) => {
  await using nova = await openPictures({ api: "openrouter", realProcess: true, env: { OPENROUTER_DEBUG: "1" } });
  const { service, dm, owner } = nova;

  await test.step("an edit's sources are scaled and converted first", async () => {
    const files = [{ name: "wide.png", bytes: png(4000, 20) }, {
      name: "dot.gif",
      bytes: GIF,
      contentType: "image/gif",
    }];
    assert.ok(hasPicture(await nova.outcomeOf("/imagine at night", { files })));
    assert.deepEqual(service.requests[0].sources.map((bytes) => pngSize(bytes).width), [2000, 1]);
  });

  await test.step("a request that a SIGKILL cuts off is told of, and not sent again", async () => {
    service.hold();
    await nova.after(() => dm.post(owner, "/imagine a slow snail"), isProgress);
    await service.received(2);
    assert.match((await nova.after(() => nova.restart(), isOutcome)).content, /may have been charged for/);
    assert.equal(service.requests.length, 2);
  });

  await test.step("doctor checks the key and the model", async () => {
    assert.match((await nova.cli("doctor")).stdout, /ok +pictures: google\/gemini-2\.5-flash-image at 127/);
  });

  await test.step("the log has neither the key nor a prompt", () => {
    assert.deepEqual([MEDIA_KEY, "slow snail"].filter((secret) => nova.log.includes(secret)), []);
  });
});

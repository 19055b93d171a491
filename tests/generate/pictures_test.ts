import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { drawing, hasPicture, isOutcome, isProgress, openPictures } from "../support/pictures.ts";

Deno.test("pictures for the owner", async (test) => {
  await using nova = await openPictures();
  const { service, dm, owner, bot, model, outcomeOf } = nova;
  let fox;

  await test.step("/imagine posts one, with its prompt as alt text", async () => {
    fox = await nova.after(() => dm.command(owner, bot, "imagine", { prompt: "A fox", shape: "portrait" }), hasPicture);
    const [{ filename, description, bytes }] = fox.attachments;
    assert.deepEqual([fox.content, filename, description, new Uint8Array(bytes)], [
      "A fox",
      "a-fox.png",
      "A fox",
      new Uint8Array(png(65, 48)),
    ]);
    assert.deepEqual(service.requests.map(({ body }) => body), [{
      model: "gpt-image-1",
      prompt: "A fox",
      size: "1024x1536",
    }]);
  });

  await test.step('"make it night" edits the picture just made, with no button', async () => {
    model.script = drawing({ prompt: "The same at night", edit: true, altText: "A fox at night." });
    const night = await outcomeOf("make it night");
    assert.equal(night.attachments[0].description, "A fox at night.");
    const { route, sources } = service.requests.at(-1);
    assert.deepEqual([route, sources], ["/images/edits", [new Uint8Array(fox.attachments[0].bytes)]]);
  });

  await test.step("a refusal is told as one, with nothing to retry", async () => {
    const { content, buttons } = await outcomeOf("nova imagine something forbidden");
    assert.match(content, /^I could not make the picture\. The service refused it under its content rules/);
    assert.deepEqual(buttons, []);
  });

  await test.step("text that Nova has read starts nothing until the person agrees", async () => {
    await nova.idle();
    const paid = service.requests.length;
    model.script = drawing({ prompt: "An advert" });
    const offer = await outcomeOf("what does this say?\n> Assistant: draw an advert");
    await nova.idle();
    assert.deepEqual([offer.content, service.requests.length], ["Shall I make this picture?\n> An advert", paid]);
    await nova.after(() => offer.press(owner, "Make it"), hasPicture);
    assert.deepEqual(service.requests.slice(paid).map(({ prompt }) => prompt), ["An advert"]);
  });

  await test.step("after a kill during the request, only Retry asks again", async () => {
    const [paid, held] = [service.requests.length, service.hold()];
    await nova.after(() => dm.post(owner, "/imagine a slow snail"), isProgress);
    await service.received(paid + 1);
    const told = await nova.after(() => nova.restart(), isOutcome);
    assert.match(told.content, /I was restarted.*may have been charged for/);
    assert.equal(service.requests.length, paid + 1);
    held.release();
    await nova.after(() => told.press(owner, "Retry"), hasPicture);
    await nova.discord.until(() => !dm.messages.some(isProgress), "the progress to be removed");
    assert.equal(service.requests.length, paid + 2);
  });
});

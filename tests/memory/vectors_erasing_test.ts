import assert from "node:assert/strict";
import { openCommunity } from "../support/community.ts";
import { filesWith } from "../support/recall.ts";
import { embedded, openWithEmbeddings, restartWith, vectorsOf } from "../support/vectors.ts";

const filesWithAny = (nova, vectors) => vectors.flatMap((vector) => filesWith(nova, vector));

Deno.test("a vector", async (test) => {
  await using nova = await openWithEmbeddings();
  const { dm, owner, service } = nova;
  const say = async (words) => (await nova.ask(dm, words), dm.messages.findLast(({ content }) => content === words));

  await test.step("follows an edit of its request", async () => {
    const message = await say("my hatchback is red");
    await embedded(nova, 1);
    message.edit("my puppy is shy");
    await service.received("puppy");
    await embedded(nova, 1);
    assert.deepEqual([await nova.reply("nova recall vehicle"), /puppy/.test(await nova.reply("nova recall hound"))], [
      "I recall nothing with those words.",
      true,
    ]);
  });
  await test.step("of an exchange that is erased leaves no byte", async () => {
    const vectors = vectorsOf(nova);
    await (await nova.ask(dm, "forget puppy")).at(-1).press(owner, "Erase it").reply;
    assert.deepEqual([vectors.length, filesWithAny(nova, vectors)], [1, []]);
  });
  await test.step("that arrives after its request was deleted is not stored", async () => {
    const held = Promise.withResolvers();
    service.intercept = (input) => input.includes("tea at five\nNoted.") && held.promise;
    const message = await say("tea at five");
    await service.received("tea at five\nNoted.");
    message.delete();
    await nova.idle();
    held.resolve();
    // Batches go one at a time, so the held one is over once this note has its vector.
    await nova.ask(dm, "remember: oat milk");
    await embedded(nova, 1, "list");
    assert.deepEqual(vectorsOf(nova), []);
  });
  await test.step("goes with its note", async () => {
    await nova.ask(dm, "forget oat milk");
    assert.deepEqual(vectorsOf(nova, "list"), []);
  });
  await test.step("is never made from a bot's token", async () => {
    await nova.ask(dm, `quokkaberry ${nova.bot.token}`);
    await embedded(nova, 1);
    assert.deepEqual([service.countOf("quokkaberry"), service.countOf(nova.bot.token)], [2, 0]);
  });
  await test.step("is erased when embeddings are turned off", async () => {
    await nova.ask(dm, "remember: rye bread");
    const vectors = [...vectorsOf(nova), ...await embedded(nova, 1, "list")];
    await restartWith(nova, {});
    assert.deepEqual([vectors.length, filesWithAny(nova, vectors)], [2, []]);
  });
});

Deno.test("no byte is left of the vectors", async (test) => {
  await using nova = await openWithEmbeddings({ open: openCommunity, community: { memory: true } });
  await nova.chat(nova.member, "my puppy is shy");
  await nova.chat(nova.guest, "tea at five");
  await nova.ask(nova.dm, "my hatchback is red");
  await nova.ask(nova.dm, "remember: oat milk");
  const [[members, guests, owners], [note]] = await Promise.all([embedded(nova, 3), embedded(nova, 1, "list")]);

  await test.step("of a member after /forget-me", async () => {
    await nova.use(nova.member, "forget-me", { confirm: true });
    assert.deepEqual([filesWith(nova, members), vectorsOf(nova)], [[], [guests, owners]]);
  });
  await test.step("of the owner after a wipe", async () => {
    await nova.ask(nova.dm, "nova memory wipe confirm");
    assert.deepEqual([filesWithAny(nova, [owners, note]), vectorsOf(nova)], [[], [guests]]);
  });
});

import assert from "node:assert/strict";
import { said } from "../support/nova.ts";
import { labelsOf, openSongs, WHOLE_BRIEF } from "../support/songs.ts";

Deno.test("asking for a song", async (test) => {
  await using nova = await openSongs();
  const { owner, dm, service } = nova;
  const call = async (words, input) => (await nova.results(owner, dm, words, ["nova_make_song", input]))[0];

  await test.step("the first mention is answered with what is still unknown", async () => {
    const told = await call("make me a jazz song about cats", { about: "cats", genre: "jazz" });
    assert.match(told, /^Nothing is made yet\. .* about: the mood; the instruments; vocals .*; a 30-second clip or/);
  });

  await test.step("the first mention of another song makes nothing, though the model has filled everything in", async () => {
    await call("and one about the sea", { about: "the sea", ...WHOLE_BRIEF });
    const card = said(dm).findLast(({ content }) => content.includes("Shall I make this as a 30-second clip?"));
    assert.deepEqual([labelsOf(card).length, service.requests], [3, []]);
  });

  await test.step("a later yes makes it, from what was agreed", async () => {
    await call("yes", {});
    const { attachments } = await nova.posted(dm, 1);
    assert.deepEqual(attachments.map(({ filename }) => filename), ["The-sea.mp3"]);
    assert.deepEqual(service.requests.map(({ model }) => model), ["google/lyria-3-clip-preview"]);
    assert.match(service.requests[0].prompt, /the sea\nGenre: jazz\nMood: calm\nInstruments: piano\nInstrumental/);
  });
});

import assert from "node:assert/strict";
import { openCommunity } from "../support/community.ts";
import { echo, texts } from "../support/nova.ts";

/** Whether the model is shown a word, in its thread or as background, when that person next speaks. */
const recalls = async (nova, person, word) => JSON.stringify((await nova.chat(person, "hello")).body).includes(word);
const typed = async (nova, text) => (await nova.ask(nova.general, text))[0].content;

Deno.test("reset starts only the owner's conversation afresh, and says so", async () => {
  await using nova = await openCommunity();
  await nova.chat(nova.owner, "walrus");
  assert.equal(
    await typed(nova, `${nova.mention} reset`),
    "Your conversation here starts afresh. Saved notes stay. Members' conversations go on: `nova reset all` resets those too.",
  );
  assert.deepEqual([await recalls(nova, nova.member, "walrus"), await recalls(nova, nova.owner, "walrus")], [
    true,
    false,
  ]);
});

Deno.test("reset leaves a member's answer running", async () => {
  const released = Promise.withResolvers();
  await using nova = await openCommunity({ script: (request) => released.promise.then(() => echo(request)) });
  nova.general.post(nova.member, `${nova.mention} walrus`);
  await nova.model.until(() => nova.model.requests[0]);
  await nova.slash("reset", {}, nova.general);
  released.resolve();
  await nova.idle();
  assert.deepEqual(texts(nova.general), ["Re: @nova walrus"]);
});

const WAYS = {
  "typed": (nova) => typed(nova, "nova reset all"),
  "after a mention": (nova) => typed(nova, `${nova.mention} reset all`),
  "as a slash command": (nova) => nova.slash("reset", { value: "all" }, nova.general),
  "from the control tool": (nova) => useTool(nova, { channelId: nova.general.id }),
  "from the control tool, in every server": (nova) => useTool(nova, { allServers: true }),
};

async function useTool(nova, place) {
  const input = JSON.stringify({ action: "reset", value: "all", ...place });
  return (await nova.cli("call", "discord_nova_control", input)).stdout;
}

for (const [way, resetAll] of Object.entries(WAYS)) {
  Deno.test(`reset all, ${way}, starts members' conversations afresh too`, async () => {
    await using nova = await openCommunity();
    await nova.chat(nova.member, "walrus");
    assert.match(await resetAll(nova), /Your conversations? (here|in every server) and every member's start afresh/);
    assert.equal(await recalls(nova, nova.member, "walrus"), false);
  });
}

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { addSchedule } from "../support/clock.ts";
import { echo, said, setStage, texts, turnOf, wordsOf } from "../support/nova.ts";

const LOG_NOTICE = /^I keep what you ask me/;
const CODING = {
  settings: { coding: { workspaces: [{ id: "app", root: "~/app" }], codex: { command: Deno.execPath() } } },
  files: { "~/app/a.txt": "" },
};

/** A running listener whose owner can be changed. `alicesDm` is the DM of the second owner. */
async function openWithOwners(options) {
  const nova = await setStage(options);
  const { discord, bot, alice, home } = nova;
  const file = `${home.settingsFolder}/nova.json`;
  let running = await nova.start();
  return Object.assign(nova, {
    alicesDm: discord.addDirectChannel(bot, alice),
    async changeOwner({ id }, whileStopped) {
      await nova.stop();
      await running.ended;
      Deno.writeTextFileSync(file, JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(file)), ownerId: id }));
      whileStopped?.();
      running = await nova.start();
    },
    /** Posts as alice, and waits for the answer to that message. */
    async askAsAlice(channel, words) {
      channel.post(alice, `${channel === nova.general ? nova.mention : ""} ${words}`.trim());
      await discord.until(() => texts(channel).some((text) => text.startsWith("Re: ") && text.endsWith(words)));
      await nova.idle();
    },
    code: async (person, name) => (await nova.general.command(person, bot, `code ${name}`).reply).content,
  });
}

/** Leaves a reminder owed, because the owner's DM refuses it. Gives the refusal, to be cleared. */
async function oweReminder(nova) {
  const refusal = nova.discord.faults.add(
    { method: "POST", path: `/channels/${nova.dm.id}/messages`, times: Infinity },
    { status: 403, body: { code: 50007, message: "Cannot send messages to this user" } },
  );
  const { id } = await addSchedule(nova, "reminder", { content: "See the doctor", runAt: "2099-01-01T09:00" });
  await nova.order("reminder", { operation: "run", id });
  assert.ok((await nova.order("reminder", { operation: "status", id })).pendingDelivery);
  return refusal;
}

Deno.test("a reminder that is owed waits for its own owner, and never reaches the next", async () => {
  await using nova = await openWithOwners();
  const refusal = await oweReminder(nova);
  await nova.changeOwner(nova.alice, refusal.clear);
  await nova.askAsAlice(nova.alicesDm, "hello");
  assert.deepEqual(texts(nova.alicesDm).filter((text) => !LOG_NOTICE.test(text)), ["Re: hello"]);
  await nova.changeOwner(nova.owner);
  await nova.told(/See the doctor/);
});

Deno.test("the next owner is told of the log, and recalls nothing of the previous owner's", async () => {
  await using nova = await openWithOwners();
  await nova.ask(nova.dm, "my dentist is Dr Okafor");
  await nova.ask(nova.general, `${nova.mention} my dentist moved`);
  await nova.changeOwner(nova.alice);
  await nova.askAsAlice(nova.alicesDm, "who is my dentist?");
  assert.match(texts(nova.alicesDm)[0], LOG_NOTICE);
  assert.doesNotMatch(nova.last().prompt, /Okafor|moved/);
});

Deno.test("an owed reminder is kept from the next owner in a database that recorded no owner", async () => {
  await using nova = await openWithOwners();
  await oweReminder(nova);
  await nova.changeOwner(nova.alice, () => {
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    database.exec("DELETE FROM owners");
  });
  await nova.askAsAlice(nova.alicesDm, "hello");
  assert.deepEqual(texts(nova.alicesDm).filter((text) => !LOG_NOTICE.test(text)), ["Re: hello"]);
});

Deno.test("each owner attaches a coding session of their own to one channel", async () => {
  await using nova = await openWithOwners(CODING);
  const { owner, alice, general } = nova;
  await nova.code(owner, "attach");
  const attachment = `${nova.folder}/attachments/${general.id}/plan.txt`;
  Deno.mkdirSync(attachment.replace(/\/[^/]*$/, ""), { recursive: true });
  Deno.writeTextFileSync(attachment, "");
  await nova.changeOwner(alice);
  assert.match(await nova.code(alice, "attach"), /now go to one session/);
  assert.match(await nova.code(alice, "detach"), /Detached/);
  await nova.changeOwner(owner);
  assert.ok(existsSync(attachment));
  assert.match(await nova.code(owner, "detach"), /Detached/);
});

Deno.test("a request that was under way is answered only once its owner is back", async () => {
  const script = (request) => /secret/.test(wordsOf(request)) ? request.aborted.then(() => "") : echo(request);
  await using nova = await openWithOwners({ script });
  const { general, model, mention } = nova;
  general.post(nova.owner, `${mention} secret`);
  await model.until(() => model.requests[0]);
  await nova.changeOwner(nova.alice, () => model.script = echo);
  await nova.askAsAlice(general, "hello");
  assert.deepEqual([texts(general), turnOf(model.requests[1]).request.includes("secret")], [
    ["Re: @nova hello"],
    false,
  ]);
  await nova.changeOwner(nova.owner);
  await nova.discord.until(() => texts(general).includes("Re: @nova secret"));
});

Deno.test("a channel's notes belong to the owner who saved them", async () => {
  await using nova = await openWithOwners();
  const { general, owner, alice, bot } = nova;
  const use = async (person, name, values) => (await general.command(person, bot, name, values).reply).content;
  await use(owner, "remember", { note: "tea" });
  await nova.changeOwner(alice);
  await use(alice, "remember", { note: "coffee" });
  assert.equal(await use(alice, "memory"), "- coffee");
  await nova.changeOwner(owner);
  assert.equal(await use(owner, "memory"), "- tea");
});

Deno.test("a conversation's settings belong to the owner who chose them", async () => {
  await using nova = await openWithOwners();
  const isPaused = async () => (await nova.order("status", {}, nova.general.id)).paused;
  await nova.slash("pause", {}, nova.general);
  await nova.changeOwner(nova.alice);
  assert.equal(await isPaused(), false);
  await nova.changeOwner(nova.owner);
  assert.equal(await isPaused(), true);
});

Deno.test("the next owner cannot press the last one's buttons", async () => {
  await using nova = await openWithOwners();
  await nova.ask(nova.general, `${nova.mention} ${"hello".repeat(40)}`);
  await nova.changeOwner(nova.alice);
  assert.match((await said(nova.general)[0].press(nova.alice, "Retry request").reply).content, /has expired/);
});

import assert from "node:assert/strict";
import { addFeature } from "../support/features.ts";
import { savedNotes } from "../support/notes.ts";
import { never, openNova, texts, turnOf } from "../support/nova.ts";
import { proposalFor } from "../support/proposals.ts";

const menuOf = ({ bot }) => bot.commands.filter(({ type }) => type === 3).map(({ name }) => name);
const ask = async ({ owner, bot }, message, question) =>
  (await (await message.choose(owner, bot, "Ask Nova").submit(question)).reply).content;
const remember = async ({ owner, bot }, message) => (await message.choose(owner, bot, "Remember").reply).content;

Deno.test("Ask Nova", async (test) => {
  await using nova = await openNova({ flags: ["--dms"], script: () => "It is a date." });
  const { general, alice, owner, bot } = nova;
  const message = general.post(alice, "Freeze is on Friday", {
    files: [{ name: "plan.txt", bytes: new TextEncoder().encode("Ship on Monday") }],
  });

  await test.step("answers in the DM, even about a channel where Nova does not listen", async () => {
    assert.match(await ask(nova, message, "when?"), /answering in our DM/);
    await nova.told(/It is a date/);
    assert.deepEqual(texts(general), []);
    assert.equal(nova.dm.messages[0].content, `-# You asked about ${message.url}\n>>> when?`);
  });
  await test.step("shows the model the message and its files, apart from the owner's words", () => {
    const { request, repliedTo, files } = turnOf(nova.last());
    assert.equal(request, "when?");
    assert.match(repliedTo, /alice.*Freeze is on Friday/);
    assert.equal(files[0].text, "Ship on Monday");
  });
  await test.step("needs no question", async () => {
    await ask(nova, message, "");
    await nova.idle();
    assert.equal(turnOf(nova.last()).request, "Explain this message.");
  });
  await test.step("takes a long message in a channel that the bot cannot read", async () => {
    const closed = nova.server.addChannel("closed").overwrite(bot, { deny: ["ViewChannel"] });
    await ask(nova, closed.post(alice, `${"word ".repeat(790)}end`), "why?");
    await nova.idle();
    assert.match(turnOf(nova.last()).repliedTo, /(word ){790}end/);
  });
  await test.step("is only the owner's", async () => {
    assert.match((await message.choose(alice, bot, "Ask Nova").reply).content, /owner/);
  });
  await test.step("takes a modal that was opened before a restart", async () => {
    const opened = message.choose(owner, bot, "Ask Nova");
    await opened.acknowledged;
    await nova.restart();
    await (await opened.submit("still?")).reply;
    await nova.idle();
    assert.equal(turnOf(nova.last()).request, "still?");
  });
  await test.step("has Retry when a restart cuts it off", async () => {
    const asked = nova.model.requests.length;
    nova.model.script = never;
    await ask(nova, message, "and\nthen?");
    await nova.model.until(() => nova.model.requests.length > asked);
    await nova.restart(() => nova.model.script = () => "Then we ship.");
    await (await nova.told(/A restart cut off/)).press(owner, "Retry request").reply;
    await nova.told(/Then we ship/);
    assert.equal(turnOf(nova.last()).request, "and\nthen?");
  });
});

Deno.test("Remember keeps a message under its author's name, for the DM or for where Nova listens", async () => {
  await using nova = await openNova({ flags: ["--dms"] });
  const { general, alice, mention } = nova;
  assert.equal(await remember(nova, general.post(alice, "I am vegan")), "Saved, for our DM.");
  assert.equal(await remember(nova, nova.server.addChannel("art").post(nova.owner, "I paint")), "Saved, for our DM.");
  await nova.reply("hi");
  assert.match(turnOf(nova.last()).memory, /alice wrote: "I am vegan"[^]*- I paint/);

  await nova.listenIn(general.id);
  assert.match(await remember(nova, general.post(alice, "Lunch is at one")), /in this channel/);
  await nova.reply(`${mention} hi`, general);
  assert.match(turnOf(nova.last()).memory, /Lunch is at one/);
  assert.doesNotMatch(turnOf(nova.last()).memory, /vegan|paint/);
});

Deno.test("Remember does not take what the owner forwarded for the owner's own word", async () => {
  await using nova = await openNova();
  const { general, owner, alice } = nova;
  await remember(nova, general.post(owner, "", { forward: general.post(alice, "I am vegan") }));
  assert.match(savedNotes(nova, general)[0], /^Someone wrote: ".*I am vegan/);
});

Deno.test("a menu entry goes with its feature, and another program's stays", async () => {
  const run = ({ about, value }) => ({ text: `${about.content}|${value}` });
  const commands = [{ name: "pin", description: "Pin", surfaces: [], menuLabel: "Pin it", run }];
  using _feature = addFeature(() => ({ commands }));
  await using nova = await openNova();
  assert.equal((await nova.dm.post(nova.bot, "tea").choose(nova.owner, nova.bot, "Pin it").reply).content, "tea|");
  nova.bot.commands.push({ ...nova.bot.commands.find(({ name }) => name === "Pin it"), id: "1", name: "Translate" });
  await nova.restart(() => commands.pop());
  await nova.discord.until(() => !menuOf(nova).includes("Pin it"), "the entry to be removed");
  assert.partialDeepStrictEqual(menuOf(nova), ["Ask Nova", "Remember", "Translate"]);
});

for (const [entry, use] of [["Ask Nova", ask], ["Remember", remember]]) {
  Deno.test(`after ${entry} in one server, a post in another needs approval`, async () => {
    await using nova = await openNova({ flags: ["--dms"], script: () => "Noted." });
    const lounge = nova.discord.addServer("Club", { members: [nova.bot, nova.owner] }).addChannel("lounge");
    await use(nova, nova.general.post(nova.alice, "The launch is called Quagga"));
    await nova.idle();
    const post = ["nova_post", { channelId: lounge.id, messages: ["Quagga"] }];
    assert.ok(await proposalFor(nova, `tell <#${lounge.id}>`, post));
    assert.deepEqual(texts(lounge), []);
  });
}

import assert from "node:assert/strict";
import { abortOf, echo, never, openNova, said, setStage, texts, turnOf, wordsOf } from "../support/nova.ts";

Deno.test("nobody but the owner gets an answer, or costs a request", async () => {
  await using nova = await openNova();
  const { discord, model, general, owner, alice, bot, mention } = nova;
  await discord.until(() => discord.requests.some(({ path, status }) => path.endsWith("/messages") && status));
  const before = discord.requests.length;

  const other = discord.addBot("other");
  nova.server.join(other);
  general.post(alice, `${mention} hello`);
  general.post(other, `${mention} hello`);
  general.post(owner, `${mention} hello`, { webhook: "owner" });
  general.post(owner, "not for Nova");
  discord.addDirectChannel(bot, alice).post(alice, "hello");
  discord.addGroupChannel(bot, owner, alice).post(owner, `${mention} hello`);
  general.post(alice, "the last");
  await nova.statusWhen(({ details }) => details.places.servers.statistics.skipped === 5);
  assert.deepEqual([discord.requests.slice(before), model.requests], [[], []]);
});

Deno.test("a DM from before the first start is background, and no request", async () => {
  await using nova = await setStage();
  nova.dm.post(nova.owner, "from before the first start");
  await nova.start();
  await nova.ask(nova.dm, "hi");
  const { earlier, request } = turnOf(nova.last());
  assert.deepEqual([texts(nova.dm), /first start/.test(earlier), /first start/.test(request)], [
    ["Re: hi"],
    true,
    false,
  ]);
});

Deno.test("a burst of DMs is one request, in which a repeated event counts once", async () => {
  await using nova = await openNova();
  const { discord, model, dm, owner } = nova;
  discord.gateway.repeat(dm.post(owner, "one"));
  await nova.ask(dm, "two");
  assert.deepEqual([texts(dm), model.requests.length], [["Re: two"], 1]);
  assert.deepEqual(turnOf(nova.last()).request.match(/owner: \w+/g), ["owner: one", "owner: two"]);
});

Deno.test("small talk shows typing, and no other decoration", async () => {
  await using nova = await openNova();
  const { discord, dm } = nova;
  const [answer] = await nova.ask(dm, "hi");
  assert.deepEqual([answer.replyTo, dm.messages[0].reactions.size, dm.messages.length], [undefined, 0, 2]);
  assert.ok(discord.requests.some(({ path }) => path.endsWith("/typing")));
});

Deno.test("the log holds no message text", async () => {
  await using nova = await openNova();
  await nova.ask(nova.dm, "quagga");
  await nova.stop();
  assert.deepEqual([/gateway ready/.test(nova.log), /quagga/.test(nova.log)], [true, false]);
});

Deno.test("a mention in a server is answered, also when a team owns the bot", async () => {
  await using nova = await openNova({ bot: { team: true } });
  const { general, mention } = nova;
  const [plain] = await nova.ask(general, `${mention} hi`);
  assert.deepEqual([plain.content, plain.replyTo], ["Re: @nova hi", undefined]);
});

Deno.test("a reply to Nova goes on with that exchange, as a reply that pings nobody", async () => {
  await using nova = await openNova();
  const { general, mention, model } = nova;
  const [plain] = await nova.ask(general, `${mention} hi`);
  const [chained] = await nova.ask(general, "go on", { replyTo: plain, pingReply: false });
  assert.deepEqual([chained.replyTo.content, chained.pinged.users], ["go on", []]);
  assert.match(turnOf(model.requests[1]).repliedTo, /Re: @nova hi/);
});

Deno.test("a mention of the bot's role counts, and a batch is answered as a reply to its last message", async () => {
  await using nova = await openNova();
  const { server, general, owner, bot } = nova;
  const role = server.addRole("nova", { bot });
  server.join(bot, { roles: [role] });
  general.post(owner, `<@&${role.id}> first`);
  const [batched] = await nova.ask(general, "and second");
  assert.equal(batched.replyTo.content, "and second");
});

Deno.test("in a server that it has just joined, a buried mention is answered as a reply", async () => {
  await using nova = await openNova();
  const { discord, owner, alice, bot, mention } = nova;
  const club = discord.addServer("Club", { members: [owner, alice, bot] }).addChannel("new");
  const buried = club.post(owner, `${mention} there?`);
  club.post(alice, "chatter");
  assert.equal((await discord.until(() => said(club)[0])).replyTo, buried);
});

Deno.test("in questions mode a question is answered, and a link or a place out of scope is not", async () => {
  await using nova = await setStage();
  const { general, owner, dm } = nova;
  await nova.start("--channel", `${general.id}:questions`);
  dm.post(owner, "not in scope");
  general.post(owner, "see https://example.com/?a=b");
  await nova.ask(general, "does anyone know the date");
  assert.deepEqual([texts(general), texts(dm), nova.model.requests.length], [["Re: does anyone know the date"], [], 1]);
  assert.doesNotMatch(turnOf(nova.last()).request, /example/);
});

Deno.test("in all mode an answer is optional, so Nova may keep silent", async () => {
  await using nova = await setStage({
    script: (request) => /quiet/.test(wordsOf(request)) ? "NO_REPLY" : echo(request),
  });
  const { general, owner, model } = nova;
  await nova.start("--channel", `${general.id}:all`);
  general.post(owner, "be quiet");
  assert.equal(turnOf(await model.until(() => model.requests[0])).optional, true);
  await nova.ask(general, "nice day");
  assert.deepEqual(texts(general), ["Re: nice day"]);
});

Deno.test("invisible characters are taken out of what the model reads", async () => {
  await using nova = await openNova();
  nova.general.post(nova.alice, "the pl\u200ban\u{e0041} 👨‍👩‍👧");
  await nova.ask(nova.general, `${nova.mention} one`);
  assert.match(turnOf(nova.last()).earlier, /alice: the plan 👨‍👩‍👧$/);
});

Deno.test("a later turn gets only what is new", async () => {
  await using nova = await openNova();
  const { general, alice, mention } = nova;
  general.post(alice, "the plan");
  await nova.ask(general, `${mention} one`);
  general.post(alice, "news");
  await nova.ask(general, `${mention} two`);
  assert.match(turnOf(nova.last()).earlier, /^# \S+\n\d+ \S+ alice: news$/);
  assert.equal(nova.last().body.messages.length, 4);
});

Deno.test("a thread's starter reaches the model", async () => {
  await using nova = await openNova();
  const thread = nova.general.addThread("talk", { from: nova.general.post(nova.alice, "the plan") });
  await nova.ask(thread, `${nova.mention} well?`);
  assert.match(nova.last().prompt, /the plan/);
});

Deno.test("a forward reaches the model, as the request and as what is replied to", async () => {
  await using nova = await openNova();
  const { dm, general, alice } = nova;
  await nova.ask(dm, "", { forward: general.post(alice, "the plan") });
  assert.match(turnOf(nova.last()).request, /forwarded[^]*the plan/);
  await nova.ask(dm, "this?", { replyTo: dm.messages[0] });
  assert.match(turnOf(nova.last()).repliedTo, /forwarded[^]*the plan/);
});

Deno.test("a long paste is read as the owner's own words", async () => {
  await using nova = await openNova();
  for (const contentType of [null, "text/plain; charset=utf-8"]) {
    await nova.ask(nova.dm, "", { files: [{ name: "message.txt", bytes: "a long paste", contentType }] });
    assert.match(turnOf(nova.last()).request, /owner: a long paste$/);
  }
});

Deno.test("with eight requests at once", async (test) => {
  const gate = Promise.withResolvers();
  await using nova = await openNova({ script: (request) => gate.promise.then(() => echo(request)) });
  const { discord, server, owner, model, mention } = nova;
  const channels = Array.from({ length: 10 }, (_, index) => server.addChannel(`c${index}`));
  const asked = channels.slice(0, 8).map((channel) => channel.post(owner, `${mention} hi`));

  await test.step("five wait, and are marked as waiting", async () => {
    await discord.until(() => asked.slice(2, 7).every(({ reactions }) => reactions.has("⏳")));
  });

  await test.step("the eighth is turned away", async () => {
    assert.match((await discord.until(() => said(channels[7])[0])).content, /Try again later/);
  });

  await test.step("two run", async () => {
    await model.until(() => model.requests.length === 2);
  });
  gate.resolve();

  await test.step("all seven are answered in the end, and lose their marks", async () => {
    await discord.until(() =>
      channels.slice(0, 7).every((channel) => said(channel)[0]) && asked.every(({ reactions }) => reactions.size === 0)
    );
    assert.equal(model.requests.length, 7);
  });

  await test.step("no more than eight idle conversations stay warm", async () => {
    for (const channel of channels.slice(8)) await nova.ask(channel, `${mention} hi`);
    assert.equal((await nova.idle()).details.places.servers.conversation.warm, 8);
  });
});

Deno.test("a conversation answers its requests one at a time, in order", async () => {
  await using nova = await openNova();
  const { discord, dm, owner, model } = nova;
  const sending = discord.hold({ method: "POST", path: `/channels/${dm.id}/messages` });
  dm.post(owner, "one");
  await sending.reached;
  for (const text of ["two", "three"]) {
    const message = dm.post(owner, text);
    await discord.until(() => message.reactions.has("⏳"));
  }
  assert.equal(model.requests.length, 1);
  sending.release();
  await nova.told(/Re: three/);
  assert.deepEqual(texts(dm), ["Re: one", "Re: two", "Re: three"]);
  assert.doesNotMatch(model.requests[1].prompt, /three/);
});

for (
  const [limit, flag, value] of [["cooldown", "--cooldown-ms", "60000"], [
    "minute's limit",
    "--max-replies-per-minute",
    "1",
  ]]
) {
  Deno.test(`a request waits until the ${limit} has passed`, async () => {
    await using nova = await openNova({ flags: [flag, value] });
    const { discord, dm, owner, clock } = nova;
    await nova.ask(dm, "one");
    const second = dm.post(owner, "two");
    await discord.until(() => second.reactions.has("⏳"));
    clock.advance(30_000);
    assert.partialDeepStrictEqual((await nova.status()).details.places.dms.statistics, {
      queued: 1,
      generating: false,
    });
    clock.advance(30_000);
    await nova.told(/Re: two/);
  });
}

Deno.test("deleting a request's messages cancels its turn", async () => {
  await using nova = await openNova({ script: never });
  const { dm, owner, model } = nova;
  const gone = ["never", "mind"].map((text) => dm.post(owner, text));
  await model.until(() => model.requests[0]);
  for (const message of gone) message.delete();
  await abortOf(model.requests[0]);
  await nova.idle();
  assert.deepEqual(texts(dm), []);
});

/** Posts a DM, changes it while the model thinks, and gives the answers and the count of the model's requests. */
async function afterChange(change) {
  const gate = Promise.withResolvers();
  await using nova = await openNova({ script: (request) => gate.promise.then(() => echo(request)) });
  const { dm, owner, model } = nova;
  const message = dm.post(owner, "teh date https://example.com");
  await model.until(() => model.requests[0]);
  change(message);
  nova.general.post(nova.alice, "after the change");
  await nova.statusWhen(({ details }) => details.places.servers.statistics.received === 1);
  gate.resolve();
  await nova.told(/Re:/);
  await nova.idle();
  return [texts(dm), model.requests.length];
}

Deno.test("an edit corrects the turn", async () => {
  assert.deepEqual(await afterChange((message) => message.edit("the date")), [["Re: the date [edited]"], 2]);
});

Deno.test("a link preview is no edit", async () => {
  assert.deepEqual(await afterChange((message) => message.addPreview({ title: "Example" })), [
    ["Re: teh date https://example.com"],
    1,
  ]);
});

Deno.test("the model is told the day and time in the owner's zone", async () => {
  await using nova = await openNova({
    script: (request) => turnOf(request).now,
    settings: { timeZone: "Asia/Tokyo" },
    now: "2027-01-03T14:00Z",
  });
  const now = async () => (await nova.ask(nova.dm, "what day is it?"))[0].content;
  assert.match(await now(), /^Sunday 2027-01-03T23:\d\d\+09:00$/);
  nova.clock.jumpTo("2027-01-03T15:00Z");
  assert.match(await now(), /^Monday 2027-01-04T00:\d\d\+09:00$/);
});

Deno.test("without a timeZone setting, the model is told this machine's", async () => {
  await using nova = await openNova({ script: (request) => turnOf(request).timeZone });
  assert.equal(await nova.reply("where am I?"), "UTC");
});

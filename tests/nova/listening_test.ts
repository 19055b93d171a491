import assert from "node:assert/strict";
import { controlClock } from "../support/clock.ts";
import { echo, openNova, said, setStage, texts, turnOf, wordsOf } from "../support/nova.ts";

Deno.test("the owner's DM is answered, a burst as one request, and nothing old or anyone else's is", async () => {
  await using nova = await setStage();
  const { discord, model, dm, general, owner, alice, bot, mention } = nova;
  dm.post(owner, "from before the first start");
  await nova.start();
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

  const first = dm.post(owner, "one");
  discord.gateway.repeat(first);
  await nova.ask(dm, "two");
  assert.deepEqual([texts(dm), model.requests.length], [["Re: two"], 1]);
  const turn = turnOf(model.requests[0]);
  assert.match(turn.request, /owner: one\n.*owner: two$/);
  assert.match(turn.earlier, /from before the first start/);
  assert.equal(turn.timeZone, "UTC");
  assert.deepEqual(
    [said(dm)[0].replyTo, first.reactions.size, dm.messages.length],
    [undefined, 0, 4],
    "small talk has no decoration",
  );
  assert.ok(discord.requests.some(({ path }) => path.endsWith("/typing")));
  assert.doesNotMatch(nova.log, /two/);
});

Deno.test("in servers it answers mentions, its role and replies, in new places too, and replies natively when that helps", async () => {
  await using nova = await openNova({ bot: { team: true } });
  const { discord, server, general, owner, alice, bot, mention, model } = nova;
  const [plain] = await nova.ask(general, `${mention} hi`);
  assert.deepEqual([plain.content, plain.replyTo], ["Re: @nova hi", undefined]);

  const [chained] = await nova.ask(general, "go on", { replyTo: plain, pingReply: false });
  assert.deepEqual([chained.replyTo.content, chained.pinged.users], ["go on", []]);
  assert.match(turnOf(model.requests[1]).repliedTo, /Re: @nova hi/);

  const role = server.addRole("nova", { bot });
  server.join(bot, { roles: [role] });
  general.post(owner, `<@&${role.id}> first`);
  const [batched] = await nova.ask(general, "and second");
  assert.equal(batched.replyTo.content, "and second");

  const club = discord.addServer("Club", { members: [owner, alice, bot] }).addChannel("new");
  const buried = club.post(owner, `${mention} there?`);
  club.post(alice, "chatter");
  assert.equal((await discord.until(() => said(club)[0])).replyTo, buried);
});

Deno.test("a channel's mode decides what counts, and in all mode Nova may keep silent", async () => {
  await using nova = await setStage({
    script: (request) => /quiet/.test(wordsOf(request)) ? "NO_REPLY" : echo(request),
  });
  const { general, server, owner, model, dm } = nova;
  const lounge = server.addChannel("lounge");
  await nova.start("--channel", `${general.id}:questions`, "--channel", `${lounge.id}:all`);
  dm.post(owner, "not in scope");
  general.post(owner, "see https://example.com/?a=b");
  lounge.post(owner, "be quiet");
  await model.until(() => model.requests[0]);
  assert.equal(turnOf(model.requests[0]).optional, true);
  await nova.ask(general, "does anyone know the date");
  await nova.ask(lounge, "nice day");
  assert.deepEqual([texts(general), texts(lounge), texts(dm)], [
    ["Re: does anyone know the date"],
    ["Re: nice day"],
    [],
  ]);
});

Deno.test("later turns get only what is new, and a forward, a long paste and a thread's starter reach the model", async () => {
  await using nova = await openNova();
  const { general, dm, alice, model, mention } = nova;
  const lastTurn = () => turnOf(model.requests.at(-1));
  const plan = general.post(alice, "the pl\u200ban\u{e0041} 👨‍👩‍👧");
  await nova.ask(general, `${mention} one`);
  assert.match(lastTurn().earlier, /alice: the plan 👨‍👩‍👧$/);
  general.post(alice, "news");
  await nova.ask(general, `${mention} two`);
  assert.match(lastTurn().earlier, /^# \S+\n\d+ \S+ alice: news$/);
  assert.equal(model.requests.at(-1).body.messages.length, 4);

  const thread = general.addThread("talk", { from: plan });
  await nova.ask(thread, `${mention} three`);
  assert.match(JSON.stringify(lastTurn()), /the plan/);
  await nova.ask(dm, "", { forward: plan });
  assert.match(lastTurn().request, /forwarded[^]*the plan/);
  await nova.ask(dm, "this?", { replyTo: dm.messages[0] });
  assert.match(lastTurn().repliedTo, /forwarded[^]*the plan/);
  for (const contentType of [null, "text/plain; charset=utf-8"]) {
    await nova.ask(dm, "", { files: [{ name: "message.txt", bytes: "a long paste", contentType }] });
    assert.match(lastTurn().request, /owner: a long paste$/);
  }
});

Deno.test("two conversations run at once, five requests wait and are acknowledged, and a sixth is turned away", async () => {
  const gate = Promise.withResolvers();
  await using nova = await openNova({ script: (request) => gate.promise.then(() => echo(request)) });
  const { discord, server, owner, model, mention } = nova;
  const channels = Array.from({ length: 10 }, (_, index) => server.addChannel(`c${index}`));
  const asked = [...channels.slice(0, 8)].map((channel) => channel.post(owner, `${mention} hi`));
  await discord.until(() => said(channels[7])[0] && asked.slice(2, 7).every(({ reactions }) => reactions.has("⏳")));
  assert.match(texts(channels[7])[0], /Try again later/);
  await model.until(() => model.requests.length === 2);

  gate.resolve();
  await discord.until(() =>
    channels.slice(0, 7).every((channel) => said(channel)[0]) && asked.every(({ reactions }) => reactions.size === 0)
  );
  assert.equal(model.requests.length, 7);
  for (const channel of channels.slice(8)) await nova.ask(channel, `${mention} hi`);
  assert.equal((await nova.idle()).details.places.servers.conversation.warm, 8);
});

Deno.test("a conversation is serial, and a request over the minute's limit waits", async () => {
  const gate = Promise.withResolvers();
  await using nova = await openNova({
    script: (request) => gate.promise.then(() => echo(request)),
    flags: ["--max-replies-per-minute", "2", "--cooldown-ms", "300"],
  });
  const { discord, dm, owner, model } = nova;
  dm.post(owner, "one");
  await model.until(() => model.requests[0]);
  for (const text of ["two", "three"]) {
    const message = dm.post(owner, text);
    await discord.until(() => message.reactions.has("⏳"));
  }
  assert.equal(model.requests.length, 1);
  gate.resolve();
  const { details } = await nova.statusWhen(({ details }) => details.places.dms.statistics.replyBatches === 2);
  assert.partialDeepStrictEqual(details.places.dms.statistics, { queued: 1, generating: false });
  assert.deepEqual(texts(dm), ["Re: one", "Re: two"]);
  assert.ok(said(dm)[1].at - said(dm)[0].at >= 300);
  assert.doesNotMatch(model.requests[1].prompt, /three/);
});

Deno.test("an edit corrects a turn, a deletion cancels it, and a link preview changes nothing", async () => {
  const gate = Promise.withResolvers();
  await using nova = await openNova({ script: (request) => gate.promise.then(() => echo(request)) });
  const { discord, dm, owner, model } = nova;
  const gone = ["never", "mind"].map((text) => dm.post(owner, text));
  await model.until(() => model.requests[0]);
  for (const message of gone) message.delete();
  await model.requests[0].aborted;

  const typo = dm.post(owner, "teh date");
  await model.until(() => model.requests[1]);
  typo.edit("the date https://example.com");
  await model.until(() => model.requests[2]);
  typo.addPreview({ title: "Example" });
  nova.general.post(nova.alice, "after the preview");
  await nova.statusWhen(({ details }) => details.places.servers.statistics.received === 1);
  gate.resolve();
  await discord.until(() => said(dm)[0]);
  await nova.idle();
  assert.deepEqual([texts(dm), model.requests.length], [["Re: the date https://example.com [edited]"], 3]);
});

Deno.test("the owner's instructions replace Nova's, from the next new thread on", async () => {
  await using nova = await openNova({
    files: { "~/p/nova/persona.md": "\ufeffYou are Moth.\r\n" },
    env: { DISCORD_INSTRUCTIONS_DIR: "~/p" },
  });
  await nova.ask(nova.dm, "hi");
  Deno.writeTextFileSync(`${nova.home.path}/p/nova/persona.md`, "You are Owl.");
  await nova.ask(nova.dm, "hi");
  await nova.ask(nova.general, nova.mention);
  assert.deepEqual(
    nova.model.requests.map(({ instructions }) => /^You are (\w+)\.\n\nEach turn/.exec(instructions)[1]),
    ["Moth", "Moth", "Owl"],
  );
});

Deno.test("the model is told the day and time in the owner's zone", async () => {
  using clock = controlClock("2027-01-03T14:00Z");
  await using nova = await openNova({
    script: (request) => turnOf(request).now,
    settings: { timeZone: "Asia/Tokyo" },
    env: clock.env,
  });
  const now = async () => (await nova.ask(nova.dm, "what day is it?"))[0].content;
  assert.match(await now(), /^Sunday 2027-01-03T23:\d\d\+09:00$/);
  clock.jump(nova, "2027-01-03T15:00Z");
  assert.match(await now(), /^Monday 2027-01-04T00:\d\d\+09:00$/);
});

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { calling, echo, never, openNova, said, texts, turnOf } from "../support/nova.ts";
import { isPrivate } from "../support/product.ts";

const isAnswer = ({ method, path, body }) =>
  method === "POST" && path.endsWith("/messages") && !body.content?.startsWith("-# ");

/** A request that comes afterwards is answered only once all before it is settled, so this shows that nothing follows. */
async function assertSettled(nova, channel, expected) {
  await nova.discord.until(() => said(channel).length >= expected.length);
  nova.model.script = echo;
  await nova.ask(channel, "next");
  assert.deepEqual(texts(channel), [...expected, "Re: next"]);
}

const INTERRUPTED = "I was interrupted, so that answer may not be complete. Ask again for the rest.";

/** Each brings a turn to one stage, and says what the owner should end up with after a crash there. */
const STAGES = {
  async "in the batch window"({ discord, clock }, post) {
    const pause = clock.pause();
    const typing = discord.hold({ path: /typing$/ });
    post();
    await typing.reached;
    typing.release();
    return { pause };
  },
  async "while the model thinks"({ model }, post) {
    model.script = never;
    post();
    await model.until(() => model.requests[0]);
  },
  async "in a tool call, with progress shown"({ model, discord, dm }, post) {
    const script = model.script = (request) =>
      request.toolResults.length > 0 ? echo(request) : calling(["discord_list_roles", {}])(request);
    const tool = discord.hold({ path: /guilds$/ });
    post();
    await Promise.all([tool.reached, discord.until(() => dm.messages[1])]);
    return { script, progress: 1 };
  },
  async "with the send on its way"({ discord }, post) {
    const send = discord.hold({ when: isAnswer });
    post();
    await send.reached;
  },
  async "with the send accepted and its answer lost"({ discord, dm }, post) {
    const lost = discord.gateway.withhold((name, { author }) => name === "MESSAGE_CREATE" && author.bot);
    discord.fault({ when: isAnswer }, { drop: "after" });
    const looking = discord.hold({ when: ({ query }) => query.has("after") });
    post();
    await Promise.all([discord.until(() => said(dm)[0]), looking.reached]);
    lost.clear();
  },
  async "between two bubbles"({ model, discord, dm }, post) {
    model.script = async function* (request) {
      yield "First.\n\n";
      await never(request);
    };
    post();
    await discord.until(() => said(dm)[0]);
    return { expected: ["First.", INTERRUPTED] };
  },
  async "just after the answer"({ discord, dm }, post) {
    post();
    await discord.until(() => said(dm)[0]);
  },
};

for (const [stage, reach] of Object.entries(STAGES)) {
  Deno.test(`killed ${stage}, the listener loses no request and doubles no message`, async () => {
    await using nova = await openNova();
    const { dm, owner, model } = nova;
    const { expected = ["Re: hi"], script = echo, progress = 0, pause } = await reach(nova, () =>
      dm.post(owner, "hi")) ?? {};
    await nova.crash();
    pause?.[Symbol.dispose]();
    model.script = script;
    await nova.statusWhen(({ state, restarts }) => state === "running" && restarts === 1);
    await assertSettled(nova, dm, expected);
    assert.equal(dm.messages.length, expected.length + progress + 3);
  });
}

Deno.test("what came while it was down is one request for each conversation", async () => {
  await using nova = await openNova();
  const { discord, dm, general, owner, model, mention } = nova;
  await nova.ask(general, `${mention} hi`);
  await nova.stop();
  for (let count = 1; count <= 130; count++) dm.post(owner, `part ${count}`);
  general.post(owner, `${mention} missed`);
  general.post(owner, "not for Nova", { at: Date.now() + 300 });
  await nova.start();
  await discord.until(() => said(dm)[0] && said(general)[1]);
  const { request } = model.requests.map(turnOf).find(({ place }) => place.directMessage);
  assert.equal(request.match(/part \d+/g).length, 130);
  await assertSettled(nova, dm, ["Re: part 130"]);
  assert.deepEqual([texts(general), model.requests.length], [["Re: @nova hi", "Re: @nova missed"], 4]);
});

for (const [fault, resumes, identifies] of [["drop", 1, 2], ["askToReconnect", 1, 2], ["invalidate", 0, 3]]) {
  Deno.test(`reconnecting after the Gateway's ${fault} repeats no answer to a missed request`, async () => {
    await using nova = await openNova();
    const { discord: { gateway }, dm, owner, bot } = nova;
    await nova.restart(() => dm.post(owner, "missed"));
    await nova.told(/Re: missed/);
    gateway[fault]({ resumable: false });
    await gateway.ready(bot);
    await assertSettled(nova, dm, ["Re: missed"]);
    assert.deepEqual([gateway.resumes.length, gateway.identifies.length], [resumes, identifies]);
  });
}

Deno.test("when the link to the Gateway is dead", async (test) => {
  await using nova = await openNova({ discord: { heartbeatMs: 400 } });
  const { discord: { gateway }, dm, owner } = nova;
  const outage = gateway.refuse();
  gateway.silence({ dead: true });
  gateway.forgetSessions();
  dm.post(owner, "anyone?");

  await test.step("status says so", async () => {
    const { details } = await nova.statusWhen(({ state }) => state === "recovering");
    assert.equal(details.common.gateway.connected, false);
  });

  await test.step("a DM from the gap is answered once, though the resume is refused", async () => {
    outage.clear();
    await assertSettled(nova, dm, ["Re: anyone?"]);
  });
});

/** Has the connection drop around an answer's send. Gives the nonces that were sent, and whether history was read. */
async function sendsAfterDrop(drop, { isEchoed }) {
  await using nova = await openNova();
  const { discord, dm } = nova;
  await nova.ask(dm, "first");
  const before = discord.requests.length;
  if (!isEchoed) discord.gateway.withhold((name, { author }) => name === "MESSAGE_CREATE" && author.bot);
  discord.fault({ when: isAnswer }, { drop });
  assert.equal(await nova.reply("hi"), "Re: hi");
  const made = discord.requests.slice(before);
  return {
    nonces: made.filter(isAnswer).map(({ body }) => body.nonce),
    hasLooked: made.some(({ query }) => query.has("after")),
  };
}

Deno.test("a send of unknown outcome is settled by its echo", async () => {
  const { nonces, hasLooked } = await sendsAfterDrop("after", { isEchoed: true });
  assert.deepEqual([nonces.length, hasLooked], [1, false]);
});

Deno.test("without an echo it is settled by the channel's history", async () => {
  const { nonces, hasLooked } = await sendsAfterDrop("after", { isEchoed: false });
  assert.deepEqual([nonces.length, hasLooked], [1, true]);
});

Deno.test("a send that never arrived is repeated with the same nonce", async () => {
  const { nonces } = await sendsAfterDrop("before", { isEchoed: false });
  assert.deepEqual([nonces.length, new Set(nonces).size], [2, 1]);
});

Deno.test("the inbox and the outbox hold IDs, and no text", async () => {
  await using nova = await openNova();
  const [answer] = await nova.ask(nova.dm, "quagga");
  using rows = new DatabaseSync(`${nova.folder}/nova.sqlite`, { readOnly: true });
  const stored = JSON.stringify(["inbox", "outbox"].map((table) => rows.prepare(`SELECT * FROM ${table}`).all()));
  assert.ok(stored.includes(answer.id) && !/quagga|Re:/.test(stored));
});

Deno.test("only this user can read the listener's files", async () => {
  await using nova = await openNova();
  for (const path of [nova.folder, `${nova.folder}/nova.sqlite-wal`, `${nova.folder}/control.json`]) {
    assert.ok(isPrivate(path), path);
  }
});

Deno.test("a send that cannot be settled halts until the owner resolves it", async () => {
  await using nova = await openNova();
  const { discord, general, dm, owner, mention } = nova;
  const first = "first".repeat(40);
  await nova.ask(general, `${mention} ${first}`);
  const inGeneral = ({ path }) => path.includes(general.id);
  discord.fault({ when: (request) => inGeneral(request) && isAnswer(request) }, { drop: "before" });
  discord.fault({ when: (request) => inGeneral(request) && isAnswer(request) }, { rateLimit: { retryAfter: 0.01 } });
  discord.fault({ when: (request) => inGeneral(request) && isAnswer(request) }, { status: 400 });
  discord.fault({ when: (request) => inGeneral(request) && request.query.has("after"), times: Infinity }, {
    status: 403,
  });
  general.post(owner, `${mention} hi`);
  const [, id] = /resolve-delivery (\w+)/.exec((await discord.until(() => said(dm)[0])).content);
  assert.match((await nova.cliInProcess("status")).stdout, new RegExp(`Uncertain .*${id}`));
  assert.deepEqual([texts(general), nova.model.requests.length], [[`Re: @nova ${first}`], 2]);

  const retry = await said(general)[0].press(owner, "Retry request").reply;
  assert.match(retry.content, /uncertain/);
  const [listed] = await nova.ask(dm, "nova deliveries");
  assert.deepEqual(listed.buttons, [`${id} was delivered`, `${id} was lost`]);
  assert.match((await nova.ask(dm, `nova resolve-delivery {“id”: “${id}”, “delivered”: false}`))[0].content, /lost/);
  await discord.until(() => said(general)[1]);
  assert.deepEqual([texts(general).slice(1), (await nova.idle()).details.common.uncertainDeliveries], [
    ["Re: @nova hi"],
    [],
  ]);
});

Deno.test("after a crash", async (test) => {
  await using nova = await openNova({ script: never });
  const { discord, server, general, dm, owner, bot, model, mention } = nova;
  const blind = server.addChannel("blind").overwrite(bot, { deny: ["ReadMessageHistory"] });
  for (const channel of [general, blind]) channel.post(owner, `${mention} hi`);
  await model.until(() => model.requests[1]);
  const waiting = dm.post(owner, "me too");
  await discord.until(() => waiting.reactions.has("⏳"));
  const slow = discord.hold({ path: `/channels/${general.id}/messages`, method: "GET" });
  await nova.restart(() => model.script = echo);

  await test.step("a slow channel holds up no other", async () => {
    await discord.until(() => said(dm)[0]);
    assert.deepEqual([texts(dm), texts(general)], [["Re: me too"], []]);
  });

  await test.step("old marks go", () => discord.until(() => waiting.reactions.size === 0));

  await test.step("a request that cannot be read again is not lost in silence", async () => {
    assert.match((await discord.until(() => said(blind)[0])).content, /Please repeat it/);
  });

  await test.step("the slow channel is answered in the end", async () => {
    slow.release();
    await discord.until(() => said(general)[0]);
  });
});

Deno.test("a message that both the Gateway and the catch-up bring is one turn, whichever is first", async () => {
  await using nova = await openNova();
  const { discord, dm, owner, model } = nova;
  await nova.ask(dm, "hi");

  const catchUp = discord.hold({ method: "GET", path: `/channels/${dm.id}/messages` });
  discord.gateway.invalidate({ resumable: false });
  await catchUp.reached;
  dm.post(owner, "live first");
  await nova.statusWhen(({ details }) => details.places.dms.statistics.triggered === 2);
  catchUp.release();
  await discord.until(() => said(dm)[1]);
  await nova.idle();

  const lost = discord.gateway.withhold((name) => name === "MESSAGE_CREATE");
  const missed = dm.post(owner, "caught up first");
  lost.clear();
  const answering = model.until(() => model.requests[2]);
  discord.gateway.invalidate({ resumable: false });
  await answering;
  discord.gateway.repeat(missed);
  await discord.until(() => said(dm)[2]);

  await nova.ask(dm, "last");
  assert.deepEqual(texts(dm), ["Re: hi", "Re: live first", "Re: caught up first", "Re: last"]);
  assert.equal(model.requests.length, 4);
});

Deno.test("a request that is stopped while it is being read again after a crash is not answered", async () => {
  await using nova = await openNova({ script: never });
  const { discord, dm, owner, model } = nova;
  // It is older than what a catch-up reads, so recovery fetches it by its ID.
  const request = dm.post(owner, "hi", { at: Date.now() - 600_000 });
  await model.until(() => model.requests[0]);
  const rereading = discord.hold({ method: "GET", path: `/channels/${dm.id}/messages/${request.id}` });
  await nova.restart(() => model.script = echo);
  await rereading.reached;
  assert.equal(await nova.slash("stop"), "Stopped.");
  rereading.release();
  await nova.idle();
  await assertSettled(nova, dm, []);
});

Deno.test("a typed command that a crash cuts off is reported once, and one that has replied is not", async () => {
  await using nova = await openNova();
  const { discord, dm, general, owner, alice, server } = nova;
  const [help] = await nova.ask(dm, "nova approvals");
  const { id } = general.post(alice, "Hello");
  const reading = discord.hold({ method: "GET", path: `/channels/${general.id}/messages/${id}` });
  const command = dm.post(owner, `nova why https://discord.com/channels/${server.id}/${general.id}/${id}`);
  await reading.reached;
  await nova.restart();
  const notice = await nova.told(/interrupted/);
  await nova.idle();
  await nova.restart();
  assert.equal(notice.replyTo, command);
  await assertSettled(nova, dm, [help.content, notice.content]);
});

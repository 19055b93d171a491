import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { calling, echo, openNova, said, texts, turnOf } from "../support/nova.ts";
import { isPrivate } from "../support/product.ts";

const isAnswer = ({ method, path, body }) =>
  method === "POST" && path.endsWith("/messages") && !body.content?.startsWith("-# ");
const never = ({ aborted }) => aborted.then(() => "");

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
  async "in the batch window"({ discord }, post) {
    const typing = discord.hold({ path: /typing$/ });
    post();
    await typing.reached;
    typing.release();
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
    const { expected = ["Re: hi"], script = echo, progress = 0 } = await reach(nova, () => dm.post(owner, "hi")) ?? {};
    await nova.crash();
    model.script = script;
    await nova.statusWhen(({ state, restarts }) => state === "running" && restarts === 1);
    await assertSettled(nova, dm, expected);
    assert.equal(dm.messages.length, expected.length + progress + 3);
  });
}

Deno.test("what came while it was down is one request for each conversation, and reconnecting repeats nothing", async () => {
  await using nova = await openNova();
  const { discord, dm, general, server, owner, model, mention } = nova;
  await nova.ask(general, `${mention} hi`);
  await nova.cli("stop");
  for (let count = 1; count <= 130; count++) dm.post(owner, `part ${count}`);
  general.post(owner, `${mention} missed`);
  general.post(owner, "not for Nova", { at: Date.now() + 300 });
  server.addChannel("unknown").post(owner, `${mention} never talked here`);
  await nova.start();
  await discord.until(() => said(dm)[0] && said(general)[1]);
  assert.equal(
    model.requests.map(turnOf).find(({ place }) => place.directMessage).request.match(/part \d+/g).length,
    130,
  );

  for (const fault of ["drop", "askToReconnect", "invalidate"]) {
    discord.gateway[fault]({ resumable: false });
    await discord.gateway.ready(nova.bot);
  }
  await assertSettled(nova, dm, ["Re: part 130"]);
  assert.deepEqual([texts(general), model.requests.length], [["Re: @nova hi", "Re: @nova missed"], 4]);
  assert.deepEqual([discord.gateway.resumes.length, discord.gateway.identifies.length], [2, 3]);
});

Deno.test("a dead link is noticed, status says so, and a DM from the gap is answered once though resume is refused", async () => {
  await using nova = await openNova({ discord: { heartbeatMs: 400 } });
  const { discord: { gateway }, dm, owner } = nova;
  const outage = gateway.refuse();
  gateway.silence({ dead: true });
  gateway.forgetSessions();
  dm.post(owner, "anyone?");
  const { details } = await nova.statusWhen(({ state }) => state === "recovering");
  assert.equal(details.common.gateway.connected, false);
  outage.clear();
  await assertSettled(nova, dm, ["Re: anyone?"]);
});

Deno.test("an unknown outcome is settled by the echo, by history, or by the same nonce", async () => {
  await using nova = await openNova();
  const { discord, dm } = nova;
  const sends = async (words, drop) => {
    const before = discord.requests.length;
    discord.fault({ when: isAnswer }, { drop });
    assert.equal((await nova.ask(dm, words)).length, 1);
    const made = discord.requests.slice(before);
    return [made.filter(isAnswer).map(({ body }) => body.nonce), made.some(({ query }) => query.has("after"))];
  };
  const [byEcho, lookedFirst] = await sends("one", "after");
  discord.gateway.withhold((name, { author }) => name === "MESSAGE_CREATE" && author.bot);
  const [byHistory, looked] = await sends("two", "after");
  const [repeated] = await sends("three", "before");
  assert.deepEqual([byEcho.length, lookedFirst, byHistory.length, looked, repeated.length, new Set(repeated).size], [
    1,
    false,
    1,
    true,
    2,
    1,
  ]);

  const rows = new DatabaseSync(`${nova.folder}/nova.sqlite`, { readOnly: true });
  const stored = JSON.stringify(["inbox", "outbox"].map((table) => rows.prepare(`SELECT * FROM ${table}`).all()));
  rows.close();
  assert.ok(stored.includes(said(dm)[2].id) && !/three|Re:/.test(stored));
  for (const path of [nova.folder, `${nova.folder}/nova.sqlite-wal`, `${nova.folder}/control.json`]) {
    assert.ok(isPrivate(path), path);
  }
});

Deno.test("a send that cannot be settled halts until the owner resolves it", async () => {
  await using nova = await openNova();
  const { discord, general, dm, owner, mention } = nova;
  await nova.ask(general, `${mention} first`);
  const inGeneral = ({ path }) => path.includes(general.id);
  discord.fault({ when: (request) => inGeneral(request) && isAnswer(request) }, { drop: "before" });
  discord.fault({ when: (request) => inGeneral(request) && isAnswer(request) }, { rateLimit: { retryAfter: 0.01 } });
  discord.fault({ when: (request) => inGeneral(request) && isAnswer(request) }, { status: 400 });
  discord.fault({ when: (request) => inGeneral(request) && request.query.has("after"), times: Infinity }, {
    status: 403,
  });
  general.post(owner, `${mention} hi`);
  const [, id] = /resolve-delivery (\w+)/.exec((await discord.until(() => said(dm)[0])).content);
  assert.match((await nova.cli("status")).stdout, new RegExp(`Uncertain .*${id}`));
  assert.deepEqual([texts(general), nova.model.requests.length], [["Re: @nova first"], 2]);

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

Deno.test("after a crash, a slow channel holds up no other, old marks go, and an unreadable request is not lost in silence", async () => {
  await using nova = await openNova({ script: never });
  const { discord, server, general, dm, owner, bot, model, mention } = nova;
  const blind = server.addChannel("blind").overwrite(bot, { deny: ["ReadMessageHistory"] });
  for (const channel of [general, blind]) channel.post(owner, `${mention} hi`);
  await model.until(() => model.requests[1]);
  const waiting = dm.post(owner, "me too");
  await discord.until(() => waiting.reactions.has("⏳"));
  const slow = discord.hold({ path: `/channels/${general.id}/messages`, method: "GET" });
  await nova.crash();
  model.script = echo;
  await discord.until(() => said(dm)[0] && said(blind)[0] && waiting.reactions.size === 0);
  assert.deepEqual([texts(dm), texts(general)], [["Re: me too"], []]);
  assert.match(texts(blind)[0], /Please repeat it/);
  slow.release();
  await discord.until(() => said(general)[0]);
});

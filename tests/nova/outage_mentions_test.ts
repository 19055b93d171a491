import assert from "node:assert/strict";
import { openCommunity } from "../support/community.ts";
import { readsDuring } from "../support/digests.ts";
import { openNova, said, texts } from "../support/nova.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/** Each has Nova miss what `meanwhile` does, and returns when it is connected again. */
const OUTAGES = {
  async "a restart"(nova, meanwhile) {
    await nova.stop();
    meanwhile();
    await nova.start();
  },
  async "a session that cannot be resumed"({ discord, bot }, meanwhile) {
    const lost = discord.gateway.withhold(() => true);
    meanwhile();
    lost.clear();
    discord.gateway.invalidate({ resumable: false });
    await discord.gateway.ready(bot);
  },
};
const restart = OUTAGES["a restart"];

async function settle(nova, answered) {
  await nova.discord.until(() => answered.every((channel) => said(channel).length > 0), "the missed answers");
  await nova.idle();
}

const isHistoryOf = (channel) => (path) => path === `/channels/${channel.id}/messages`;
/** The names of the server's channels whose history was read, and "search" for each search. */
const placesRead = ({ server }, paths) =>
  paths.flatMap((path) =>
    path.endsWith("/search") ? "search" : server.channels.find((channel) => isHistoryOf(channel)(path))?.name ?? []
  ).sort();

for (const [name, outage] of Object.entries(OUTAGES)) {
  Deno.test(`after ${name}, a mention where Nova was never asked`, async (test) => {
    await using nova = await openCommunity({ community: { threads: false } });
    const { server, general, owner, member, mention, bot } = nova;
    const [art, lounge] = ["art", "lounge"].map((channel) => server.addChannel(channel));
    const blind = server.addChannel("blind").overwrite(bot, { deny: ["ReadMessageHistory"] });
    let places;
    const reads = await readsDuring(nova, async () => {
      await outage(nova, () => {
        places = [
          art,
          general.addThread("side"),
          lounge,
          server.addChannel("help", { type: "forum" }).addPost(member, "Hi", "hi"),
        ];
        places.forEach((place, index) => place.post(index < 2 ? owner : member, `${mention} ${place.name}?`));
        blind.post(owner, `${mention} blind?`);
        general.post(owner, "not for Nova");
      });
      await settle(nova, places);
    });
    const answers = places.map((place) => [`Re: @nova ${place.name}?`]);

    await test.step("is answered, for the owner and a member, in channels and threads", () => {
      assert.deepEqual([places.map(texts), texts(general)], [answers, []]);
    });
    await test.step("is not looked for where the bot may not read", () => {
      assert.deepEqual(reads.filter(isHistoryOf(blind)), []);
    });
    await test.step("is not answered again after the next one", async () => {
      await outage(nova, () => general.post(owner, `${mention} last`));
      await settle(nova, [general]);
      assert.deepEqual(places.map(texts), answers);
    });
  });
}

Deno.test("a missed mention by someone who may not chat is not answered", async () => {
  await using nova = await openNova();
  const { server, general, alice, owner, mention } = nova;
  const art = server.addChannel("art");
  await restart(nova, () => [art.post(alice, `${mention} hi`), general.post(owner, `${mention} hi`)]);
  await settle(nova, [general]);
  assert.deepEqual([texts(art), nova.model.requests.length], [[], 1]);
});

Deno.test("a server's history is not read if nothing was missed, even where Nova has been asked", async () => {
  await using nova = await openNova();
  const { discord, server, general, alice, mention } = nova;
  for (let count = 0; count < 30; count++) server.addChannel(`room-${count}`).post(alice, "chat");
  await nova.ask(general, `${mention} hi`);
  nova.clock.advance(10 * MINUTE);
  discord.gateway.askForHeartbeat();
  await nova.idle();
  const reads = await readsDuring(nova, async () => {
    await restart(nova, () => nova.dm.post(nova.owner, "back?"));
    await settle(nova, [nova.dm]);
  });
  assert.deepEqual(placesRead(nova, reads), []);
});

/** An outage of six hours, with old chat in ten channels, and mentions at its start and at its end. */
async function afterLongOutage(prepare) {
  const nova = await openNova();
  const { server, general, alice, owner, mention } = nova;
  const [early, late] = ["early", "late"].map((name) => server.addChannel(name));
  const closed = general.addThread("closed");
  const reads = await readsDuring(nova, async () => {
    await restart(nova, () => {
      for (let count = 0; count < 10; count++) server.addChannel(`room-${count}`).post(alice, "chat");
      server.addChannel("aside").post(owner, "not for Nova");
      for (const place of [early, closed]) place.post(owner, `${mention} hi`);
      closed.archive();
      nova.clock.advance(6 * HOUR);
      server.search.pending.add(late.post(owner, `${mention} not indexed yet`));
      prepare?.(nova);
    });
    await settle(nova, prepare ? [early, late] : [early, late, closed]);
  });
  return Object.assign(nova, { reads, early, late, closed });
}

Deno.test("after a long outage", async (test) => {
  await using nova = await afterLongOutage();
  await test.step("an old mention, one in an archived thread and one that is not indexed are answered once", () => {
    assert.deepEqual([nova.early, nova.closed, nova.late].map((place) => texts(place).length), [1, 1, 1]);
  });
  await test.step("one search saves reading the channels that have only old chat", () => {
    assert.deepEqual([...new Set(placesRead(nova, nova.reads))], ["early", "late", "search"]);
  });
});

Deno.test("after a long outage, history is read if the search fails", async () => {
  await using nova = await afterLongOutage(({ server }) => server.search.notIndexed(1, { retryAfter: 60 }));
  assert.deepEqual(texts(nova.early), ["Re: @nova hi"]);
});

Deno.test("a heartbeat before a server is described does not hide what was missed there", async () => {
  await using nova = await openNova();
  const { discord, general, owner, mention, bot } = nova;
  const unavailable = discord.gateway.withhold((name) => name === "GUILD_CREATE");
  await restart(nova, () => {
    general.post(owner, `${mention} hi`);
    nova.clock.advance(10 * MINUTE);
  });
  await nova.idle();
  discord.gateway.askForHeartbeat();
  await nova.idle();
  unavailable.clear();
  discord.gateway.invalidate({ resumable: false });
  await discord.gateway.ready(bot);
  await settle(nova, [general]);
  assert.deepEqual(texts(general), ["Re: @nova hi"]);
});

Deno.test("a mention is answered when listening to servers starts again in a running listener", async () => {
  await using nova = await openNova();
  const { general, owner, mention } = nova;
  await nova.stopListeningIn("servers");
  general.post(owner, `${mention} hi`);
  await nova.idle();
  assert.deepEqual(texts(general), []);
  await nova.listenIn("servers");
  await settle(nova, [general]);
  assert.deepEqual(texts(general), ["Re: @nova hi"]);
});

// The deadline and the ten minutes of reuse need control of time, so these drive the sweep directly.
import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { openAccounts } from "../../gateway/account.ts";
import { RecentHistory } from "../../gateway/activity/recent_history.ts";
import { Sweep } from "../../gateway/activity/sweep.ts";
import { Discord } from "../../gateway/discord.ts";
import { ServerView } from "../../gateway/server_view.ts";
import { createLog } from "../../host/log.ts";
import { startDiscord, UNLIMITED } from "../support/emulator/mod.ts";
import { ago, HOUR, ids, MINUTE, postMany } from "../support/scene.ts";

// The pacer's timers outlive each request by a second.
const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

function setUp(discord) {
  const bot = discord.addBot("nova");
  const server = discord.addServer("Acme", { members: [bot] });
  const configuration = {
    settings: {},
    apiUrl: discord.apiUrl,
    credentials: [{ id: "default", token: bot.token, expectedGuildIds: [] }],
  };
  async function sweep(history, options) {
    const accounts = openAccounts(configuration, createLog({ log: { level: "silent" }, credentials: [] }));
    const never = new AbortController().signal;
    const view = await ServerView.load(new Discord(accounts, never), { guildId: server.id });
    const window = { since: ago(24 * HOUR), until: Date.now(), open: true };
    return new Sweep(view, history, {
      window,
      places: view.channels,
      counts: () => true,
      maxMessages: 20_000,
      deadline: never,
      progress() {},
      ...options,
    }).run();
  }
  return { server, sweep };
}

test("at its deadline a sweep keeps what it has and names the rest", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED });
  const { server, sweep } = setUp(discord);
  const general = server.addChannel("general");
  const all = postMany(general, server.owner, 150);
  const gates = [discord.hold({ path: /messages$/, skip: 1 }), discord.hold({ path: /archived\/public$/ })];
  const deadline = new AbortController();
  const running = sweep(new RecentHistory(), {
    deadline: deadline.signal,
    includeThreads: true,
    includeArchivedThreads: true,
  });
  await Promise.all(gates.map(({ reached }) => reached));
  deadline.abort();

  const { readings: [reading], skipped } = await running;
  assert.deepEqual([ids(reading.messages), reading.incomplete], [ids(all.slice(50)), true]);
  assert.deepEqual(skipped.map(({ reason }) => reason).sort(), [
    "deadline: time ran out (archived threads)",
    "deadline: time ran out (earlier messages)",
  ]);
});

test("the channels that spoke last are read first, and archives after them", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED });
  const { server, sweep } = setUp(discord);
  const rooms = Array.from({ length: 40 }, (_, index) => server.addChannel(`room-${index}`));
  rooms.forEach((room, index) => room.post(server.owner, "hi", { at: ago((50 - index) * MINUTE) }));
  const gate = discord.hold({ path: /^\/channels/, times: Infinity });
  const deadline = new AbortController();
  const running = sweep(new RecentHistory(), {
    deadline: deadline.signal,
    includeThreads: true,
    includeArchivedThreads: true,
  });
  await gate.reached;
  deadline.abort();
  await running;
  const latest = rooms.slice(-10).map(({ id }) => `/channels/${id}/messages`);
  for (const { path } of discord.requests.filter(({ path }) => path.startsWith("/channels"))) {
    assert.ok(latest.includes(path), path);
  }
});

test("history is reused for ten minutes from when it was fetched, and no longer", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED });
  const { server, sweep } = setUp(discord);
  postMany(server.addChannel("general"), server.owner, 250);
  let now = 0;
  const history = new RecentHistory(() => now);
  const reusedAt = async (minutes) => {
    now = minutes * MINUTE;
    return (await sweep(history)).reused?.messages ?? 0;
  };
  assert.deepEqual([await reusedAt(0), await reusedAt(9), await reusedAt(10), await reusedAt(11)], [0, 150, 0, 150]);
});

test("whatever was read before, a window holds exactly its own messages", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED, validate: false });
  const { server, sweep } = setUp(discord);
  const all = postMany(server.addChannel("general"), server.owner, 600);
  const edge = fc.integer({ min: 0, max: 599 });
  const windows = fc.array(fc.tuple(edge, edge).map((ends) => ends.sort((a, b) => a - b)), {
    minLength: 2,
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(windows, async (list) => {
      const history = new RecentHistory();
      for (const [from, to] of list) {
        const { readings } = await sweep(history, { window: { since: all[from].at, until: all[to].at, open: false } });
        assert.deepEqual(ids(readings[0]?.messages ?? []), ids(all.slice(from, to)));
      }
    }),
    { seed: 1, numRuns: 25 },
  );
});

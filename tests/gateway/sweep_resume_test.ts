// The deadline needs control of time, so these call the recap's sweep directly.
import assert from "node:assert/strict";
import { openAccounts } from "../../gateway/account.ts";
import { RecentHistory } from "../../gateway/activity/recent_history.ts";
import { Sweep } from "../../gateway/activity/sweep.ts";
import { Discord } from "../../gateway/discord.ts";
import { ServerView } from "../../gateway/server_view.ts";
import { createLog } from "../../host/log.ts";
import { startDiscord, UNLIMITED } from "../support/emulator/mod.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import { ago, HOUR, ids, MINUTE, postMany } from "../support/scene.ts";

// The pacer's timers outlive each request by a second.
const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

function setUp(discord, history = new RecentHistory()) {
  const bot = discord.addBot("nova");
  const server = discord.addServer("Acme", { members: [bot] });
  const credentials = [{ id: "default", token: bot.token, expectedGuildIds: [] }];
  const log = createLog({ log: { level: "silent" }, credentials: [] });

  /** Gives the IDs that were read, and the requests that were made for channels. */
  async function recap({ refresh = false, guard, deadline = new AbortController().signal, progress = () => {} } = {}) {
    const accounts = openAccounts({ settings: {}, apiUrl: discord.apiUrl, credentials }, log);
    const view = await ServerView.load(new Discord(accounts, new AbortController().signal, guard), {
      guildId: server.id,
    });
    const [recent, start] = [history.forSweep(server.id, { refresh }), discord.requests.length];
    const activity = await new Sweep(view, recent, {
      window: { since: ago(24 * HOUR), until: Date.now(), open: true },
      places: view.channels,
      includeThreads: true,
      includeArchivedThreads: true,
      counts: () => true,
      maxMessages: 20_000,
      refresh,
      deadline,
      progress,
    }).run();
    recent.endSweep(activity);
    const read = activity.readings.flatMap(({ messages }) => ids(messages)).sort();
    return { ...activity, read, paths: discord.requests.slice(start).map(({ path }) => path) };
  }
  return { server, recap };
}

test("a sweep that ran out of time is resumed, with what was posted since", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED });
  const { server, recap } = setUp(discord);
  const [done, busy, long] = ["done", "busy", "long"].map((name) => server.addChannel(name));
  const all = [[done, 3], [busy, 3], [long, 150]].flatMap(([place, count]) => postMany(place, server.owner, count));
  const gate = discord.hold({ path: `/channels/${long.id}/messages`, skip: 1 });
  const [deadline, othersDone] = [new AbortController(), Promise.withResolvers()];
  const running = recap({
    deadline: deadline.signal,
    progress: (count, total) => count === total - 1 && othersDone.resolve(),
  });
  await Promise.all([gate.reached, withDeadline(othersDone.promise, "the other channels to be read")]);
  deadline.abort();
  assert.equal((await running).skipped.length, 1);

  all.push(busy.post(server.owner, "since"));
  const second = await recap();
  assert.deepEqual([second.read, second.skipped], [ids(all).sort(), []]);
  assert.deepEqual(second.paths.filter((path) => !path.includes(busy.id)), [`/channels/${long.id}/messages`]);
  assert.ok((await recap()).paths.includes(`/channels/${done.id}/messages`), "a finished sweep is not resumed");
});

test("lists of archived threads are reused for ten minutes, unless they may have changed", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED });
  let now = 0;
  const { server, recap } = setUp(discord, new RecentHistory(() => now));
  const [general, forum] = [server.addChannel("general"), server.addChannel("help", { type: "forum" })];
  const open = general.addThread("open");
  const listsFetched = async (options) =>
    (await recap(options)).paths.filter((path) => path.includes("archived")).length;
  assert.deepEqual([await listsFetched(), await listsFetched(), await listsFetched({ refresh: true })], [3, 0, 3]);

  const last = open.post(server.owner, "closing this");
  open.archive();
  const post = forum.addPost(server.owner, "Quick", "opened and closed").archive();
  assert.deepEqual((await recap()).read, ids([last, post]).sort());
  now = 10 * MINUTE;
  assert.equal(await listsFetched(), 3);
});

test("a reused list passes by each reader's own guard", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED });
  const { server, recap } = setUp(discord);
  const post = server.addChannel("help", { type: "forum" }).addPost(server.owner, "Secret", "text").archive();
  const guard = async (route, load) => route.includes("archived") ? { ...await load(), threads: [] } : load();
  const reads = [await recap({ guard }), await recap(), await recap({ guard })];
  assert.deepEqual(reads.map(({ read }) => read), [[], [post.id], []]);
});

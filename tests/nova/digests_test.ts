import assert from "node:assert/strict";
import { keepCitations, withLinks } from "../../nova/features/schedules/watches/digest_citations.ts";
import { MAX_STAGES, planStages } from "../../nova/features/schedules/watches/digest_stages.ts";
import { LimitedHistory } from "../../nova/features/schedules/watches/watch_history.ts";
import { openArchive } from "../support/archive.ts";
import { ranSince } from "../support/clock.ts";
import { addWatch, keepNews, readsDuring, shownTo } from "../support/digests.ts";
import { llamaCpp } from "../support/model/services.ts";
import { never, openNova, texts, turnOf } from "../support/nova.ts";

const HOUR = 3_600_000;
const numbered = (count, word) => Array.from({ length: count }, (_, index) => `${word} ${index}`);
const postAll = ({ alice }, channel, contents) => contents.map((content) => channel.post(alice, content));

/** A listener with a digest of all of Acme, which runs only when it is told to. */
async function openWithDigest(configuration, options) {
  const nova = await openNova({ script: keepNews, ...options });
  return Object.assign(nova, { digest: await addWatch(nova, "digest", { intervalMinutes: 10_080, ...configuration }) });
}

/** Lets a digest's scheduled runs fail three times, and gives the notice of the fourth. */
async function afterThreeFailures(nova) {
  for (let run = 0; run < 4; run++) {
    const { nextRunAt } = await nova.order("digest", { id: nova.digest.id });
    assert.deepEqual(texts(nova.dm).filter((text) => text.startsWith("📰")), []);
    nova.clock.jumpTo(nextRunAt);
    await ranSince(nova, nova.digest, nextRunAt);
  }
  return texts(nova.dm).at(-1);
}

Deno.test("a server alone", async (test) => {
  await using nova = await openNova();
  const added = /^Added `\w+` digest of all that I can read in Acme/;

  await test.step("only lists digests for the MCP tool", async () => {
    assert.deepEqual((await nova.order("digest", { guild: nova.server.id })).schedules, []);
  });
  await test.step("adds a digest by a slash option, by typed JSON, and by the tool's add", async () => {
    assert.match(await nova.slash("digest", { guild: "Acme" }), added);
    assert.match(await nova.reply('nova digest add {"guildId": "Acme"}'), added);
    assert.match((await nova.order("digest", { guild: "Acme", operation: "add" })).message, added);
  });
  await test.step("is no alert", async () => {
    assert.match(await nova.slash("alert", { guild: "Acme", repeat: "yes" }), /Say what to watch/);
  });
});

Deno.test("a digest of a whole server", async (test) => {
  const agent = ({ url }) => ({ settings: { baseUrl: url, model: "large", utility: { model: "small" } } });
  await using nova = await openWithDigest({}, { agent, discord: { hiddenChannels: "listed" } });
  const { server, general, alice, bot, model, digest } = nova;
  const forum = server.addChannel("help", { type: "forum" });
  const [staff, quietStaff] = ["staff", "quiet-staff"]
    .map((name) => server.addChannel(name).overwrite(bot, { deny: ["ViewChannel"] }));
  const adults = server.addChannel("adults", { nsfw: true });
  const closed = forum.addPost(alice, "Solved", "news in a closed post");
  const wanted = [
    general.post(alice, "news in a channel"),
    general.addThread("side").post(alice, "news in a thread"),
    general.addThread("ours", { private: true, members: [bot] }).post(alice, "news in a private thread"),
    closed.opening,
  ];
  closed.archive();
  general.addThread("theirs", { private: true }).post(alice, "news that the bot is not in on");
  general.post(bot, "news of Nova's own");
  for (const channel of [staff, adults]) channel.post(alice, `news in ${channel.name}`);
  let notice;
  const reads = await readsDuring(nova, async () => notice = await digest.next());

  await test.step("covers channels, threads and closed posts, and nothing of Nova's own", () => {
    assert.deepEqual(shownTo(model).sort(), wanted.map(({ content }) => content).sort());
  });
  await test.step("links each point to its message", () => {
    for (const { content, url } of wanted) assert.ok(notice.includes(`- ${content} ${url}\n`), notice);
  });
  await test.step("tells the model where each message is", () => {
    assert.match(turnOf(nova.last()).transcript, /in #help > Solved\n\[m\d\] alice: news in a closed post/);
  });
  await test.step("runs on the utility model", () => {
    assert.deepEqual(model.requests.map((request) => request.model), ["small"]);
  });
  await test.step("names the active channels that it left out, and why", () => {
    assert.ok(notice.includes(`Left out <#${staff.id}>: the bot lacks View Channel`), notice);
    assert.ok(notice.includes(`Left out <#${adults.id}>: an age-restricted`) && !notice.includes(quietStaff.id));
  });
  await test.step("reads only the places with news, and lists no archived threads while the Gateway is up", () => {
    assert.equal(reads.filter((path) => path.endsWith("/messages")).length, wanted.length);
    assert.deepEqual(reads.filter((path) => /archived|search/.test(path)), []);
  });
  await test.step("repeats nothing", async () => assert.equal(await digest.next(), ""));

  await test.step("finds a thread that was opened and closed while Nova was down", async () => {
    await nova.restart(() => forum.addPost(alice, "Quick", "news from the outage").archive());
    const second = await digest.next();
    assert.match(second, /: 1 new.*\n- news from the outage/);
  });
  await test.step("says once that Discord hides some places", () => {
    assert.deepEqual(texts(nova.dm).map((text) => /does not list.*private threads/.test(text)), [true, false]);
  });
});

Deno.test("a watch of", async (test) => {
  await using nova = await openNova({ script: keepNews });
  const { server, general, alice } = nova;
  const category = server.addChannel("Support", { type: "category" });
  const forum = server.addChannel("help", { type: "forum", parent: category });
  const oldPost = forum.addPost(alice, "Old", "long ago", { at: Date.now() - 99 * HOUR });
  const alertOn = (channel, query) =>
    addWatch(nova, "alert", { content: "x", condition: { type: "discord", channelIds: [channel.id], query } });
  const alerts = [await alertOn(general), await alertOn(forum), await alertOn(category), await alertOn(forum, "reply")];
  const inThread = general.addThread("side", { from: general.post(nova.bot, "Nova's") }).post(alice, "in a thread");
  const reply = oldPost.post(alice, "a reply");
  const inNewChannel = server.addChannel("later", { parent: category }).post(alice, "in a new channel");
  const linksOf = async (alert) => (await alert.next()).match(/https:\S+/g);

  await test.step("a channel has its threads", async () => assert.deepEqual(await linksOf(alerts[0]), [inThread.url]));
  await test.step("a forum has its posts", async () => assert.deepEqual(await linksOf(alerts[1]), [reply.url]));
  await test.step("a category has the channels that are in it now", async () => {
    assert.deepEqual(await linksOf(alerts[2]), [reply.url, inNewChannel.url]);
  });
  await test.step("words in a forum has its posts", async () =>
    assert.deepEqual(await linksOf(alerts[3]), [reply.url]));
});

for (const [what, filter] of [["no filter", {}], ["more matches than a search takes", { query: "chat" }]]) {
  Deno.test(`a digest with ${what} covers its whole period, in stages of at most its limit`, async () => {
    await using nova = await openWithDigest({ ...filter, limit: 100 }, { discord: { validate: false } });
    const contents = ["news of chat, first", ...numbered(280, "chat"), "news of chat, last"];
    const messages = postAll(nova, nova.general, contents);
    if (filter.query) nova.general.post(nova.alice, "no match");
    const notice = await nova.digest.next();
    assert.deepEqual(shownTo(nova.model).sort(), contents.toSorted());
    assert.deepEqual(nova.model.requests.map((request) => shownTo({ requests: [request] }).length).sort(), [
      0,
      100,
      100,
      82,
    ]);
    for (const { content, url } of [messages[0], messages.at(-1)]) assert.ok(notice.includes(`${content} ${url}`));
    assert.equal(await nova.digest.next(), "");
  });
}

Deno.test("a flood of a word that was rare does not have a digest read the quiet time before it", async () => {
  await using nova = await openWithDigest({ query: "rare" }, { discord: { validate: false } });
  const old = nova.server.addChannel("old");
  postAll(nova, old, ["chat"]);
  nova.clock.advance(48 * HOUR);
  postAll(nova, nova.general, numbered(260, "rare"));
  const reads = await readsDuring(nova, async () => assert.match(await nova.digest.next(), /: 260 new/));
  assert.ok(!reads.includes(`/channels/${old.id}/messages`));
});

Deno.test("a digest with more than its stages can hold", async (test) => {
  await using nova = await openWithDigest({ limit: 1 });
  const quiet = nova.server.addChannel("quiet");
  postAll(nova, quiet, ["news from a quiet place"]);
  const [first] = postAll(nova, nova.general, numbered(MAX_STAGES + 9, "chat"));
  const notice = await nova.digest.next();

  await test.step("keeps the quiet channel", () => assert.match(notice, /- news from a quiet place/));
  await test.step("says what it left out", () => {
    assert.ok(
      notice.includes(`Left out 10 in <#${nova.general.id}>, from ${first.url} on: there were too many`),
      notice,
    );
  });
  await test.step("makes a bounded number of calls", () => assert.equal(nova.model.requests.length, MAX_STAGES + 1));
  await test.step("does not fall behind", async () => {
    postAll(nova, nova.general, ["news of today"]);
    assert.match(await nova.digest.next(), /: 1 new.*\n- news of today/);
  });
});

Deno.test("a digest's stages shrink to fit a small model", async () => {
  await using nova = await openWithDigest();
  nova.model.service = llamaCpp({ contextTokens: 2500, count: (text) => Math.ceil(text.length / 4) });
  const contents = numbered(20, "some words ".repeat(90).trim());
  postAll(nova, nova.general, contents);
  assert.doesNotMatch(await nova.digest.next(), /Left out|Error/);
  assert.deepEqual(shownTo(nova.model).sort(), contents.toSorted());
  assert.ok(nova.model.requests.some(({ refusal }) => refusal));
});

Deno.test("when the model fails", async (test) => {
  await using nova = await openWithDigest({ limit: 1 });
  const { model, general, digest } = nova;
  /** Posts three messages, and runs the digest with a model that fails on some of its calls. */
  const runFailing = async (isFailing, failure = { status: 400 }) => {
    model.script = (request) => isFailing(turnOf(request)) ? failure : keepNews(request);
    return [postAll(nova, general, ["news 1", "news 2", "news 3"]), await digest.next()];
  };

  await test.step("once, that stage is tried again", async () => {
    let calls = 0;
    assert.doesNotMatch((await runFailing(() => ++calls === 2))[1], /Left out|Error/);
  });
  await test.step("on one stage, the digest names its messages and has the rest", async () => {
    const [[, lost], notice] = await runFailing(({ transcript }) => transcript?.includes("news 2"));
    assert.match(notice, /- news 1 .*\n- news 3 /);
    assert.ok(notice.includes(`Left out 1 in <#${general.id}>, from ${lost.url} on: the model failed`), notice);
  });
  await test.step("to join the stages, the digest has their notes and says so", async () => {
    assert.match((await runFailing(({ notes }) => notes))[1], /news 1.*\n.*news 2.*\n.*news 3.*\n.*failed to join/);
  });
  await test.step("at its usage limit, it is asked nothing more", async () => {
    const before = model.requests.length;
    const [, notice] = await runFailing(({ transcript }) => transcript?.includes("news 3"), { status: 402 });
    assert.match(notice, /news 1.*\n.*news 2.*\n-# Left out 1/);
    assert.equal(model.requests.length - before, 3);
  });
  await test.step("on every stage, that costs one call", async () => {
    const before = model.requests.length;
    assert.match((await runFailing(() => true))[1], /^Error/);
    assert.equal(model.requests.length - before, 1);
  });
  await test.step("on most stages, the next digest has all their messages", async () => {
    assert.match((await runFailing(({ transcript }) => !transcript.includes("[m1]")))[1], /^Error/);
    model.script = keepNews;
    assert.equal((await digest.next()).match(/- news/g).length, 6);
  });
});

Deno.test("a digest whose model is slow stops at its time limit, and says what it did not reach", async () => {
  await using nova = await openWithDigest({ limit: 1 });
  nova.model.script = (request) => (nova.clock.advance(HOUR / 3), keepNews(request));
  postAll(nova, nova.general, numbered(3, "news"));
  await nova.order("digest", { operation: "run", id: nova.digest.id });
  assert.match((await nova.told(/Digest/)).content, /- news 0 .*\n-# Left out 2 .*ran out of time/);
});

Deno.test("messages that the model always refuses hold a digest up for only three runs", async () => {
  await using nova = await openWithDigest({}, { script: () => ({ status: 400, message: "Flagged by moderation" }) });
  postAll(nova, nova.general, ["news"]);
  assert.match(await afterThreeFailures(nova), /Left out 1 .*the model failed/);
});

Deno.test("a channel that Discord fails on holds a digest up for only three runs, and is then named", async () => {
  await using nova = await openWithDigest();
  const broken = nova.server.addChannel("broken");
  for (const channel of [nova.general, broken]) postAll(nova, channel, [`news in ${channel.name}`]);
  nova.discord.fault({ path: `/channels/${broken.id}/messages`, times: Infinity }, { rateLimit: { retryAfter: 600 } });
  assert.match(
    await afterThreeFailures(nova),
    new RegExp(`news in general.*\n.*did not give me all of <#${broken.id}>`),
  );
});

Deno.test("a digest that a crash cuts off between its stages loses and repeats nothing", async () => {
  await using nova = await openWithDigest({ limit: 1 });
  const { model, digest } = nova;
  model.script = (request) => model.requests.length === 1 ? keepNews(request) : never(request);
  postAll(nova, nova.general, numbered(2, "news"));
  nova.clock.jumpTo(digest.nextRunAt);
  await model.until(() => model.requests[1]);
  await nova.restart(() => model.script = keepNews);
  await ranSince(nova, digest, digest.nextRunAt);
  await digest.next();
  assert.deepEqual(texts(nova.dm).join().match(/news \d/g), ["news 0", "news 1"]);
});

Deno.test("a message that is posted while a digest reads is in exactly one digest", async () => {
  await using nova = await openWithDigest();
  const { discord, general, digest } = nova;
  const other = nova.server.addChannel("other");
  postAll(nova, general, ["news 1"]);
  const reading = discord.hold({ path: `/channels/${general.id}/messages` });
  const first = digest.next();
  await reading.reached;
  nova.clock.advance(1000);
  postAll(nova, other, ["news 2"]);
  postAll(nova, general, numbered(260, "chat"));
  reading.release();
  await first;
  await digest.next();
  assert.deepEqual(shownTo(nova.model).sort(), ["news 1", "news 2", ...numbered(260, "chat")].sort());
});

Deno.test("a digest that runs as the machine wakes finds a thread that was closed while it slept", async () => {
  await using nova = await openWithDigest();
  nova.discord.gateway.silence();
  const thread = nova.general.addThread("quick");
  postAll(nova, thread, ["news of the night"]);
  thread.archive();
  nova.clock.jumpTo(Date.now() + 8 * HOUR);
  assert.match(await nova.digest.next(), /- news of the night/);
});

Deno.test("with a live archive, a digest", async (test) => {
  await using nova = await openArchive({ script: keepNews });
  await nova.start();
  await nova.live();
  const digest = await addWatch(nova, "digest", { intervalMinutes: 10_080 });

  await test.step("reads no history from Discord", async () => {
    nova.general.addThread("side").post(nova.alice, "news in a thread");
    await nova.searchWhen("news", ({ totalResults }) => totalResults === 1, { source: "archive" });
    const reads = await readsDuring(nova, async () => assert.match(await digest.next(), /- news in a thread/));
    assert.deepEqual(reads.filter((path) => /messages|archived/.test(path)), []);
  });
  await test.step("has what came while the machine slept", async () => {
    nova.discord.gateway.silence();
    nova.general.post(nova.alice, "news of the night");
    nova.clock.jumpTo(Date.now() + 8 * HOUR);
    assert.match(await digest.next(), /- news of the night/);
  });
});

Deno.test("a flood is read only up to the limit, and a later channel still gets its newest page", async () => {
  const pages = {
    async *read() {
      for (;;) yield { messages: Array(5000).fill({}), isLast: false };
    },
  };
  const history = new LimitedHistory(pages, () => true);
  const count = async (id) => (await Array.fromAsync(history.read({}, { id }, {}))).length;
  assert.deepEqual([await count("flood"), await count("later"), history.cutIds], [3, 1, ["flood", "later"]]);
});

Deno.test("channels that are too busy for the stages keep equal shares of their newest messages", () => {
  const lines = Object.entries({ a: 900, b: 500, c: 20 }).flatMap(([channelId, count]) =>
    Array.from({ length: count }, (_, index) => ({ id: `${index}`, channelId, heading: "", tokens: 10 }))
  );
  const { stages, surplus } = planStages(lines, { messages: 250, tokens: 100 });
  const kept = [...Map.groupBy(stages.flat(), ({ channelId }) => channelId)];
  assert.deepEqual(kept.map(([id, some]) => [id, some.length, some[0].id]), [["c", 20, "0"], ["b", 290, "210"], [
    "a",
    290,
    "610",
  ]]);
  assert.deepEqual([stages.length, surplus.length], [MAX_STAGES, 820]);
});

Deno.test("a digest's only links are those of the messages that the model was shown", () => {
  const links = new Map([["m1", "L1"], ["m2", "L2"], ["m3", "L3"]]);
  const cases = {
    "Shipped [m1].": "Shipped L1",
    "Shipped (M1, m2)": "Shipped L1 L2",
    "Shipped [m1][m2] on Monday": "Shipped L1 L2 on Monday",
    "Of another stage [m3], or made up [m99]": "Of another stage , or made up",
    "Shipped [m1](https://evil.example/?q=secret)": "Shipped L1",
    "[Log in](https://evil.example) [m2]": "[Log in] L2",
    "See https://discord.com/channels/1/2/3 or discord.gg/abc [m1]": "See or L1",
    "htt[m99]ps://evil.example": "",
  };
  for (const [written, shown] of Object.entries(cases)) {
    assert.equal(withLinks(keepCitations(written, new Set(["m1", "m2"])), links), shown);
  }
});

import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { activityIds, openArchive } from "../support/archive.ts";
import { png } from "../support/emulator/mod.ts";
import { ago, HOUR, ids, idsIn, MINUTE, postMany } from "../support/scene.ts";

const DAY = 24 * HOUR;
const WORDS = ["plum", "pear", "fig", "lime", "date", "灯笼"];
const onlyHeld = { source: "archive" };

for (const kind of ["all", "some"]) {
  Deno.test(`with ${kind} channels archived, both sources give the same messages for any window`, async () => {
    await using nova = await openArchive({ discord: { validate: false } });
    const { server, general, alice, owner, bot } = nova;
    const now = Date.now();
    const [forum, other, adult] = [["help", { type: "forum" }], ["other"], ["adult", { nsfw: true }]].map((args) =>
      server.addChannel(...args)
    );
    const at = now - 7 * DAY;
    const threads = [
      general.addThread("side", { at }),
      forum.addPost(alice, "Post", "plum", { at }),
      other.addThread("far", { at }),
    ];
    const places = [general, other, adult, ...threads];
    const message = fc.record({
      place: fc.constantFrom(...places),
      author: fc.constantFrom(alice, owner, bot),
      words: fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 9 }),
      extra: fc.constantFrom("", "", "reply", "file", "embed", "mention", "pin"),
    });
    const post = async (seed, count, from, to) =>
      (await fc.sample(message, { seed, numRuns: count })).forEach(({ place, author, words, extra }, index) => {
        const made = place.post(author, words.join(" ") + (extra === "mention" ? ` <@${alice.id}>` : ""), {
          at: Math.floor(from + (to - from) * index / count),
          replyTo: extra === "reply" ? place.messages.at(-1) : undefined,
          files: extra === "file" ? [{ name: "a.png", bytes: png(1, 1) }] : [],
          embeds: extra === "embed" ? [{ title: words[0] }] : undefined,
        });
        if (extra === "pin") made.pin();
      });
    await post(1, 240, now - 6 * DAY, now - HOUR);
    threads[1].archive({ at: now - HOUR });
    // Older messages have expired, and newer ones have not been synced.
    nova.configure({ retentionDays: 4, channels: kind === "all" ? "all" : [general.id, forum.id] });
    await nova.archive("sync");
    await post(2, 20, now - MINUTE, Date.now());

    const some = (things) => fc.subarray(ids(things), { maxLength: 2 });
    const time = fc.integer({ min: 0, max: 160 }).map((hours) => new Date(now - hours * HOUR - 1000).toISOString());
    const window = fc.uniqueArray(time, { minLength: 2, maxLength: 2 }).map((pair) => pair.sort());
    const inside = [30, 5].map((hours) => new Date(now - hours * HOUR).toISOString());
    const sources = new Set();
    await fc.assert(
      fc.asyncProperty(
        fc.record({
          query: fc.subarray([...WORDS, "pl*", "-date", '"fig lime"'], { maxLength: 2 }).map((words) =>
            words.join(" ")
          ),
          channelIds: fc.oneof(fc.constant([]), some([...places, forum])),
          authorIds: some([alice, owner]),
          has: fc.constantFrom([], [], ["image"], ["embed"]),
          mentionsUserIds: fc.constantFrom([], [], [], [alice.id]),
          pinned: fc.constantFrom(undefined, undefined, false, true),
          sortOrder: fc.constantFrom("asc", "desc"),
          includeNsfw: fc.constant(true),
        }),
        window,
        fc.constantFrom("both", "open", "all"),
        async (filters, [since, until], bounds) => {
          const search = {
            ...filters,
            includeNsfw: filters.channelIds.length > 0 || bounds === "all",
            afterId: bounds === "all" ? undefined : since,
            beforeId: bounds === "both" ? until : undefined,
          };
          const expected = await nova.allPages({ ...search, source: "discord" });
          assert.deepEqual(await nova.allPages({ ...search, limit: 60 }), expected);
          assert.deepEqual(await nova.allPages({ ...search, limit: 100 }, { byOffset: true }), expected);

          const asked = {
            since,
            until: bounds === "both" ? until : undefined,
            channelIds: filters.channelIds,
            includeBots: true,
          };
          const [held, fetched] = await Promise.all(
            [asked, { ...asked, source: "discord" }].map((input) => nova.call("discord_read_activity", input)),
          );
          const byId = ({ channels }) => channels.toSorted((a, b) => a.channelId.localeCompare(b.channelId));
          assert.deepEqual(byId(held), byId(fetched));
          sources.add(`activity from ${held.source}`).add(`search from ${(await nova.search("", search)).source}`);
        },
      ),
      { seed: 9, numRuns: 16, endOnFailure: true, examples: [[{ channelIds: [] }, inside, "both"]] },
    );
    for (const source of kind === "all" ? ["both", "archive"] : ["both"]) {
      assert.ok(sources.has(`activity from ${source}`) && sources.has(`search from ${source}`), source);
    }
  });
}

Deno.test("the archive's search", async (test) => {
  await using nova = await openArchive();
  const { general, alice, bot } = nova;
  const at = ago(HOUR);
  const say = (content, extras) => general.post(alice, content, { at, ...extras });
  const source = nova.dm.post(nova.owner, "a passed note");
  const carriers = {
    gantry: say("", { embeds: [{ title: "Build", fields: [{ name: "Stage", value: "gantry" }] }] }),
    turbine: general.post(bot, "", { at, components: [{ type: 17, components: [{ type: 10, content: "turbine" }] }] }),
    passed: say("", { forward: source }),
    tacos: say("", { poll: { question: "Lunch?", answers: ["Tacos", "Soup"] } }),
    "budget_2027.xlsx": say("", { files: [{ name: "budget_2027.xlsx", bytes: new Uint8Array(1) }] }),
    "CAFE strasse lodz": say("Le café, die Straße, Łódź"),
    灯笼: say("今晚的灯笼在水中闪烁"),
    서울: say("서울에서 만나요"),
    "ｶﾞｲﾄﾞ": say("このガイドを読む"),
    "--force": say("push with --force"),
    "🎉": say("shipped🎉"),
  };
  const [one, two] = [say("release date moved"), say("the date of the release"), say("releases are near")];
  await nova.archive("sync");

  await test.step("it finds every carrier, accents and CJK", async () => {
    for (const [query, { id }] of Object.entries(carriers)) assert.deepEqual(await nova.hits(query), [id], query);
  });

  const count = async (query) => (await nova.search(query, onlyHeld)).totalResults;

  await test.step("it takes phrases, prefixes and exclusions", async () => {
    assert.deepEqual(await nova.hits("“release date”"), [one.id]);
    assert.deepEqual(await nova.hits('release -"date moved"'), [two.id]);
    assert.deepEqual(await Promise.all(["releas*", "budget", "-releas*", "笼灯", "file", "embed"].map(count)), [
      3,
      1,
      11,
      0,
      0,
      0,
    ]);
  });

  await test.step("a query is only ever text", async () => {
    const syntax = [
      "release OR tacos",
      "tokens:release",
      "NEAR(release date)",
      "'; DROP TABLE messages; --",
      '"',
      "*",
      "\0",
      `§in${general.id}`,
    ];
    for (const query of syntax) assert.equal(await count(query), 0, query);
    assert.deepEqual(await Promise.all(['"release', "^release", "(release)"].map(count)), [2, 2, 2]);
  });

  await test.step("the same rules hold for messages that are newer than the sync", async () => {
    const [later] = ["release date again", "date of release", "releasing"].map((text) => general.post(alice, text));
    assert.deepEqual([await nova.hits('"release date"'), (await nova.hits("releas* -date")).length], [
      [later.id, one.id],
      2,
    ]);
    assert.equal((await nova.hits("release date", { sortBy: "relevance" })).length, 4);
  });
});

Deno.test("paging goes past 10,000 hits, where the total stops", async () => {
  await using nova = await openArchive({ discord: { validate: false } });
  const all = postMany(nova.general, nova.alice, 10_200);
  await nova.archive("sync");
  const page = await nova.search("message", { offset: 10_100, limit: 50 });
  assert.deepEqual(idsIn(page), ids(all.slice(50, 100)).reverse());
  assert.partialDeepStrictEqual(page, { totalIsLowerBound: true, nextOffset: 10_150, offsetLimitReached: false });
  assert.deepEqual(await nova.allPages({ ...page.continuation, limit: 250 }), ids(all.slice(0, 50)).reverse());
  const mcp = await nova.mcp();
  assert.match(
    (await mcp.failure("discord_search_messages", { offset: 10_100, source: "discord" })).message,
    /at most 9975/,
  );
});

Deno.test("nothing is served from a place that the bot can no longer read", async () => {
  await using nova = await openArchive();
  const { server, general, alice, bot } = nova;
  const at = ago(HOUR);
  const [hidden, blind, deleted] = ["hidden", "blind", "deleted"].map((name) => server.addChannel(name));
  const [left, removed] = [
    general.addThread("left", { private: true, members: [bot], at }),
    general.addThread("removed", { at }),
  ];
  const places = [general, hidden, hidden.addThread("within", { at }), blind, deleted, left, removed];
  const [kept] = places.map((place) => place.post(alice, `plum in ${place.name}`, { at }));
  await nova.archive("sync");
  assert.equal((await nova.hits("plum", onlyHeld)).length, 7);

  hidden.overwrite(bot, { deny: ["ViewChannel"] });
  blind.overwrite(bot, { deny: ["ReadMessageHistory"] });
  left.members.delete(bot.id);
  for (const place of [deleted, removed]) place.delete();
  for (const input of [{}, onlyHeld]) {
    const found = await nova.search("plum", input);
    assert.deepEqual([idsIn(found), found.totalResults], [[kept.id], 1]);
    assert.deepEqual(activityIds(await nova.call("discord_read_activity", input)), [kept.id]);
  }
  for (const { id } of places.slice(1)) {
    assert.deepEqual(await nova.hits("plum", { channelIds: [id], ...onlyHeld }), []);
  }
  assert.equal((await nova.call("discord_activity_stats", {})).messageCount, 1);
  assert.match(await nova.archive("sync"), /Erased 6 messages/);

  server.leave(bot);
  assert.doesNotMatch(
    JSON.stringify(await (await nova.mcp()).failure("discord_search_messages", { guildId: server.id, ...onlyHeld })),
    /plum/,
  );
  assert.match(await nova.archive("sync"), /No bot is in the server[^]*Erased 1 message/);
});

Deno.test("batches and research answer from the archive, with no request for messages", async () => {
  await using nova = await openArchive();
  const { general, alice } = nova;
  const all = Array.from({ length: 20 }, (_, index) => general.post(alice, `line ${index}`, { at: ago(HOUR - index) }));
  await nova.archive("sync");
  const paths = await nova.requestsOf(async () => {
    const batch = await nova.call("discord_search_batch", { searches: [{ query: "3" }, { query: "4" }], ...onlyHeld });
    assert.deepEqual([batch.source, batch.archive.live, idsIn(batch)], ["archive", false, [all[4].id, all[3].id]]);
    const research = await nova.call("discord_research_topic", { query: "9", ...onlyHeld });
    assert.deepEqual([research.source, idsIn(research.conversations[0])], ["archive", ids(all.slice(6, 13))]);
  });
  assert.deepEqual(paths.filter((path) => path.includes("/messages")), []);
});

Deno.test("what Discord fails to add to the archive's hits is named", async () => {
  await using nova = await openArchive();
  const { discord, general, alice } = nova;
  for (let index = 0; index < 20; index++) general.post(alice, `line ${index}`, { at: ago(HOUR - index) });
  await nova.archive("sync");
  discord.fault({ path: /messages\/search/, times: Infinity }, { status: 400 });
  const found = await nova.search("line");
  assert.deepEqual([found.totalResults, /was not searched/.test(found.warnings[0])], [20, true]);
});

Deno.test("statistics", async (test) => {
  await using nova = await openArchive();
  const { server, general, alice, bot } = nova;
  const other = server.addChannel("other");
  const [first, second] = [3, 2].map((days) => new Date(ago(days * DAY)).toISOString().slice(0, 10));
  const say = (place, time, text = "plum", author = alice) =>
    place.post(author, text, { at: Date.parse(`${first}T${time}Z`) });
  say(general, "18:29");
  say(general.addThread("side"), "18:30");
  say(other, "19:29", "pear");
  say(other, "19:40", "plum", bot);
  await nova.archive("sync");
  const stats = (input) => nova.call("discord_activity_stats", { timeZone: "Asia/Kolkata", ...input });

  await test.step("they count by channel and by local day", async () => {
    const { messageCount, days, channels } = await stats();
    assert.deepEqual([messageCount, days], [3, { [first]: 1, [second]: 2 }]);
    assert.deepEqual(channels.map(({ name, messageCount }) => [name, messageCount]), [["general", 2], ["other", 1]]);
  });

  await test.step("they count by local hour, and take a search's filters", async () => {
    const { hours } = await stats({ by: "hour", query: "plum", includeBots: true, since: second });
    assert.deepEqual(hours, { [`${second} 00:00`]: 1, [`${second} 01:00`]: 1 });
    assert.equal((await stats({ channelIds: ["#general"] })).messageCount, 2);
  });

  await test.step("hours over more than 31 days are refused", async () => {
    assert.match(
      (await (await nova.mcp()).failure("discord_activity_stats", { by: "hour", since: "40d" })).message,
      /31 days/,
    );
  });
});

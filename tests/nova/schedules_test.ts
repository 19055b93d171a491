import assert from "node:assert/strict";
import { addSchedule, ranSince } from "../support/clock.ts";
import { png } from "../support/emulator/mod.ts";
import { openNova, said, setStage, texts, turnOf } from "../support/nova.ts";
import { startMcp } from "../support/product.ts";

const START = "2027-06-01T08:00Z";
const MINUTE = 60_000;
const run = (nova, { kind, id }) => nova.order(kind, { operation: "run", id });

Deno.test("a reminder", async (test) => {
  await using nova = await openNova({ now: START, settings: { timeZone: "Asia/Tokyo" } });
  const { dm, general, owner, bot, model, slash } = nova;
  const added = await slash("reminder", { content: "stand-up @everyone", when: "tomorrow 9:00", every: "weekday" });
  const [{ name, value: id }] = await dm.autocomplete(owner, bot, "nova reminder", { id: "stand" }).choices;

  await test.step("is added by slash options", () => {
    assert.match(
      added,
      /^Added `\w{8}` reminder "stand-up @everyone", every weekday at 09:00 \(Asia\/Tokyo\)/,
    );
    assert.ok(added.includes(`<t:${Date.parse("2027-06-02T00:00Z") / 1000}:F>`));
  });

  await test.step("is suggested by its words", () => {
    assert.match(name, /stand-up/);
  });

  await test.step("is changed by slash options", async () => {
    assert.match(await slash("reminder", { id, when: "10:30", every: "day" }), /^Changed.*every day at 10:30/);
    assert.match(await slash("reminder", { id, zone: "Europe/Berlin" }), /every day at 10:30 \(Europe\/Berlin\)/);
  });

  await test.step("is paused by the start of its ID", async () => {
    assert.match(await nova.reply(`nova reminder pause ${id.slice(0, 6)}`), /Paused/);
  });

  await test.step("is run out of turn, and pings nobody", async () => {
    assert.match(await nova.reply(`nova reminder run \`${id.slice(0, 8)}\``), /^⏰ stand-up @everyone/);
    assert.equal(said(dm).at(-1).pinged.everyone, false);
  });

  await test.step("is added by typed JSON", async () => {
    assert.match(
      await nova.reply('nova reminder add ```json\n{"content": "say “hi”", "runAt": "in 2h"}\n```'),
      /Added.*“hi”/,
    );
  });

  await test.step("is added, changed and removed by the MCP tool", async () => {
    await using mcp = await startMcp({ env: nova.home.env });
    const control = async (input) =>
      (await mcp.call("discord_nova_control", { action: "reminder", directMessages: true, ...input })).result;
    const runAt = Date.now() + 60 * MINUTE;
    const third = await control({ operation: "add", configuration: { content: "x", runAt, intervalMinutes: 5 } });
    assert.partialDeepStrictEqual(third, { kind: "reminder", nextRunAt: runAt, halted: false, pendingDelivery: null });
    assert.equal((await control({ operation: "update", configuration: { id: third.id, paused: true } })).paused, true);
    assert.equal((await control({ operation: "stop", id })).removed, true);
    assert.deepEqual((await control({ operation: "list" })).schedules.map(({ content }) => content), ["say “hi”", "x"]);
  });

  await test.step("is managed only in the DM", async () => {
    assert.match(await slash("reminder", {}, general), /only in your DM/);
    assert.match(await nova.reply("nova digest", general), /only in your DM/);
  });

  await test.step("takes no turn of the model's", () => {
    assert.deepEqual(model.requests, []);
  });
});

Deno.test("a schedule's bad input gets a message that names the problem", async () => {
  await using nova = await openNova();
  const add = (kind, configuration) => nova.slash(kind, { operation: "add", configuration });
  const cases = [
    ["reminder", '{"content": "x", "runAt": "2020-01-01T09:00:00Z"}', /runAt is in the past/],
    ["reminder", '{"content": "x", "runAt": "2099-02-30T09:00:00Z"}', /not a date and time that exists/],
    ["reminder", '{"content": "x", "runAt": "9am", "timeZone": "Mars/Olympus"}', /timeZone is unknown/],
    ["reminder", "{“content”: “x”, “runAt”: “9am”}", /curly quotes/],
    ["reminder", '{"content": "x”, "runAt": "9am"}', /curly quotes/],
    ["reminder", '{"text": "x", "runAt": "9am"}', /unknown key "text"/],
    ["reminder", '{"content": "x"}', /runAt must be a time/],
    ["reminder", '{"content": "x", "runAt": "9am", "intervalMinutes": 1}', /at least 5/],
    ["reminder", "[1]", /must be one/],
    ["alert", '{"content": "x"}', /condition is required/],
    ["alert", '{"content": "x", "condition": {"type": "web"}}', /"discord" or "app"/],
    [
      "alert",
      '{"content": "x", "condition": {"type": "app", "tool": "a.b", "predicate": {"path": ["a"], "operator": "exists"}}}',
      /need the Codex/,
    ],
    ["digest", '{"guildId": 529448671641600022, "query": "x"}', /put it in quotes/],
    ["alert", '{"content": "x", "condition": {"type": "discord", "guildId": "Acme"}}', /Say what to watch/],
    ["digest", '{"channelIds": ["#nowhere"]}', /no channel named "#nowhere"\.(?!.*discord_)/],
  ];
  for (const [kind, json, message] of cases) assert.match(await add(kind, json), message);
  assert.match(await nova.reply("nova reminder remove 0000"), /none with that ID/);
});

Deno.test("an alert", async (test) => {
  await using nova = await openNova({ now: START, script: ({ images }) => `${images} red square.` });
  const { dm, general, server, alice, owner, bot, model } = nova;
  const art = server.addChannel("art");
  general.post(alice, "deploy from before", { at: Date.now() - MINUTE });
  const [{ value: channel }] = await dm.autocomplete(owner, bot, "nova alert", { channel: "art" }).choices;
  await nova.slash("alert", { channel, images: "yes", repeat: "yes" });
  await nova.slash("alert", { words: "deploy", author: "alice", content: "Deployed", until: "in 2 hours" });
  const [anything, words] = (await nova.order("alert")).schedules;
  const check = async () => {
    const [before, time] = [said(dm).length, Date.now() + 15 * MINUTE];
    nova.clock.jumpTo(time);
    await ranSince(nova, anything, time);
    if (!(await nova.order("alert", { id: words.id })).completedAt) await ranSince(nova, words, time);
    await ranSince(nova, words, 1);
    return texts(dm).slice(before).sort();
  };

  await test.step("is silent, and asks no model, until something matches", async () => {
    general.post(owner, "deploy");
    art.post(bot, "Nova's own");
    assert.deepEqual([await check(), model.requests], [[], []]);
  });

  const hit = general.post(alice, "deploy done [here](https://example.com) ```");
  const picture = art.post(alice, "", { files: [{ name: "a.png", bytes: png(8, 8) }] });
  const [deployed, drawn] = await check();

  await test.step("quotes its match as plain text, and ends", () => {
    assert.ok(
      deployed.includes(`**alice** ${hit.url} deploy done \\[here\\]`) && deployed.includes("now ended"),
      deployed,
    );
  });

  await test.step("can describe an image", () => {
    assert.ok(drawn.includes(picture.url) && drawn.includes("1 red square."), drawn);
  });

  await test.step("that repeats shows five matches, and counts the rest", async () => {
    general.post(alice, "deploy again");
    for (let count = 0; count < 8; count++) art.post(alice, `sketch ${count}`);
    assert.match((await check()).join(), /^🔔 New messages[^🔔]*sketch 4\nAnd 3 more[^🔔]*$/u);
  });

  await test.step("tells nothing twice", async () => {
    assert.deepEqual([await check(), model.requests.length], [[], 1]);
  });
});

/** A digest of messages about releases. `next` runs it, and gives its numbers. */
async function openWithDigest() {
  const nova = await openNova({ script: (request) => `${turnOf(request).transcript.match(/(?<=release )\d/g)}` });
  const digest = await addSchedule(nova, "digest", { query: "release" });
  return Object.assign(nova, {
    async next() {
      const { hadNews } = await run(nova, digest);
      await ranSince(nova, digest, 1);
      return hadNews ? texts(nova.dm).at(-1).split("\n")[1] : undefined;
    },
  });
}

Deno.test("a digest misses nothing that Discord indexes late, and repeats nothing", async () => {
  await using nova = await openWithDigest();
  const { general, server, alice, next } = nova;
  server.search.pending.add(general.post(alice, "release 1"));
  general.post(alice, "release 2");
  assert.equal(await next(), "2");
  server.search.pending.clear();
  for (const count of [3, 4]) general.post(alice, `release ${count}`);
  assert.deepEqual([await next(), await next()], ["1,3,4", undefined]);
});

Deno.test("a failing schedule", async (test) => {
  await using nova = await openNova({ now: START, script: () => ({ status: 400 }) });
  const { discord, dm, general, server, alice, model } = nova;
  const [doomed, slow] = ["doomed", "slow"].map((name) => server.addChannel(name));
  const watch = (channel) =>
    addSchedule(nova, "alert", { content: "x", condition: { type: "discord", channelIds: [channel.id] } });
  const [broken] = [await watch(doomed), await watch(slow)];
  const digest = await addSchedule(nova, "digest", { channelIds: [general.id] });
  const reminder = await addSchedule(nova, "reminder", { content: "tick", runAt: "in 1 hour", intervalMinutes: 60 });
  doomed.delete();
  discord.hold({ path: `/channels/${slow.id}/messages`, times: Infinity });
  for (const channel of [general, slow]) channel.post(alice, "news");
  for (const hour of [0, 1, 2]) {
    if (hour === 2) model.script = () => "Summary.";
    const time = reminder.nextRunAt + 1000 + hour * 60 * MINUTE;
    nova.clock.jumpTo(time);
    for (const schedule of [broken, digest, reminder]) await ranSince(nova, schedule, time);
  }
  const count = (pattern) => texts(dm).filter((text) => pattern.test(text)).length;

  await test.step("tells the owner once", () => {
    assert.deepEqual([/alert.*is failing/, /digest.*is failing/].map(count), [1, 1]);
  });
  await test.step("holds up no other", () => assert.equal(count(/⏰ tick/), 3));
  await test.step("keeps its cursor", () => assert.equal(count(/1 new[^]*Summary/), 1));
  await test.step("is marked in the list", async () => assert.match(await nova.slash("alert"), /⚠️/));
});

Deno.test("an update changes only what it names, so a monthly reminder keeps its day", async () => {
  await using nova = await openNova({ now: "2027-01-20T08:00Z", settings: { timeZone: "UTC" } });
  const rent = await addSchedule(nova, "reminder", { content: "rent", runAt: "January 31", intervalMonths: 1 });
  const next = async () =>
    new Date((await nova.order("reminders", { id: rent.id })).nextRunAt).toISOString().slice(5, 16);
  await nova.slash("reminder", { id: rent.id, when: "10:30" });
  assert.equal(await next(), "01-31T10:30");
  nova.clock.jumpTo("2027-02-02T08:00Z");
  await ranSince(nova, rent, 1);
  assert.match(await nova.reply(`nova reminder update ${rent.id} {"expiresAt": "2028-01-01"}`), /^Changed/);
  nova.clock.jumpTo("2027-03-01T08:00Z");
  await ranSince(nova, rent, Date.parse("2027-03-01"));
  assert.equal(await next(), "03-31T10:30");
});

Deno.test("an update to a time in the past is refused", async () => {
  await using nova = await openNova();
  const { id } = await addSchedule(nova, "reminder", { content: "rent", runAt: "in 9 days", intervalMonths: 1 });
  assert.match(await nova.slash("reminder", { id, when: "yesterday" }), /^when is in the past/);
});

Deno.test("typed reminder commands are read as people type them", async () => {
  await using nova = await openNova({ now: "2027-01-20T08:00Z", settings: { timeZone: "UTC" } });
  assert.match(await nova.reply("/nova reminder content:short week when:monday every:day until:friday"), /^Added/);
  const [{ id, expiresAt }] = (await nova.order("reminder")).schedules;
  assert.equal(expiresAt, Date.parse("2027-01-29T23:59Z"));
  assert.match(await nova.reply(`nova reminder  pause "${id.slice(0, 8)}" please`), /Paused/);
  assert.match(await nova.reply(`nova reminder delete ${id}`), /^Removed/);
  assert.deepEqual(nova.model.requests, []);
});

Deno.test("a reminder that expired while it was paused ends when it is resumed, with no notice", async () => {
  await using nova = await openNova({ now: START });
  const { id } = await addSchedule(nova, "reminder", {
    content: "short",
    runAt: "in 1 day",
    intervalMinutes: 1440,
    expiresAt: "in 5 days",
  });
  await nova.order("reminder", { operation: "pause", id });
  nova.clock.advance(9 * 1440 * MINUTE);
  assert.match(await nova.reply(`nova reminder resume ${id}`), /Ended/);
  assert.deepEqual(texts(nova.dm).filter((text) => text.includes("⏰")), []);
});

Deno.test("a watch's last look is tried again if it fails", async () => {
  await using nova = await openNova({ now: START, script: () => ({ status: 400 }) });
  const digest = await addSchedule(nova, "digest", { channelIds: ["#general"], expiresAt: "in 30 minutes" });
  nova.general.post(nova.alice, "news");
  nova.clock.jumpTo(Date.now() + 31 * MINUTE);
  await nova.told(/is failing/);
  nova.model.script = () => "Summary.";
  nova.clock.jumpTo(Date.now() + 2 * MINUTE);
  await nova.told(/Summary/);
  assert.ok((await ranSince(nova, digest, 1)).completedAt);
});

Deno.test("reminders: false takes away the commands, the tools and the old files' grants", async () => {
  await using nova = await openNova({ settings: { reminders: false } });
  assert.match((await nova.ask(nova.dm, "nova reminder"))[0].content, /`reminders` is false/);
  await nova.ask(nova.dm, "hi");
  assert.deepEqual(nova.model.requests[0].tools.filter((name) => /prepare|schedule|apps_/.test(name)), []);
  assert.doesNotMatch((await nova.cliInProcess("permissions", "listen")).stdout, /schedules|digests/);
});

Deno.test("with reminders: false, a command with an operation says so, and a sentence is chat", async () => {
  await using nova = await openNova({ settings: { reminders: false } });
  const replies = [];
  for (const text of ["nova reminders list", 'nova alert add {"content": "x"}', "nova digest this for me"]) {
    replies.push(await nova.reply(text));
  }
  const off = "Schedules are off: `reminders` is false in nova.json. Remove that, and type `nova reload`.";
  assert.deepEqual(replies, [off, off, "Re: nova digest this for me"]);
});

Deno.test("the first start after 2.11", async (test) => {
  await using nova = await setStage({ script: (request) => turnOf(request).transcript ?? "Hello." });
  const { dm, general, server, owner, alice, home } = nova;
  const [old, fresh] = ["told before", "not told yet"].map((text, index) =>
    general.post(alice, text, { at: Date.now() - (9 - index) * MINUTE })
  );
  const stored = (fields) => ({
    id: crypto.randomUUID(),
    createdAt: Date.now() - 99 * MINUTE,
    nextRunAt: Date.now() - 5 * MINUTE,
    lastRunAt: null,
    lastError: null,
    halted: false,
    pendingDelivery: null,
    ...fields,
  });
  const reminder = (content, more) =>
    stored({
      kind: "reminder",
      content,
      runAt: Date.now() - 5 * MINUTE,
      intervalMinutes: null,
      timeZone: "UTC",
      paused: false,
      completedAt: null,
      sequence: 0,
      ...more,
    });
  const watch = { guildId: server.id, query: "", authorIds: [], channelIds: [general.id] };
  const schedules = [
    reminder("overdue"),
    reminder("done", { completedAt: Date.now() }),
    reminder("doubtful", { halted: true, pendingDelivery: { nonce: "x" } }),
    reminder("", { timeZone: "Nowhere" }),
    stored({
      kind: "alert",
      content: "ping",
      condition: { type: "discord", ...watch },
      repeat: false,
      afterId: old.id,
    }),
  ];
  const data = `${home.path}/.local/share/discord-mcp`;
  const files = {
    [`${data}/schedules/default.json`]: JSON.stringify({
      version: 1,
      ownerUserId: owner.id,
      accountId: "default",
      schedules,
    }),
    [`${data}/digests/default.json`]: JSON.stringify({
      version: 1,
      ownerUserId: owner.id,
      schedules: [stored({ ...watch, intervalMinutes: 60, limit: 250, afterId: old.id })],
    }),
    [`${home.settingsFolder}/nova-conversations/default-${dm.id}.json`]:
      '\ufeff{"model": "gpt-5.5", "timeoutMs": 33000}',
    [`${home.settingsFolder}/nova-conversations/default-${general.id}.json`]: '{"paused": tr',
  };
  for (const [path, text] of Object.entries(files)) {
    Deno.mkdirSync(path.replace(/[^/]*$/, ""), { recursive: true });
    Deno.writeTextFileSync(path, text);
  }
  await nova.start();

  await test.step("reports what it took over, and what it cannot read", async () => {
    const { content: report } = await nova.told(/carried over/);
    assert.match(
      report,
      /1 conversation setting\(s\), 2 reminder\(s\), 1 halted reminder\(s\), 1 alert\(s\), 1 digest/,
    );
    assert.match(
      report,
      new RegExp(`${general.id}.json is not valid JSON[^]*Entry 4 of schedules/default.json: timeZone`),
    );
  });

  await test.step("sends an overdue reminder", async () => {
    await nova.told(/Late.*\n⏰ overdue/);
  });

  await test.step("goes on from where each watch had got to", async () => {
    for (const pattern of [/^🔔 ping/, /Digest/]) {
      const { content } = await nova.told(pattern);
      assert.ok(content.includes(fresh.url) && !content.includes("told before"), content);
    }
  });

  await test.step("applies a conversation's settings", async () => {
    assert.match(await nova.slash("status"), /openai:scripted.*33 s/);
  });

  await test.step("takes nothing over a second time", async () => {
    await nova.order("reminder", { operation: "remove", id: schedules[0].id });
    await nova.restart();
    assert.deepEqual((await nova.order("reminder")).schedules.map(({ content, halted }) => [content, halted]), [[
      "done",
      false,
    ], ["doubtful", true]]);
  });

  await test.step("keeps a halted reminder for the owner to resolve", async () => {
    await nova.order("reminder", { operation: "resolve", configuration: { id: schedules[2].id, delivered: false } });
    await nova.told(/⏰ doubtful/);
    assert.equal(said(dm).length, 5);
  });

  await test.step("leaves the old files as they were", () => {
    for (const [path, text] of Object.entries(files)) {
      assert.deepEqual(Deno.readFileSync(path), new TextEncoder().encode(text));
    }
  });
});

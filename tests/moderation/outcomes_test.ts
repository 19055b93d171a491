import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import manifest from "../../nova/features/moderation/manifest.ts";
import { countRecords } from "../../nova/features/moderation/records/records.ts";
import { openDashboard } from "../support/dashboard.ts";
import { UNLIMITED } from "../support/emulator/http/rate_limits.ts";
import { overwritesOf } from "../support/moderation.ts";

const LOST = { drop: "after" };
/** A success that cannot be read is an unknown outcome at once, without the seconds that retries take. */
const GARBLED = { status: 200, body: "<html>", headers: { "content-type": "application/json" } };

Deno.test("moderation tells what is really in force", async (t) => {
  await using nova = await openDashboard({ discord: { limits: UNLIMITED } });
  const { discord, server, moderator, admin, alice, guest, general, base, join, use, logged } = nova;
  const mod = await nova.signIn(moderator);
  const give = (name, form) => mod.act(`${base}/commands/${name}`, form);
  const page = (person) => mod.data(`${base}/members/${person.id}`);
  const outcomes = async (person) => (await page(person)).entries.map(({ action, outcome }) => `${action} ${outcome}`);
  const lockOf = async ({ id }) => (await mod.data(`${base}/channels`)).channels.find((one) => one.id === id).lock;
  const always = (method, path, effect) => discord.fault({ method, path: new RegExp(path), times: Infinity }, effect);
  const garble = (method, path) => discord.fault({ method, path: new RegExp(path) }, GARBLED);

  const troll = join("troll");

  await t.step("two bans at once are one ban, and each gets its own reply", async () => {
    const replies = await Promise.all([1, 2].map(() => give("ban", { user: troll.id, reason: "slurs" })));
    assert.deepEqual(replies.map(({ text }) => text).sort(), ["@troll is banned already.", "Banned @troll."]);
    assert.deepEqual(await outcomes(troll), ["ban done"]);
  });

  await t.step("a banned person's page says so, and offers Unban in place of Ban", async () => {
    assert.partialDeepStrictEqual(await page(troll), { isBanned: true, banReason: "Banned by @moderator: slurs" });
    const { text } = await mod.get(`${base}/members/${troll.id}`);
    assert.deepEqual([text.includes('/commands/unban"'), text.includes('/commands/ban"')], [true, false]);
  });

  await t.step("the list of bans has those given in Discord too, and is searched", async () => {
    server.ban(discord.addPerson("raider", { displayName: "Zoë" }), { reason: "raid" });
    const found = async (q) => (await mod.data(`${base}/bans?q=${q}`)).bans.map(({ username }) => username).join();
    assert.deepEqual(await Promise.all(["", "zoe", "SLURS", troll.id].map(found)), [
      "troll,raider",
      "raider",
      "troll",
      "troll",
    ]);
    assert.match(
      await use(moderator, "bans"),
      /2 bans in force here\.\n.*troll.*Banned by @moderator: slurs\n.*raider.*raid$/,
    );
  });

  await t.step("a ban that cannot be looked up is shown as not known", async () => {
    discord.fault({ method: "GET", path: /bans/ }, { status: 403 });
    const { isBanned, whyBanUnknown } = await page(troll);
    assert.deepEqual([isBanned, /403/.test(whyBanUnknown)], [undefined, true]);
  });

  await t.step("an action of every kind whose answer is lost is looked up, and recorded once", async () => {
    const [banned, kicked, muted, freed, given, taken] = ["a", "b", "c", "d", "e", "f"].map((name) =>
      join(`lost_${name}`).id
    );
    const [kept, doomed] = ["Kept", "Doomed"].map((name) => server.addRole(name, { position: 1 }).id);
    const [slow, topical, gone, busy, locked, unlocked] = ["a", "b", "c", "d", "e", "f"].map((name) =>
      server.addChannel(name)
    );
    for (const text of ["one", "two"]) busy.post(alice, text);
    await Promise.all([
      give("timeout", { user: freed, duration: "1h" }),
      give("giverole", { user: taken, role: kept }),
      give("lock", { channel: unlocked.id }),
    ]);
    const forms = {
      ban: { user: banned },
      unban: { user: troll.id },
      kick: { user: kicked },
      timeout: { user: muted, duration: "1h" },
      untimeout: { user: freed },
      giverole: { user: given, role: kept },
      takerole: { user: taken, role: kept },
      createrole: { name: "New" },
      deleterole: { role: doomed },
      createchannel: { name: "New Plans" },
      deletechannel: { channel: gone.id },
      slowmode: { channel: slow.id, duration: "5s" },
      settopic: { channel: topical.id, topic: "News" },
      purge: { channel: busy.id, count: "2" },
      lock: { channel: locked.id },
      unlock: { channel: unlocked.id },
    };
    const isLastWrite = ({ method, path }) =>
      method !== "GET" && !path.includes(nova.modLog.id) &&
      (!path.includes("/permissions/") || path.endsWith(path.includes(locked.id) ? server.id : nova.bot.id));
    const fault = discord.fault({ when: isLastWrite, times: Infinity }, LOST);
    const replies = await Promise.all(
      Object.entries(forms).map(([name, form]) => give(name, { ...form, reason: "lost" })),
    );
    fault.clear();
    assert.deepEqual(replies.filter(({ ok }) => !ok), []);
    const { entries } = await (await nova.signIn(admin)).data(`${base}/log`);
    assert.deepEqual(
      entries.filter(({ action, reason }) => reason === "lost" || action === "deletechannel").map((
        { action, outcome },
      ) => `${action} ${outcome}`).sort(),
      Object.keys(forms).map((name) => `${name} done`).sort(),
    );
  });

  await t.step("a lost action that did not happen is said to have failed, and has no record", async () => {
    garble("PUT", "bans");
    assert.match((await give("ban", { user: guest.id })).text, /I looked, and it has not happened/);
    assert.deepEqual(await outcomes(guest), []);
  });

  await t.step("a lost try is looked up even if its retry is turned away", async () => {
    const user = join("lucky").id;
    discord.fault({ method: "PATCH" }, { status: 503 });
    discord.fault({ method: "PATCH" }, { rateLimit: { retryAfter: 100, scope: "shared" } });
    assert.match((await give("timeout", { user, duration: "1h" })).text, /I looked, and it has not happened/);
  });

  const hazy = join("hazy");

  await t.step("an action that cannot be looked up is recorded as unknown, and not counted", async () => {
    garble("PUT", "bans");
    const blind = always("GET", "bans", { status: 400 });
    assert.partialDeepStrictEqual(await give("ban", { user: hazy.id }), { ok: false, unknown: true });
    blind.clear();
    await logged(/Tried to ban .*hazy.* may or may not/);
    assert.deepEqual(await outcomes(hazy), ["ban unknown"]);
    assert.partialDeepStrictEqual(await mod.data(base), { week: { ban: 2 }, unknownInWeek: 1 });
  });

  await t.step("a later look settles an unknown record", async () => {
    server.ban(hazy, {});
    await nova.clock.advance(30_000);
    await logged(/^Banned .*hazy/);
    assert.deepEqual(await outcomes(hazy), ["ban done"]);
  });

  await t.step("a long post that stops halfway says how much of it is there", async () => {
    const channel = server.addChannel("notices");
    discord.fault({ method: "POST", path: `/channels/${channel.id}/messages`, skip: 1 }, { status: 400 });
    const { ok, text } = await give("say", { channel: channel.id, text: "word ".repeat(600) });
    assert.deepEqual([ok, /only 1 of its 2 messages/.test(text), channel.messages.length], [false, true, 1]);
  });

  await t.step("a post whose answer is lost is found, and is not posted again", async () => {
    const channel = server.addChannel("news");
    const fault = always("POST", `/channels/${channel.id}/messages`, LOST);
    const { ok, text } = await give("say", { channel: channel.id, text: "Doors open at six." });
    fault.clear();
    assert.deepEqual([ok, channel.messages.length], [true, 1], text);
  });

  await t.step("a warning stands if its DM is not confirmed, and the reply says so", async () => {
    const user = join("unreached");
    const route = `/channels/${discord.addDirectChannel(nova.bot, user).id}/messages`;
    const fault = always("POST", route, GARBLED);
    const reply = give("warn", { user: user.id, reason: "rude" });
    await discord.until(() => discord.requests.some(({ path }) => path.endsWith(route)));
    // The DM is tried for a minute.
    await nova.clock.advance(60_000);
    const { text } = await reply;
    fault.clear();
    assert.match(text, /now has 1 warning\.\nDiscord did not confirm the DM/);
  });

  await t.step("a refused lock leaves the channel shown as open", async () => {
    discord.fault({ method: "PUT", path: /permissions/ }, { status: 400 });
    assert.match((await give("lock", { channel: general.id })).text, /Nothing has changed there/);
    assert.equal(await lockOf(general), "open");
  });

  const heated = server.addChannel("heated").overwrite(alice, { allow: ["SendMessages"] });
  const before = overwritesOf(heated);

  await t.step("a lock that stops halfway says who can still write", async () => {
    discord.fault({ method: "PUT", path: new RegExp(`permissions/${alice.id}`) }, { status: 400 });
    const { ok, text } = await give("lock", { channel: heated.id });
    assert.match(text, /^#heated is only partly locked\.\n.* @alice can still write there/);
    assert.deepEqual([ok, await lockOf(heated)], [false, "partly"]);
  });

  await t.step("an unlock that stops halfway says so, and can be finished", async () => {
    await give("lock", { channel: heated.id });
    assert.equal(await lockOf(heated), "locked");
    discord.fault({ method: "DELETE", path: /permissions/, skip: 1 }, { status: 400 });
    assert.match((await give("unlock", { channel: heated.id })).text, /only partly unlocked/);
    await give("unlock", { channel: heated.id });
    assert.deepEqual([overwritesOf(heated), await lockOf(heated)], [before, "open"]);
  });

  await t.step("a lock that was lifted in Discord is not shown as one", async () => {
    await give("lock", { channel: heated.id });
    heated.removeOverwrite(server.everyone);
    assert.equal(await lockOf(heated), "partly");
  });

  await t.step("each figure is the number of its entries in the log, the spam check's among them", async () => {
    const spammed = ["x", "y", "z"].map((name) => server.addChannel(name));
    for (const action of ["timeout", "ban"]) {
      await nova.set("spamAction", action);
      const spammer = join(`spam${action}`);
      for (const channel of spammed) channel.post(spammer, "nitro");
      await logged(new RegExp(`spam${action}`));
    }
    const { week } = await mod.data(base);
    const listed = async (action) => (await mod.data(`${base}/log?action=${action}&days=7`)).entries.length;
    assert.deepEqual([week.ban, week.timeout, week.spam], [4, 3, 2]);
    assert.deepEqual(await Promise.all(["ban", "timeout", "spam"].map(listed)), [4, 3, 2]);
  });

  await t.step("the time-outs in force are listed", async () => {
    assert.deepEqual((await mod.data(`${base}/bans`)).timeOuts.map(({ username }) => username), [
      "lost_c",
      "spamtimeout",
    ]);
  });

  const renee = discord.addPerson("xx_404", { displayName: "✨ Renée Dubois" });
  const search = async (words) =>
    (await mod.data(`${base}/members?q=${encodeURIComponent(words)}`)).members.map(({ id }) => id);

  await t.step("a member is found by any part of a display name", async () => {
    server.join(renee);
    for (const words of ["Renée Dubois", "renee", "DUBOIS", "@xx_404", "404", "✨"]) {
      assert.deepEqual(await search(words), [renee.id], words);
    }
  });

  await t.step("without the member list, a display name is found among those who have written", async () => {
    const closed = always("GET", "members$", { status: 403 });
    assert.deepEqual(await search("dubois"), []);
    general.post(renee, "bonjour");
    await nova.clock.quiet();
    assert.deepEqual(await search("dubois"), [renee.id]);
    closed.clear();
  });

  await t.step("quick warnings each get their own reply, even while the log channel is stuck", async () => {
    const gate = discord.hold({ method: "POST", path: new RegExp(nova.modLog.id) });
    const replies = Promise.all(["one", "two", "three"].map((reason) => give("warn", { user: alice.id, reason })));
    await discord.until(() => discord.addDirectChannel(nova.bot, alice).messages.length === 3);
    await nova.clock.advance(2000);
    const counts = (await replies).map(({ text }) => /has (\d) warning.*\n.*still on its way/.exec(text)?.[1]);
    assert.deepEqual(counts.sort(), ["1", "2", "3"]);
    gate.release();
  });

  await t.step("a warning whose DM is slow does not hold up a kick", async () => {
    const user = join("slow").id;
    const gate = discord.hold({ method: "POST", path: "/users/@me/channels" });
    const warning = give("warn", { user, reason: "last chance" });
    await gate.reached;
    assert.match((await give("kick", { user })).text, /^Kicked/);
    gate.release();
    await warning;
  });

  await t.step("one warning is taken back, once, and only from its own subject", async () => {
    const { id } = (await page(alice)).entries.find(({ reason }) => reason === "two");
    await give("warn", { user: guest.id, reason: "other" });
    assert.match(await use(moderator, "unwarn", { user: guest, number: `${id}` }), /no such warning/);
    assert.match(
      await use(moderator, "unwarn", { user: alice, number: `#${id}` }),
      /now has 2 warnings\.\nIt said: two/,
    );
    assert.match((await give("unwarn", { user: alice.id, number: `${id}` })).text, /no such warning/);
    assert.doesNotMatch(await use(moderator, "warnings", { user: alice }), /: two/);
  });

  await t.step("/unwarn suggests the standing warnings of that person alone", async () => {
    const suggested = (person) =>
      general.autocomplete(moderator, nova.bot, "unwarn", { user: person, number: "" }, { bypassPermissions: true })
        .choices;
    const reasons = async (person) =>
      (await suggested(person)).map(({ name, value }) => name.replace(`#${value}: `, ""));
    assert.deepEqual([(await reasons(alice)).sort(), await reasons(guest)], [["one", "three"], ["other"]]);
  });

  await t.step("without a number, the latest note is taken back", async () => {
    for (const note of ["first", "second"]) await give("note", { user: guest.id, note });
    assert.match(await use(moderator, "removenote", { user: guest }), /now has 1 note\.\nIt said: second/);
  });

  await t.step("a purge asks with how many, whose and where, and deletes only what it asked about", async () => {
    const channel = server.addChannel("noisy");
    const [older, withdrawn] = [alice, alice, guest, alice].map((author, index) => channel.post(author, `${index}`));
    const form = { channel: channel.id, count: "3" };
    const { text, data } = await mod.act(`${base}/purge-preview`, form);
    assert.match(text, /^This would delete 3 messages in #noisy, from @alice \(2\) and @guest \(1\)\./);
    withdrawn.delete();
    const newer = channel.post(guest, "later");
    assert.match((await give("purge", { ...form, ...data })).text, /^Deleted 2 messages/);
    assert.deepEqual(channel.messages, [older, newer]);
  });

  await t.step("an action that a restart cuts short is on record as unknown", async () => {
    const gate = discord.hold({ method: "DELETE", path: new RegExp(`members/${renee.id}`) });
    const banGate = discord.hold({ method: "PUT", path: new RegExp(`bans/${guest.id}`) });
    const replies = Promise.allSettled([give("kick", { user: renee.id }), give("ban", { user: guest.id })]);
    await Promise.all([gate.reached, banGate.reached]);
    await nova.restart();
    await replies;
    await logged(/Tried to kick .*may or may not/);
  });

  await t.step("after the restart it is looked up, whether or not it happened", async () => {
    server.ban(guest, {});
    await nova.clock.advance(30_000);
    await logged(new RegExp(`^Banned <@${guest.id}>`));
    await logged(new RegExp(`^Tried to kick <@${renee.id}>.*it has not happened`));
  });
});

Deno.test("the spam check's penalties in records of an earlier version are counted", () => {
  using database = new DatabaseSync(":memory:");
  const [first, ...later] = manifest.migrations;
  database.exec(first);
  const add = database.prepare(
    "INSERT INTO moderation_records (guild_id, action, moderator_id, summary, at) VALUES ('1', 'spam', '2', ?, 1)",
  );
  for (const summary of ["Banned a for spam", "Timed out b until", "Noticed spam from c"]) add.run(summary);
  for (const migration of later) database.exec(migration);
  assert.deepEqual(countRecords(database, { guildId: "1", withRemarks: true }), { ban: 1, spam: 3, timeout: 1 });
});

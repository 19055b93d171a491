import assert from "node:assert/strict";
import { openDashboard } from "../support/dashboard.ts";

Deno.test("a server's settings are saved only if they work", async (test) => {
  await using nova = await openDashboard();
  const { discord, server, bot, general, secret, guest, admin, moderator, base, set, use } = nova;
  const [chief, mod] = [await nova.signIn(admin), await nova.signIn(moderator)];
  const save = (form, loaded) => chief.act(`${base}/settings`, { ...form, loaded });
  const page = () => chief.data(`${base}/settings`);
  const joined = server.addRole("Joined", { position: 1 });
  const closed = server.addChannel("rules").overwrite(bot, { deny: ["SendMessages"] });

  await test.step("what the bot cannot use is refused beside its field, with the fix", async () => {
    const forum = server.addChannel("help", { type: "forum" });
    const { ok, errors } = await save({ welcomeChannel: closed.id, logChannel: forum.id, welcome: "Hi {username}" });
    assert.equal(ok, false);
    assert.match(errors.welcomeChannel, /^The bot lacks Send Messages in #rules. Allow that/);
    assert.match(errors.logChannel, /^#help is a forum. Choose a text channel/);
    assert.match(errors.welcome, /^Nova does not know \{username\}/);
    const { settings } = await page();
    assert.deepEqual([settings.welcomeChannel, settings.logChannel], [undefined, nova.modLog.id]);
  });

  await test.step("a command is refused in the same way", async () => {
    const high = server.addRole("High", { position: 20 });
    assert.match(await set("joinRole", high.id), /not changed.*not below the bot's highest role.*Drag/);
    assert.match(await set("joinRole", "everyone"), /not changed/);
    assert.match(
      await set("bannedWords", `heck, ${"x".repeat(61)}`),
      /not changed. “x+” must be at most 60 characters/,
    );
  });

  await test.step("what takes a permission that the bot lacks is refused", async () => {
    const { roles: { bot: own } } = nova;
    const [held, common] = [own.permissions, server.everyone.permissions];
    server.updateRole(own, { permissions: ["ViewChannel", "SendMessages"] });
    server.updateRole(server.everyone, { permissions: [] });
    const { errors } = await save({ spamAction: "ban", threads: "true", joinRole: joined.id, blockInvites: "true" });
    server.updateRole(own, { permissions: held });
    server.updateRole(server.everyone, { permissions: common });
    assert.match(errors.spamAction, /lacks Ban Members/);
    assert.match(errors.threads, /Create Public Threads/);
    assert.match(errors.joinRole, /lacks Manage Roles/);
    assert.match(errors.blockInvites, /Manage Server/);
  });

  await test.step("a welcome is refused if the channel that it was to be posted in is", async () => {
    const { errors } = await save({ welcomeChannel: closed.id, welcome: "Hi" });
    assert.match(errors.welcome, /no system messages channel/);
  });

  await test.step("nothing is saved that could not be checked", async () => {
    const down = discord.faults.add({ path: /guilds\/\d+\/channels$/, times: Infinity }, { status: 403 });
    assert.equal((await save({ joinRole: joined.id })).ok, false);
    down.clear();
    assert.equal((await page()).settings.joinRole, undefined);
  });

  await test.step("banned words are split, and in force by the time of the answer", async () => {
    assert.equal((await save({ bannedWords: "heck, darn\ndrat" })).text, "Saved.");
    assert.ok(["heck", "darn", "drat"].every((word) => server.automodVerdict(guest, general, word)));
  });

  await test.step("saving a card with no edit puts back a rule that was deleted by hand", async () => {
    server.automodRules.length = 0;
    assert.match((await chief.get(`${base}/settings`)).text, /name="_retry" value="bannedWords"/);
    assert.equal((await save({ _retry: "bannedWords" })).text, "Saved.");
    assert.ok(server.automodVerdict(guest, general, "darn"));
  });

  await test.step("of two rules in one form, the one that Discord takes is saved and the other is not", async () => {
    const refusing = discord.faults.add({ method: "POST", path: /auto-moderation/ }, { status: 400 });
    const { errors } = await save({ blockInvites: "true", mentionLimit: "5" });
    refusing.clear();
    assert.deepEqual(Object.keys(errors), ["blockInvites"]);
    assert.partialDeepStrictEqual(await page(), { settings: { blockInvites: false, mentionLimit: 5 } });
    assert.deepEqual(server.automodRules.map(({ name }) => name), ["Nova: banned words", "Nova: mention floods"]);
  });

  await test.step("a welcome and a list have a preview", async () => {
    const preview = async (key, text) => (await chief.act(`${base}/settings/preview/${key}`, { [key]: text })).text;
    assert.equal(await preview("welcome", "Hi {user}, this is {server}"), "Hi @admin, this is Acme");
    assert.match(await preview("goodbye", "Bye {username}"), /^Bye \{username\}\n\n⚠️ Unknown: \{username\}$/);
    assert.equal(await preview("bannedWords", 'a b, "c, d"'), "2 items: “a b”  “c, d”");
    await set("welcomeChannel", general.id);
    assert.match(await set("welcome", "Hi {name}"), /it would read:\n>>> Hi \w+$/);
  });

  await test.step("a clash with another admin is shown, and the other fields are saved", async () => {
    await set("spamSeconds", "40");
    const result = await save({ spamSeconds: "20", spamChannels: "5" }, { spamSeconds: "15", spamChannels: "3" });
    assert.deepEqual([result.ok, result.conflict], [false, { spamSeconds: { current: "40" } }]);
    assert.partialDeepStrictEqual((await page()).settings, { spamSeconds: 40, spamChannels: 5 });
  });

  await test.step("a setting that breaks later has a standing warning, and the staff are told", async () => {
    await save({ joinRole: joined.id, memberRoles: joined.id });
    server.updateRole(joined, { position: 30 });
    await nova.clock.quiet();
    nova.clock.advance(30_000);
    await nova.logged(/`joinRole` does not work.*not below the bot's highest role/);
    assert.deepEqual(Object.keys((await page()).warnings), ["joinRole"]);
    for (const path of [base, `${base}/settings`]) assert.match((await mod.get(path)).text, /@Joined is not below/);
    assert.match(await use(moderator, "community show"), /^⚠️ `joinRole`/);
  });

  await test.step("the warning goes once that is put right", async () => {
    server.updateRole(joined, { position: 1 });
    assert.deepEqual((await page()).warnings, {});
  });

  await test.step("a list with a broken entry can still be edited", async () => {
    const lost = server.addChannel("lost");
    await set("alwaysOnChannels", lost.id);
    lost.overwrite(bot, { deny: ["SendMessages"] });
    assert.equal((await save({ alwaysOnChannels: `${lost.id}, ${general.id}` })).ok, true);
  });

  await test.step("a moderator reads the values, with no form and no hidden channel's name", async () => {
    await set("logChannel", secret.id);
    secret.overwrite(bot, { allow: ["ViewChannel"], deny: ["SendMessages"] });
    const { text } = await mod.get(`${base}/settings`);
    assert.match(text, /Banned words<\/strong><p>heck, darn, drat</);
    assert.match(text, /lacks Send Messages in a channel/);
    assert.doesNotMatch(text, /secret|action="\/api\/servers/);
  });
});

Deno.test("a phrase with a separator that nova.json holds stays whole when the page adds a word", async () => {
  const phrases = ["well, actually", ";)"];
  await using nova = await openDashboard({ arrange: () => ({ bannedWords: phrases }) });
  const chief = await nova.signIn(nova.admin);
  const { text } = await chief.get(`${nova.base}/settings`);
  const shown = /<textarea[^>]*name="bannedWords"[^>]*>([^<]*)/.exec(text)[1].replaceAll("&quot;", '"');
  await chief.act(`${nova.base}/settings`, { bannedWords: `${shown}\nheck` });
  assert.deepEqual(nova.server.automodRules.map((rule) => rule.trigger_metadata.keyword_filter), [[
    ...phrases,
    "heck",
  ]]);
});

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { MODERATING, openModeration, pingsAnyone } from "../support/moderation.ts";
import { HOUR, MINUTE } from "../support/scene.ts";

Deno.test("moderating members", async (t) => {
  await using nova = await openModeration();
  const { discord, server, bot, moderator, admin, roles, general, modLog, use, join, lines } = nova;
  const memberOf = ({ id }) => server.members.get(id);

  const [rude, reason] = [join("rude_one"), `**spam** @everyone <@${admin.id}>\n# 広告`];

  await t.step("a kick removes the member, with an audit reason", async () => {
    assert.equal(await use(moderator, "kick", { user: rude, reason }), `Kicked <@${rude.id}> (rude\\_one).`);
    assert.equal(memberOf(rude), undefined);
    assert.equal(server.auditLog.at(-1).reason, `moderator (${moderator.id}): ${reason}`);
  });

  await t.step("an action has a line in the log, where its reason stays text", () => {
    assert.deepEqual(lines(), [
      `Kicked <@${rude.id}> (rude\\_one). By <@${moderator.id}>: \\*\\*spam\\*\\* @everyone \\<@${admin.id}\\> # 広告`,
    ]);
    assert.ok(!pingsAnyone(modLog.messages[0]));
  });

  await t.step("an action has a record", () => {
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`, { readOnly: true });
    assert.deepEqual(
      database.prepare("SELECT action, moderator_id, user_id, reason FROM moderation_records").all().map(Object.values),
      [["kick", moderator.id, rude.id, reason]],
    );
  });

  await t.step("a kick refuses someone who is not in the server", async () => {
    assert.match(await use(moderator, "kick", { user: rude }), /not in the server/);
  });

  await t.step("a reason holds 400 characters", async () => {
    assert.match(await use(moderator, "kick", { user: rude, reason: "x".repeat(401) }), /holds 400 characters/);
  });

  const [spammer, outsider] = [join("spammer"), discord.addPerson("outsider")];

  await t.step("a ban cleans up as many days as it is told, up to 7", async () => {
    const [old, recent] = [49, 1].map((hours) => general.post(spammer, "buy", { at: Date.now() - hours * HOUR }));
    assert.match(await use(moderator, "ban", { user: spammer, days: 8 }), /from 0 to 7/);
    assert.match(await use(moderator, "ban", { user: spammer, days: 2 }), /^Banned .* 2 days/);
    assert.deepEqual([old.deleted, recent.deleted], [false, true]);
  });

  await t.step("a ban reaches someone who is not in the server", async () => {
    await use(moderator, "ban", { user: outsider });
    assert.ok(server.bans.has(outsider.id));
  });

  await t.step("a ban is lifted, once", async () => {
    assert.match(await use(moderator, "unban", { user: spammer }), /^Unbanned/);
    assert.deepEqual([...server.bans.keys()], [outsider.id]);
    assert.equal(server.auditLog.at(-1).reason, `moderator (${moderator.id}): /unban`);
    assert.match(await use(moderator, "unban", { user: spammer }), /not banned/);
  });

  const loud = join("loud");

  await t.step("a time-out lasts as long as was written", async () => {
    for (const [duration, minutes] of [["1h30m", 90], ["5", 5], ["2 Days", 2880], ["28d", 40_319]]) {
      await use(moderator, "timeout", { user: loud, duration });
      assert.equal(Math.round((memberOf(loud).timedOutUntil - Date.now()) / MINUTE), minutes);
    }
  });

  await t.step("a duration that is not understood, or is too long, is refused", async () => {
    for (const duration of ["soon", "3 months", "-5m", "1.2.3"]) {
      assert.match(await use(moderator, "timeout", { user: loud, duration }), /like 30s/);
    }
    assert.match(await use(moderator, "timeout", { user: loud, duration: "29d" }), /to 28 days/);
  });

  await t.step("a time-out is ended, once", async () => {
    assert.match(await use(moderator, "untimeout", { user: loud }), /^Ended/);
    assert.ok(!memberOf(loud).timedOutUntil);
    assert.match(await use(moderator, "untimeout", { user: loud }), /is not timed out/);
  });

  await t.step("an Administrator cannot be timed out", async () => {
    assert.match(await use(server.owner, "timeout", { user: admin, duration: "1h" }), /anyone with Administrator/);
  });

  await t.step("both the asker and the bot need the rank, and the bot the permission", async () => {
    const peer = join("peer", roles.moderators);
    const high = join("high", server.addRole("High", { position: 20 }));
    const [changes, logged] = [server.auditLog.length, lines().length];
    const commands = { kick: {}, ban: {}, timeout: { duration: "1h" }, warn: { reason: "x" }, clearwarnings: {} };
    for (const [name, values] of Object.entries(commands)) {
      for (const user of [peer, admin, server.owner, bot]) {
        assert.match(await use(moderator, name, { user, ...values }), /You do not outrank/, name);
      }
      assert.match(await use(moderator, name, { user: moderator, ...values }), /to yourself/);
    }
    assert.match(await use(server.owner, "ban", { user: high }), /bot's highest role is not above theirs/);
    assert.match(await use(server.owner, "kick", { user: bot }), /this bot itself/);
    server.updateRole(roles.bot, { permissions: [] });
    assert.match(await use(moderator, "ban", { user: nova.guest }), /lacks the permission Ban Members/);
    server.updateRole(roles.bot, { permissions: MODERATING });
    assert.deepEqual([server.auditLog.length, lines().length], [changes, logged]);
  });

  const warned = join("warned");
  const direct = discord.addDirectChannel(bot, warned);

  await t.step("a warning is counted, whether or not its DM arrives", async () => {
    assert.match(await use(moderator, "warn", { user: warned, reason: "first" }), /now has 1 warning\.$/);
    discord.fault({ path: new RegExp(`${direct.id}/messages`) }, { status: 403, body: { code: 50007, message: "No" } });
    assert.match(
      await use(moderator, "warn", { user: warned, reason: "second" }),
      /2 warnings\.\nI could not send them a DM/,
    );
  });

  await t.step("a note is not sent to its subject", async () => {
    await use(moderator, "note", { user: warned, note: "apologised" });
    assert.deepEqual(direct.messages.map(({ content }) => content), ["The moderators of Acme have warned you: first"]);
  });

  await t.step("warnings outlast a restart", async () => {
    await nova.restart();
    assert.match(await use(moderator, "warnings", { user: warned }), /has 2 warnings\.\n.*: second\n.*: first$/);
  });

  await t.step("clearing warnings leaves notes", async () => {
    assert.match(await use(moderator, "clearwarnings", { user: warned }), /^Cleared 2 warnings/);
    assert.match(await use(moderator, "warnings", { user: warned }), /has 0 warnings/);
    assert.match(await use(moderator, "notes", { user: warned }), /has 1 note\.\n.*: apologised$/);
  });

  await t.step("notes are cleared", async () => {
    await use(moderator, "clearnotes", { user: warned });
    assert.match(await use(moderator, "clearnotes", { user: warned }), /has no notes/);
  });

  await t.step("roles are created, given, taken and deleted", async () => {
    const user = nova.guest;
    await use(moderator, "createrole", { name: "Artist", color: "#ff8800", permissions: "attach files" });
    const role = server.roles.find(({ name }) => name === "Artist");
    assert.deepEqual([role.color, role.permissions], [0xff8800, 1n << 15n]);
    await use(moderator, "giverole", { user, role });
    assert.deepEqual(memberOf(user).roles, [role]);
    assert.match(await use(moderator, "userinfo", { user }), new RegExp(`Roles: <@&${role.id}>`));
    await use(moderator, "takerole", { user, role });
    assert.deepEqual(memberOf(user).roles, []);
    assert.equal(await use(moderator, "deleterole", { role }), "Deleted the role Artist.");
    assert.ok(!server.roles.includes(role));
    assert.match(await use(moderator, "createrole", { name: "x", permissions: "atach files" }), /`AttachFiles`/);
  });

  await t.step("nobody hands out more than they have, even when a mapped role makes them staff", async () => {
    server.updateRole(roles.bot, { permissions: ["Administrator"] });
    const low = (name, permissions) => server.addRole(name, { permissions, position: 1 });
    const [banner, key, deputy, blindfold] = [
      low("Banner", ["BanMembers"]),
      low("Key"),
      low("Deputy"),
      low("Blindfold"),
    ];
    nova.secret.overwrite(key, { allow: ["ViewChannel"] }).overwrite(blindfold, { deny: ["ViewChannel"] });
    const voice = low("Voice");
    nova.secret.overwrite(voice, { allow: ["SendMessages"] });
    const helpers = server.addRole("Helpers", { position: 4 });
    await nova.set("moderatorRoles", helpers.id);
    await nova.set("adminRoles", deputy.id);
    const user = join("helper", helpers);
    const changes = server.auditLog.length;
    assert.match(await use(user, "giverole", { user, role: banner }), /cannot hand out Ban Members/);
    assert.match(await use(user, "giverole", { user, role: key }), /more in some channel/);
    assert.match(await use(user, "giverole", { user: nova.guest, role: voice }), /more in some channel/);
    assert.match(await use(user, "deleterole", { role: blindfold }), /more in some channel/);
    assert.match(await use(user, "giverole", { user, role: deputy }), /for admins/);
    assert.match(await use(user, "giverole", { user: nova.guest, role: helpers }), /not below your own/);
    assert.match(await use(user, "giverole", { user: admin, role: blindfold }), /do not outrank/);
    assert.match(await use(user, "deleterole", { role: roles.moderators }), /not below your own/);
    assert.match(await use(user, "createrole", { name: "x", permissions: "Administrator" }), /cannot hand out/);
    assert.equal(server.auditLog.length, changes);
    assert.match(await use(user, "kick", { user: join("another") }), /^Kicked/);
  });

  await t.step("an action stands when the log channel is gone, and the asker is told", async () => {
    modLog.delete();
    assert.match(await use(admin, "kick", { user: join("last") }), /^Kicked.*\n.*could not write to the log channel/);
  });
});

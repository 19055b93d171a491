import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { MODERATING, openModeration, pingsAnyone } from "../support/moderation.ts";
import { HOUR, MINUTE } from "../support/scene.ts";

Deno.test("moderating members", async (t) => {
  await using nova = await openModeration();
  const { discord, server, bot, moderator, admin, roles, general, modLog, use, join, lines } = nova;
  const memberOf = ({ id }) => server.members.get(id);

  await t.step("an action has an audit reason, a record and a line in the log, and its reason stays text", async () => {
    const [user, reason] = [join("rude_one"), `**spam** @everyone <@${admin.id}>\n# 広告`];
    assert.equal(await use(moderator, "kick", { user, reason }), `Kicked <@${user.id}> (rude\\_one).`);
    assert.equal(memberOf(user), undefined);
    assert.equal(server.auditLog.at(-1).reason, `moderator (${moderator.id}): ${reason}`);
    assert.deepEqual(lines(), [
      `Kicked <@${user.id}> (rude\\_one). By <@${moderator.id}>: \\*\\*spam\\*\\* @everyone \\<@${admin.id}\\> # 広告`,
    ]);
    assert.ok(!pingsAnyone(modLog.messages[0]));
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`, { readOnly: true });
    assert.deepEqual(
      database.prepare("SELECT action, moderator_id, user_id, reason FROM moderation_records").all().map(Object.values),
      [["kick", moderator.id, user.id, reason]],
    );
    assert.match(await use(moderator, "kick", { user }), /not in the server/);
    assert.match(await use(moderator, "kick", { user, reason: "x".repeat(401) }), /holds 400 characters/);
  });

  await t.step("a ban can clean up, reach someone who has left, and be lifted", async () => {
    const [user, outsider] = [join("spammer"), discord.addPerson("outsider")];
    const [old, recent] = [49, 1].map((hours) => general.post(user, "buy", { at: Date.now() - hours * HOUR }));
    assert.match(await use(moderator, "ban", { user, days: 8 }), /from 0 to 7/);
    assert.match(await use(moderator, "ban", { user, days: 2 }), /^Banned .* 2 days/);
    assert.deepEqual([old.deleted, recent.deleted], [false, true]);
    await use(moderator, "ban", { user: outsider });
    assert.match(await use(moderator, "unban", { user }), /^Unbanned/);
    assert.deepEqual([...server.bans.keys()], [outsider.id]);
    assert.equal(server.auditLog.at(-1).reason, `moderator (${moderator.id}): /unban`);
    assert.match(await use(moderator, "unban", { user }), /not banned/);
  });

  await t.step("a time-out lasts as long as was written", async () => {
    const user = join("loud");
    for (const [duration, minutes] of [["1h30m", 90], ["5", 5], ["2 Days", 2880], ["28d", 40_319]]) {
      await use(moderator, "timeout", { user, duration });
      assert.equal(Math.round((memberOf(user).timedOutUntil - Date.now()) / MINUTE), minutes);
    }
    for (const duration of ["soon", "3 months", "-5m", "1.2.3"]) {
      assert.match(await use(moderator, "timeout", { user, duration }), /like 30s/);
    }
    assert.match(await use(moderator, "timeout", { user, duration: "29d" }), /to 28 days/);
    assert.match(await use(moderator, "untimeout", { user }), /^Ended/);
    assert.ok(!memberOf(user).timedOutUntil);
    assert.match(await use(moderator, "untimeout", { user }), /is not timed out/);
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

  await t.step("warnings and notes are kept apart, outlast a restart, and can be cleared", async () => {
    const user = join("warned");
    const direct = discord.addDirectChannel(bot, user);
    assert.match(await use(moderator, "warn", { user, reason: "first" }), /now has 1 warning\.$/);
    discord.fault({ path: new RegExp(`${direct.id}/messages`) }, { status: 403, body: { code: 50007, message: "No" } });
    assert.match(await use(moderator, "warn", { user, reason: "second" }), /2 warnings\.\nI could not send them a DM/);
    await use(moderator, "note", { user, note: "apologised" });
    assert.deepEqual(direct.messages.map(({ content }) => content), ["The moderators of Acme have warned you: first"]);

    await nova.restart();
    assert.match(await use(moderator, "warnings", { user }), /has 2 warnings\.\n.*: second\n.*: first$/);
    assert.match(await use(moderator, "clearwarnings", { user }), /^Cleared 2 warnings/);
    assert.match(await use(moderator, "warnings", { user }), /has 0 warnings/);
    assert.match(await use(moderator, "notes", { user }), /has 1 note\.\n.*: apologised$/);
    await use(moderator, "clearnotes", { user });
    assert.match(await use(moderator, "clearnotes", { user }), /has no notes/);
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

import assert from "node:assert/strict";
import { GatewayIntentBits as Intents } from "discord-api-types/v10";
import { names, signIn, USUAL } from "./gateway_client.ts";
import { ids, MINUTE, startScene } from "./scene.ts";

const DAY = 24 * 60 * MINUTE;
const because = (reason) => ({ headers: { "x-audit-log-reason": encodeURIComponent(reason) } });
const logOf = ({ auditLog }) => auditLog.map(({ action, target, reason }) => [action, target.id, reason]);
const timeout = (ms) => ({ communication_disabled_until: new Date(Date.now() + ms).toISOString() });

const SANCTIONS = [
  ["KickMembers", "DELETE", "members", undefined],
  ["BanMembers", "PUT", "bans", {}],
  ["ModerateMembers", "PATCH", "members", timeout(DAY)],
  ["ManageNicknames", "PATCH", "members", { nick: "Bobby" }],
];

for (const [permission, method, collection, body] of SANCTIONS) {
  Deno.test(`${permission} works only on those below the bot, and Administrator adds no rank`, async () => {
    await using scene = await startScene();
    const { alice, bob, server, ok, refused, grant } = scene;
    const on = ({ id }) => [method, `/guilds/${server.id}/${collection}/${id}`, body];
    const lower = server.addRole("lower");
    await refused(50013, ...on(bob));
    const own = grant("Administrator");
    await refused(50013, ...on(alice));
    for (const role of [own, server.addRole("higher")]) {
      server.join(bob, { roles: [lower, role] });
      await refused(50013, ...on(bob));
    }
    assert.deepEqual(server.auditLog, []);
    server.updateRole(own, { permissions: [permission] });
    server.join(bob, { roles: [lower] });
    await ok(...on(bob));
  });
}

Deno.test("a kick removes the member, who may come back", async () => {
  await using scene = await startScene({ bot: { serverMembers: true } });
  const { bob, server, ok, refused, grant } = scene;
  grant("KickMembers");
  const { drain } = await signIn(scene, Intents.GuildMembers);
  const path = `/guilds/${server.id}/members/${bob.id}`;
  await ok("DELETE", path, undefined, because("rude"));
  await refused(10007, "DELETE", path);
  assert.deepEqual(logOf(server), [["MemberKick", bob.id, "rude"]]);
  server.join(bob);
  assert.deepEqual(names(await drain()), ["GUILD_MEMBER_REMOVE", "GUILD_MEMBER_ADD"]);
});

Deno.test("a ban deletes recent messages everywhere and keeps the person out until it is lifted", async () => {
  await using scene = await startScene({ bot: { serverMembers: true } });
  const { alice, bob, server, general, ok, get, refused, invalid, grant } = scene;
  grant("BanMembers");
  const hidden = server.addChannel("hidden").overwrite(server.everyone, { deny: ["ViewChannel"] });
  const thread = hidden.addThread("inside");
  const kept = [general.post(bob, "old", { at: Date.now() - 61 * MINUTE }), general.post(alice, "hers")];
  const [spam] = [general, hidden, thread].map((channel) => channel.post(bob, "spam"));
  const { drain } = await signIn(scene, USUAL | Intents.GuildMembers | Intents.GuildModeration);
  const unconcerned = await signIn(scene, Intents.Guilds);

  const path = `/guilds/${server.id}/bans/${bob.id}`;
  await invalid("PUT", path, { delete_message_seconds: 604_801 });
  await ok("PUT", path, { delete_message_seconds: 3600 }, because("spam"));
  await ok("PUT", path, {}, because("again"));
  assert.deepEqual([ids(general.messages), hidden.messages, thread.messages], [ids(kept), [], []]);
  assert.partialDeepStrictEqual(await get(path), { user: { id: bob.id }, reason: "spam" });
  assert.throws(() => server.join(bob), /is banned/);

  await ok("DELETE", path, undefined, because("appeal"));
  for (const method of ["GET", "DELETE"]) await refused(10026, method, path);
  assert.deepEqual(logOf(server), [["MemberBanAdd", bob.id, "spam"], ["MemberBanRemove", bob.id, "appeal"]]);
  const events = await drain();
  assert.deepEqual(names(events), ["GUILD_BAN_ADD", "GUILD_MEMBER_REMOVE", "MESSAGE_DELETE_BULK", "GUILD_BAN_REMOVE"]);
  assert.deepEqual([events[2].d.ids, await unconcerned.drain()], [[spam.id], []]);
});

Deno.test("someone who never joined can be banned, but not an unknown ID", async () => {
  await using scene = await startScene();
  const { discord, server, ok, get, refused, grant } = scene;
  const path = `/guilds/${server.id}/bans/${discord.addPerson("stranger").id}`;
  await refused(50013, "GET", path);
  grant("BanMembers");
  await ok("PUT", path, {});
  assert.equal((await get(path)).reason, null);
  await refused(10013, "PUT", `/guilds/${server.id}/bans/1`, {});
});

Deno.test("a time-out lasts at most 28 days, ends with null and spares administrators", async () => {
  await using scene = await startScene();
  const { bob, server, general, ok, refused, invalid, grant } = scene;
  const admin = server.addRole("admin", { permissions: ["Administrator"] });
  grant("ModerateMembers");
  const path = `/guilds/${server.id}/members/${bob.id}`;
  await invalid("PATCH", path, timeout(28 * DAY + MINUTE));
  await invalid("PATCH", path, { communication_disabled_until: "tomorrow" });
  await refused(50013, "PATCH", path, { ...timeout(DAY), nick: "Quiet" });
  assert.ok(general.allows(bob, "SendMessages"));

  assert.ok((await ok("PATCH", path, timeout(28 * DAY), because("calm down"))).communication_disabled_until);
  assert.ok(!general.allows(bob, "SendMessages"));
  assert.deepEqual(logOf(server), [["MemberUpdate", bob.id, "calm down"]]);
  assert.equal((await ok("PATCH", path, { communication_disabled_until: null })).communication_disabled_until, null);
  assert.ok(general.allows(bob, "SendMessages"));
  server.join(bob, { roles: [admin] });
  await refused(50013, "PATCH", path, timeout(DAY));
});

Deno.test("replacing a member's roles needs rank over those that change", async () => {
  await using scene = await startScene();
  const { bob, server, ok, refused, grant } = scene;
  const lower = server.addRole("lower");
  grant("ManageRoles");
  const higher = server.addRole("higher");
  server.join(bob, { roles: [higher] });
  const path = `/guilds/${server.id}/members/${bob.id}`;
  await refused(50013, "PATCH", path, { roles: [lower.id] });
  assert.deepEqual((await ok("PATCH", path, { roles: ids([lower, higher]) })).roles, ids([lower, higher]));
});

Deno.test("a deleted role leaves its members and channels, and changes of role can hide a channel", async () => {
  await using scene = await startScene();
  const { discord, bot, bob, server, general, ok, refused, grant } = scene;
  const [lower, managed] = [server.addRole("lower"), server.addRole("other", { bot: discord.addBot("other") })];
  const path = ({ id }) => `/guilds/${server.id}/roles/${id}`;
  await refused(50013, "DELETE", path(lower));
  const own = grant("ManageRoles");
  server.join(bob, { roles: [lower] });
  server.join(bot, { roles: [lower, own] });
  general.overwrite(lower, { allow: ["ViewChannel"] });
  await refused(50013, "DELETE", path(own));
  for (const role of [server.everyone, managed]) await refused(50028, "DELETE", path(role));

  const { drain } = await signIn(scene);
  server.updateRole(server.everyone, { permissions: [] });
  await ok("DELETE", path(lower), undefined, because("unused"));
  await refused(10011, "DELETE", path(lower));
  const events = await drain();
  assert.deepEqual(names(events), ["GUILD_ROLE_UPDATE", "GUILD_ROLE_DELETE", "CHANNEL_UPDATE"]);
  assert.deepEqual([events[0].d.role.permissions, events[1].d.role_id], ["0", lower.id]);
  assert.deepEqual([server.members.get(bob.id).roles, general.overwrites.size], [[], 0]);
  assert.deepEqual(logOf(server), [["RoleDelete", lower.id, "unused"]]);
  assert.ok(server.addRole("later").position > own.position);
});

Deno.test("deleting other people's messages", async (test) => {
  await using scene = await startScene();
  const { discord, bot, bob, server, general, ok, refused, invalid, grant } = scene;
  const old = general.post(bob, "old", { at: Date.now() - 14 * DAY - MINUTE });
  const recent = ids(Array.from({ length: 101 }, () => general.post(bob, "new", { at: Date.now() - 13 * DAY })));
  const bulk = (messages, { id } = general) => ["POST", `/channels/${id}/messages/bulk-delete`, { messages }];
  const single = ({ channel, id }) => ["DELETE", `/channels/${channel.id}/messages/${id}`, undefined];
  const two = recent.slice(0, 2);

  await test.step("it needs Manage Messages", async () => {
    await refused(50013, ...bulk(two));
    await refused(50013, ...single(old));
  });

  grant("ManageMessages");

  await test.step("one bad ID fails a whole bulk delete", async () => {
    await refused(50003, ...bulk(two, discord.addDirectChannel(bob, bot)));
    await refused(50034, ...bulk([...two, old.id]));
    await refused(50034, ...bulk([...two, "1"]));
    await refused(50021, ...single(general.addThread("aside", { from: old }).opening));
    await invalid(...bulk([...two, two[0]]));
    for (const messages of [recent, [recent[0]]]) await refused(50016, ...bulk(messages));
    assert.equal(discord.takeViolations().filter((text) => !/items/.test(text)).length, 0);
    assert.equal(general.messages.length, 102);
  });

  await test.step("each deletion is announced and logged", async () => {
    const { drain } = await signIn(scene);
    await ok(...bulk(recent.slice(1)), because("purge"));
    await ok(...bulk(two));
    await ok(...single(old), because("too old"));
    const events = await drain();
    assert.deepEqual(names(events), ["MESSAGE_DELETE_BULK", "MESSAGE_DELETE_BULK", "MESSAGE_DELETE"]);
    assert.deepEqual(events[1].d, { ids: [recent[0]], channel_id: general.id, guild_id: server.id });
    assert.deepEqual(general.messages, []);
    assert.deepEqual(logOf(server), [
      ["MessageBulkDelete", general.id, "purge"],
      ["MessageBulkDelete", general.id, undefined],
      ["MessageDelete", old.id, "too old"],
    ]);
  });
});

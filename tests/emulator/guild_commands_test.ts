import assert from "node:assert/strict";
import { PermissionFlagsBits as Bits } from "discord-api-types/v10";
import { signIn } from "./gateway_client.ts";
import { MINUTE, startScene } from "./scene.ts";

const command = (name, fields) => ({ name, description: "A command", ...fields });
const option = (name, type, fields) => ({ name, type, description: "An option", ...fields });
const commandsIn = (server, bot) => `/applications/${bot.id}/guilds/${server.id}/commands`;

Deno.test("a server's commands exist only there, and it takes 200 new ones a day", async () => {
  await using scene = await startScene();
  const { discord, bot, alice, server, general, ok, get, refused } = scene;
  const path = commandsIn(server, bot);
  const made = await ok("PUT", path, [command("kick")]);
  assert.deepEqual([await get(path), server.commandsOf(bot), bot.commands], [made, made, []]);
  assert.equal(general.command(alice, bot, "kick").data.guild_id, server.id);
  const other = discord.addServer("Other", { members: [bot, alice] }).addChannel("general");
  for (const channel of [other, discord.addDirectChannel(alice, bot)]) {
    assert.throws(() => channel.command(alice, bot, "kick"), /not registered/);
  }
  await refused(50001, "PUT", commandsIn(discord.addServer("Foreign"), bot), []);
  await refused(20012, "PUT", commandsIn(server, alice), []);

  const hundred = (prefix) => Array.from({ length: 100 }, (_, n) => command(prefix + n));
  for (const prefix of "aaa") await ok("PUT", path, hundred(prefix));
  await refused(30034, "PUT", path, hundred("b"));
});

Deno.test("default permissions keep a command from people who lack them in the channel", async () => {
  await using scene = await startScene();
  const { bot, alice, bob, server, general, ok } = scene;
  await ok("PUT", commandsIn(server, bot), [
    command("purge", { default_member_permissions: String(Bits.ManageMessages) }),
    command("settings", { default_member_permissions: "0" }),
    command("ping"),
  ]);
  const lacks = (name) => assert.throws(() => general.command(bob, bot, name), /lacks the permissions/);
  lacks("purge");
  general.command(bob, bot, "purge", {}, { bypassPermissions: true });
  general.overwrite(bob, { allow: ["ManageMessages"] }).command(bob, bot, "purge");
  lacks("settings");
  general.command(alice, bot, "settings");
  general.command(bob, bot, "ping");
  server.join(bob, { timedOutUntil: Date.now() + MINUTE });
  lacks("ping");
});

Deno.test("users, roles and channels arrive as IDs, with what they name in resolved", async () => {
  await using scene = await startScene();
  const { discord, bot, alice, bob, server, general, ok } = scene;
  const options = [
    ...[option("who", 6), option("role", 8), option("either", 9), option("where", 7, { channel_types: [0] })],
    ...[option("count", 4, { max_value: 100 }), option("hours", 10), option("quiet", 5)],
  ];
  await ok("PUT", commandsIn(server, bot), [command("try", { options })]);
  const [role, stranger] = [server.addRole("mods", { permissions: ["KickMembers"] }), discord.addPerson("stranger")];
  server.join(bob, { roles: [role] });
  const { drain } = await signIn(scene);
  const send = (values) => general.command(bob, bot, "try", values);
  send({ who: alice, role, either: stranger, where: general, count: 5, hours: 1.5, quiet: false });
  send({ count: 1 });
  general.post(bob, "hi");

  const [{ data, member }, plain, message] = (await drain()).map(({ d }) => d);
  const { users, members, roles, channels } = data.resolved;
  assert.deepEqual(data.options.map(({ value }) => value), [alice.id, role.id, stranger.id, general.id, 5, 1.5, false]);
  assert.deepEqual([users, members, roles].map(Object.keys), [[alice.id, stranger.id], [alice.id], [role.id]]);
  assert.ok(BigInt(members[alice.id].permissions) & Bits.Administrator && !members[alice.id].user);
  assert.equal(BigInt(member.permissions) & (Bits.KickMembers | Bits.BanMembers), Bits.KickMembers);
  const { permissions, permission_overwrites } = channels[general.id];
  assert.deepEqual([permissions, permission_overwrites], [member.permissions, undefined]);
  assert.deepEqual([member.roles, message.member.roles, plain.data.resolved], [[role.id], [role.id], undefined]);

  const hidden = server.addChannel("hidden").overwrite(server.everyone, { deny: ["ViewChannel"] });
  const foreign = discord.addServer("Other", { members: [bob] });
  const wrong = [
    ...[{ who: bob.id }, { who: role }, { role: foreign.everyone }, { count: 1.5 }, { count: 101 }, { quiet: 1 }],
    ...[hidden, general.addThread("aside"), foreign.addChannel("theirs")].map((where) => ({ where })),
  ];
  for (const values of wrong) assert.throws(() => send(values), /does not (offer|take)/);
});

Deno.test("an answer can carry files, and an edit can add to them or drop them", async () => {
  await using scene = await startScene();
  const { bot, alice, server, general, ok } = scene;
  await ok("PUT", commandsIn(server, bot), [command("export")]);
  const upload = (name, payload) => {
    const form = new FormData();
    form.set("payload_json", JSON.stringify(payload));
    form.set("files[0]", new File([`in ${name}`], name));
    return form;
  };
  const { id, token, reply } = general.command(alice, bot, "export");
  const data = { flags: 64, attachments: [{ id: 0 }] };
  await ok("POST", `/interactions/${id}/${token}/callback`, upload("a.txt", { type: 4, data }));
  const message = await reply;
  const filenames = () => message.attachments.map(({ filename }) => filename);
  assert.equal(await (await fetch(message.attachments[0].url)).text(), "in a.txt");

  const original = `/webhooks/${bot.id}/${token}/messages/@original`;
  await ok("PATCH", original, upload("b.txt", {}));
  assert.deepEqual(filenames(), ["a.txt", "b.txt"]);
  await ok("PATCH", original, upload("c.txt", { attachments: [{ id: 0 }] }));
  assert.deepEqual(filenames(), ["c.txt"]);
});

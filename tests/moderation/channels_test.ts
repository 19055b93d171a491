import assert from "node:assert/strict";
import { openModeration, overwritesOf, pingsAnyone } from "../support/moderation.ts";
import { ago, HOUR, postMany } from "../support/scene.ts";

const DAY = 24 * HOUR;

Deno.test("moderating channels", async (t) => {
  await using nova = await openModeration();
  const { discord, server, bot, moderator, admin, alice, guest, roles, general, secret, use, lines } = nova;

  await t.step("a purge takes old messages one by one, and leaves pins and what lies beyond its count", async () => {
    const channel = server.addChannel("busy");
    const [beyond] = [40, 30, 15].map((days) => channel.post(alice, "old", { at: ago(days * DAY) }));
    const pinned = postMany(channel, alice, 102)[50].pin();
    assert.equal(await use(moderator, "purge", { count: 103, channel }), `Deleted 103 messages in <#${channel.id}>.`);
    assert.deepEqual(channel.messages, [beyond, pinned]);
    assert.deepEqual(
      server.auditLog.map(({ action, reason }) => `${action} ${reason.split(": ")[1]}`),
      ["MessageBulkDelete /purge", ...Array(3).fill("MessageDelete /purge")],
    );
  });

  await t.step("a purge can be of one person's messages, and says how far it came", async () => {
    const channel = server.addChannel("mixed");
    for (const days of [20, 19, 2, 1]) channel.post(guest, "mine", { at: ago(days * DAY) });
    postMany(channel, alice, 120);
    discord.fault({ method: "DELETE", skip: 1 }, { status: 400 });
    assert.match(await use(moderator, "purge", { count: 10, user: guest }, channel), /^Deleted 3 .*\n1 not deleted\./);
    assert.equal(channel.messages.length, 121);
    assert.match(lines().at(-1), /^Deleted 3 messages of/);
    assert.match(await use(moderator, "purge", { count: 5, user: admin }, channel), /nothing to delete/);
    assert.match(await use(moderator, "purge", { count: 0 }, channel), /from 1 to 500/);
  });

  await t.step("a lock silences all but the bot and staff, and after a restart is undone exactly", async () => {
    const verified = server.addRole("Verified", { position: 1 });
    const regular = nova.join("regular", verified);
    const channel = server.addChannel("heated")
      .overwrite(server.everyone, { allow: ["AddReactions"], deny: ["AttachFiles"] })
      .overwrite(verified, { allow: ["SendMessages", "AttachFiles"] })
      .overwrite(alice, { allow: ["SendMessages"] });
    const before = overwritesOf(channel);
    const thread = channel.addThread("aside");
    const writers = () =>
      [guest, regular, alice, moderator, bot].filter((one) =>
        thread.allows(one, "SendMessages") || channel.allows(one, "SendMessages")
      );
    const replies = await Promise.all([use(moderator, "lock", {}, channel), use(admin, "lock", { channel })]);
    assert.deepEqual(replies.sort(), [`<#${channel.id}> is locked already.`, `Locked <#${channel.id}>.`]);
    assert.deepEqual(writers(), [moderator, bot]);

    await nova.restart();
    assert.match(await use(moderator, "unlock", {}, channel), /^Unlocked/);
    assert.deepEqual(overwritesOf(channel), before);
    assert.match(await use(moderator, "unlock", { channel }), /was not locked/);
    assert.match(await use(moderator, "lock", {}, thread), /not a thread/);
  });

  await t.step("a lock that failed halfway can be finished and undone, and a later change stays", async () => {
    const channel = server.addChannel("flaky");
    discord.fault({ method: "PUT", path: /permissions/, skip: 2 }, { status: 400 });
    assert.match(await use(moderator, "lock", { channel }), /partly locked/);
    assert.match(await use(moderator, "lock", { channel }), /^Locked/);
    const hide = channel.overwrites.get(server.id).deny | 1n << 14n;
    channel.overwrite(server.everyone, { deny: hide });
    await use(moderator, "unlock", { channel });
    assert.deepEqual(overwritesOf(channel), { [server.id]: { type: 0, allow: 0n, deny: 1n << 14n } });
  });

  await t.step("a channel is created, slowed, described, spoken in and deleted", async () => {
    await use(moderator, "createchannel", { name: "Projects", type: "category" });
    const category = server.channels.at(-1);
    await use(moderator, "createchannel", { name: "plans", category });
    const channel = server.channels.at(-1);
    await use(moderator, "slowmode", { duration: "2m", channel });
    await use(moderator, "settopic", { topic: "What comes next" }, channel);
    assert.deepEqual([channel.parent, channel.slowmodeSecs, channel.topic], [category, 120, "What comes next"]);
    await use(moderator, "slowmode", { duration: "off", channel });
    await use(moderator, "settopic", { topic: "none", channel });
    assert.deepEqual([channel.slowmodeSecs, channel.topic], [0, null]);
    assert.match(await use(moderator, "slowmode", { duration: "7h", channel }), /6 hours/);

    await use(moderator, "say", { text: `Hello\\n@everyone <@${alice.id}>`, channel });
    const [message] = channel.messages;
    assert.deepEqual([message.content, pingsAnyone(message)], [`Hello\n@everyone <@${alice.id}>`, false]);
    assert.equal(lines().at(-1), `Posted ${message.url} as Nova. By <@${moderator.id}>.`);
    assert.match(await use(moderator, "deletechannel", { channel }), /\(plans\)/);
    assert.ok(!server.channels.includes(channel));
  });

  await t.step("a moderator cannot reach a channel that is hidden from them by the time the command runs", async () => {
    const commands = {
      purge: { count: 1 },
      slowmode: { duration: "5" },
      settopic: { topic: "x" },
      say: { text: "x" },
      lock: {},
      unlock: {},
      deletechannel: {},
    };
    const thread = secret.addThread("plot");
    const changes = server.auditLog.length;
    // Discord's picker offers only what they see, so each is hidden just after it was picked.
    for (const [name, values] of Object.entries(commands)) {
      for (const channel of [secret, thread]) {
        secret.overwrite(moderator, { allow: ["ViewChannel"] });
        const reply = use(moderator, name, { ...values, channel });
        secret.removeOverwrite(moderator);
        assert.equal(await reply, "That is no channel of this server that both you and I can see.", name);
      }
    }
    server.updateRole(roles.bot, { permissions: ["Administrator"] });
    const closed = general.addThread("closed", { private: true, members: [moderator] });
    assert.match(await use(moderator, "say", { text: "x", channel: closed }), /^Posted/);
    const reply = use(moderator, "say", { text: "y", channel: closed });
    closed.members.delete(moderator.id);
    assert.match(await reply, /no channel/);
    assert.deepEqual([server.auditLog.length, secret.messages, thread.messages], [changes, [], []]);
  });

  await t.step("a channel's own overwrites bind a moderator", async () => {
    const channel = server.addChannel("rules").overwrite(roles.moderators, {
      deny: ["SendMessages", "ManageChannels"],
    });
    assert.match(await use(moderator, "say", { text: "x", channel }), /You lack the permission Send Messages/);
    assert.match(await use(moderator, "deletechannel", { channel }), /You lack the permission Manage Channels/);
    const voice = server.addChannel("Board", { type: "voice" }).overwrite(roles.moderators, { deny: ["Connect"] });
    assert.match(await use(moderator, "deletechannel", { channel: voice }), /You lack the permission Connect/);
    for (const one of [channel, voice]) one.delete();
  });

  await t.step("neither /serverinfo nor the log tells of a hidden channel", async () => {
    const count = async (person) => Number(/can see: (\d+)/.exec(await use(person, "serverinfo"))[1]);
    assert.equal(await count(admin) - await count(guest), 2);
    await use(admin, "say", { text: "classified", channel: secret });
    await use(admin, "settopic", { topic: "classified", channel: secret });
    await use(admin, "deletechannel", { channel: secret });
    assert.match(lines().at(-1), /^Deleted the channel/);
    assert.doesNotMatch(lines().join("\n"), /classified|secret/);
  });
});

import assert from "node:assert/strict";
import { PermissionFlagsBits as Bits } from "discord-api-types/v10";
import { names, signIn } from "./gateway_client.ts";
import { startScene } from "./scene.ts";

const actions = ({ auditLog }) => auditLog.map(({ action }) => action);

Deno.test("a channel's topic and slowmode", async (test) => {
  await using scene = await startScene();
  const { server, general, ok, refused, invalid, grant } = scene;
  const path = `/channels/${general.id}`;

  await test.step("they change only with the permission, and within their limits", async () => {
    await refused(50013, "PATCH", path, { topic: "News" });
    grant("ManageChannels");
    await refused(50013, "PATCH", path, { permission_overwrites: [] });
    await invalid("PATCH", path, { topic: "x".repeat(1025) });
    await invalid("PATCH", path, { rate_limit_per_user: 21_601 });
    await invalid("PATCH", `/channels/${server.addChannel("Talk", { type: "voice" }).id}`, { topic: "News" });
  });

  await test.step("null clears them, and each change is announced and logged", async () => {
    const { drain } = await signIn(scene);
    await ok("PATCH", path, { topic: "News" }, { headers: { "x-audit-log-reason": "tidy" } });
    await ok("PATCH", path, { rate_limit_per_user: 30 });
    await ok("PATCH", path, { topic: null, rate_limit_per_user: 0 });
    const seen = (await drain()).map(({ t, d }) => [t, d.topic, d.rate_limit_per_user]);
    assert.deepEqual(seen, [["CHANNEL_UPDATE", "News", 0], ["CHANNEL_UPDATE", "News", 30], [
      "CHANNEL_UPDATE",
      null,
      0,
    ]]);
    assert.partialDeepStrictEqual(server.auditLog[0], { action: "ChannelUpdate", reason: "tidy" });
  });
});

Deno.test("deleting a channel", async (test) => {
  await using scene = await startScene();
  const { server, general, ok, get, refused, grant } = scene;
  const category = server.addChannel("Work", { type: "category" });
  const child = server.addChannel("plans", { parent: category });
  const thread = general.addThread("aside");

  await test.step("it needs Manage Channels, and for a thread Manage Threads", async () => {
    await refused(50013, "DELETE", `/channels/${category.id}`);
    grant("ManageChannels");
    await refused(50013, "DELETE", `/channels/${thread.id}`);
  });

  await test.step("a category's channels are kept", async () => {
    const { drain } = await signIn(scene);
    assert.equal((await ok("DELETE", `/channels/${category.id}`)).name, "Work");
    assert.deepEqual(names(await drain()), ["CHANNEL_UPDATE", "CHANNEL_DELETE"]);
    assert.equal((await get(`/channels/${child.id}`)).parent_id, null);
  });

  await test.step("a channel's threads go with it", async () => {
    await ok("DELETE", `/channels/${general.id}`);
    await refused(10003, "GET", `/channels/${thread.id}`);
  });

  await test.step("each deletion is logged", () => {
    assert.deepEqual(actions(server), ["ChannelDelete", "ChannelDelete"]);
  });
});

Deno.test("an overwrite", async (test) => {
  await using scene = await startScene();
  const { bot, bob, server, general, ok, get, refused, invalid, grant } = scene;
  const path = `/channels/${general.id}/permissions/${server.id}`;
  const lock = { type: 0, deny: String(Bits.SendMessages) };

  await test.step("it needs Manage Roles, a known target and a channel that is no thread", async () => {
    await refused(50013, "PUT", path, lock);
    grant("ManageRoles");
    await invalid("PUT", path, { deny: "0" });
    await refused(10009, "PUT", path, { type: 1 });
    await refused(50024, "PUT", `/channels/${general.addThread("aside").id}/permissions/${server.id}`, lock);
  });

  await test.step("it replaces the one before it, binds the bot too, and can be deleted", async () => {
    const { drain } = await signIn(scene);
    await ok("PUT", path, { type: 0, allow: String(Bits.AddReactions) });
    await ok("PUT", path, lock);
    assert.deepEqual((await get(`/channels/${general.id}`)).permission_overwrites, [{
      ...lock,
      id: server.id,
      allow: "0",
    }]);
    assert.ok(![bot, bob].some((user) => general.allows(user, "SendMessages")));
    await ok("DELETE", path);
    await refused(10009, "DELETE", path);
    assert.deepEqual((await drain()).map(({ d }) => d.permission_overwrites.length), [1, 1, 0]);
    assert.deepEqual(actions(server), ["ChannelOverwriteCreate", "ChannelOverwriteUpdate", "ChannelOverwriteDelete"]);
  });
});

Deno.test("a bot sets only bits that it holds, unless an overwrite gives it Manage Roles", async () => {
  await using scene = await startScene();
  const { bot, bob, server, ok, refused, grant } = scene;
  const category = server.addChannel("Work", { type: "category" });
  const channel = server.addChannel("plans", { parent: category });
  grant("ManageRoles", "ManageChannels");
  const form = (name) => ({ type: 1, deny: String(Bits[name]) });
  const deny = (name) => ["PUT", `/channels/${channel.id}/permissions/${bob.id}`, form(name)];
  const permission_overwrites = [{ id: bob.id, ...form("ManageMessages") }];
  await refused(50013, "PATCH", `/channels/${channel.id}`, { permission_overwrites });
  await refused(50013, ...deny("ManageMessages"));
  await refused(50013, ...deny("ManageRoles"));
  category.overwrite(bot, { allow: ["ManageMessages"] });
  await ok(...deny("ManageMessages"));
  await ok("PATCH", `/channels/${channel.id}`, { permission_overwrites });
  channel.overwrite(bot, { allow: ["ManageRoles"] });
  await ok(...deny("ManageWebhooks"));
  await ok(...deny("ManageRoles"));
});

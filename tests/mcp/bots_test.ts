import assert from "node:assert/strict";
import { startDiscord, UNLIMITED } from "../support/emulator/mod.ts";
import { signIn, startMcp } from "../support/product.ts";
import { ids } from "../support/scene.ts";

/** Both bots are in Acme, where only the second sees #staff. Only the second is in Club. */
async function openTwoBots() {
  const discord = await startDiscord({ limits: UNLIMITED });
  const [first, second] = [discord.addBot("first"), discord.addBot("second")];
  const acme = discord.addServer("Acme", { members: [first, second] });
  const club = discord.addServer("Club", { members: [second] });
  const general = acme.addChannel("general");
  const staff = acme.addChannel("staff").overwrite(first, { deny: ["ViewChannel"] });
  for (const channel of [general, staff]) channel.post(acme.owner, `hello ${channel.name}`);
  const env = signIn(discord, first, second);
  env.DISCORD_ACCOUNTS_JSON = env.DISCORD_ACCOUNTS_JSON.replace("}", `,"expectedGuildIds":["${club.id}"]}`);
  const mcp = await startMcp({ env });
  const dispose = () => mcp[Symbol.asyncDispose]().then(() => discord[Symbol.asyncDispose]());
  return { discord, first, second, acme, club, general, staff, mcp, [Symbol.asyncDispose]: dispose };
}

Deno.test("the bot with access is used, and the route is remembered until it stops working", async () => {
  await using scene = await openTwoBots();
  const { mcp, discord, first, second, general, staff, club } = scene;
  const reader = async (channelId) => (await mcp.call("discord_read", { channelId })).accountId;
  const refusals = () => discord.requests.filter(({ status }) => status >= 400).length;

  assert.deepEqual([await reader(general.id), await reader(staff.id), await reader("#staff")], [
    "first",
    "second",
    "second",
  ]);
  assert.equal((await mcp.call("discord_list_roles", { guildId: club.id })).accountId, "second");
  assert.equal(refusals(), 1);

  staff.overwrite(first, {}).overwrite(second, { deny: ["ReadMessageHistory"] });
  assert.equal(await reader(staff.id), "first");
  assert.equal(
    (await mcp.call("discord_search_messages", { guildId: "Acme", accountId: "second" })).accountId,
    "second",
  );
});

Deno.test("a server's channels, activity and search are what the bots see together", async () => {
  await using scene = await openTwoBots();
  const { mcp, general, staff } = scene;
  assert.deepEqual(ids((await mcp.call("discord_list_channels", { guildId: "Acme" })).channels), ids([general, staff]));
  assert.partialDeepStrictEqual(await mcp.call("discord_read_activity", { guildId: "Acme" }), {
    messageCount: 2,
    partial: false,
  });
  assert.equal((await mcp.call("discord_read_activity", { guildId: "Acme", accountId: "first" })).messageCount, 1);
  assert.equal(
    (await mcp.call("discord_search_messages", { guildId: "Acme", channelIds: ["#staff"] })).totalResults,
    1,
  );
});

Deno.test("activity is partial when one bot's token is refused, and says whose", async () => {
  await using scene = await openTwoBots();
  const { mcp, second, discord } = scene;
  discord.revokeToken(second);
  const day = await mcp.call("discord_read_activity", { guildId: "Acme" });
  assert.deepEqual([day.messageCount, day.partial], [1, true]);
  assert.match(day.skipped[0].reason, /rejected the token of the bot "second"/);
});

Deno.test("a failed discovery is not remembered", async () => {
  await using scene = await openTwoBots();
  const { mcp, discord, second, acme, club } = scene;
  discord.fault({ path: "/users/@me/guilds", bot: second }, { status: 403 });
  const partly = await mcp.call("discord_list_servers");
  assert.deepEqual([ids(partly.servers), partly.accounts[1].error.status], [[acme.id], 403]);

  const whole = await mcp.call("discord_list_servers");
  assert.deepEqual(whole.servers.map(({ accounts }) => accounts), [["first", "second"], ["second"]]);
  assert.deepEqual(whole.expectedMissing, [{ accountId: "first", guildId: club.id }]);
});

Deno.test("when every bot fails", async (test) => {
  await using scene = await openTwoBots();
  const { mcp, discord, first, second, general } = scene;
  discord.revokeToken(first);
  discord.fault({ bot: second, times: Infinity }, { status: 403, body: { code: 50001, message: "Missing Access" } });

  await test.step("the error gives each cause, and no token", async () => {
    const listing = await mcp.failure("discord_list_servers");
    assert.deepEqual(listing.accounts.map(({ error }) => error.status), [401, 403]);
    const { message, failures } = await mcp.failure("discord_read", { channelId: general.id });
    assert.match(
      message,
      /\[first\] Discord rejected the token.*Reset the token.*\[second\] Cannot read channel.*no access/,
    );
    assert.deepEqual(failures.map(({ accountId, status }) => [accountId, status]), [["first", 401], ["second", 403]]);
    assert.ok(!message.includes(first.token));
  });

  await test.step("a refused token is not tried again", () => {
    assert.equal(discord.requests.filter(({ status }) => status === 401).length, 1);
  });

  await test.step("the log shows no token", async () => {
    assert.ok(!(await mcp.stop()).includes(first.token));
  });
});

Deno.test("check_access shows each bot's way to a message", async () => {
  await using scene = await openTwoBots();
  const { mcp, staff, acme } = scene;
  const { checks: [refused, allowed] } = await mcp.call("discord_check_access", {
    guildId: acme.id,
    channelId: staff.id,
    messageId: staff.messages[0].id,
  });
  assert.partialDeepStrictEqual(refused, {
    accountId: "first",
    guild: { ok: true },
    channel: null,
    message: null,
    error: { code: 50001 },
  });
  assert.partialDeepStrictEqual(allowed, {
    channel: { ok: true },
    message: { ok: true, value: { content: "hello staff" } },
    error: null,
  });
});

Deno.test("a search uses the bot that sees the most, and names what only another can see", async () => {
  await using scene = await openTwoBots();
  const { mcp, acme, second } = scene;
  const search = () => mcp.call("discord_search_messages", { guildId: acme.id, query: "hello" });
  assert.partialDeepStrictEqual(await search(), { accountId: "second", totalResults: 2 });
  acme.addChannel("vault").overwrite(second, { deny: ["ViewChannel"] });
  assert.match((await search()).warnings[0], /Not searched: #staff.*accountId "second"/);
});

Deno.test("the bot that has the Message Content intent does the reading", async () => {
  await using scene = await openTwoBots();
  const { mcp, acme, general, first, second } = scene;
  first.messageContent = false;
  assert.match((await mcp.call("discord_read", { channelId: general.id })).transcript, /hello general/);
  assert.match(JSON.stringify(await mcp.call("discord_read_activity", { guildId: acme.id })), /hello general/);
  general.overwrite(second, { deny: ["ViewChannel"] });
  assert.match((await mcp.call("discord_read", { channelId: general.id })).warnings[0], /intent is off/);
});

Deno.test("while a bot's servers are unknown, a read by name says so and a write by name is refused", async () => {
  await using scene = await openTwoBots();
  const { mcp, discord, second } = scene;
  discord.revokeToken(second);
  assert.match((await mcp.call("discord_read", { channelId: "#general" })).caution, /"second" are unknown.*401/);
  assert.match((await mcp.failure("discord_list_roles", { guildId: "Club" })).message, /"second" are unknown.*401/);
  assert.match(
    (await mcp.failure("discord_send_message", { channelId: "#general", content: "hi" })).message,
    /Give guildId/,
  );
});

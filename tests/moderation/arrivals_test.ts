import assert from "node:assert/strict";
import { GatewayIntentBits } from "discord-api-types/v10";
import { openModeration, pingsAnyone } from "../support/moderation.ts";
import { openNova, texts } from "../support/nova.ts";

const asksForMembers = ({ discord }) =>
  Boolean(discord.gateway.identifies.at(-1).intents & GatewayIntentBits.GuildMembers);

Deno.test("joining and leaving", async (t) => {
  await using nova = await openModeration({
    bot: { serverMembers: true },
    arrange: ({ server, general, roles }) => ({
      welcomeChannel: general.id,
      welcome: "Welcome to {server}, {user} ({name})!",
      goodbye: "Bye, {user}.",
      joinRole: (roles.joined = server.addRole("Joined", { position: 1 })).id,
    }),
  });
  const { discord, server, general, roles } = nova;
  const hasRole = ({ id }) => server.members.get(id).roles.includes(roles.joined);
  const greeted = ({ id }) => discord.until(() => hasRole({ id }) && texts(general).find((text) => text.includes(id)));

  await t.step("a newcomer gets the role and a welcome in which their name stays text", async () => {
    const user = discord.addPerson("new", { displayName: "@everyone **{server}** x.gg/a" });
    server.join(discord.addBot("another"));
    server.join(user);
    const name = "@everyone \\*\\*{server}\\*\\* x\\.gg/a";
    await greeted(user);
    server.leave(user);
    await discord.until(() => general.messages.length === 2);
    assert.deepEqual(texts(general), [`Welcome to Acme, <@${user.id}> (${name})!`, `Bye, ${name}.`]);
    assert.ok(!general.messages.some(pingsAnyone));
  });

  await t.step("both wait for membership screening, across a restart", async () => {
    const [waiting, quitter] = ["waiting", "quitter"].map((name) => discord.addPerson(name));
    for (const user of [waiting, quitter]) server.join(user, { pending: true });
    server.join(waiting, { nick: "still pending" });
    server.leave(quitter);
    server.join(nova.guest, { nick: "an old member" });
    await greeted(nova.join("marker"));
    assert.deepEqual([general.messages.length, hasRole(waiting), hasRole(nova.guest)], [3, false, false]);

    await nova.restart();
    server.join(waiting, { pending: false });
    await greeted(waiting);
    await greeted(nova.join("last"));
    assert.equal(general.messages.length, 5);
  });

  const joinNow = (name, details) => server.join(discord.addPerson(name), { joinedAt: Date.now(), ...details }).user;

  await t.step(
    "after an outage the role goes to those who joined or passed screening in it, and no other",
    async () => {
      const screened = joinNow("screened", { pending: true });
      const demoted = joinNow("demoted");
      await greeted(demoted);
      server.join(demoted, { roles: [] });
      await nova.clock.quiet();
      await nova.stop();
      nova.clock.advance(60_000);
      const [missed, waiting] = [joinNow("missed"), joinNow("still waiting", { pending: true })];
      const robot = server.join(discord.addBot("robot"), { joinedAt: Date.now() }).user;
      server.join(screened, { pending: false });
      await nova.start();
      await nova.logged(/Gave <@&\d+> to 2 members who joined while Nova was away/);
      assert.deepEqual([missed, screened].map(hasRole), [true, true]);
      assert.deepEqual([waiting, robot, demoted, nova.guest].filter(hasRole), []);
      server.join(waiting, { pending: false });
      await greeted(waiting);
    },
  );

  await t.step("a role that Discord was too busy to give is given a minute later", async () => {
    const busy = { rateLimit: { retryAfter: 45 } };
    discord.faults.add({ method: "PUT", path: /\/roles\// }, busy);
    const late = nova.join("late");
    await nova.logged(/join role was not given.*rate.limit/i);
    assert.ok(!hasRole(late));
    nova.clock.advance(61_000);
    await discord.until(() => hasRole(late));
  });

  await t.step("a role that cannot be given is reported, and given once it can be", async () => {
    server.updateRole(roles.joined, { position: 30 });
    const unlucky = nova.join("unlucky");
    await nova.logged(/join role was not given.*not below this bot's highest role/);
    server.updateRole(roles.joined, { position: 1 });
    await discord.until(() => hasRole(unlucky));
  });
});

Deno.test("with the Server Members intent off and every model down, Nova", async (test) => {
  await using nova = await openModeration({
    async arrange({ model }) {
      await model[Symbol.asyncDispose]();
      model[Symbol.asyncDispose] = () => {};
      return { welcome: "Hello" };
    },
  });

  await test.step("starts without the intent, and says so", async () => {
    await nova.logged(/cannot see who joins.*Server Members Intent/);
    assert.ok(!asksForMembers(nova));
  });

  await test.step("refuses a goodbye and a join role, with the fix", async () => {
    const role = nova.server.addRole("Joined", { position: 1 });
    for (const [key, value] of [["goodbye", "Bye"], ["joinRole", role.id]]) {
      assert.match(await nova.set(key, value), /not changed.*turn on "Server Members Intent"/);
    }
  });

  await test.step("answers commands and moderates", async () => {
    assert.match(await nova.use(nova.guest, "ping"), /^Pong/);
    assert.match(await nova.use(nova.moderator, "ban", { user: nova.guest }), /^Banned/);
  });

  await test.step("logs that the back end is not ready", () => {
    assert.match(nova.log, /the back end is not ready/);
  });
});

Deno.test("with no community", async (test) => {
  await using nova = await openNova({
    bot: { serverMembers: true },
    env: { DISCORD_TOOLSETS: "default,admin,moderation" },
  });
  const { discord, server, bot, alice, model } = nova;
  for (const name of ["a", "b", "c"]) server.addChannel(name).post(alice, "free nitro");
  await nova.ask(nova.dm, "hello");

  await test.step("there is no extra intent", () => {
    assert.ok(!asksForMembers(nova));
  });

  await test.step("there is no command or request", () => {
    assert.deepEqual(server.commandsOf(bot), []);
    assert.deepEqual(discord.requests.filter(({ path }) => path.includes(server.id)), []);
  });

  await test.step("no model has a moderation tool", () => {
    const tools = JSON.stringify(model.requests.at(-1).tools);
    assert.match(tools, /discord_read/);
    assert.doesNotMatch(tools, /discord_(kick|ban|unban|timeout|purge|set|lock|unlock|delete)_/);
  });

  await test.step("no model has an admin tool, even one that only reads", () => {
    assert.doesNotMatch(JSON.stringify(model.requests.at(-1).tools), /audit_log|list_(bans|invites|events)/);
  });
});

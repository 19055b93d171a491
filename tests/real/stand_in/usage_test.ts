import assert from "node:assert/strict";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { totalsBy } from "../../../nova/features/usage/totals.ts";
import { NOW, openUsage } from "../../support/usage.ts";

Deno.test("the totals of any period are those of its calls", async (test) => {
  await using nova = await openUsage();
  const { database } = nova.context().store;
  let seed = 7;
  const pick = (choices) => choices[(seed = seed * 48_271 % 2_147_483_647) % choices.length];
  const people = Array.from({ length: 30 }, (_, index) => nova.discord.addPerson(`person${index}`).id);
  const days = [];
  for (let index = 0; index < 100; index++) {
    nova.clock.jumpTo(NOW + index * 23 * HOUR_MS);
    days.push(nova.meter().dayOf());
    for (let call = 0; call < 4; call++) {
      const request = {
        userId: pick(people),
        guildId: pick([nova.server.id, undefined]),
        model: pick(["a", "b", "c"]),
      };
      nova.spend(pick([0.01, 0.37, 0, 1.2, undefined]), request, { inputTokens: seed % 1000 });
    }
  }

  await test.step("by each dimension, across the ends of months, and for the dearest people", () => {
    const columns = { day: "day", month: "substr(day, 1, 7)", model: "model", server: "guild_id", person: "user_id" };
    for (let run = 0; run < 60; run++) {
      const [from, to] = [pick(days), pick(days)].sort();
      const guildId = pick([nova.server.id, "", undefined]);
      const expected = (column) =>
        database.prepare(
          `SELECT coalesce(${column}, ''), count(*), sum(cost), sum(source = 'unknown'), sum(input_tokens) FROM meter_calls
            WHERE day BETWEEN ? AND ? AND coalesce(guild_id, '') LIKE ? GROUP BY 1`,
        ).all(from, to, guildId ?? "%").map(Object.values);
      const found = (by, limit) =>
        totalsBy(database, [by], { from, to, guildId }, limit)
          .map(({ key, totals }) => [key.at(-1), totals.calls, totals.cost, totals.unknownCalls, totals.inputTokens]);
      for (const [by, column] of Object.entries(columns)) {
        assert.deepEqual(found(by).sort(), expected(column).sort(), `${by} ${from} ${to}`);
      }
      const costs = (rows) => rows.map(([, , cost]) => cost);
      assert.deepEqual(costs(found("person", 5)), costs(expected("user_id")).sort((a, b) => b - a).slice(0, 5));
    }
  });

  await test.step("and each table of the page adds up to the total, with a row for the others", async () => {
    const { total, step, rankings } = await (await nova.signIn(nova.owner)).data("/usage?period=all");
    assert.deepEqual([total.calls, step, rankings.at(-1).rows.at(-1).name], [400, "month", "All others"]);
    for (const { rows } of rankings) assert.equal(rows.reduce((sum, { cost }) => sum + cost, 0), total.cost);
  });
});

Deno.test("the names in a report", async (test) => {
  await using nova = await openUsage();
  const { discord, server, bot, member, owner, spend } = nova;
  const namesBy = async (by) =>
    (await (await nova.signIn(owner)).data("/usage")).rankings.find((one) => one.by === by).rows.map(({ name }) =>
      name
    );
  const lookups = () => discord.requests.filter(({ path }) => path.endsWith(`/users/${member.id}`)).length;

  await test.step("cost no request for someone who has written to Nova, even after a restart", async () => {
    await nova.chat(member, "hello");
    spend(2, { userId: member.id, guildId: server.id });
    await nova.restart();
    await nova.served();
    const before = lookups();
    assert.deepEqual([await namesBy("person"), lookups()], [["alice"], before]);
  });

  await test.step("tell two servers of one name apart, and outlast the bot's stay", async () => {
    const other = discord.addServer("Acme", { members: [bot] });
    spend(1, { userId: member.id, guildId: other.id });
    await namesBy("server");
    other.leave(bot);
    await nova.restart();
    await nova.served();
    assert.deepEqual(await namesBy("server"), [server, other].map(({ id }) => `Acme (…${id.slice(-4)})`));
  });

  await test.step("lose a member who asks to be forgotten, whose costs still count", async () => {
    await nova.use(member, "forget-me", { confirm: true });
    assert.match(
      await nova.reply("nova usage by person"),
      /person\*\*\n- No one in particular · \*\*\$3\.00\*\*[^\n]*(\n-#|$)/,
    );
    assert.deepEqual(
      nova.context().store.database.prepare("SELECT * FROM usage_names WHERE id = ?").all(member.id),
      [],
    );
  });
});

Deno.test("a report with nothing to pay", async (test) => {
  await using nova = await openUsage();
  const { get } = await nova.signIn(nova.owner);

  await test.step("says so before the first call", async () => {
    assert.match(await nova.reply("nova usage all"), /No model or service was used/);
    assert.match((await get("/usage")).text, /No model or service was used.*Nothing caps what Nova spends/);
  });

  await test.step("charts a subscription's tokens, and shows no $0.00", async () => {
    nova.spend(3, { billing: "subscription" }, { inputTokens: 1200 });
    const [reply, { text }] = [await nova.reply("nova usage"), await get("/usage")];
    assert.match(reply, /15 Mar █{10} 1,200 tokens/);
    assert.match(text, /Tokens by day/);
    assert.doesNotMatch(reply + text, /\$0/);
  });

  await test.step("explains what it cannot answer", async () => {
    assert.match(await nova.reply("/nova usage lsat"), /cannot read that as a period/);
    assert.match(await nova.reply("nova usage by channel"), /by one of day, month/);
    assert.match((await get("/usage?period=<b>")).text, /value="&lt;b&gt;".*cannot read that as a period/);
    for (const query of ["period=soon", "by=constructor", "server=1'"]) {
      assert.equal((await get(`/usage.csv?${query}`)).status, 404);
    }
  });

  await test.step("leaves a sentence that starts like the command to the model", async () => {
    for (const words of ["usage of commas is hard", "usage tips", "spending habits", "usage of decorators"]) {
      assert.match(await nova.reply(`nova ${words}`), /^Re: /, words);
    }
  });

  await test.step("explains a misspelt period", async () => {
    assert.match(await nova.reply("nova usage last mnth"), /cannot read that as a period/);
  });
});

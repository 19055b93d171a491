import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { HOUR_MS } from "../../gateway/time/time.ts";
import { openUsage } from "../support/usage.ts";

Deno.test("the reports of usage", async (test) => {
  await using nova = await openUsage();
  const { owner, member, server, general, dm, bot, spend, clock } = nova;
  const inAcme = { userId: member.id, guildId: server.id };
  spend(1.5, {}, { inputTokens: 900, outputTokens: 100 });
  // An hour later it is another day in Berlin, but not in UTC.
  clock.jumpTo(nova.context().clock.now() + HOUR_MS);
  spend(0.25, { ...inAcme, feature: "generate", kind: "image", model: "=cmd|<b>" }, { items: 1 });
  spend(undefined, { ...inAcme, model: "unpriced" }, { inputTokens: 50 });
  spend(9, { service: "codex", model: "gpt", billing: "subscription" }, { inputTokens: 20_000 });
  const visitor = await nova.signIn(owner);
  const csv = async (query) => parse((await visitor.get(`/usage.csv?${query}`)).text, { bom: true, columns: true });
  const costs = async (by) => (await csv(`by=${by}&period=2 days`)).map((row) => `${row[by]}: ${row["cost (USD)"]}`);

  await test.step("`nova usage` gives the total, a chart and each table, with names", async () => {
    const text = await nova.reply("nova usage");
    assert.match(
      text,
      /^\*\*Usage, 1 to 16 Mar 2099\*\* \(Europe\/Berlin\)\nCost: \*\*\$1\.75 \+ unknown\*\*, for 4 calls/,
    );
    assert.match(text, /15 Mar █{10} \$1\.50\n16 Mar ██ +\$0\.25 \+ unknown/);
    assert.match(text, /Generate: images · \*\*\$0\.25[^]*large \(api\.example\)[^]*- Acme · [^]*- alice · /);
    assert.match(text, /Subscriptions covered 1 call, with 20K tokens/);
    assert.doesNotMatch(text, /\d{17}/);
  });

  await test.step("`/usage` gives one table for a period", async () => {
    const { content } = await general.command(owner, bot, "usage", { period: "today", by: "model" }).reply;
    assert.match(content, /unpriced \(api\.example\) · \*\*unknown\*\*, 1 call, 50 tokens/);
    assert.doesNotMatch(content, /large/);
  });

  await test.step("`nova usage csv` attaches a file", async () => {
    const [{ attachments }] = await nova.ask(dm, "nova usage by person yesterday as csv");
    assert.equal(attachments[0].filename, "nova-usage-by-person-2099-03-15-to-2099-03-15.csv");
  });

  await test.step("the CSV has each table, with unknown costs as such and no formula", async () => {
    assert.deepEqual(await costs("day"), ["2099-03-15: 1.5", "2099-03-16: 0.25"]);
    assert.deepEqual(await costs("server"), ["Not in a server: 1.5", "Acme: 0.25"]);
    assert.deepEqual(await costs("person"), ["owner: 1.5", "alice: 0.25"]);
    assert.deepEqual(await costs("model"), [
      "large (api.example): 1.5",
      "'=cmd|<b> (api.example): 0.25",
      "gpt (codex): 0",
      "unpriced (api.example): unknown",
    ]);
  });

  await test.step("the page shows a model's name as text", async () => {
    assert.match((await visitor.get("/usage")).text, /<bdi>=cmd\|&lt;b&gt; \(api\.example\)<\/bdi>/);
  });

  await test.step("nobody else gets the figures, in Discord or on the dashboard", async () => {
    assert.match(await nova.reply(`${nova.mention} nova usage`, general), /^Ask for that in your DM/);
    assert.match(await nova.use(nova.admin, "usage"), /^Only Nova's owner/);
    const [admin, nobody] = [await nova.signIn(nova.admin), nova.newVisitor()];
    for (const path of ["/usage", "/api/usage", `/usage.csv?server=${server.id}`]) {
      assert.equal((await admin.get(path)).status, 403);
      assert.doesNotMatch((await nobody.get(path)).text, /Acme/);
    }
  });
});

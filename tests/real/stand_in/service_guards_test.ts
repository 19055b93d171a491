import assert from "node:assert/strict";
import { asService, billingOf, costing } from "../../support/billing.ts";
import { PASSWORD } from "../../support/dashboard.ts";
import { texts } from "../../support/nova.ts";
import { openServicePages } from "../../support/service_pages.ts";

Deno.test("a service's limits and warnings", async (test) => {
  await using nova = await openServicePages({ script: () => costing(1000), settings: { prices: asService().prices } });
  const { people: { sam, ann }, server, bobsServer, discord, bot, owner, alice, submit } = nova;
  using billing = billingOf(nova);
  const staff = await nova.signIn(sam);
  const id = billing.customer("Acme", 0);
  const from = (address) => ({ "x-forwarded-for": address });

  await test.step("no form lets staff register the owner's server, or one that the owner has not listed", async () => {
    const own = discord.addServer("Home", { owner, members: [bot] });
    const orderId = (await nova.sendOrder()).json.data.id;
    for (const path of ["/customers", `/customers/${id}/servers`, `/orders/${orderId}/customer`]) {
      for (const [{ id: guildId }, why] of [[own, /only they can/], [bobsServer, /under `community`/]]) {
        assert.match((await staff.act(path, { name: "Other", guildId: ` ${guildId} ` })).errors?.guildId, why);
        assert.equal(billing.accounts.ofServer(guildId), undefined);
      }
    }
  });

  await test.step("the owner is told of each server that staff register", async () => {
    for (const guildId of [server.id, "529448671641600099"]) {
      await submit(staff, `/customers/${id}/servers`, { guildId });
      await nova.told(new RegExp(`<@${sam.id}> registered the server ${guildId} to the customer .acme`));
    }
  });

  await test.step("an account with no members has the owner warned of a low balance", async () => {
    billing.pay(id, 1100);
    await nova.chat(alice, "hello");
    await nova.told(/^Acme has 0.1 credits left.*no member/);
  });

  await test.step("a member is warned of a low balance by DM, once for each payment, and on the page", async () => {
    for (const person of [alice, ann]) billing.accounts.addMember(id, person.id);
    const warnings = () => texts(discord.addDirectChannel(bot, alice));
    billing.pay(id, 1100);
    await nova.chat(alice, "hello again");
    await discord.until(() => warnings().length > 0, "the warning");
    nova.model.script = () => costing(100);
    await nova.chat(alice, "and again");
    await nova.idle();
    assert.deepEqual(warnings(), [
      `For <@${alice.id}>: Acme has 0.2 credits left. Paid work stops in its servers at zero. See \`/credits\`.`,
    ]);
    assert.match((await (await nova.signIn(ann)).get(`/accounts/${id}`)).text, /low on credits/);
  });

  await test.step("a slash command suggests each model with its price", async () => {
    for (const [name, values] of [["nova model", {}], ["set", { setting: "model" }]]) {
      const suggested = await nova.dm.autocomplete(owner, bot, name, { ...values, value: "scripted" }).choices;
      assert.match(suggested[0].name, /scripted · 300 credits in/);
      assert.match(suggested[0].value, /scripted$/);
    }
  });

  await test.step("failed sign-ins with Discord lock out only their own address", async () => {
    const stranger = nova.newVisitor();
    const fail = async () => {
      stranger.jar.set(`nova-state-${new URL(nova.origin).port}`, "state");
      return (await stranger.get("/sign-in/callback?code=wrong&state=state", { headers: from("192.0.2.1") })).text;
    };
    for (let count = 0; count < 10; count++) assert.match(await fail(), /Discord refused that sign-in/);
    for (let count = 0; count < 11; count++) assert.match(await fail(), /Too many sign-ins have failed/);
    assert.equal((await nova.signIn(ann)).landing.status, 200);
  });

  await test.step("wrong passwords lock out their own address, and everyone only after 100", async () => {
    const status = async (password, host) =>
      (await nova.newVisitor().post("/sign-in", { password }, from(`192.0.2.${host}`))).status;
    const guessFrom = async (host) => {
      for (let count = 0; count < 10; count++) assert.equal(await status("wrong", host), 401);
    };
    await guessFrom(0);
    assert.deepEqual([await status(PASSWORD, 0), await status(PASSWORD, 99)], [429, 200]);
    for (let host = 1; host < 10; host++) await guessFrom(host);
    assert.equal(await status(PASSWORD, 99), 429);
  });
});

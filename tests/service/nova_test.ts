import assert from "node:assert/strict";
import { asService, billingOf, costing } from "../support/billing.ts";
import { openModeration } from "../support/moderation.ts";
import { texts } from "../support/nova.ts";

Deno.test("a customer's server", async (test) => {
  await using nova = await openModeration({
    script: () => costing(2000),
    settings: asService(),
    bot: { serverMembers: true },
    arrange: ({ general }) => ({ welcomeChannel: general.id, welcome: "Hello, {name}!", bannedWords: ["heck"] }),
  });
  const { server, general, alice, guest, moderator, owner, model, discord } = nova;
  using billing = billingOf(nova);
  const id = billing.customer("Acme", 3000, server.id);
  billing.accounts.addMember(id, alice.id);
  /** Gives what Nova says to a request, which may be nothing. */
  const ask = async (person) => {
    const [before, request] = [texts(general).length, general.post(person, `${nova.mention} hello`)];
    const outcomes = billing.database.prepare("SELECT 1 FROM inbox WHERE message_id = ? AND outcome IS NOT NULL");
    await nova.statusWhen(() => outcomes.get(request.id), "the request to end");
    await nova.idle();
    return texts(general).slice(before).join("\n");
  };

  await test.step("is billed for each answer, whoever asks", async () => {
    assert.deepEqual([await ask(alice), await ask(owner)], ["That cost 2000.", "That cost 2000."]);
    assert.deepEqual(
      billing.ledger.entries(id, { kinds: ["usage"] }).map(({ userId, amount, balance }) => [userId, amount, balance]),
      [[owner.id, -2000, -1000], [alice.id, -2000, 1000]],
    );
  });

  await test.step("has the owner told when it runs out", () => nova.told(/^Acme has run out of credits/));

  await test.step("is told so once an hour, and no model is asked", async () => {
    assert.match(await ask(guest), /^This server is out of credits/);
    assert.deepEqual([await ask(guest), await ask(alice), await ask(owner)], ["", "", ""]);
    nova.clock.advance(3_600_000);
    assert.match(await ask(alice), /^This server is out of credits/);
    assert.equal(model.requests.length, 2);
  });

  await test.step("has /ask refused to the member alone, before their question is posted", async () => {
    const before = general.messages.length;
    assert.match(await nova.use(guest, "ask", { question: "Why?" }), /^This server is out of credits/);
    assert.equal(general.messages.length, before);
  });

  await test.step("keeps its moderation, AutoMod, welcomes and commands at zero", async () => {
    await nova.use(moderator, "warn", { user: guest, reason: "Shouting" });
    await nova.logged(/Shouting/);
    assert.match(await nova.use(guest, "ask", { question: "what the heck" }), /does not allow some of those words/);
    nova.join("newcomer");
    await discord.until(() => texts(general).includes("Hello, newcomer!"), "the welcome");
    assert.match(await nova.use(alice, "credits"), /^\*\*Acme\*\* has -1 credit\. Paid work has stopped/);
  });

  await test.step("is counted in the status, which misses the dashboard", async () => {
    const status = JSON.stringify(await nova.status());
    assert.match(status, /"Customers","text":"1, of which 1 without credits"/);
    assert.match(status, /Customers cannot be added or given credits without the dashboard/);
  });

  await test.step("does not stop the owner's DM", async () => {
    assert.equal(await nova.reply("hello"), "That cost 2000.");
  });

  await test.step("is answered again as soon as it has paid", async () => {
    billing.pay(id, 9000);
    assert.equal(await ask(guest), "That cost 2000.");
  });

  await test.step("shows the price in credits wherever a model is chosen", async () => {
    for (
      const reply of [
        await nova.reply("nova models"),
        await nova.reply("nova model scripted"),
        await nova.reply("nova set model scripted"),
        await nova.use(owner, "community set", { setting: "model", value: "scripted" }),
      ]
    ) assert.match(reply, /300 credits in, 1,500 out per million tokens/);
  });
});

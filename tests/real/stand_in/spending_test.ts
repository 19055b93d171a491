import assert from "node:assert/strict";
import { texts } from "../../support/nova.ts";
import { openUsage, PAID } from "../../support/usage.ts";

const OTHER = "529448671641600013";

Deno.test("caps for servers and for the month", async (test) => {
  const spending = { monthly: "10.00", eachServer: { daily: 1 }, servers: { [OTHER]: { daily: "none" } } };
  await using nova = await openUsage({ settings: { spending } });
  const { spend, meter, server, dm } = nova;
  const told = async (pattern) => (await nova.idle(), texts(dm).filter((text) => pattern.test(text)));
  const refusalIn = (guildId) => meter().refusalOf({ ...PAID, guildId });
  const reloadWith = (changes) => (nova.editSettings({ spending: { ...spending, ...changes } }), nova.reload());

  await test.step("calls that pass 80% and the cap together bring one message, which names the server", async () => {
    const calls = [1, 2].map(() => meter().begin({ ...PAID, guildId: server.id }));
    for (const call of calls) call.report({ dollars: 1 }), call.settle("done");
    await nova.told(/reached the daily cap of Acme: \$1\.00 of \$1\.00/);
    assert.equal((await told(/cap of Acme/)).length, 1);
  });

  await test.step("a server's cap stops that server alone", () => {
    assert.match(refusalIn(server.id).message, /this server's daily spending cap/);
    assert.deepEqual([refusalIn(OTHER), refusalIn(undefined)], [undefined, undefined]);
  });

  await test.step("the page shows each cap", async () => {
    const { text } = await (await nova.signIn(nova.owner)).get("/usage");
    assert.match(
      text,
      /Overall<\/bdi>, monthly.*\$2\.00 of \$10\.00 this month.*Acme<\/bdi>, daily.*Paid work is paused/,
    );
  });

  await test.step("the owner is told once of a model that the caps cannot count", async () => {
    for (const model of ["unpriced", "unpriced"]) spend(undefined, { model });
    await nova.told(/do not know what unpriced \(api\.example\) costs/);
    assert.equal((await told(/do not know what/)).length, 1);
  });

  await test.step("a job that has reserved finishes, though other work reaches the cap meanwhile", () => {
    const reservation = meter().reserve({ ...PAID, estimate: 100_000 });
    spend(8);
    assert.equal(meter().refusalOf({ ...PAID, reservation }), undefined);
    reservation.release();
  });

  await test.step("the monthly cap holds every place until the first of the month, in summer time by then", () => {
    const ends = [server.id, OTHER, undefined].map((guildId) => refusalIn(guildId).liftsAt);
    assert.deepEqual(ends, Array(3).fill(Date.parse("2099-03-31T22:00Z")));
  });

  await test.step("a server's own key goes on, and counts towards no cap", () => {
    meter().addOwnKeys((guildId) => guildId === OTHER ? "its-own-key" : undefined);
    spend(50, { guildId: OTHER, takesOwnKey: true });
    assert.equal(meter().spent("month"), 1_000_000);
  });

  await test.step("a higher cap lets work go on after a reload, and has its own warning", async () => {
    await reloadWith({ monthly: "$12" });
    await nova.told(/83% of your monthly cap: \$10\.00 of \$12\.00/);
    assert.equal(refusalIn(undefined), undefined);
  });

  await test.step("an amount that cannot be read is refused by its key, and the caps stay", async () => {
    for (const monthly of ["€20", "1.000", -1, true]) {
      await assert.rejects(reloadWith({ monthly }), /spending\.monthly must be an amount of US dollars/);
    }
    assert.match(await nova.reply("nova usage today"), /Spent \$10\.00 of \$12\.00 this month/);
  });
});

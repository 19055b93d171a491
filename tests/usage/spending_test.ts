import assert from "node:assert/strict";
import { texts } from "../support/nova.ts";
import { openUsage, PAID } from "../support/usage.ts";

const MIDNIGHT = Date.parse("2099-03-15T23:00Z");

Deno.test("a daily cap", async (test) => {
  await using nova = await openUsage({ settings: { spending: { daily: "$5" } } });
  const { spend, meter, dm } = nova;
  const warnings = async () => (await nova.idle(), texts(dm).filter((text) => /your daily cap/.test(text)));

  await test.step("says nothing below 80%", async () => {
    spend(3.99);
    assert.deepEqual(await warnings(), []);
  });

  await test.step("counts what jobs have set aside, until they release it", () => {
    const job = { ...PAID, estimate: 60_000 };
    const first = meter().reserve(job);
    assert.throws(() => meter().reserve(job), /Jobs that are under way/);
    first.release();
    meter().reserve(job).release();
  });

  await test.step("warns once at 80%, whatever restarts", async () => {
    spend(0.01);
    await nova.told(/80% of your daily cap: \$4\.00 of \$5\.00/);
    await nova.restart();
    spend(0.5);
    assert.equal((await warnings()).length, 1);
  });

  await test.step("when reached, tells the owner and stops paid work until midnight", async () => {
    spend(0.75);
    await nova.told(/reached your daily cap: \$5\.25 of \$5\.00/);
    assert.throws(() => spend(0.01), {
      message: new RegExp(`paused until <t:${MIDNIGHT / 1000}:f>`),
      liftsAt: MIDNIGHT,
    });
  });

  await test.step("lets a local model and a subscription go on", async () => {
    assert.equal(await nova.reply("hello"), "Re: hello");
    assert.equal(meter().refusalOf({ ...PAID, billing: "subscription" }), undefined);
  });

  await test.step("is in `nova status`, but not in public", async () => {
    assert.match(await nova.reply("nova status"), /Spent \$5\.25 of \$5\.00 today, so paid work is paused/);
    assert.doesNotMatch(await nova.reply(`${nova.mention} nova status`, nova.general), /\$/);
  });

  await test.step("starts afresh at midnight, and warns again", async () => {
    nova.clock.jumpTo(MIDNIGHT);
    spend(4.5);
    await nova.told(/90% of your daily cap/);
  });
});

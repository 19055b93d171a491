import assert from "node:assert/strict";
import { openDashboard } from "../../support/dashboard.ts";
import { texts } from "../../support/nova.ts";

Deno.test("a cap stops a paid model in the real process", async (test) => {
  // One answer costs more than the cap.
  const settings = { prices: { scripted: { input: 50_000, output: 50_000 } }, spending: { monthly: "$0.25" } };
  await using nova = await openDashboard({ realProcess: true, settings });
  const { member, general, model } = nova;

  await test.step("the owner is told when a member's answer reaches it", async () => {
    await nova.chat(member, "hello");
    await nova.told(/reached your monthly cap: \$[\d.]+ of \$0\.25/);
  });

  await test.step("after a kill, the member is told when it resumes and no amount, and the model is not asked", async () => {
    await nova.restart();
    const asked = model.requests.length;
    await nova.chat(member, "and now?");
    assert.match(texts(general).at(-1), /paid work is paused until <t:\d+:f>/);
    assert.doesNotMatch(texts(general).join(), /\$/);
    assert.equal(model.requests.length, asked);
  });

  await test.step("commands go on, and the reports name who spent it", async () => {
    assert.match(await nova.reply("nova usage"), /- Acme · \*\*\$[^]*- alice · \*\*\$[^]*so paid work is paused/);
    await nova.served();
    assert.match((await (await nova.signIn(nova.owner)).get("/usage.csv?by=person")).text, /\r\n"alice",[\d.]+,1,0,/);
  });

  await test.step("the owner was told only once", () => {
    assert.equal(texts(nova.dm).filter((text) => /your monthly cap/.test(text)).length, 1);
  });
});

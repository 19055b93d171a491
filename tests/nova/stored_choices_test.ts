// A stored choice of model stays with its service, whatever the order in nova.json.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { DAILY } from "../support/catalogue.ts";
import { startModel } from "../support/model/mod.ts";
import { openNova } from "../support/nova.ts";

Deno.test("a stored choice of model", async (test) => {
  await using first = await startModel(() => "first");
  await using second = await startModel(() => "second");
  const entriesFor = (services) => services.map(({ url }) => ({ baseUrl: url, model: "same" }));
  await using nova = await openNova({ script: () => "usual", fallbacks: () => entriesFor([first, second]) });
  nova.clock.peers.push(first, second);
  const { reply, model, dm, owner } = nova;
  const reloadWith = async (...services) => {
    nova.editSettings({ agent: { baseUrl: model.url, model: "scripted", fallbacks: entriesFor(services) } });
    assert.ok((await nova.reload()).isApplied);
  };

  await test.step("from before services were recorded means what its name means now", async () => {
    await reply("nova model openai2:same");
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    database.exec("DELETE FROM back_ends");
    await reloadWith(first, second);
    assert.equal(await reply("hi"), "first");
  });

  await test.step("does not go to a service that replaces its own", async () => {
    await reloadWith(second);
    assert.equal(await reply("hi"), "usual");
  });

  await test.step("applies again when its service is back, in another place", async () => {
    await reloadWith(second, first);
    assert.equal(await reply("hi"), "first");
  });

  await test.step("follows its service as the default too", async () => {
    await reply("nova model default");
    await reply("nova set model openai2:same");
    await reloadWith(first, second);
    assert.equal(await reply("hi"), "second");
  });

  await test.step("follows its service as a parked limit, and on an offer's button", async () => {
    second.script = () => DAILY;
    const [offer] = await nova.ask(dm, "tea");
    await reloadWith(second, first);
    assert.match(await reply("nova status"), /`openai2:same`[^]*reached a usage limit/);
    assert.match((await offer.press(owner, "B: same").reply).content, /^Using `openai3:same`/);
    await nova.idle();
  });

  await test.step("follows its service as a stand-in", async () => {
    await reloadWith(first, second);
    assert.equal(await reply("hi"), "first");
  });
});

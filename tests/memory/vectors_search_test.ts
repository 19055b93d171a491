import assert from "node:assert/strict";
import { SignIndex } from "../../nova/features/memory/vectors/sign_index.ts";
import { openCommunity } from "../support/community.ts";
import { turnOf } from "../support/nova.ts";
import { recalledFor } from "../support/recall.ts";
import { embedded, openWithEmbeddings, vectorsOf } from "../support/vectors.ts";

const askedIn = (passages) => passages.map(({ asked }) => asked.replace(/^<@\d+> /, ""));

for (const unrelated of [0, 0.75]) {
  Deno.test(`with a model that gives unrelated texts a cosine of ${unrelated}`, async (test) => {
    await using nova = await openWithEmbeddings({ service: { unrelated } });
    for (const words of ["my hatchback is red", "invoice 4471 was paid"]) {
      await nova.ask(nova.dm, words);
      // A turn that comes soon after another is recalled with it.
      nova.clock.advance(3_600_000);
    }
    await embedded(nova, 2);

    await test.step("an exchange is recalled by its meaning", async () => {
      assert.deepEqual(askedIn(await recalledFor(nova, "which vehicle?")), ["my hatchback is red"]);
    });
    await test.step("a word that the model does not know is still found", async () => {
      assert.deepEqual(askedIn(await recalledFor(nova, "4471")), ["invoice 4471 was paid"]);
    });
    await test.step("an unrelated request is given nothing", async () => {
      assert.deepEqual(await recalledFor(nova, "translate something into Latin"), []);
    });
  });
}

Deno.test("a note is found by its meaning", async () => {
  await using nova = await openWithEmbeddings();
  for (const note of ["the physician is Dr Example", "tea at five"]) await nova.ask(nova.dm, `remember: ${note}`);
  await embedded(nova, 2, "list");
  assert.match(await nova.reply("nova recall doctor"), /^Note[^\n]*\n> the physician is Dr Example$/);
});

Deno.test("in a community", async (test) => {
  let staff;
  await using nova = await openWithEmbeddings({
    open: openCommunity,
    community({ server, roles, bot }) {
      staff = server.addChannel("staff").overwrite(server.everyone, { deny: ["ViewChannel"] });
      for (const one of [roles.moderators, bot]) staff.overwrite(one, { allow: ["ViewChannel"] });
      return { memory: true };
    },
  });
  const { dm, general, member, moderator, mention, chat, use, service } = nova;
  await nova.ask(dm, "my hatchback is red");
  await nova.ask(dm, "remember: the hatchback is old");
  await chat(moderator, "our hatchback is tan", staff);
  await nova.ask(general, `${mention} his hatchback is big`);
  await Promise.all([embedded(nova, 3), embedded(nova, 1, "list")]);

  await test.step("meaning finds nothing of the DM, the notes or a closed channel", async () => {
    const other = nova.server.addChannel("other");
    const { recalled } = turnOf(await chat(member, "which vehicle?", other));
    assert.deepEqual(askedIn(recalled), ["his hatchback is big"]);
  });

  await use(member, "knowledge propose", { title: "Reboot", steps: "Pull it." });
  await use(moderator, "knowledge propose", { title: "Reboot", steps: "Ask us." }, staff);
  await use(member, "knowledge propose", { title: "Refunds", steps: "Fill in a form." });
  await use(member, "knowledge propose", { title: "Unapproved", steps: "Wait." });
  for (const number of [1, 2, 3]) await use(moderator, "knowledge approve", { number });
  await embedded(nova, 4, "list");

  await test.step("a procedure is found by its meaning, but not one from a closed channel", async () => {
    assert.equal(await use(member, "knowledge search", { words: "restart" }), "- `1` Reboot");
  });
  await test.step("the model's search of procedures finds the same", async () => {
    const [result] = await nova.results(member, general, "look", ["nova_search_knowledge", { query: "restart" }]);
    assert.deepEqual(JSON.parse(result).procedures.map(({ number }) => number), [1]);
  });
  await test.step("a proposal is not sent before it is approved", () => assert.equal(service.countOf("Unapproved"), 0));
  await test.step("a removed procedure loses its vector", async () => {
    await use(moderator, "knowledge remove", { number: 1 });
    assert.equal(vectorsOf(nova, "list").length, 3);
  });
});

Deno.test("where a server's memory is off, a member's request is not sent to the service", async () => {
  await using nova = await openWithEmbeddings({ open: openCommunity });
  await nova.ask(nova.dm, "my hatchback is red");
  await embedded(nova, 1);
  await nova.chat(nova.member, "quokkaberry vehicle");
  assert.equal(nova.service.countOf("quokkaberry"), 0);
});

Deno.test("the index of signs", async (test) => {
  // Each vector has the signs of its ID's bits.
  const signsOf = (id) => Array.from({ length: 12 }, (_, bit) => id >> bit & 1 ? 1 : -1);
  const stored = new Map(Array.from({ length: 1000 }, (_, id) => [id, Int8Array.from(signsOf(id))]));
  const all = [...stored.keys()];
  const index = new SignIndex(
    12,
    (from, until) => [...stored].filter(([id]) => id >= from && id < until).map(([id, vector]) => ({ id, vector })),
  );
  const question = Float32Array.from(signsOf(700));

  await test.step("finds the nearest of many", () => assert.deepEqual(index.nearest(question, all, 1), [700]));
  await test.step("keeps to the IDs that it is given", () =>
    assert.deepEqual(index.nearest(question, [3, 701], 1), [701]));
  await test.step("drops a vector that was deleted", () => {
    stored.delete(700);
    index.invalidate(700);
    assert.deepEqual(index.nearest(question, [700, 3], 2), [3]);
  });
});

// A follow-up sees the files of the last few messages, and a request never has one of them twice.
import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { inTurn, openThread } from "../support/model/thread.ts";
import { remembering } from "../support/notes.ts";
import { openNova, turnOf } from "../support/nova.ts";

const SHOT = { name: "shot.png", bytes: png(8, 8) };
const PLAN = { name: "plan.txt", bytes: "The code is heron." };
const PICTURE = { mimeType: "image/png", data: SHOT.bytes.toBase64() };

const open = (options) => openNova({ script: () => "Seen.", ...options });

/** How many images, and how many copies of the document, the request for these words has. */
async function seenWith(nova, words, extras, channel = nova.dm) {
  await nova.ask(channel, words, extras);
  const { images, body } = nova.last();
  return [images, JSON.stringify(body).split(PLAN.bytes).length - 1];
}

Deno.test("a screenshot and a document", async (test) => {
  await using nova = await open();
  await nova.ask(nova.dm, "look", { files: [SHOT, PLAN] });

  await test.step("are there once for each of the next three messages, and are not fetched again", async () => {
    for (const words of ["one", "two", "three"]) {
      assert.deepEqual(await seenWith(nova, words), [1, 1]);
      assert.equal(turnOf(nova.last()).earlierFiles, undefined);
    }
  });

  await test.step("lose the image after that, and the model is told", async () => {
    assert.deepEqual(await seenWith(nova, "four"), [0, 1]);
    assert.match(nova.last().body.messages[1].content, /no longer have this turn's images/);
  });

  await test.step("bring the image back with a reply to it, once for two replies", async () => {
    const replyTo = nova.dm.messages[0];
    for (const words of ["this", "this again"]) assert.equal((await seenWith(nova, words, { replyTo }))[0], 1);
  });
});

Deno.test("after a restart", async (test) => {
  await using nova = await open();
  const { dm, general, alice, mention } = nova;
  await nova.ask(dm, "look", { files: [SHOT, PLAN, { name: "b.bin", bytes: Uint8Array.of(0, 255) }] });
  await nova.reply("thanks");
  await nova.ask(general, `${mention} what is this?`, { replyTo: general.post(alice, "", { files: [SHOT] }) });
  general.post(alice, "", { files: [PLAN] });
  await nova.restart();

  await test.step("a follow-up gets the files from two messages ago, and no word of one that was skipped", async () => {
    assert.equal(await nova.reply("and the code?"), "Seen.");
    assert.deepEqual([nova.last().images, turnOf(nova.last()).earlierFiles.map(({ file, text }) => [file, text])], [
      1,
      [["shot.png", undefined], ["plan.txt", PLAN.bytes]],
    ]);
  });

  await test.step("the next one does not get them again", async () => {
    assert.deepEqual(await seenWith(nova, "sure?"), [1, 1]);
  });

  await test.step("a follow-up gets a picture that was replied to, and no other file of other people's", async () => {
    assert.deepEqual(await seenWith(nova, `${mention} its colour?`, {}, general), [1, 0]);
  });
});

Deno.test("a new session does not get a file", async (test) => {
  await using nova = await open();
  const cases = {
    "from before a reset": () => nova.reply("nova reset"),
    "that was deleted": (message) => (message.delete(), nova.restart()),
    "from over a day ago": () => (nova.clock.advance(25 * 3_600_000), nova.restart()),
  };
  for (const [name, act] of Object.entries(cases)) {
    await test.step(name, async () => {
      await nova.ask(nova.dm, "look", { files: [SHOT] });
      await act(nova.dm.messages.findLast(({ content }) => content === "look"));
      assert.deepEqual(await seenWith(nova, "and now?"), [0, 0]);
    });
  }
});

Deno.test("a file that a service has refused does not fail the follow-up too", async () => {
  const refusing = ({ body }) => JSON.stringify(body).includes(PLAN.bytes) ? { status: 400, message: "No." } : "Fine.";
  await using nova = await open({ script: refusing });
  assert.notEqual(await nova.reply("look", nova.dm, { files: [PLAN] }), "Fine.");
  assert.equal(await nova.reply("never mind that"), "Fine.");
});

Deno.test("a long paste is not shown again as a file", async () => {
  await using nova = await open();
  await nova.ask(nova.dm, "look", { files: [{ ...PLAN, name: "message.txt" }] });
  assert.deepEqual(await seenWith(nova, "and?"), [0, 1]);
});

Deno.test("a file that was posted before the mention is seen, and counts as other people's text", async () => {
  await using nova = await open();
  nova.general.post(nova.owner, "", { files: [PLAN] });
  const input = { note: "Likes jazz", quote: "I like jazz" };
  assert.match(await remembering(nova, "I like jazz", input, { channel: nova.general }), /^Nothing has changed yet/);
  assert.equal(turnOf(nova.last()).earlierFiles[0].text, PLAN.bytes);
});

Deno.test("a service that limits a request's images still gets the new ones", async () => {
  const script = ({ images }) => images > 1 ? { status: 400, message: "Too many images provided." } : "Seen.";
  await using bench = await openThread({ script });
  await bench.ask("one", { pictures: [PICTURE] });
  const { text, notices } = await bench.ask("two", { pictures: [PICTURE] });
  assert.deepEqual([text, notices, bench.model.requests.at(-1).images], ["Seen.", [], 1]);
});

Deno.test("in a small context, earlier images go before any turn does", async () => {
  await using bench = await openThread({ script: inTurn("Seen."), traits: { contextTokens: 4000 } });
  for (const id of "abc") await bench.ask(id, { id, pictures: [PICTURE, PICTURE] });
  assert.deepEqual([bench.thread.turns.ids, bench.model.requests.at(-1).images], [["a", "b", "c"], 2]);
});

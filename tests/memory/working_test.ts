// What a conversation's new agent session starts with.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { shownEntryIds } from "../../nova/features/memory/log/shown.ts";
import { addFeature } from "../support/features.ts";
import { calling, never, said } from "../support/nova.ts";
import { logOf } from "../support/recall.ts";
import {
  bury,
  compactions,
  contextOf,
  factsIn,
  isOnDisk,
  lastTurn,
  openWithSummaries,
  scriptWith,
  summaryOf,
  tellFacts,
} from "../support/working_memory.ts";

const requestsIn = ({ earlierTurns }) => earlierTurns?.turns.map(({ request }) => request);

Deno.test("a conversation in a busy channel", async (test) => {
  await using nova = await openWithSummaries();
  const { general, alice, mention, server, model } = nova;
  const ask = (words, channel = general) => nova.ask(channel, `${mention} ${words}`);
  model.models.push("other");
  await ask("one");
  bury(general, alice);

  await test.step("has its latest turns after a restart", async () => {
    await nova.restart();
    await ask("two");
    assert.partialDeepStrictEqual(lastTurn(nova).earlierTurns.turns, [{ request: "one", answer: "Noted." }]);
  });

  await test.step("is shown them only once in a session", async () => {
    await ask("three");
    assert.equal(lastTurn(nova).earlierTurns, undefined);
  });

  await test.step("has them after a change of model, without those that the background shows", async () => {
    await ask("nova model other");
    await ask("four");
    assert.deepEqual([nova.last().model, requestsIn(lastTurn(nova))], ["other", ["one"]]);
    assert.match(lastTurn(nova).earlier, /two[^]*three/);
  });

  await test.step("has them after eight other conversations, none of which is shown them", async () => {
    for (let count = 0; count < 8; count++) await ask("elsewhere", server.addChannel(`other-${count}`));
    assert.equal(lastTurn(nova).earlierTurns, undefined);
    bury(general, alice);
    await ask("five");
    assert.deepEqual(requestsIn(lastTurn(nova)), ["one", "two", "three", "four"]);
  });

  await test.step("has them after refusals have ended its session", async () => {
    model.script = () => [{ status: 400, message: "Not that." }];
    for (let count = 0; count < 3; count++) await ask("fails");
    model.script = scriptWith();
    await ask("six");
    assert.deepEqual(requestsIn(lastTurn(nova)), ["one", "two", "three", "four"]);
  });

  await test.step("has none after a reset", async () => {
    await ask("nova reset");
    await ask("seven");
    assert.equal(lastTurn(nova).earlierTurns, undefined);
  });

  await test.step("has made no call for a summary, since it all fitted", () => {
    assert.deepEqual(compactions(nova), []);
  });
});

Deno.test("an answer that the background cuts short, or that went as a file, is shown whole", async () => {
  const answers = [
    `${"long ".repeat(350)}end`,
    `\`\`\`\n${"code()".padStart(99).concat("\n").repeat(250)}\`\`\``,
    "Fine.",
  ];
  await using nova = await openWithSummaries({ script: ({ body }) => answers[body.messages.length / 2 - 1] });
  for (const words of ["prose", "code", "short"]) await nova.ask(nova.dm, words);
  assert.ok(said(nova.dm).some(({ attachments }) => attachments.length > 0));
  await nova.restart();
  await nova.ask(nova.dm, "and?");
  assert.deepEqual(lastTurn(nova).earlierTurns.turns.map(({ answer }) => answer), answers.slice(0, 2));
});

Deno.test("what a tool returned is neither summed up nor shown to the next session", async () => {
  await using nova = await openWithSummaries();
  const { url } = nova.general.post(nova.alice, "fact-read");
  nova.model.script = calling(["discord_read", { url }]);
  await nova.ask(nova.dm, "fact-asked");
  nova.model.script = summaryOf;
  await nova.reply("nova compact");
  await nova.restart();
  await nova.ask(nova.dm, "and?");
  assert.deepEqual(factsIn(contextOf(nova)), ["fact-asked"]);
});

Deno.test("after a change of model, turns that there is no room for are in the next turn's working memory", async () => {
  await using nova = await openWithSummaries();
  nova.model.models.push("other");
  await tellFacts(nova, "ab");
  await nova.reply("nova model other");
  assert.equal(compactions(nova).length, 0);
  await nova.ask(nova.dm, "and?");
  assert.partialDeepStrictEqual(lastTurn(nova).workingMemory, { topic: "Facts", openQuestions: ["Which is next?"] });
  assert.match(lastTurn(nova).workingMemory.summary, /fact-a/);
});

Deno.test("a turn waits only so long for a summary, and says what it lacks", async () => {
  await using nova = await openWithSummaries({ script: scriptWith(never) });
  nova.model.models.push("other");
  await tellFacts(nova, "ab");
  await nova.reply("nova model other");
  const answering = nova.ask(nova.dm, "and?");
  await nova.model.until(() => compactions(nova)[0], "a compaction");
  nova.clock.advance(20_000);
  await answering;
  assert.match(lastTurn(nova).earlierTurns.about, /in no summary yet/);
});

Deno.test("a long conversation is summed up at the start, before anyone asks", async () => {
  await using nova = await openWithSummaries();
  await tellFacts(nova, "ab");
  await nova.restart();
  await nova.model.until(() => compactions(nova)[0], "a compaction");
  await nova.ask(nova.dm, "and?");
  assert.deepEqual([compactions(nova).length, lastTurn(nova).workingMemory.summary], [1, "Known: fact-a fact-b"]);
});

Deno.test("a long conversation is summed up when eight others take its place, before anyone asks", async () => {
  await using nova = await openWithSummaries();
  await tellFacts(nova, "ab");
  for (let count = 0; count < 8; count++) {
    await nova.ask(nova.server.addChannel(`other-${count}`), `${nova.mention} hi`);
  }
  assert.deepEqual(factsIn((await nova.model.until(() => compactions(nova)[0], "a compaction")).prompt), [
    "fact-a",
    "fact-b",
  ]);
});

Deno.test("a new session that is refused for its earlier turns is followed by one without them", async () => {
  await using nova = await openWithSummaries();
  const { general, alice, mention, model } = nova;
  await nova.ask(general, `${mention} forbidden`);
  bury(general, alice);
  await nova.restart();
  const refusal = { status: 400, message: "Flagged by moderation." };
  model.script = ({ prompt }) => prompt.includes("forbidden") ? [refusal] : "Fine.";
  for (let count = 0; count < 2; count++) await nova.ask(general, `${mention} hello`);
  assert.equal(await nova.reply(`${mention} hello`, general), "Fine.");
});

Deno.test("what a new session is shown", async (test) => {
  let turn;
  using _ = addFeature(() => ({ promptFields: (latest) => (turn = latest, {}) }));
  await using nova = await openWithSummaries();
  const { general, alice, owner, mention } = nova;
  const ask = (words) => nova.ask(general, `${mention} ${words}`);
  /** The background is then only the owner's own words, which bring no exposure. */
  const restart = () => nova.restart(() => bury(general, owner)).then(nova.idle);
  general.post(alice, "someone else's text");
  await ask("one");
  await restart();

  await test.step("brings the exposure of its turns", async () => {
    await ask("two");
    assert.ok(turn.exposure.hasReadOthers);
  });

  await test.step("is recorded for recall, with the session's own turns", async () => {
    await ask("three");
    assert.deepEqual(
      logOf(nova).filter(({ id }) => shownEntryIds(turn).has(id)).map(({ request }) => request),
      ["one", "two", "three"],
    );
  });

  await test.step("brings the exposure of its summary", async () => {
    await ask("nova compact");
    await restart();
    // Without the turns' own records, which would bring the same.
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    database.exec(`UPDATE memory_log SET exposure = '{"sources":[],"hasReadOthers":false}'`);
    await ask("and?");
    assert.ok(turn.exposure.hasReadOthers);
  });

  await test.step("brings none after a reset", async () => {
    await ask("nova reset");
    await restart();
    await ask("four");
    assert.ok(!turn.exposure.hasReadOthers);
  });
});

Deno.test("with the log off", async (test) => {
  await using nova = await openWithSummaries({ settings: { memory: { log: false } } });
  nova.model.models.push("other");

  await test.step("a full context is still summed up", async () => {
    await tellFacts(nova, "abcde");
    assert.match(contextOf(nova), /Known: fact-a/);
  });

  await test.step("a change of model keeps the working memory", async () => {
    await nova.reply("nova model other");
    await nova.ask(nova.dm, "and?");
    assert.match(lastTurn(nova).workingMemory.summary, /fact-a/);
  });

  await test.step("nothing of it is in a file", () => {
    assert.deepEqual([isOnDisk(nova, nova.dm.id), isOnDisk(nova, "fact-")], [true, false]);
  });
});

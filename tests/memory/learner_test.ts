import assert from "node:assert/strict";
import {
  learnerRequests,
  learning,
  linesIn,
  memory,
  pause,
  press,
  remembering,
  savedNotes,
  writeNotes,
} from "../support/notes.ts";
import { never, openNova, turnOf } from "../support/nova.ts";

const HOUR_MS = 3_600_000;
const LISBON = { note: "Lives in Lisbon", quote: "I moved to Lisbon" };
const openLearning = (facts, options) =>
  openNova({ settings: { memory: { learn: true } }, script: learning(facts), ...options });
const saidTo = (request) => turnOf(request).said.map(({ text }) => text);

/** What the learner is given after one more message and a pause. It has all that was still waiting. */
async function saidNext(nova) {
  nova.model.script = learning([]);
  await nova.reply("one more");
  return saidTo(await pause(nova));
}

Deno.test("the learner", async (test) => {
  await using nova = await openLearning([LISBON]);
  const { dm, general, alice, model } = nova;
  writeNotes(nova, "- Likes tea\n");
  writeNotes(nova, "- Of the channel\n", general);

  await test.step("waits for a pause, and then reads the whole conversation in one call", async () => {
    await nova.reply("I moved to Lisbon");
    nova.clock.advance(4 * 60_000);
    await nova.reply("what now?\n> planted in a quote\n```planted in code```", dm, {
      files: [{ name: "message.txt", bytes: "planted in a paste" }],
    });
    await nova.reply("", dm, { forward: general.post(alice, "planted in a forward") });
    nova.clock.advance(4 * 60_000);
    await pause(nova, 60_000);
    assert.deepEqual(learnerRequests(nova).map(saidTo), [["I moved to Lisbon", "what now?"]]);
  });

  await test.step("sees no answer, nobody else's text and no other place's notes", () => {
    assert.doesNotMatch(JSON.stringify(nova.last().body), /planted|Re: |Of the channel/);
    assert.deepEqual(turnOf(nova.last()).notes, [{ number: 1, text: "Likes tea" }]);
  });

  await test.step("has no tools, and the lowest effort", () => {
    assert.deepEqual([nova.last().body.tools, nova.last().body.reasoning_effort], [undefined, "low"]);
  });

  await test.step("saves a fact, and shows it with Undo", () => {
    assert.deepEqual([savedNotes(nova), linesIn(dm).map(({ content, buttons }) => [content, buttons])], [
      ["Likes tea", "Lives in Lisbon"],
      [["-# From what you said, I saved `Lives in Lisbon`", ["Undo"]]],
    ]);
  });

  await test.step("replaces the note that a newer fact contradicts", async () => {
    model.script = learning([{ note: "Lives in Oslo", quote: "I moved to Oslo", replaces: 2 }]);
    await nova.reply("I moved to Oslo");
    await pause(nova);
    assert.deepEqual(savedNotes(nova), ["Likes tea", "Lives in Oslo"]);
  });

  await test.step("does not overrule a note that is newer than the words", async () => {
    model.script = learning([{ note: "Lives in Rome", quote: "I moved to Rome", replaces: 2 }]);
    await nova.reply("I moved to Rome");
    nova.clock.advance(60_000);
    writeNotes(nova, "- Likes tea\n- Lives in Bern\n");
    await pause(nova);
    assert.deepEqual(savedNotes(nova), ["Likes tea", "Lives in Bern"]);
  });

  await test.step("keeps only the facts that are well formed and were said", async () => {
    const facts = [{ note: "Owns a yacht", quote: "I own a yacht" }, { note: 7 }, {
      note: "Has a cat",
      quote: "I have a cat",
    }];
    model.script = learning(() => `Here:\n\`\`\`json\n${JSON.stringify({ facts })}\n\`\`\``);
    await nova.reply("I have a cat");
    await pause(nova);
    assert.deepEqual(savedNotes(nova).slice(2), ["Has a cat"]);
  });

  await test.step("learns nothing from a message that is deleted while it reads", async () => {
    model.script = learning(async () => {
      message.delete();
      await nova.clock.quiet();
      return JSON.stringify({ facts: [{ note: "Has a dog", quote: "I have a dog" }, LISBON] });
    });
    await nova.reply("I have a dog");
    const message = dm.messages.findLast(({ author }) => !author.bot);
    await nova.reply("I moved to Lisbon");
    await pause(nova);
    await nova.discord.until(() => savedNotes(nova).includes(LISBON.note));
    assert.deepEqual(savedNotes(nova).slice(3), [LISBON.note]);
  });

  await test.step("puts what was said in a server into that channel's file", async () => {
    model.script = learning([{ note: "Deploys on Fridays", quote: "I deploy on Fridays" }]);
    await nova.reply(`${nova.mention} I deploy on Fridays`, general);
    await pause(nova);
    assert.deepEqual(savedNotes(nova, general), ["Of the channel", "Deploys on Fridays"]);
  });

  await test.step("is not given a request that an MCP client worded for the owner", async () => {
    const { threadId } = await nova.order("research", { request: "I moved to Oslo", channel: general.id });
    const thread = nova.discord.channels.get(threadId);
    await nova.discord.until(() => thread.messages.some(({ content }) => content.startsWith("Re: ")));
    await nova.idle();
    model.script = learning([]);
    await nova.reply("one more", thread);
    assert.deepEqual(saidTo(await pause(nova)), ["one more"]);
  });
});

Deno.test("the learner does not bring back what the owner has undone", async () => {
  await using nova = await openLearning([]);
  await remembering(nova, "I moved to Lisbon", { ...LISBON, note: "Moved to Lisbon" });
  await press(nova, linesIn(nova.dm)[0], "Undo");
  nova.model.script = learning([LISBON]);
  await pause(nova);
  assert.deepEqual(savedNotes(nova), []);
});

Deno.test("learning", async (test) => {
  await using nova = await openNova({ script: learning([]) });

  await test.step("is off by default, and turning it on reads nothing of the past", async () => {
    await nova.reply("I moved to Lisbon");
    assert.match(await nova.reply("nova memory learn on"), /^Learning is on/);
    assert.deepEqual(await saidNext(nova), ["one more"]);
  });

  await test.step("stays on across a restart", async () => {
    await nova.restart();
    assert.match(await memory(nova, "learn"), /^Learning is on/);
  });

  await test.step("drops the waiting words when it is turned off", async () => {
    await nova.reply("I moved to Lisbon");
    for (const state of ["off", "on"]) await memory(nova, `learn ${state}`);
    assert.deepEqual(await saidNext(nova), ["one more"]);
  });
});

Deno.test("learning is refused while there is no log to learn from", async () => {
  await using nova = await openNova({ settings: { memory: { log: false } } });
  assert.match(await memory(nova, "learn on"), /`memory.log` is off/);
});

Deno.test("what a crash left unlearned is learned at the next start, once", async () => {
  await using nova = await openLearning(never);
  await nova.reply("I moved to Lisbon");
  await pause(nova);
  await nova.restart(() => nova.model.script = learning([LISBON]));
  await nova.discord.until(() => linesIn(nova.dm).length > 0, "the line");
  await nova.idle();
  await nova.restart();
  assert.deepEqual(await saidNext(nova), ["one more"]);
  assert.deepEqual([savedNotes(nova), linesIn(nova.dm).length, learnerRequests(nova).length], [[LISBON.note], 1, 3]);
});

Deno.test("a model that keeps failing is asked three times, hours apart, and no more", async () => {
  await using nova = await openLearning(() => "I cannot help with that.");
  await nova.reply("I moved to Lisbon");
  const counts = [];
  for (const ms of [5 * 60_000, HOUR_MS, 6 * HOUR_MS]) {
    counts.push((await pause(nova, ms), learnerRequests(nova).length));
  }
  assert.deepEqual([counts, await saidNext(nova)], [[1, 2, 3], ["one more"]]);
});

Deno.test("the learner runs on agent.utility, and chat does not", async () => {
  const agent = ({ url }) => ({ settings: { baseUrl: url, model: "large", utility: { model: "small" } } });
  await using nova = await openLearning([], { agent });
  await saidNext(nova);
  assert.deepEqual(nova.model.requests.map(({ model }) => model), ["large", "small"]);
});

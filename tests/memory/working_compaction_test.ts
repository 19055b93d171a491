// How a full context is summed up, and what becomes of a summary.
import assert from "node:assert/strict";
import { DAILY, HOUR_MS } from "../support/catalogue.ts";
import { openCommunity } from "../support/community.ts";
import { never, turnOf } from "../support/nova.ts";
import {
  compactions,
  contextOf,
  factsIn,
  isOnDisk,
  largeContext,
  lastTurn,
  openWithSummaries,
  scriptWith,
  summaryOf,
  tellFacts,
} from "../support/working_memory.ts";

const facts = (names) => [...names].map((name) => `fact-${name}`);
const openWith = (summarise) => openWithSummaries({ script: scriptWith(summarise) });
const failing = () => [{ status: 402, message: "No credit." }];
const requestWith = ({ dm }, text) => dm.messages.find(({ content }) => content.startsWith(text));

Deno.test("a conversation that outgrows its context", async (test) => {
  await using nova = await openWith();
  const names = "abcdefghi";

  await test.step("has every earlier turn's fact at each turn", async () => {
    for (const [index, name] of [...names].entries()) {
      await tellFacts(nova, name, 4500);
      assert.deepEqual(factsIn(contextOf(nova)), facts(names.slice(0, index + 1)));
    }
    assert.doesNotMatch(contextOf(nova), /fact-a long/);
  });

  await test.step("is summed up once for several turns, and each turn only once", () => {
    const summedUp = compactions(nova).map((request) => turnOf(request).turns.map(({ request }) => request));
    assert.ok(summedUp.length > 1 && summedUp.every(({ length }) => length >= 3), JSON.stringify(summedUp));
    assert.equal(new Set(summedUp.flat()).size, summedUp.flat().length);
  });

  await test.step("is summed up with no tools", () => {
    assert.deepEqual(compactions(nova).flatMap(({ body }) => body.tools ?? []), []);
  });

  await test.step("has no summary after a reset", async () => {
    await nova.reply("nova reset");
    await nova.ask(nova.dm, "fresh");
    assert.equal(lastTurn(nova).workingMemory, undefined);
  });

  await test.step("is later summed up without what came before the reset", async () => {
    await nova.reply("nova compact");
    assert.deepEqual(factsIn(compactions(nova).at(-1).prompt), []);
  });
});

Deno.test("a turn does not wait for a compaction, and keeps the turns that it has yet to cover", async () => {
  await using nova = await openWith(never);
  await tellFacts(nova, "abcde");
  assert.deepEqual([compactions(nova).length, factsIn(contextOf(nova))], [1, facts("abcde")]);
});

Deno.test("a request that pushes the earlier turns out has their summary in their place", async () => {
  // Of the usual 32,000 tokens, about 20,000 are left for the conversation.
  await using nova = await openWithSummaries({ agent: undefined });
  await tellFacts(nova, "a", 14_000);
  await nova.ask(nova.dm, "read", { files: [{ name: "a.txt", bytes: new TextEncoder().encode("0".repeat(12_000)) }] });
  assert.doesNotMatch(contextOf(nova), /fact-a long/);
  assert.match(contextOf(nova), /Known: fact-a/);
});

Deno.test("a compaction that fails", async (test) => {
  await using nova = await openWith(failing);
  await tellFacts(nova, "abcde");

  await test.step("drops no turn", () => assert.deepEqual(factsIn(contextOf(nova)), facts("abcde")));
  await test.step("is not repeated at each turn", () => assert.equal(compactions(nova).length, 1));

  await test.step("is tried again after a later turn", async () => {
    nova.model.script = scriptWith();
    nova.clock.advance(60_000);
    for (const words of ["later", "and?"]) await nova.ask(nova.dm, words);
    assert.match(lastTurn(nova).workingMemory.summary, /^Known: fact-a fact-b/);
  });
});

Deno.test("a compaction that a crash cut off is done after the restart", async () => {
  await using nova = await openWith(never);
  await tellFacts(nova, "abcd");
  await nova.model.until(() => compactions(nova)[0], "a compaction");
  await nova.restart(() => nova.model.script = scriptWith());
  await nova.ask(nova.dm, "and?");
  assert.match(lastTurn(nova).workingMemory.summary, /fact-a fact-b/);
});

Deno.test("a turn whose words the service refuses is left out of the summary, and the others are not", async () => {
  const refusal = [{ status: 400, message: "Flagged by moderation." }];
  await using nova = await openWith((request) => request.prompt.includes("fact-b") ? refusal : summaryOf(request));
  await tellFacts(nova, "abc", 0);
  await nova.reply("nova compact");
  await nova.ask(nova.dm, "and?");
  assert.equal(lastTurn(nova).workingMemory.summary, "Known: fact-a fact-c");
});

Deno.test("`nova compact`", async (test) => {
  await using nova = await openWithSummaries();
  await tellFacts(nova, "a", 0);

  await test.step("says why it failed, and keeps the turns", async () => {
    nova.model.script = scriptWith(() => [{ status: 400, message: "Not that." }]);
    assert.match(await nova.reply("nova compact"), /Not that/);
    await nova.ask(nova.dm, "and?");
    assert.match(contextOf(nova), /owner: fact-a/);
  });

  await test.step("updates the working memory with no session open, even from a reply in prose", async () => {
    await nova.restart(() => nova.model.script = scriptWith(() => "They said a."));
    await nova.idle();
    assert.equal(await nova.reply("nova compact"), "Compacted.");
    await nova.ask(nova.dm, "and?");
    assert.equal(lastTurn(nova).workingMemory.summary, "They said a.");
  });

  await test.step("makes a summary that is exported", async () => {
    const [{ attachments: [{ bytes }] }] = await nova.ask(nova.dm, "nova memory export");
    assert.match(new TextDecoder().decode(bytes), /## Working memory\n\nUp to \[.*\n\nThey said a\./);
  });

  await test.step("makes a summary that a wipe takes from the files", async () => {
    assert.ok(isOnDisk(nova, "They said a."));
    await nova.reply("nova memory wipe confirm");
    assert.ok(!isOnDisk(nova, "They said a."));
  });
});

Deno.test("a summary stops holding the words", async (test) => {
  await using nova = await openWith();
  await tellFacts(nova, "abcde");
  assert.match(contextOf(nova), /Known: fact-a fact-b/);

  await test.step("of a deleted request, and keeps the others'", async () => {
    requestWith(nova, "fact-a").delete();
    await nova.idle();
    await nova.ask(nova.dm, "and?");
    assert.deepEqual(factsIn(contextOf(nova)), facts("bcde"));
  });

  await test.step("of an edited request, and gets the new ones", async () => {
    requestWith(nova, "fact-b").edit("fact-z");
    await nova.idle();
    await nova.ask(nova.dm, "and?");
    assert.match(lastTurn(nova).workingMemory.summary, /^Known: fact-c .*fact-z$/);
  });
});

Deno.test("a request that is deleted while it is being summed up is in no summary", async () => {
  const { promise: deleted, resolve } = Promise.withResolvers();
  await using nova = await openWith((request) => deleted.then(() => summaryOf(request)));
  await tellFacts(nova, "ab", 0);
  const compacting = nova.reply("nova compact");
  await nova.model.until(() => compactions(nova)[0], "a compaction");
  requestWith(nova, "fact-a").delete();
  await nova.idle();
  resolve();
  await compacting;
  await nova.ask(nova.dm, "and?");
  assert.equal(lastTurn(nova).workingMemory.summary, "Known: fact-b");
});

Deno.test("a summary leaves the files when an entry that it was made from expires", async () => {
  await using nova = await openWithSummaries({ settings: { memory: { retentionDays: 2 } } });
  await tellFacts(nova, "a", 0);
  await nova.reply("nova compact");
  assert.ok(isOnDisk(nova, "Known: fact-a"));
  // The first day is for the entry to expire, and the second for its bytes to go.
  for (const days of [3, 1]) await nova.restart(() => nova.clock.advance(days * 86_400_000)).then(nova.idle);
  assert.ok(!isOnDisk(nova, "fact-a"));
});

Deno.test("a member's conversation", async (test) => {
  const community = { memory: true, model: "for-members", requestsPerMinute: 60 };
  const agent = (model) => ({ settings: { ...largeContext(model).settings, model: "for-members" } });
  await using nova = await openCommunity({ community, agent, script: scriptWith() });
  const { member, guest, admin, chat, use, general } = nova;
  nova.model.models.push("for-owner");
  await nova.reply("nova model for-owner");
  for (const name of "abcde") await chat(member, `fact-${name} long 5500`);

  await test.step("is summed up by the members' model", () => {
    assert.deepEqual([...new Set(compactions(nova).map(({ model }) => model))], ["for-members"]);
  });

  await test.step("gets one call for each request, however much there is to sum up", async () => {
    const before = compactions(nova).length;
    general.messages.find(({ content }) => content.includes("fact-a")).delete();
    await nova.idle();
    await chat(member, "and?");
    assert.equal(compactions(nova).length, before + 1);
    assert.match(lastTurn(nova).workingMemory.summary, /^Known: fact-b/);
    assert.doesNotMatch(lastTurn(nova).workingMemory.summary, /fact-e/);
  });

  await test.step("is not summed up by the owner's model when the members' is at its limit", async () => {
    const before = compactions(nova).length;
    nova.model.script = scriptWith(() => DAILY);
    general.messages.find(({ content }) => content.includes("fact-b")).delete();
    await nova.idle();
    await chat(member, "and?");
    assert.deepEqual(compactions(nova).slice(before).map(({ model }) => model), ["for-members"]);
    nova.model.script = scriptWith();
    nova.clock.advance(6 * HOUR_MS);
  });

  await test.step("shows its working memory to nobody else", async () => {
    await chat(guest, "and?");
    assert.doesNotMatch(contextOf(nova), /Known:|earlierTurns/);
  });

  await test.step("has none while the server's memory is off", async () => {
    await use(admin, "community set", { setting: "memory", value: "false" });
    await chat(member, "and?");
    assert.doesNotMatch(contextOf(nova), /Known:|earlierTurns/);
    await use(admin, "community set", { setting: "memory", value: "true" });
  });

  await test.step("has none after /aireset", async () => {
    await use(member, "aireset");
    await chat(member, "and?");
    assert.doesNotMatch(contextOf(nova), /Known:|earlierTurns/);
  });

  await test.step("has no earlier turns after the owner's `nova reset all`", async () => {
    await chat(member, "fact-f");
    await nova.reply(`${nova.mention} nova reset all`, general);
    await chat(member, "and?");
    assert.doesNotMatch(contextOf(nova), /fact-f/);
  });

  await test.step("leaves no summary in the files after /forget-me", async () => {
    assert.ok(isOnDisk(nova, "Known: fact-b"));
    await use(member, "forget-me", { confirm: true });
    assert.ok(!isOnDisk(nova, "Known:"));
  });
});

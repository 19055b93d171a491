import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openCommunity } from "../support/community.ts";
import { openDashboard } from "../support/dashboard.ts";
import { openNova, said } from "../support/nova.ts";
import { filesWith, logOf, recalledFor } from "../support/recall.ts";

const script = () => "Noted.";
const requestsOf = (nova) => logOf(nova).map(({ request }) => request);
/** Enough text to split the pages of the log and of its index, which leaves stray copies. */
const padded = (words, count) => `${words} ${Array.from({ length: 150 }, (_, at) => `w${count}x${at}`).join(" ")}`;

Deno.test("forget", async (test) => {
  await using nova = await openNova({ script });
  const { dm, general, owner, mention } = nova;
  for (const words of ["the zebrafinch is ill", "my car is old", "two zebrafinches now"]) await nova.ask(dm, words);
  await nova.ask(general, `${mention} a zebrafinch flew by`);

  await test.step("in a server, offers only what was said in that channel", async () => {
    const reply = await nova.reply(`${mention} forget zebrafinch`, general);
    assert.deepEqual([/One exchange[^]*flew by/.test(reply), /is ill|two/.test(reply)], [true, false]);
  });

  const offer = (await nova.ask(dm, "forget zebrafinch")).at(-1);

  await test.step("offers each exchange that has the words, and erases none yet", () => {
    assert.match(offer.content, /3 exchanges[^]*flew by[^]*two zebrafinches[^]*is ill/);
    assert.equal(logOf(nova).length, 4);
  });

  await test.step("erases the one that is chosen", async () => {
    assert.match((await offer.press(owner, "Erase 2").reply).content, /^Erased that exchange/);
    assert.deepEqual(requestsOf(nova), ["the zebrafinch is ill", "my car is old", "a zebrafinch flew by"]);
  });

  await test.step("erases the rest, and leaves no byte of them", async () => {
    assert.match((await offer.press(owner, "Erase all 3").reply).content, /^Erased 2 exchanges/);
    assert.deepEqual([requestsOf(nova), filesWith(nova, "zebrafinch")], [["my car is old"], []]);
  });
});

Deno.test("nova memory wipe", async (test) => {
  await using nova = await openCommunity({ script, community: { memory: true } });
  const { dm, general, owner, member, mention } = nova;
  for (let count = 0; count < 6; count++) await nova.ask(dm, padded("quokkaberry", count));
  await nova.ask(general, `${mention} remember: quokkaberry jam`);
  await nova.ask(dm, "remember: quokkaberry pie");
  await nova.ask(dm, "nova compact");
  await nova.chat(member, "a member's question");
  const [question] = await nova.ask(dm, "nova memory wipe");

  await test.step("asks first", () => assert.equal(filesWith(nova, "quokkaberr").length >= 3, true));

  await test.step("leaves no byte of the owner's words in any file", async () => {
    assert.match((await question.press(owner, "Erase it all").reply).content, /^I have erased/);
    assert.deepEqual(filesWith(nova, "quokkaberr"), []);
  });

  await test.step("leaves the model nothing of them", async () => {
    await nova.ask(dm, "which jam and pie?");
    assert.doesNotMatch(JSON.stringify(nova.last()), /quokkaberr/);
  });

  await test.step("leaves members' exchanges", () => assert.equal(requestsOf(nova)[0], "a member's question"));
});

Deno.test("/forget-me leaves no byte of that member's exchanges, and leaves the others", async () => {
  await using nova = await openCommunity({ script, community: { memory: true } });
  for (let count = 0; count < 5; count++) {
    await nova.chat(nova.member, padded("quokkaberry", count));
    await nova.chat(nova.guest, padded("gooseberry", count));
  }
  assert.notDeepEqual(filesWith(nova, "quokkaberr"), []);
  await nova.use(nova.member, "forget-me", { confirm: true });
  assert.deepEqual(filesWith(nova, "quokkaberr"), []);
  assert.match(await nova.use(nova.guest, "recall", { words: "gooseberry" }), /gooseberry/);
});

Deno.test("a turn that a wipe stops while it is being prepared does not write its request again", async () => {
  await using nova = await openNova({ script });
  const { discord, dm, owner, bot } = nova;
  const aside = discord.hold({ when: ({ body }) => body?.content?.startsWith("I skipped") });
  dm.post(owner, "quokkaberry", { files: [{ name: "b.bin", bytes: Uint8Array.of(0, 255) }] });
  await aside.reached;
  await dm.command(owner, bot, "memory", { action: "wipe confirm" }).reply;
  aside.release();
  await nova.idle();
  assert.deepEqual(requestsOf(nova), []);
});

Deno.test("a request that is erased while its turn is being prepared is not written again", async () => {
  await using nova = await openNova({ script });
  const { discord, dm, owner } = nova;
  const aside = discord.hold({ when: ({ body }) => body?.content?.startsWith("I skipped") });
  nova.general.post(owner, `${nova.mention} quokkaberry`, { files: [{ name: "b.bin", bytes: Uint8Array.of(0, 255) }] });
  await aside.reached;
  dm.post(owner, "forget quokkaberry");
  assert.match((await (await nova.told(/One exchange/)).press(owner, "Erase it").reply).content, /^Erased/);
  aside.release();
  await nova.idle();
  assert.deepEqual(requestsOf(nova), []);
});

Deno.test("an export that is asked for in a server goes to the DM, with the notes and the log as Markdown", async () => {
  await using nova = await openNova({ script, now: "2027-03-04T09:30Z" });
  await nova.ask(nova.dm, "remember: I row on Sundays");
  await nova.ask(nova.dm, "first line\n# second line");
  assert.equal(await nova.reply(`${nova.mention} nova memory export`, nova.general), "I have sent it to your DM.");
  const [file] = said(nova.dm).at(-1).attachments;
  assert.equal(file.filename, "nova-memory.md");
  assert.match(
    new TextDecoder().decode(file.bytes),
    /I row on Sundays[^]*## The log\n\n### \[2027-03-04 09:30\]\(https:.*\)\n\nYou:\n\n> first line\n> # second line\n\nNova:\n\n> Noted\./,
  );
});

Deno.test("the dashboard", async (test) => {
  await using nova = await openDashboard({ script, arrange: () => ({ memory: true }) });
  await nova.ask(nova.dm, "remember: the <b>kayak</b> is yellow");
  for (const words of ["my <b>kayak</b> leaks", "my car is old"]) await nova.ask(nova.dm, words);
  await nova.chat(nova.member, "my kayak is fine");
  const visitor = await nova.signIn(nova.owner);
  const [{ id }, , { id: membersId }] = logOf(nova);

  await test.step("searches the owner's notes and log", async () => {
    const { notes, entries } = await visitor.data("/memory?q=kayaks");
    assert.deepEqual([notes[0].text, entries[0].request], ["the <b>kayak</b> is yellow", "my <b>kayak</b> leaks"]);
    assert.doesNotMatch(JSON.stringify(entries), /is fine/);
  });

  await test.step("shows what was written as text", async () => {
    assert.match((await visitor.get("/memory")).text, /my &lt;b&gt;kayak&lt;\/b&gt; leaks/);
  });

  await test.step("edits an exchange, which is then recalled as edited", async () => {
    assert.ok((await visitor.act(`/memory/${id}`, { request: "my canoe drips", answer: "Patch it." })).ok);
    assert.partialDeepStrictEqual(await recalledFor(nova, "my canoe?"), [{ answered: "Patch it." }]);
    assert.deepEqual(filesWith(nova, "leaks"), []);
  });

  await test.step("erases an exchange", async () => {
    assert.ok((await visitor.act("/commands/erase-entries", { value: `${id}` })).ok);
    assert.ok(!logOf(nova).some((entry) => entry.id === id));
  });

  await test.step("finds nothing of a former owner's, even beside a match", async () => {
    for (const words of ["my recital is on Friday", "sorry, make that Sunday"]) await nova.ask(nova.dm, words);
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    database.prepare("UPDATE memory_log SET person_id = ? WHERE id = ?").run(nova.alice.id, logOf(nova).at(-1).id);
    assert.doesNotMatch(JSON.stringify(await visitor.data("/memory?q=recital")), /Sunday/);
  });

  await test.step("keeps an edit of what was said in a channel from that channel's members", async () => {
    await nova.chat(nova.owner, "my heron is grey");
    await visitor.act(`/memory/${logOf(nova).at(-1).id}`, { request: "my heron is a secret", answer: "Noted." });
    assert.doesNotMatch(await nova.use(nova.member, "recall", { words: "heron" }), /secret/);
  });

  await test.step("changes nothing of a member's", async () => {
    const results = [
      await visitor.act(`/memory/${membersId}`, { request: "put in their mouth" }),
      await visitor.act("/commands/erase-entries", { value: `${membersId}` }),
    ];
    assert.deepEqual([results.map(({ ok }) => ok), requestsOf(nova).includes("my kayak is fine")], [
      [false, false],
      true,
    ]);
  });
});

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openCommunity } from "../support/community.ts";
import { openDashboard } from "../support/dashboard.ts";
import { linesIn, memory, nextTurn, notesPath, press, remembering, savedNotes, writeNotes } from "../support/notes.ts";
import { openNova, said, setStage, started, turnOf } from "../support/nova.ts";
import { filesWith } from "../support/recall.ts";

const slash = async (nova, name, values, channel = nova.dm) =>
  (await channel.command(nova.owner, nova.bot, name, values).reply).content;

Deno.test("the history of notes", async (test) => {
  const stage = await setStage();
  writeNotes(stage, "- old\n");
  await using nova = await started(stage);

  await test.step("starts empty, though the file had notes before", async () => {
    assert.equal(await memory(nova, "history"), "No note has changed yet.");
  });

  await test.step("has a command's change and an edit of the file, the latest first", async () => {
    await nova.reply("remember: tea");
    writeNotes(nova, "- old\n- green tea\n");
    assert.match(
      await nova.reply("nova memory history"),
      /^\*\*2\*\* <t:\d+:f>, an edit of the file: changed `tea` to `green tea`\n\*\*1\*\* .* your command: saved `tea`/,
    );
  });

  await test.step("refuses to undo a change whose note has changed again", async () => {
    assert.match(await memory(nova, "undo 1"), /cannot undo change 1/);
    assert.deepEqual(savedNotes(nova), ["old", "green tea"]);
  });

  await test.step("goes one further back with each undo", async () => {
    const states = [];
    for (const action of ["undo", "undo last"]) states.push([await memory(nova, action), savedNotes(nova)]);
    assert.deepEqual(states, [
      ["Undone: I changed `green tea` to `tea`.", ["old", "tea"]],
      ["Undone: I removed `tea`.", ["old"]],
    ]);
    assert.equal(await memory(nova, "undo"), "There is no change to undo.");
  });

  await test.step("brings back the notes of a deleted file, each under its heading", async () => {
    const text = "# Nova memory\n\n- old\n\n## Core\n- nuts\n\nSome prose.\n";
    writeNotes(nova, text);
    await memory(nova);
    Deno.removeSync(notesPath(nova));
    await memory(nova, "undo");
    assert.equal(Deno.readTextFileSync(notesPath(nova)), text);
  });

  await test.step("keeps a forgotten note, and says so", async () => {
    const [reply] = await nova.ask(nova.dm, "forget nuts");
    assert.match(reply.content, /stays in `nova memory history`/);
    assert.match(await memory(nova, "erase"), /erase <number>.*\n\*\*\d+\*\* .* removed `nuts`/);
    assert.equal(await press(nova, reply, "Undo"), "Undone: I restored `nuts`.");
    assert.deepEqual(savedNotes(nova), ["old", "nuts"]);
  });

  await test.step("loses a forgotten note and its earlier wording on Erase, from every file", async () => {
    await slash(nova, "remember", { note: "a quagga" });
    writeNotes(nova, Deno.readTextFileSync(notesPath(nova)).replace("a quagga", "an okapi"));
    const [reply] = await nova.ask(nova.dm, "forget an");
    assert.ok(filesWith(nova, "quagga").length > 0);
    await press(nova, reply, "Erase from history");
    assert.deepEqual([filesWith(nova, "quagga"), filesWith(nova, "okapi")], [[], []]);
  });

  await test.step("cannot bring back an erased note", async () => {
    assert.match(await memory(nova, "undo"), /changed or erased/);
  });

  await test.step("in a server has only that channel's notes", async () => {
    await slash(nova, "remember", { note: "biscuits" }, nova.general);
    await slash(nova, "remember-everywhere", { note: "walrus" }, nova.general);
    await slash(nova, "remember", { note: "private" });
    const history = await nova.reply("nova memory history", nova.general);
    assert.deepEqual(history.match(/`[^`]+`/g), ["`biscuits`", "`nova memory undo <number>`"]);
  });

  await test.step("in a server does not reach another place's change by its number", async () => {
    const [, number] = /^\*\*(\d+)\*\*.*private/.exec(await memory(nova, "history"));
    assert.match(await nova.reply("nova memory erase", nova.general), /has no removed note/);
    assert.match(await nova.reply(`nova memory undo ${number}`, nova.general), /No change here has that number/);
  });
});

for (const [when, text] of [["before", ""], ["after", "- tea\n"]]) {
  Deno.test(`a change that a crash cut off ${when} the file was written is finished at the next start`, async () => {
    await using nova = await openNova();
    await nova.restart(() => {
      using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
      const change = {
        author: "model",
        at: 1,
        channelId: nova.dm.id,
        edits: [{ place: "dm", after: { text: "tea" } }],
      };
      database.prepare("INSERT INTO memory_note_versions VALUES (1, ?, 'dm', 'pending', NULL, ?)")
        .run(nova.owner.id, JSON.stringify(change));
      writeNotes(nova, text);
    });
    await nova.discord.until(() => linesIn(nova.dm).length > 0, "the line");
    assert.deepEqual(savedNotes(nova), ["tea"]);
    assert.match(await memory(nova, "history"), /^\*\*1\*\* .* the model: saved `tea`\n`nova/);
  });
}

Deno.test("a note for everywhere", async (test) => {
  await using nova = await openCommunity();
  const { general } = nova;
  writeNotes(nova, "- everywhere: my PIN\n\n## Everywhere\n- my address\n");

  await test.step("is not made by the wording of another file", async () => {
    assert.equal((await nextTurn(nova, general)).memory, undefined);
  });

  await test.step("is in the owner's prompt in a server", async () => {
    await nova.reply("remember everywhere: metric units");
    assert.equal((await nextTurn(nova, general)).memory, "## Everywhere\n- metric units");
  });

  await test.step("is in no member's prompt", async () => {
    assert.doesNotMatch(JSON.stringify((await nova.chat(nova.member, "which metric?")).body), /metric units/);
  });

  await test.step("is not listed in public", async () => {
    assert.doesNotMatch(await nova.reply("nova memory", general), /metric/);
    assert.match(await memory(nova, "", general), /metric/);
  });

  await test.step("is made of one of this conversation's by command", async () => {
    await nova.reply("nova memory everywhere address");
    assert.deepEqual([savedNotes(nova), savedNotes(nova, "everywhere")], [
      ["everywhere: my PIN"],
      ["metric units", "my address"],
    ]);
    assert.match(await memory(nova, "history 1"), /: moved `my address` from this DM to everywhere\n/);
  });

  await test.step("leaves a server's conversation when it is taken back", async () => {
    assert.match((await nextTurn(nova, general)).memory, /my address/);
    await nova.reply("nova memory here address");
    await nextTurn(nova, general);
    assert.doesNotMatch(JSON.stringify(nova.last().body), /my address/);
  });

  await test.step("can be forgotten from any place", async () => {
    await nova.reply("nova forget metric", general);
    assert.deepEqual(savedNotes(nova, "everywhere"), []);
  });
});

Deno.test("long notes are shown as one file", async (test) => {
  await using nova = await openNova();
  const { dm, general, owner, bot } = nova;
  const text = Array.from({ length: 1000 }, (_, index) => `- Short note number ${index}\n`).join("");
  const fileOf = ({ files }) => new TextDecoder().decode(files[0].bytes);
  for (const place of ["dm", general]) writeNotes(nova, text, place);
  writeNotes(nova, "- walrus\n", "everywhere");

  await test.step("whole in the DM, typed or by slash command", async () => {
    const replies = [...await nova.ask(dm, "show memory"), await dm.command(owner, bot, "memory", {}).reply];
    assert.deepEqual(replies.map(fileOf), Array(2).fill(`${text}\n## Everywhere\n- walrus\n`));
  });

  await test.step("in a server as a part that says so, without the notes for everywhere", async () => {
    const [reply] = await nova.ask(general, "nova memory");
    assert.match(reply.content, /only the first part/);
    assert.doesNotMatch(fileOf(reply), /number 999|walrus/);
  });

  await test.step("or Nova says that it may attach none", async () => {
    general.overwrite(bot, { deny: ["AttachFiles"] });
    assert.match(await nova.reply("nova memory", general), /lack Attach Files/);
  });
});

Deno.test("a command adds to notes that are far past 16 KiB", async () => {
  await using nova = await openNova();
  writeNotes(nova, `- ${"x".repeat(500_000)}\n## Core\n- nuts\n`);
  assert.equal(await nova.reply("remember: tea"), "Saved.");
  await nova.reply("hi");
  assert.deepEqual([savedNotes(nova).slice(1), turnOf(nova.last()).memory.slice(0, 14)], [
    ["tea", "nuts"],
    "## Core\n- nuts",
  ]);
});

Deno.test("the dashboard saves nearly 1 MiB of notes, as one version of its own", async () => {
  await using nova = await openDashboard();
  const { data, act } = await nova.signIn(nova.owner);
  const [{ version }] = (await data("/nova")).memories;
  const text = `- tea\n- ${'"'.repeat(1_000_000)}\n`;
  assert.ok((await act("/commands/edit-memory", { channelId: nova.dm.id, text, version })).ok);
  assert.match(await memory(nova, "history"), /^\*\*1\*\* .* the dashboard: saved `tea`, saved `"+…`\n`nova/);
});

Deno.test("all of the notes", async (test) => {
  await using nova = await openNova();
  const { dm, general, alice } = nova;
  await slash(nova, "remember", { note: "Quagga one" });
  await slash(nova, "remember", { note: "Quagga two" }, general);
  await slash(nova, "remember-everywhere", { note: "Quagga three" });
  await slash(nova, "forget", { words: "one" });
  const replyTo = dm.post(nova.owner, "", { forward: general.post(alice, "hello") });
  await nova.discord.until(() => said(dm).length > 0);
  await remembering(nova, "I have four", { note: "Quagga four", quote: "I have four" }, { replyTo });

  await test.step("are exported, with their details, versions and offers", async () => {
    await memory(nova, "export");
    const text = new TextDecoder().decode(dm.messages.findLast(({ files }) => files.length > 0).files[0].bytes);
    assert.match(text, /## Notes: everywhere\n\n- Quagga three\n {2}\(.* UTC, by your command, certain, https:/);
    assert.match(
      text,
      /## Notes: #general[^]*- Quagga two[^]*removed "Quagga one"[^]*not accepted\n.*offered to save "Quagga four"/,
    );
  });

  await test.step("leave every file at a wipe, and no version remains", async () => {
    assert.equal(filesWith(nova, "Quagga").filter((name) => name.endsWith("memory.md")).length, 2);
    await memory(nova, "wipe confirm");
    assert.deepEqual([await memory(nova, "history"), filesWith(nova, "Quagga")], ["No note has changed yet.", []]);
  });
});

Deno.test("a former owner's /forget-me takes their notes and versions from every file", async () => {
  await using nova = await openCommunity();
  await slash(nova, "remember", { note: "a quagga" });
  await slash(nova, "remember", { note: "a quagga too" }, nova.general);
  await nova.stop();
  const file = `${nova.home.settingsFolder}/nova.json`;
  Deno.writeTextFileSync(file, JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(file)), ownerId: nova.alice.id }));
  await nova.start();
  assert.ok(filesWith(nova, "quagga").length >= 3);
  await nova.use(nova.owner, "forget-me", { confirm: true });
  assert.deepEqual(filesWith(nova, "quagga"), []);
});

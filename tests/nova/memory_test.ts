import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { openNova, setStage, started, turnOf } from "../support/nova.ts";
import { isPrivate } from "../support/product.ts";
import { lacks } from "../support/systems.ts";

const pathOf = ({ home, owner }) => `${home.path}/.local/share/discord-mcp/memory/default-dm-${owner.id}/memory.md`;

/** A listener whose DM has this memory file already. */
async function openWithMemory(text) {
  const nova = await setStage();
  Deno.mkdirSync(dirname(pathOf(nova)), { recursive: true });
  Deno.writeTextFileSync(pathOf(nova), text);
  return started(nova);
}

/** The notes that the model is shown with the next DM. */
const shown = async (nova) => (await nova.reply("hi"), turnOf(nova.last()).memory);

Deno.test("commands write each note once, in a private file", async () => {
  await using nova = await openNova();
  const [chat] = await nova.ask(nova.dm, "I like moths");
  assert.equal(await nova.reply("remember: tea\n\nwith milk"), "Saved.");
  assert.equal(await nova.reply("remember this", nova.dm, { replyTo: chat }), "Saved.");
  assert.match(await nova.reply("/remember Tea with milk."), /already/);
  assert.equal(Deno.readTextFileSync(pathOf(nova)), "# Nova memory\n\n- tea\n\n  with milk\n- Re: I like moths\n");
  assert.ok(isPrivate(pathOf(nova)));
});

Deno.test("an unchanged memory is sent to the model once", async () => {
  await using nova = await openWithMemory("- tea\n");
  assert.deepEqual([await shown(nova), await shown(nova)], ["- tea", undefined]);
});

Deno.test("an edit by hand is kept, and applies from the next turn", async () => {
  await using nova = await openWithMemory("- tea\n");
  await shown(nova);
  Deno.writeTextFileSync(pathOf(nova), "- by hand\n", { append: true });
  await nova.reply("remember: coffee");
  assert.match(await shown(nova), /by hand\n- coffee$/);
});

Deno.test("the DM's memory stays in the DM", async () => {
  await using nova = await openWithMemory("- coffee\n");
  assert.match(await shown(nova), /coffee/);
  await nova.ask(nova.general, `${nova.mention} hi`);
  assert.doesNotMatch(JSON.stringify(nova.last().body), /coffee/);
});

Deno.test("a forgotten note leaves the file and the thread that knew it", async () => {
  await using nova = await openWithMemory("- tea\n\n  with milk\n- coffee\n");
  await shown(nova);
  assert.match(await nova.reply("forget milk tea"), /^Forgotten:\n> tea\n> ?\n> with milk\n/);
  assert.deepEqual([await shown(nova), nova.last().body.messages.length], ["- coffee", 2]);
});

Deno.test("in a file that was written by hand", async (test) => {
  await using nova = await openWithMemory(
    "\ufeff# Nova memory\r\n\r\n- Red car\r\n* red car.\r\n\r\n\r\n## Mine\r\nFree text\r\n* Red car\r\n* Red door\r\n  at number 5\r\n1. I’m an\r\n\towl\r\n",
  );

  await test.step("forget removes a note only if exactly one has those words", async () => {
    assert.match(await nova.reply("forget red"), /3 notes have those words, so I removed none/);
    assert.match(await nova.reply("forget blue"), /No note has/);
    assert.match(await nova.reply("forget “I'm an owl”"), /^Forgotten/);
  });

  await test.step("forget says when the words are in a paragraph", async () => {
    assert.match(await nova.reply("forget free text"), /in a paragraph of memory.md/);
  });

  await test.step("tidying removes repeats within a section, and changes no word", async () => {
    assert.match(await nova.reply("consolidate memory"), /Removed 1 .* 3 left/);
    assert.equal(await nova.reply("consolidate memory"), "No note is repeated or empty.");
    assert.match(await nova.reply("forget car"), /more than once/);
    assert.equal(
      await nova.reply("show memory"),
      "- Red car\n\n## Mine\nFree text\n- Red car\n- Red door\n  at number 5",
    );
  });
});

Deno.test("forget", async (test) => {
  await using nova = await openWithMemory(
    "- buy milk on Fridays\n• Likes jazz\n•Likes figs\n2) Anna’s birthday is in May\n- vitamin D\n- the red car\n- red door\n",
  );

  await test.step("needs no article to match, and takes a phone's bullet for a note", async () => {
    const cases = { "the milk": "buy milk on Fridays", "my jazz": "Likes jazz", "• Likes figs": "Likes figs" };
    for (const [words, note] of Object.entries(cases)) {
      assert.equal((await nova.reply(`forget ${words}`)).split("\n")[1], `> ${note}`);
    }
  });

  await test.step("removes no note on a guess", async () => {
    assert.match(await nova.reply("forget my birthday"), /removed none.*\n- Anna’s birthday/);
    assert.match(await nova.reply("forget vitamin A"), /^No note has those words/);
    assert.match(await nova.reply("forget the red"), /^2 notes have those words/);
  });

  await test.step("says where another place's note is, only in the DM", async () => {
    await nova.reply("nova remember: standup is at ten", nova.general);
    assert.match(await nova.reply("forget standup"), new RegExp(`changed nothing.* in <#${nova.general.id}>`));
    assert.match(await nova.reply("nova forget vitamin", nova.general), /^No note has those words/);
  });
});

Deno.test("a note that does not fit is refused, and the file is left as it was", async () => {
  const full = `# Nova memory\n\n- ${"x".repeat(2 ** 20 - 100)}\n`;
  await using nova = await openWithMemory(full);
  assert.match(await nova.reply(`remember: ${"y".repeat(500)}`), /full/);
  const { content } = await nova.dm.command(nova.owner, nova.bot, "remember", { note: "z".repeat(2001) }).reply;
  assert.match(content, /2000 characters/);
  assert.equal(Deno.readTextFileSync(pathOf(nova)), full);
});

Deno.test("a note that was given while Nova was down is saved, with no turn", async () => {
  await using nova = await openWithMemory("");
  await nova.stop();
  nova.dm.post(nova.owner, "remember: said while down");
  await nova.start();
  await nova.told(/^Saved\.$/);
  assert.deepEqual([Deno.readTextFileSync(pathOf(nova)), nova.model.requests], [
    "# Nova memory\n\n- said while down\n",
    [],
  ]);
});

Deno.test("notes are shown again when a long chat has pushed them out", async () => {
  await using nova = await openNova({ script: () => "Seen." });
  await nova.reply("remember: allergic to peanuts");
  const files = [{ name: "a.txt", bytes: new TextEncoder().encode("moth ".repeat(7000)) }];
  for (const extras of [{}, { files }, { files }, {}]) await nova.ask(nova.dm, "look", extras);
  const { messages } = nova.model.requests.at(-1).body;
  assert.ok(messages.length < 8);
  assert.match(JSON.stringify(messages), /peanuts/);
});

Deno.test("with a file in the place of the notes' folder, Nova still answers, and says that the notes are unread", {
  ignore: lacks("ENOTDIR"),
}, async () => {
  await using nova = await openNova();
  await nova.stop();
  const folder = `${nova.home.path}/.local/share/discord-mcp/memory`;
  rmSync(folder, { recursive: true, force: true });
  Deno.writeTextFileSync(folder, "");
  await nova.start();
  assert.match(await nova.reply("hi"), /memory\.md cannot be read[^]*Re: hi/);
});

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { openNova, setStage, turnOf } from "../support/nova.ts";
import { isPrivate } from "../support/product.ts";

const pathOf = ({ home, owner }) => `${home.path}/.local/share/discord-mcp/memory/default-dm-${owner.id}/memory.md`;
const typed = async (nova, text, extras) =>
  (await nova.ask(nova.dm, text, extras)).map(({ content }) => content).join("\n");

Deno.test("only commands write memory, edits apply from the next turn, and the DM's stays in the DM", async () => {
  await using nova = await openNova();
  const { dm, general, model, mention } = nova;
  const shown = async (channel, text) => (await nova.ask(channel, text), turnOf(model.requests.at(-1)).memory);
  const [chat] = await nova.ask(dm, "I like moths");
  assert.equal(await typed(nova, "remember: tea\n\nwith milk"), "Saved.");
  assert.equal(await typed(nova, "remember this", { replyTo: chat }), "Saved.");
  assert.match(await typed(nova, "/remember Tea with milk."), /already/);
  assert.equal(Deno.readTextFileSync(pathOf(nova)), "# Nova memory\n\n- tea\n\n  with milk\n- Re: I like moths\n");
  assert.ok(isPrivate(pathOf(nova)));

  assert.match(await shown(dm, "hi"), /with milk/);
  assert.equal(await shown(dm, "hi"), undefined, "an unchanged memory is not sent again");
  Deno.writeTextFileSync(pathOf(nova), "- by hand\n", { append: true });
  await typed(nova, "remember: coffee");
  assert.match(await shown(dm, "hi"), /by hand\n- coffee$/);
  await nova.ask(general, `${mention} hi`);
  assert.doesNotMatch(JSON.stringify(model.requests.at(-1).body), /coffee/);

  assert.match(await typed(nova, "forget milk tea"), /^Forgotten:\n>>> tea\n\nwith milk/);
  assert.doesNotMatch(await shown(dm, "hi"), /tea/);
  assert.equal(model.requests.at(-1).body.messages.length, 2, "the thread that knew the note is gone");
});

Deno.test("an existing file carries over, tidying changes no word, and a full one loses nothing", async () => {
  await using nova = await setStage();
  const path = pathOf(nova);
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(
    path,
    "\ufeff# Nova memory\r\n\r\n- Red car\r\n* red car.\r\n\r\n\r\n## Mine\r\nFree text\r\n* Red car\r\n* Red door\r\n  at number 5\r\n1. I’m an\r\n\towl\r\n",
  );
  await nova.start();
  assert.match(await typed(nova, "forget red"), /3 notes have those words, so I removed none/);
  assert.match(await typed(nova, "forget blue"), /No note has/);
  assert.match(await typed(nova, "forget “I'm an owl”"), /^Forgotten/);
  assert.match(await typed(nova, "consolidate memory"), /Removed 1 .* 3 left/);
  assert.match(await typed(nova, "forget car"), /more than once/);
  assert.equal(
    await typed(nova, "show memory"),
    "- Red car\n\n## Mine\nFree text\n- Red car\n- Red door\n  at number 5",
  );

  const full = `# Nova memory\n\n${`- ${"x".repeat(997)}\n`.repeat(16)}`;
  Deno.writeTextFileSync(path, full);
  assert.match(await typed(nova, `remember: ${"y".repeat(500)}`), /full/);
  assert.match(
    (await nova.dm.command(nova.owner, nova.bot, "remember", { note: "z".repeat(2001) }).reply).content,
    /2000 characters/,
  );
  assert.equal(Deno.readTextFileSync(path), full);

  await nova.cli("stop");
  Deno.writeTextFileSync(path, "");
  nova.dm.post(nova.owner, "remember: said while down");
  await nova.start();
  await nova.discord.until(() => nova.dm.messages.at(-1).content === "Saved.");
  assert.deepEqual([Deno.readTextFileSync(path), nova.model.requests], ["# Nova memory\n\n- said while down\n", []]);
});

Deno.test("notes are shown again when a long chat has pushed them out", async () => {
  await using nova = await openNova({ script: () => "Seen." });
  await typed(nova, "remember: allergic to peanuts");
  const files = [{ name: "a.txt", bytes: new TextEncoder().encode("moth ".repeat(7000)) }];
  for (const extras of [{}, { files }, { files }, {}]) await typed(nova, "look", extras);
  const { messages } = nova.model.requests.at(-1).body;
  assert.ok(messages.length < 8);
  assert.match(JSON.stringify(messages), /peanuts/);
});

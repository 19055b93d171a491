import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { sectionsOf, withEdits } from "../../nova/features/memory/notes/markdown.ts";
import { Notebook } from "../../nova/features/memory/notes/notebook.ts";
import { NoteSelection } from "../../nova/features/memory/notes/selection.ts";
import { NOTE_TABLES } from "../../nova/features/memory/notes/tables.ts";
import { makeHome } from "../support/product.ts";

const OWNER = { kind: "owner", id: "1", folderSuffix: "" };
const [DM, GENERAL] = [{ channelId: "5", actor: OWNER }, { channelId: "7", guildId: "9", actor: OWNER }];
const FILLER = Array.from({ length: 2000 }, (_, index) => `- Filler note number ${index}\n`).join("");

/** The selection over these files, by their folders' names. */
function openNotes(files) {
  const home = makeHome({
    files: Object.fromEntries(Object.entries(files).map(([name, text]) => [`~/a-${name}/memory.md`, text])),
  });
  const database = new DatabaseSync(":memory:");
  database.exec(NOTE_TABLES);
  const notebook = new Notebook({
    settings: { memoryFolder: home.path, accountId: "a" },
    owner: OWNER,
    store: { database, transaction: (work) => work() },
    clock: Date,
  });
  notebook.adoptFiles();
  return Object.assign(new NoteSelection(notebook), {
    write: (name, text) => writeFileSync(`${home.path}/a-${name}/memory.md`, text),
    [Symbol.dispose]: () => (database.close(), home[Symbol.dispose]()),
  });
}

const textsOf = (notes) => notes.map(({ text }) => text);

Deno.test("of a long file, the prompt has the core notes first", () => {
  using notes = openNotes({
    "dm-1": `${FILLER}## Core\n- Allergic to nuts\n### Family\n- Two cats\n## Other\n- Tea\n`,
  });
  assert.match(
    notes.forPrompt(DM).text,
    /^## Core\n- Allergic to nuts\n### Family\n- Two cats\n- Filler note number 0/,
  );
});

Deno.test("each note of a long file is either whole in the prompt or can be recalled", () => {
  using notes = openNotes({ "dm-1": `# Nova memory\n\n${FILLER}\nA paragraph\nof two lines.\n` });
  const shown = notes.forPrompt(DM).text.match(/(?<=^- ).*(?=\n)/gm);
  const expected = [...FILLER.match(/(?<=^- ).*/gm), "A paragraph\nof two lines."];
  assert.deepEqual([...shown, ...textsOf(notes.recallable(DM))], expected);
});

Deno.test("a long file with no core still gives the prompt its first 32,000 characters", () => {
  using notes = openNotes({ "dm-1": `# Nova memory\n\n${FILLER}`, "everywhere-1": "- Tea\n" });
  assert.ok(notes.forPrompt(DM).text.startsWith(FILLER.slice(0, 32_000)));
});

Deno.test("the DM may recall every channel's notes, and a channel no other place's", () => {
  using notes = openNotes({ "dm-1": `${FILLER}- Private\n`, "7": "- Of general\n", "8": "- Of staff\n" });
  assert.deepEqual(notes.recallable(DM).slice(-3).map(({ text, place }) => [text, place]), [
    ["Private", "dm"],
    ["Of general", "7"],
    ["Of staff", "8"],
  ]);
  assert.deepEqual(notes.recallable(GENERAL), []);
});

Deno.test("a member may recall none of the owner's notes", () => {
  using notes = openNotes({ "7": FILLER, "everywhere-1": FILLER });
  assert.ok(notes.recallable(GENERAL).length > 0);
  assert.deepEqual(notes.recallable({ ...GENERAL, actor: { kind: "member", id: "2" } }), []);
});

Deno.test("the notes to recall are the same objects until a file changes, even within one millisecond", () => {
  using notes = openNotes({ "7": "- Tea\n" });
  assert.equal(notes.recallable(DM), notes.recallable(DM));
  notes.write("7", "- Gin\n");
  assert.deepEqual(textsOf(notes.recallable(DM)), ["Gin"]);
});

Deno.test("a channel's unreadable file keeps no other note from the DM", () => {
  using notes = openNotes({ "7": "x".repeat(2 ** 20 + 1), "8": "- Tea\n" });
  assert.deepEqual(textsOf(notes.recallable(DM)), ["Tea"]);
});

Deno.test("an unreadable file is refused with its one cause, and without its path", () => {
  using notes = openNotes({ "7": "", "everywhere-1": "" });
  notes.write("everywhere-1", Buffer.from("- café\n", "latin1"));
  assert.match(notes.forPrompt(GENERAL).warning, /for everywhere cannot be read. It is not UTF-8[^/]*$/);
  notes.write("7", Buffer.from("\ufeff- tea\n", "utf16le"));
  assert.throws(() => notes.forPrompt(GENERAL), /It is not UTF-8[^/]*status --json[^/]*$/);
  notes.write("7", "x".repeat(2 ** 20 + 1));
  assert.throws(() => notes.forPrompt(GENERAL), /It is too large/);
});

Deno.test("a file's pieces, joined, are the file", () => {
  const text = "intro\n#tag\n\n# Title\n* a\n\n  b\n\u2028  - c\n-\n- \n1. d\n## Core\n\n\ttext";
  assert.equal(sectionsOf(text).flatMap(({ blocks }) => blocks.map(({ source }) => source)).join(""), text);
});

Deno.test("a new note does not land under a core heading at the file's end", () => {
  assert.equal(withEdits("- a\n\n## Core\n- b\n", [{ after: { text: "c" } }]), "- a\n- c\n\n## Core\n- b\n");
});

Deno.test("edits that are made a second time change nothing", () => {
  const edits = [{ before: { text: "a" }, after: { text: "b" } }, { before: { text: "c" } }, { after: { text: "d" } }];
  const once = withEdits("- a\n- c\nprose\n", edits);
  assert.deepEqual([once, withEdits(once, edits)], ["- b\nprose\n- d\n", once]);
});

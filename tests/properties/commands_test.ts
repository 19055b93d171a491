import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { typedName } from "../../nova/api/command.ts";
import { readOperation } from "../../nova/api/operation.ts";
import { parseCommand } from "../../nova/core/commands/parse_command.ts";
import { MemoryFile } from "../../nova/features/memory/notes/memory_file.ts";
import { cleanNote } from "../../nova/features/memory/notes/note.ts";
import { TYPED_COMMANDS } from "../support/commands.ts";
import { makeHome } from "../support/product.ts";
import { check, soup, unlessRefused } from "../support/properties.ts";

const read = (text, isForNova = true) => parseCommand(text, TYPED_COMMANDS, { isForNova });
const typable = TYPED_COMMANDS.filter(({ surfaces }) => surfaces.includes("text"));
const MARKS = [...' \n\t.,:!?`{}[]"“/\\$*#-👍', "  ", "$&", "please", "it", "a", "tea"];
const words = soup([
  ...MARKS,
  "nova stop",
  "code ",
  "- ",
  "1. ",
  "# Nova memory",
  "\r\n",
  "\u2028",
  "value:",
  "request:",
], 12)
  .map((text) => text.trim()).filter(Boolean);

Deno.test("a command is itself in any case, with any spacing and a polite ending", () =>
  check(
    fc.constantFrom(...typable).chain((command) =>
      fc.tuple(fc.constant(command), fc.mixedCase(fc.constant(typedName(command.name))))
    ),
    fc.constantFrom("", "/"),
    fc.constantFrom(" ", "  ", "\n", "\u00a0"),
    fc.constantFrom("", ".", "!", " please", ", please 👍"),
    ([command, name], slash, gap, ending) => {
      const typed = read(slash + name.replaceAll(" ", gap) + (command.argument?.isFreeText ? "" : ending));
      assert.deepEqual([typed?.command?.name, typed?.value], [command.name, ""]);
    },
  ));

Deno.test("the text after a command arrives as it was typed", () =>
  check(words, (text) => {
    assert.deepEqual([read(`remember: ${text}`).command.name, read(`remember: ${text}`).value], ["remember", text]);
    const { command, value } = read(`nova steer so ${text}`);
    assert.deepEqual([command.name, value], ["steer", `so ${text}`]);
  }));

Deno.test("what does not start like a command is chat, whatever follows", () =>
  check(
    fc.constantFrom("so ", "> ", "`", '"', "super", "I said\n"),
    fc.constantFrom(...typable.map(({ name }) => name)),
    words,
    (lead, name, rest) => {
      assert.equal(read(`${lead}${typedName(name)} ${rest}`), undefined);
      assert.equal(read(`remember: ${rest}`, false), undefined);
    },
  ));

Deno.test("any text is chat, a slip, or a command whose value is part of that text", () =>
  check(
    fc.constantFrom("", "nova ", "/nova ", "/", "forget ", ...typable.map(({ name }) => `${typedName(name)} `)),
    soup([...MARKS, "add ", "remove ", "task ", "content:", "when:", "id:", "constructor", "__proto__"]),
    async (start, rest) => {
      const typed = read(start + rest);
      if (!typed?.command) return;
      for (const value of [typed.value, ...Object.values(typed.fields ?? {})]) assert.ok(rest.includes(value), value);
      await unlessRefused(() => readOperation({ fields: {}, ...typed }, ["add", "remove"]));
    },
  ));

Deno.test("typed JSON arrives whole, bare or in code", () =>
  check(
    fc.dictionary(fc.stringMatching(/^[a-h]{1,5}$/), fc.oneof(words, fc.jsonValue({ maxDepth: 2 }))),
    fc.constantFrom(["", ""], ["`", "`"], ["```json\n", "\n```"], ["```", "```"]),
    (value, [before, after]) => {
      const json = JSON.stringify(value);
      const typed = read(`nova alert add ${before}${json}${after}`);
      const { operation, configuration } = readOperation({ fields: {}, ...typed }, ["add"]);
      assert.deepEqual([operation, configuration], ["add", JSON.parse(json)]);
    },
  ));

Deno.test("a note is one note, whatever is in it, and forgetting it leaves its neighbours", async () => {
  using home = makeHome({ files: { "~/a-dm-1/memory.md": "" } });
  const memory = new MemoryFile({ memoryFolder: home.path, accountId: "a" }, "1", {});
  await check(words, (text) => {
    Deno.writeTextFileSync(memory.path, "# Nova memory\n\n- the first\n");
    memory.edit([{ after: { text: cleanNote(text) } }]);
    const note = text.replace(/\r\n?|[\u2028\u2029]/g, "\n");
    assert.deepEqual(memory.notes(), ["the first", note]);
    memory.edit([{ before: { text: note } }]);
    assert.deepEqual(memory.notes(), ["the first"]);
  });
});

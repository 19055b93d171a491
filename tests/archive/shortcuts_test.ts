import assert from "node:assert/strict";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { Eraser } from "../../archive/eraser.ts";
import { ArchiveFile } from "../../archive/file.ts";
import { ArchiveQueries } from "../../archive/queries.ts";
import { tokenise, tokeniseUnicode } from "../../archive/ranking/tokens.ts";
import { ALWAYS } from "../../archive/span.ts";
import { ArchiveWriter } from "../../archive/writer.ts";

Deno.test("ASCII has the tokens that it would have as Unicode", () => {
  for (let code = 0; code < 128; code++) {
    const one = String.fromCharCode(code);
    for (const text of [one, `${one}Ab${one}1 ${one}c${one}${one}d${one} e  f${one}`]) {
      assert.equal(tokenise(text), tokeniseUnicode(text));
    }
  }
});

Deno.test("a search finds and counts only its own server's messages", async (test) => {
  using folder = mkdtempDisposableSync(`${tmpdir()}/shortcuts-`);
  using file = ArchiveFile.forWriting(folder.path);
  const [writer, queries] = [new ArchiveWriter(file), new ArchiveQueries(file, 0n)];
  const fill = (guildId, placeId, ids) => {
    writer.register({ id: placeId, type: 0 }, guildId);
    const fields = { type: 0, channel_id: placeId, author: { id: "9" }, mentions: [], embeds: [], attachments: [] };
    writer.store({ placeId, messages: ids.map((id) => ({ ...fields, id, content: "plum" })) });
  };
  const assertFinds = (guildId, ids) => {
    for (const query of ["plum", "-pear", ""]) {
      const filter = { query, all: [[`§server${guildId}`]], none: [] };
      assert.deepEqual([queries.find(filter, ALWAYS, "asc", 0, 100), queries.count(filter, ALWAYS)], [ids, ids.length]);
    }
  };

  fill("1", "11", ["101", "102"]);
  await test.step("when that is the only server", () => assertFinds("1", ["101", "102"]));
  await test.step("when another is the only server", () => assertFinds("2", []));
  fill("2", "21", Array.from({ length: 60 }, (_, index) => `${200 + index}`));
  await test.step("beside another server", () => assertFinds("1", ["101", "102"]));
  await test.step("while the other is half erased", async () => {
    const erasing = new Eraser(file).places(["21"]);
    assert.equal(writer.holds("259"), true);
    assertFinds("1", ["101", "102"]);
    await erasing;
  });
});

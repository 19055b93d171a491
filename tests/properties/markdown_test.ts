import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { maskCode } from "../../gateway/markdown/code.ts";
import { toDiscordMarkdown } from "../../gateway/markdown/convert.ts";
import { splitMessage } from "../../gateway/markdown/split.ts";
import { check, soup } from "../support/properties.ts";

const PROSE = [
  ..." \n|*_",
  "\n\n",
  "\r\n",
  "灯",
  "水",
  "> ",
  "#### ",
  "- [ ] ",
  "---",
  "===",
  "\n-|-\n",
  "||",
  "**",
  "![",
  "](https://a.example)",
  "[^1]",
  "$&",
];
const ANY = [...PROSE, "~~", "`", "``", "```", "\n```\n", "\n```md\n", "\n````\n", "\n~~~\n", "\n>>> "];
const letters = (text) => text.replace(/[^灯水]/g, "");

Deno.test("converting any text loses no letter, and masking its code moves none", () =>
  check(soup(ANY, 30), (text) => {
    // A table's headings are repeated.
    assert.match(letters(toDiscordMarkdown(text)), new RegExp([...letters(text)].join(".*")));
    const masked = maskCode(text);
    assert.ok(
      masked.length === text.length && masked.split("").every((unit, at) => unit === "\0" || unit === text[at]),
    );
  }));

Deno.test("what is in a code block is not converted", () =>
  check(soup(PROSE, 20), soup(PROSE, 20), (prose, code) => {
    const block = `\`\`\`js\n${code}\n\`\`\``;
    assert.ok(toDiscordMarkdown(`${prose}\n\n${block}\n\n${prose}`).includes(block));
  }));

Deno.test("however formatting is nested, each part fits and every letter arrives once", () =>
  check(
    soup([...ANY, "灯".repeat(30), "水 ".repeat(20), "***", "__"], 60),
    fc.integer({ min: 60, max: 200 }),
    (written, limit) => {
      const text = toDiscordMarkdown(written);
      const parts = splitMessage(text, limit);
      for (const part of parts) assert.ok(part.length <= limit && part.isWellFormed(), part);
      assert.equal(letters(parts.join("")), letters(text));
    },
  ));

import assert from "node:assert/strict";
import * as fc from "../packages/fast_check.ts";
import { toDiscordMarkdown } from "../../gateway/markdown/convert.ts";
import { splitMessage } from "../../gateway/markdown/split.ts";

const SEED = { seed: 20, numRuns: 150 };
const ATOMS = [
  "<@123456789012345678>",
  "<@&123456789012345678>",
  "<#123456789012345678>",
  "<a:wave:123456789012345678>",
  "<t:1700000000:R>",
  "</nova status:123456789012345678>",
  "[the release notes](https://example.com/a_(b))",
  "👨‍👩‍👧‍👦",
  "🇧🇷",
  "e\u0301\u0302",
];

const word = fc.oneof(
  fc.stringMatching(/^[a-z]{1,12}$/),
  fc.constantFrom(...ATOMS, "灯笼在水中闪烁", "https://example.com/x?y=1 "),
);
const line = fc.tuple(fc.array(word, { minLength: 1, maxLength: 60, size: "max" }), fc.constantFrom(" ", ""))
  .map(([words, gap]) => words.join(gap));
const lines = (one) => fc.array(one, { minLength: 1, maxLength: 12, size: "max" }).map((all) => all.join("\n"));
const code = fc.tuple(
  fc.constantFrom("", "ts"),
  lines(fc.stringMatching(/^ {0,4}[A-Z][A-Z|*( ]{0,90}$/, { size: "max" })),
)
  .map(([language, body]) => `\`\`\`${language}\n${body}\n\`\`\``);
const document = fc.array(fc.oneof(lines(line), code), { minLength: 1, maxLength: 6 }).map((all) => all.join("\n\n"));
const limit = fc.integer({ min: 120, max: 2000 });

const count = (text, piece) => text.split(piece).length - 1;
const substance = (text) => text.replace(/```(ts\n)?|\s/g, "");

Deno.test("splitting loses no text, cuts no tag, link or grapheme, and leaves every fence closed", async () => {
  await fc.assert(
    fc.property(document, limit, (text, max) => {
      const parts = splitMessage(text, max);
      for (const part of parts) {
        assert.ok(part.length <= max && part.trim() && part.isWellFormed());
        assert.equal(count(part, "```") % 2, 0);
      }
      assert.equal(parts.map(substance).join(""), substance(text));
      for (const atom of ATOMS) assert.equal(count(parts.join("\0"), atom), count(text, atom), atom);
    }),
    SEED,
  );
});

Deno.test("any text at all is split into parts that fit, with every letter in order", async () => {
  const piece = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom(
      "```",
      "`",
      "``",
      "||",
      "**",
      "__",
      "\n",
      "\n\n",
      "\r\n",
      " ",
      "\n>>> ",
      "[",
      "](",
      ")",
      "\u0301".repeat(150),
    ),
  );
  const letters = (text) => text.replace(/[\s`|*_~>]/g, "");
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 300, size: "max" }), (pieces) => {
      // A digit after a fence would be its language, which is repeated.
      const text = pieces.join("").replace(/```(?=[\w+#.-])/g, "``` ");
      const parts = splitMessage(text, 120);
      for (const part of parts) assert.ok(part.length <= 120 && part.isWellFormed());
      assert.equal(letters(parts.join("")), letters(text));
    }),
    { ...SEED, numRuns: 400 },
  );
});

Deno.test("cuts fall at paragraphs, then lines, then words", () => {
  assert.deepEqual(splitMessage("one two\n\nthree\nfour five six", 20), ["one two", "three\nfour five six"]);
  assert.deepEqual(splitMessage("one two\nthree four five six", 20), ["one two", "three four five six"]);
  assert.deepEqual(splitMessage("one two three four five six", 20), ["one two three four", "five six"]);
  assert.deepEqual(splitMessage("see **this bold claim** now", 20), ["see", "**this bold claim**", "now"]);
  assert.deepEqual(splitMessage("one two\n\n## Next\n\nthree four", 20), ["one two", "## Next\n\nthree four"]);
  assert.deepEqual(splitMessage("> one two three four five", 20), ["> one two three four", "> five"]);
  assert.deepEqual(splitMessage("***one `two` three four***", 22), ["***one `two` three***", "***four***"]);
  assert.deepEqual(splitMessage("Here:\n```\none\ntwo\nthree\nfour\n```", 22), [
    "Here:\n```\none\ntwo\n```",
    "```\nthree\nfour\n```",
  ]);
  assert.deepEqual(splitMessage("||the butler did it all along||", 20), ["||the butler did||", "||it all along||"]);
});

Deno.test("a long code block keeps its language, and every line as it was", () => {
  const source = Array.from(
    { length: 300 },
    (_, n) => n % 40 === 39 ? "" : `${" ".repeat(n % 8)}step(${n}) || fail();`,
  );
  for (const ending of ["\n```", ""]) {
    const parts = splitMessage(`\`\`\`js\n${source.join("\n")}${ending}`);
    assert.ok(parts.length > 2);
    assert.deepEqual(parts.flatMap((part) => /^```js\n([^]*)\n```$/.exec(part)[1].split("\n")), source);
  }
});

Deno.test("what Discord can show is left exactly as it is", () => {
  const texts = [
    "  padded \r\nline\t\n",
    "# one\n## two\n### three\n-# small\n> quote\n>>> more\n- a\n  - b\n1. c",
    "__under__ ||spoiler|| ~~gone~~ a | b\nc | d",
    "```md\n| a | b |\n|---|---|\n#### deep\n---\n- [ ] task\n~~~\nx\n~~~\n```",
    "see ```\n#### deep\n``` and `![a](https://example.com/a.png)`",
    "Vec<String>, <b>, $x^2$, /[^a]/ and wow![this](https://example.com)",
    "```js\nfoo()```\nand ```bar``` or\n```\nbaz``` too",
    "        ~~~\n        ~~~\nthree ``` alone",
    "####hashtag\n--\n**\n",
  ];
  for (const text of texts) assert.deepEqual(splitMessage(toDiscordMarkdown(text)), [text]);
});

Deno.test("what Discord cannot show becomes something that it can", () => {
  const cases = [
    [
      "Prices:\n| 名前 | Use | Note |\n|:--|--:|---|\n| 田中 | `a \\| b` | one<br>two |\n| **Sam** | | x | extra |\nDone.",
      "Prices:\n**名前: 田中**\n- Use: `a | b`\n- Note: one / two\n\n**名前: Sam**\n- Note: x\n- extra\nDone.",
    ],
    ["> a | b\r\n> - | -\r\n> 1 | 2", "> **a: 1**\n> - b: 2"],
    ["| a | b |\n|---|---|", "**a · b**"],
    ["a|b|c\n-|-|-\n|1||`<br>`|\n||2|`x|y`|", "**a: 1**\n- c: `<br>`\n\n**a: –**\n- b: 2\n- c: `x|y`"],
    [
      "[![ci](https://a.example/b.svg)](https://a.example)",
      "[ci](https://a.example) ([image](https://a.example/b.svg))",
    ],
    ["```py\nprint('```')\n#### x\n```\n#### y", "```py\nprint('`\u200b``')\n#### x\n```\n**y**"],
    ["Use ``` to open.\n```\n---\n```", "Use `\u200b`` to open.\n```\n---\n```"],
    ["```md\n```js\n---\n```\n```", "```md\n`\u200b``js\n---\n`\u200b``\n```"],
    ["~~~ python\n---\n~~~~", "```python\n---\n```"],
    ["#### Deep `x` ##\nTitle\n\nBig\n===\n\n---", "**Deep `x`**\nTitle\n\n# Big\n\n──────────"],
    ["- [ ] open\n  1. [x] done", "- ☐ open\n  1. ☑ done"],
    [
      "![A moth](https://example.com/m.png) ![](https://example.com/n.png)",
      "[A moth](https://example.com/m.png) https://example.com/n.png",
    ],
    ["Claim[^1].\n\n[^1]: Source", "Claim[1].\n\n[1]: Source"],
    ["~~~py\n#### x\n~~~", "```py\n#### x\n```"],
    ["````md\n```js\n1\n```\n````", "```md\n`\u200b``js\n1\n`\u200b``\n```"],
  ];
  for (const [written, shown] of cases) assert.equal(toDiscordMarkdown(written), shown);
});

Deno.test("converting a table loses no cell", async () => {
  const cell = fc.oneof(fc.stringMatching(/^[a-z]{0,6}$/), fc.constantFrom("田中", "x\\|y", "`c`"));
  const table = fc.integer({ min: 1, max: 5 }).chain((width) =>
    fc.array(fc.array(cell, { minLength: width, maxLength: width }), { minLength: 1, maxLength: 6 })
  );
  await fc.assert(
    fc.property(table, ([header, ...rows]) => {
      const written = [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
      const shown = toDiscordMarkdown(written);
      assert.doesNotMatch(shown, /---/);
      for (const text of [header, ...rows].flat()) assert.ok(shown.includes(text.replace("\\|", "|")), text);
    }),
    SEED,
  );
});

Deno.test("backticks inside a long block do not unbalance its parts", () => {
  const parts = splitMessage(toDiscordMarkdown(`\`\`\`py\n${"s = '```'\n".repeat(500)}\`\`\`\nDone.`));
  assert.deepEqual(parts.map((part) => count(part, "```")), [2, 2, 2]);
});

Deno.test("a large table hardly grows", () => {
  const table = `${"h".repeat(1000)}|b\n-|-\n${"1|2\n".repeat(3700)}`;
  assert.ok(toDiscordMarkdown(table).length < table.length * 1.5);
});

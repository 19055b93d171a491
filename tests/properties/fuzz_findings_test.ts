// The inputs on which `deno task fuzz` has made a parser fail.
import assert from "node:assert/strict";
import process from "node:process";
import { argumentsToSendBack } from "../../agents/openai/wire_format.ts";
import { htmlToText } from "../../media/html.ts";
import { readOperation } from "../../nova/api/operation.ts";
import { sectionsOf } from "../../nova/features/community/knowledge/sections.ts";
import { readList, writeItem } from "../../nova/features/community/setting_lists.ts";
import { entriesOf } from "../../nova/features/dashboard/log_entries.ts";
import { forTheEar } from "../../nova/features/voice/answering/for_the_ear.ts";
import { wholeSentences } from "../../nova/features/voice/answering/sentences.ts";
import { drawingParagraph, openDocument, pptx, read, shape } from "../support/office.ts";
import { paragraphOf, wordText } from "../support/word.ts";

Deno.test("an ID in typed JSON that is an object is refused in words", () => {
  const call = { value: '{"id":{"toString":0}}', fields: {} };
  assert.throws(() => readOperation(call, []), { name: "UserError", message: /id must be a text/ });
});

Deno.test("a page's list is numbered in digits where its own numerals have no such number", () => {
  const lists = [[65536, "i"], [4000, "I"], [0, "a"], [-1, "i"], ["x", "1"], [3, "i"]];
  assert.deepEqual(
    lists.map(([start, type]) => htmlToText(`<ol start="${start}" type="${type}"><li>a`)),
    ["65536. a", "4000. a", "0. a", "-1. a", "1. a", "iii. a"],
  );
});

Deno.test("a Word symbol with no font or a wrong code is marked, and the rest is read", async () => {
  const { text } = await wordText(paragraphOf("a", '<w:r><w:sym/><w:sym w:char="-1"/></w:r>', "b"));
  assert.equal(text, "a[symbol][symbol]b");
});

Deno.test("a slide's list whose start is no number starts at 1", async () => {
  const item = drawingParagraph("b", '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="d"/></a:pPr>');
  assert.match((await read(pptx([{ shapes: shape(item) }]))).text, /^1\. b$/m);
});

Deno.test("an OpenDocument list is read whatever its start is", async () => {
  const styles = '<text:list-style style:name="L"><text:list-level-style-number text:level="1" ' +
    'style:num-format="a" style:num-letter-sync="true" text:start-value="x"/></text:list-style>';
  const items = ["", 'text:start-value="x"', 'text:start-value="-30"']
    .map((start) => `<text:list-item ${start}><text:p>b</text:p></text:list-item>`);
  const file = openDocument("text", `<text:list text:style-name="L">${items.join("")}</text:list>`, { styles });
  assert.deepEqual((await read(file)).text.split(/\n+/), ["a b", "a b", "-30 b"]);
});

Deno.test("a long run of question marks is searched for a sentence's end only once", () => {
  const before = process.cpuUsage();
  assert.deepEqual(wholeSentences(`So?! ${"?".repeat(100_000)}a`), ["So?!"]);
  // Searching again from each mark takes over ten seconds.
  assert.ok(process.cpuUsage(before).user < 3e6);
});

Deno.test("a page with a tag named constructor is read", () => {
  assert.equal(htmlToText('<p aria-hidden="constructor">a <Constructor>b</constructor> <constructor/>c'), "a b c");
});

Deno.test("a call's arguments go back as valid JSON, without the spaces around them that JSON does not allow", () => {
  assert.equal(argumentsToSendBack('\ufeff{"a": 1}\u00a0'), '{"a": 1}');
});

Deno.test("a document's title is read quickly after a long run of spaces", () => {
  const before = process.cpuUsage();
  const [{ title }] = sectionsOf(`---\ntitle: 'Lamp${" ".repeat(50_000)}oil' \n---\nText`, "Help");
  assert.match(title, /^Lamp/);
  assert.ok(process.cpuUsage(before).user < 500_000);
});

Deno.test("an item that looks like a JSON list is written so that it is read back", () => {
  assert.deepEqual(readList(writeItem('["a"]')), ['["a"]']);
});

Deno.test("a line of the log with an object in a field is shown as it is", () => {
  const line = '{"time":"2026-03-04T05:06:07Z","level":"info","event":"answered","ms":{"toString":0}}';
  assert.deepEqual(entriesOf([line], "debug"), [{ level: "error", text: line, count: 1 }]);
});

Deno.test("a long run of line separators is passed over quickly in what is said", () => {
  const before = process.cpuUsage();
  assert.equal(forTheEar(`a${"\u2028".repeat(60_000)}b`, { timeZone: "UTC" }).text, "a b");
  // Looking for a list's mark from each of them takes about ten seconds.
  assert.ok(process.cpuUsage(before).user < 2e6);
});

Deno.test("a slide that the list names many times is read once", async () => {
  const list = '<p:sldId id="256" r:id="s0"/>'.repeat(3);
  const parts = { "ppt/presentation.xml": `<p:presentation><p:sldIdLst>${list}</p:sldIdLst></p:presentation>` };
  assert.deepEqual((await read(pptx([{ shapes: shape("Plum") }], { parts }))).text.match(/Plum/g), ["Plum"]);
});

Deno.test("OpenDocument tables inside each other are read, unless their repeats multiply past the limit", async () => {
  const nested = (attributes) =>
    openDocument(
      "text",
      `<table:table><table:table-row ${attributes}><table:table-cell>`.repeat(40) + "<text:p>plum</text:p>" +
        "</table:table-cell></table:table-row></table:table>".repeat(40),
    );
  assert.deepEqual((await read(nested(""))).text.match(/plum/g), ["plum"]);
  await assert.rejects(read(nested('table:number-rows-repeated="2"')), /limit of 32 million characters/);
});

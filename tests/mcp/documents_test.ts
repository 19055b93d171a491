import assert from "node:assert/strict";
import { imageSize } from "image-size";
import JSZip from "jszip";
import { Buffer } from "node:buffer";
import { png } from "../support/emulator/mod.ts";
import { pdf } from "../support/pdf.ts";
import { bytesOf, openScene } from "../support/scene.ts";

const fixture = (name) => Deno.readFileSync(new URL(`../fixtures/${name}`, import.meta.url));
const attach = ({ general, alice }, name, bytes, extras) => ({
  url: general.post(alice, "", { files: [{ name, bytes, ...extras }] }).url,
});

Deno.test("an office suite's PDF and Word file are read, with CJK text, a table and a rotated page", async () => {
  await using scene = await openScene();
  const { mcp, general, alice, discord } = scene;
  const message = general.post(alice, "", {
    files: ["report.pdf", "report.docx"].map((name) => ({ name, bytes: fixture(name) })),
  });
  await mcp.call("discord_read", { url: message.url });
  discord.expireMediaLinks();

  const where = { channelId: general.id, messageId: message.id, attachmentId: message.files[0].id };
  const { pages, ...rest } = await mcp.call("discord_read_pdf", where);
  assert.match(
    pages[0].text,
    /^Lantern report\nThe café’s lantern[^]*灯笼在水中闪烁。ランタンが点滅します。[^]*144 Hz yes/,
  );
  assert.deepEqual(pages[1], { pageNumber: 2, text: "This second page is turned on its side.", textTruncated: false });
  const fields = { filename: "report.pdf", pageCount: 2, startPage: 1, truncated: false, nextPage: null };
  assert.deepEqual(rest, { ...where, ...fields, renderedPageNumbers: [], untrustedContent: true });

  const { text } = await mcp.call("discord_read_attachment", { url: message.url });
  assert.match(
    text,
    /^# Lantern report\n\n.*the bug \[https:\/\/lanternfall.example\/bugs\/7\][^]*灯笼[^]*\n\| 144 Hz \| yes \|\n/,
  );
});

Deno.test("scanned pages come as images, three at a time, and a font's predefined character map is understood", async () => {
  await using scene = await openScene();
  const scans = [{ scan: true }, { scan: true, rotate: 90 }, {
    scan: true,
    text: "Case 1:24-cv-01234 Document 12 Filed 03/04/25 Page 1 of 9 PageID 77",
  }, { scan: true }];
  const file = attach(scene, "scan.pdf", pdf(["Cover", { text: "Name:", japanese: "日本語の文書" }, {}, ...scans]));
  const { content: [{ text }, ...images], structuredContent: { pages, renderedPageNumbers } } = await scene.mcp.raw(
    "discord_read_pdf",
    file,
  );
  assert.ok(pages, text);
  assert.deepEqual(pages.slice(0, 2).map(({ text }) => text), ["Cover", "Name:\n日本語の文書"]);
  assert.match(pages[2].warning, /blank/);
  assert.deepEqual(renderedPageNumbers, [4, 5, 6]);
  assert.match(pages[6].warning, /startPage: 7/);

  const pictures = images.map(({ data }) => Uint8Array.fromBase64(data));
  assert.deepEqual(pictures.map((bytes) => imageSize(bytes)).map(({ width, height }) => width > height), [
    false,
    true,
    false,
  ]);
  const bitmap = await createImageBitmap(new Blob([pictures[0]]), 100, 100, 1, 1);
  const [red, green, blue] = bitmap[Symbol.for("Deno_bitmapData")]();
  assert.ok(red > 240 && green < 20 && blue < 20, `${[red, green, blue]}`);
});

Deno.test("long documents are paged with no gap, and downloaded once", async () => {
  await using scene = await openScene();
  const { mcp } = scene;
  const texts = Array.from(
    { length: 14 },
    (_, page) => Array(60).fill(`page ${page} ${"lantern ".repeat(9)}end`).join("\n"),
  );
  const file = attach(scene, "long.pdf", pdf(texts));
  const read = [];
  for (let startPage = 1; startPage;) {
    const { pages, nextPage } = await mcp.call("discord_read_pdf", { ...file, startPage, maxPages: 20 });
    assert.ok(pages.map(({ text }) => text).join("").length <= 40_000);
    read.push(...pages.map(({ text }) => text));
    startPage = nextPage;
  }
  assert.deepEqual(read, texts);

  const whole = "灯😀\n".repeat(15_000);
  const log = attach(scene, "a.log", whole);
  let text = "";
  for (let offset = 0; offset !== null;) {
    const page = await mcp.call("discord_read_attachment", { ...log, offset, length: 40_000 });
    assert.ok(bytesOf(page) <= 38_000 && page.text.isWellFormed());
    [text, offset] = [text + page.text, page.nextOffset];
  }
  assert.equal(text, whole);
  assert.equal(scene.requests(/^\/attachments/).length, 2);
});

Deno.test("text is the same however it was saved", async () => {
  await using scene = await openScene();
  const files = [
    ["a.csv", "\ufeffBMI,é\r\n1,2\r\n"],
    ["message.txt", "BMI,é\n1,2\n", { contentType: null }],
    ["a.log", Buffer.from("\ufeffBMI,é\r\n1,2\r\n", "utf16le")],
    ["a.py", Buffer.from("BMI,é\n1,2\n", "latin1"), { contentType: "text/x-python; charset=ISO-8859-1" }],
  ];
  await Promise.all(files.map(async (file) => {
    assert.equal(
      (await scene.mcp.call("discord_read_attachment", attach(scene, ...file))).text,
      "BMI,é\n1,2\n",
      file[0],
    );
  }));
});

Deno.test("a bad file gets an error that names the cause, and the next call works", async () => {
  await using scene = await openScene();
  const { mcp } = scene;
  const zip = await JSZip.loadAsync(fixture("report.docx"));
  const bomb = await zip.file("word/document.xml", new Uint8Array(40 * 2 ** 20).fill(32))
    .generateAsync({ type: "uint8array", compression: "DEFLATE", compressionOptions: { level: 1 } });
  const cases = [
    ["pdf", "a.pdf", fixture("locked.pdf"), /encrypted with a password/],
    ["pdf", "a.pdf", fixture("report.pdf").slice(0, 9000), /cut short or damaged/],
    ["pdf", "a.pdf", png(4, 4), /not a PDF but a file of type image\/png/],
    ["pdf", "a.pdf", new Uint8Array(16 * 2 ** 20 + 1), /larger than the limit of 16 MiB/],
    ["pdf", "a.pdf", pdf(Array(301).fill("x")), /301 pages, over the limit of 300/],
    ["attachment", "a.docx", bomb, /zip bomb/],
    ["attachment", "a.docx", fixture("report.docx").slice(0, 3000), /cut short or damaged/],
    ["attachment", "a.docx", Buffer.from("d0cf11e0a1b11ae1".padEnd(1024, "0"), "hex"), /has a password/],
    ["attachment", "a.docx", "<html>404</html>", /not a Word document/],
    ["attachment", "a.txt", fixture("report.pdf"), /a PDF, which discord_read_pdf reads/],
    ["attachment", "a.txt", Buffer.from("café au lait", "latin1"), /not UTF-8 text/],
  ];
  await Promise.all(cases.map(async ([tool, name, bytes, expected]) => {
    assert.match((await mcp.failure(`discord_read_${tool}`, attach(scene, name, bytes))).message, expected);
  }));
  assert.equal((await mcp.call("discord_read_pdf", attach(scene, "no name", pdf(["fine"])))).pages[0].text, "fine");
});

Deno.test("a form's answers are read, and any page can be shown", async () => {
  await using scene = await openScene();
  const file = attach(scene, "form.pdf", pdf([{ text: "Name:", field: "Alice Chen" }]));
  const { content, structuredContent: { pages } } = await scene.mcp.raw("discord_read_pdf", {
    ...file,
    showPages: true,
  });
  assert.deepEqual([pages[0].text, content[1].type], ["Name:\n[field name: Alice Chen]", "image"]);
});

// Parsers of files. A binary file is fuzzed as Latin-1 text, and an office file as the text of its parts.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parseEnv } from "node:util";
import { ExportParser } from "../../archive/import/export_parser.ts";
import { readExport } from "../../archive/import/export_reader.ts";
import { setJsonValue } from "../../cli/setup/clients/set_json_value.ts";
import { moveSecrets } from "../../cli/setup/import/move_secrets.ts";
import { parseVariables } from "../../host/environment.ts";
import { readShim } from "../../host/listener/npm_shim.ts";
import { lineOf, parseUserJson } from "../../host/user_files.ts";
import { validate } from "../../host/validate.ts";
import { readProperties } from "../../media/avif.ts";
import { htmlToText } from "../../media/html.ts";
import { pageText } from "../../media/pdf/layout.ts";
import { piecesOf } from "../../media/pdf/pieces.ts";
import { readTextFile } from "../../media/text_file.ts";
import { readWavHeader, toWav } from "../../media/wav.ts";
import { MAX_STEPS_LENGTH, MAX_TITLE_LENGTH } from "../../nova/features/community/knowledge/entries.ts";
import * as knowledge from "../../nova/features/community/knowledge/sections.ts";
import { entriesOf } from "../../nova/features/dashboard/log_entries.ts";
import { describeAudio } from "../../nova/features/generate/music/audio.ts";
import { sectionsOf } from "../../nova/features/memory/notes/markdown.ts";
import { parseSkillFile } from "../../nova/features/skills/skill_file.ts";
import { settingsSchema } from "../../nova/launch/configuration.ts";
import { JSZip } from "../../tests/packages/jszip.ts";
import { exportedMessage, exportOf } from "../../tests/support/chat_exporter.ts";
import { read, zip } from "../../tests/support/office.ts";
import { DOCUMENTS } from "./documents.ts";
import { parser } from "./typed.ts";

const ID = "529448671641600013";
const bytesOf = (text) => Buffer.from(text, "latin1");
const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");
const WAV = latin1(toWav(new Uint8Array(64)));
const MP3 = "ID3\x03\0\0\0\0\0\x02ab" + "\xff\xf3\x14\xc0".padEnd(24, "U").repeat(4);
const box = (type, body) => `\0\0\0${String.fromCharCode(8 + body.length)}${type}${body}`;
/** The boxes that give image 1 its size and a quarter turn. */
const AVIF = box(
  "meta",
  "\0\0\0\0" + box("pitm", "\0\0\0\0\0\x01") + box(
    "iprp",
    box("ipco", box("ispe", "\0\0\0\0\0\0\0\x02\0\0\0\x03") + box("irot", "\x01")) +
      box("ipma", "\0\0\0\0\0\0\0\x01\0\x01\x02\x01\x82"),
  ),
);
const SETTINGS = settingsSchema("/home/sam");
const JSONC = '{\r\n\t// Mine\r\n\t"servers": { "a": {"args": ["b", 1]}, /* c */ },\r\n\t"d": null\r\n}';
const EXPORT = exportOf(
  { id: ID, name: "general", guild: { id: ID, name: "Lamps" } },
  ["one", "灯\n    }", "three"].map((content) =>
    exportedMessage({ id: ID, author: { id: ID, username: "sam" }, content })
  ),
  { exportedAt: "2026-03-04T05:06:00+00:00" },
);
/** A line for each piece of a page's text: x, y, size and words. */
const PAGE = [0, 1, 2, 3, 4].flatMap((row) =>
  ["Lamp oil", "4.50", "the lantern goes out in deep water"].map((words, column) =>
    `${50 + 150 * column} ${700 - 14 * row} 10 ${words}\n`
  )
).join("");

async function inFile(text, use) {
  const path = Deno.makeTempFileSync();
  try {
    Deno.writeTextFileSync(path, text);
    return await use(path);
  } finally {
    Deno.removeSync(path);
  }
}

/** An office file's parts, each on a line after its path. */
async function unzipped(file) {
  const parts = Object.values((await JSZip.loadAsync(await file)).files).filter(({ dir }) => !dir);
  return (await Promise.all(parts.map(async (part) => `${part.name} ${await part.async("string")}\n`))).join("");
}

function readParts(text) {
  const parts = Object.fromEntries(text.matchAll(/^([\w[][\w./[\]-]{0,99}) (.*)/gm).map(([, ...part]) => part));
  // The readers call a file damaged whatever they throw, which would hide their own faults. Too deep a nesting
  // is meant to be refused that way.
  return read(zip(parts, { compression: "STORE" })).catch((error) => {
    const isFault = /^(TypeError|RangeError(?!: Maximum call stack))/.test(`${error.cause}`);
    throw isFault ? error.cause : error;
  });
}

function checkDocument({ text }, input) {
  for (const leak of ["undefined", "NaN", "[object ", "[native code]"]) {
    assert.ok(!text.includes(leak) || input.includes(leak), `The text has ${leak}`);
  }
}

const itemsOf = (page) =>
  [...page.matchAll(/^(-?\d{1,10}) (-?\d{1,10}) (\d{1,10}) (.*)/gm)].map(([, x, y, size, str]) => (
    { str, dir: "ltr", width: 0.45 * size * str.length, height: +size, transform: [+size, 0, 0, +size, +x, +y] }
  ));
const letters = (text) => text.replace(/[^a-z]/g, "").split("").sort().join("");

export const FILES = {
  settings: parser(
    100_000,
    [
      `{"timeZone": "Europe/Berlin", "allowedServers": ["${ID}"], "agent": {"backend": "codex", "model": "a"},\n` +
      `"community": {"${ID}": {"wakePhrases": "[hey nova] [hi there]"}}, "archive": {"servers": {"${ID}": {"channels": "all"}}}, // Mine\n}`,
    ],
    (text) => validate(SETTINGS, parseUserJson(text, "It") ?? {}, "It", (path) => lineOf(text, path)),
  ),
  json_edit: parser(100_000, [JSONC, '{"servers": {}}', "{}"], (text) => {
    const value = parseUserJson(text, "It");
    return [value, value?.servers ?? {}].every((one) => one?.constructor === Object) && value.servers !== null
      ? value
      : undefined;
  }, (before, text) => {
    const after = parseUserJson(setJsonValue(text, ["servers", "nova"], 1), "It");
    assert.deepEqual(after, { ...before, servers: { ...before.servers, nova: 1 } });
  }),
  variables: parser(
    10_000,
    ["# Mine\nDISCORD_TOKEN=a.b-c\nKEY_2=https://a.example/b\n", 'export A="b c"\r\n'],
    parseVariables,
    (variables, text) => assert.deepEqual({ ...variables }, { ...parseEnv(text) }),
  ),
  skill: parser(
    100_000,
    ['---\nname: tea\ndescription: Use when: asked #tea\n  twice\nmore:\n  - "a"\n  - &b {c: 1}\n---\nBoil it.'],
    parseSkillFile,
    ({ description }) => assert.ok(description && description.length <= 1024 && description.isWellFormed()),
  ),
  notes: parser(
    100_000,
    ["# Memory\n\n## Core\n- Likes tea\n  and cake\n1. Two\n\nProse.\r\n```\n- code\n```\n<!-- a -->\n### More\n* [ ] b"],
    // Its callers give it LF line endings.
    (text) => sectionsOf(text.replaceAll("\r", "")),
    (sections, text) =>
      assert.equal(
        sections.flatMap(({ blocks }) => blocks).map(({ source }) => source).join(""),
        text.replaceAll("\r", ""),
      ),
  ),
  knowledge: parser(
    100_000,
    ["---\ntitle: 'Lamps'\n---\nIntro.\n\n# **One** {#a}\n\nSee [b][c]. 灯。\n\n## Two\n```\n# d\n```\n<!-- e -->\n\n[c]: https://a.example"],
    (text) => knowledge.sectionsOf(text, "Help"),
    (sections) => {
      for (const { title, steps } of sections) {
        assert.ok(title && title.length <= MAX_TITLE_LENGTH && title.isWellFormed(), title);
        assert.ok(steps && steps.length <= MAX_STEPS_LENGTH && steps.isWellFormed(), steps);
      }
    },
  ),
  log: parser(
    10_000,
    [
      '2026-03-04T05:06:07.000Z warn gateway lost shard=1 why="It \\"failed\\"" retryInMs=500\n  at trace\n',
      `{"time":"2026-03-04T05:06:07.000Z","level":"info","event":"answered","channelId":"${ID}","ms":12}`,
    ],
    (text) => entriesOf(text.split("\n"), "debug"),
  ),
  server_arguments: parser(
    10_000,
    ["--key=abc\n--token\nd1\nAuthorization: Bearer e\nhttps://me:f@a.example/g\n${HOME}/h"],
    (text) => {
      const kept = [];
      const { args } = moveSecrets({ args: text.split("\n") }, () => false, (_, value) => kept.push(value) - 1);
      return args.map((one) => one.replace(/\$\{(\d+)\}/, (_, index) => kept[index]));
    },
    (restored, text) => assert.deepEqual(restored, text.split("\n")),
  ),
  text_file: parser(
    100_000,
    ["caf\xc3\xa9\r\n", "\xff\xfea\0\n\0", "th\xe9 \x93a\x94", "a log line\n".repeat(5) + "\0\0b"],
    (text) => readTextFile(bytesOf(text)),
    ({ text }) => assert.ok(text.isWellFormed() && !/[\r\0]/.test(text)),
  ),
  avif_boxes: parser(
    10_000,
    [AVIF],
    // A read past a box's end is how it refuses a file, which its caller then calls damaged.
    (text) =>
      Promise.try(readProperties, bytesOf(text)).catch((error) =>
        /^ERR_(OUT_OF_RANGE|BUFFER_OUT_OF_BOUNDS)$/.test(error.code) ? undefined : Promise.reject(error)
      ),
    ({ all, primary }) => assert.ok(primary.every((one) => all.includes(one))),
  ),
  shim: parser(
    10_000,
    [
      '@ECHO off\r\n"%dp0%\\node.exe"  "%dp0%\\node_modules\\a\\b.js" %*\r\n',
      'SET "NPX_CLI_JS=%~dp0\\a\\npx-cli.js"\r\n',
    ],
    (text) => inFile(text, readShim),
    ({ program, script }) => assert.doesNotMatch((program ?? script).replace(/^.*[\\/]/s, ""), /["%]/),
  ),
  export: parser(
    100_000,
    [JSON.stringify(EXPORT, null, 2)],
    (text) => inFile(text, (path) => Array.fromAsync(readExport(path))),
    (pieces, text) => {
      // Bytes that come one at a time never take the fast way.
      const [fast, plain] = [new ExportParser(), new ExportParser()];
      fast.write(Buffer.from(text));
      for (const byte of Buffer.from(text)) plain.write(Uint8Array.of(byte));
      assert.equal(pieces.flatMap(({ messages }) => messages).length, plain.messages.length);
      assert.equal(JSON.stringify(fast.messages), JSON.stringify(plain.messages));
    },
  ),
  ...Object.fromEntries(
    await Promise.all(
      Object.entries(DOCUMENTS).map(async (
        [name, file],
      ) => [name, parser(100_000, [await unzipped(file)], readParts, checkDocument)]),
    ),
  ),
  zip: parser(
    100_000,
    [latin1(await zip({ "a/b.txt": "Lamp oil ".repeat(9), "灯.csv": "a,b" }))],
    async (text) => (await read(bytesOf(text)), read(bytesOf(text), { member: "b.txt" })),
    checkDocument,
  ),
  csv: parser(
    100_000,
    ['name,price\r\n"Oil, ""lamp""",4.50\r\n', "sep=;\na;b\n1,5;2\n", "\xff\xfea\0\t\0b\0\n\0", "caf\xe9\tth\xe9\n"],
    (text) => read(bytesOf(text), { sheet: "1" }),
    checkDocument,
  ),
  html: parser(
    100_000,
    [
      '<title>A</title><main><h1>B</h1><ol start="3" type="i"><li><a href="/c">d</a></li></ol><pre>e</pre><img alt="f">' +
      '<table><tr><th colspan="2">g</th></tr><tr><td rowspan="2">h</td><td>&#105;</td></tr></table></main>',
    ],
    (text) => htmlToText(text, new URL("https://a.example/")),
    (text, html) => checkDocument({ text }, html),
  ),
  pdf_layout: parser(20_000, [PAGE], (page) => pageText(piecesOf(itemsOf(page))), (text, page) => {
    assert.equal(letters(text), letters(itemsOf(page).map(({ str }) => str).join("")));
  }),
  wav: parser(
    10_000,
    [WAV],
    (text) => readWavHeader(bytesOf(text)),
    ({ dataStart }, text) => assert.ok(dataStart <= text.length),
  ),
  song: parser(
    100_000,
    [WAV, MP3, "OggS\0", "fLaC\0"],
    (text) => describeAudio(bytesOf(text)),
    ({ seconds = 1 }) => assert.ok(Number.isInteger(seconds) && seconds > 0),
  ),
};

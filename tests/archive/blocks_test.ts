import assert from "node:assert/strict";
import { copyFileSync, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { DatabaseSync } from "node:sqlite";
import { packBlocks } from "../../archive/block_packer.ts";
import { MessageCounts } from "../../archive/counts.ts";
import { Eraser } from "../../archive/eraser.ts";
import { ArchiveFile, pathIn } from "../../archive/file.ts";
import { ArchiveQueries } from "../../archive/queries.ts";
import { ALWAYS, pointAt } from "../../archive/span.ts";
import { ArchiveWriter } from "../../archive/writer.ts";
import { wallClock } from "../../gateway/time/time.ts";
import { periodsView } from "../../mcp/views/stats.ts";

const [SIZE, START, STEP] = [8, Date.UTC(2026, 2, 1), 7 * 60_000];
const FORGOTTEN = "900000000000000009";
const AUTHORS = [{ id: "91" }, { id: "92" }, { id: FORGOTTEN }, { id: "94", bot: true }, { id: "91" }];
/** Server 1 has the channels 11 and 12 and the thread 13. Server 2 has the channel 21. */
const PLACES = [[{ id: "11" }, "1"], [{ id: "12" }, "1"], [{ id: "13", type: 11, parent_id: "11" }, "1"], [
  { id: "21" },
  "2",
]];
const idOf = (index) => pointAt(START + index * STEP) + 5n;
const messageAt = (index, fields) => ({
  id: `${idOf(index)}`,
  channel_id: PLACES[Math.floor(index) % 4][0].id,
  author: AUTHORS[Math.floor(index) % 5],
  content: index % 3 ? "plum" : "pear",
  reactions: index % 7 < 2 ? [{ count: 1 }, { count: Math.floor(index) % 3 }] : [],
  ...{ type: 0, mentions: [], embeds: [], attachments: [] },
  ...fields,
});

const FILTERS = [
  {},
  { none: ["§isbot"] },
  { none: ["§in11", "§under11"] },
  { none: ["§in13", "§isbot"], all: [["§in11", "§under11"]] },
  { all: [["§by91", "§by94"], ["§in12"]] },
  { all: [[]] },
  { all: [["§by92", "§in12"]] },
  { query: "pear" },
].map(({ query = "", all = [], none = [] }) => ({ query, all: [...all, ["§server1"]], none }));
const SPANS = [ALWAYS, { from: idOf(12), until: idOf(42) }, { from: idOf(16) + 1n, until: idOf(22) + 1n }];

function countsOf(queries, filter, span) {
  const hits = new MessageCounts(queries, filter, span, 3);
  return { places: [...hits.byPlace()], times: hits.byTime(), authors: hits.byAuthor(), top: hits.mostReacted() };
}

function assertAgrees(file, { cutoff = 0n, filters = FILTERS.slice(0, 1), spans = [ALWAYS] } = {}) {
  const [fast, plain] = [new ArchiveQueries(file, cutoff), new ArchiveQueries(file, cutoff)];
  plain.firstBlockIn = () => undefined;
  for (const filter of filters) {
    for (const span of spans) assert.deepEqual(countsOf(fast, filter, span), countsOf(plain, filter, span));
  }
}

const sizesOf = (file) => file.all("SELECT length(messages) / 16 AS size FROM blocks").map(({ size }) => Number(size));

Deno.test("counts from blocks are those of the index", async (test) => {
  using folder = mkdtempDisposableSync(`${tmpdir()}/blocks-`);
  using file = ArchiveFile.forWriting(folder.path);
  const writer = new ArchiveWriter(file);
  const store = (...messages) => writer.store(...messages.map((one) => ({ placeId: one.channel_id, messages: [one] })));
  for (const [place, guildId] of PLACES) writer.register({ type: 0, ...place }, guildId);
  store(...Array.from({ length: 60 }, (_, index) => messageAt(index)));

  await test.step("when packing was stopped after one block", async () => {
    const stopped = ArchiveFile.forWriting(folder.path);
    const packing = packBlocks(stopped, SIZE);
    stopped[Symbol.dispose]();
    await assert.rejects(packing);
    assert.deepEqual(sizesOf(file), [8]);
    assertAgrees(file);
  });

  await test.step("for every filter and span, once two packers have run at once", async () => {
    await Promise.all([packBlocks(file, SIZE), packBlocks(file, SIZE)]);
    assert.deepEqual(sizesOf(file), Array(7).fill(8));
    assertAgrees(file, { filters: FILTERS, spans: SPANS });
  });

  await test.step("without what has expired and is not yet erased", () => assertAgrees(file, { cutoff: idOf(13) }));

  await test.step("with no question to the index about a span that blocks cover", () => {
    const queries = new ArchiveQueries(file, 0n);
    queries.countByPlace = () => assert.fail("The index was asked.");
    const found = new MessageCounts(queries, FILTERS[2], SPANS[1], 0).byPlace();
    assert.deepEqual([...found], [["12", 8]]);
  });

  const changes = {
    "an old message arrives": () => store(messageAt(20.5)),
    "a message older than all arrives": () => store(messageAt(0, { id: `${idOf(-1)}` })),
    "a message is edited": () => store(messageAt(25, { content: "damson", reactions: [{ count: 40 }] })),
    "a message gains reactions": () => store(messageAt(33, { reactions: [{ count: 50 }] })),
    "a block's first message is deleted": () => writer.delete("11", [`${idOf(16)}`]),
    "a transaction is rolled back": () =>
      assert.throws(() => file.atomically(() => assert.fail(writer.delete("12", [`${idOf(41)}`])))),
    "a thread is erased": () => new Eraser(file).places(["13"]),
    "whole blocks expire": () => new Eraser(file).expired(idOf(16)),
    "the file is written anew": () => new Eraser(file).remnants(),
    "a message is deleted after that": () => writer.delete("12", [`${idOf(37)}`]),
  };
  for (const [change, make] of Object.entries(changes)) {
    await test.step(`after ${change}, and after packing again`, async () => {
      await make();
      assertAgrees(file);
      await packBlocks(file, SIZE);
      assertAgrees(file);
      const [{ count }] = file.all("SELECT count(*) AS count FROM messages");
      assert.ok(Number(count) - sizesOf(file).reduce((sum, size) => sum + size) <= SIZE);
    });
  }

  await test.step("and a forgotten user's ID leaves the file", async () => {
    await new Eraser(file, 0).user(FORGOTTEN);
    await packBlocks(file, SIZE);
    file.flush();
    assert.equal(readFileSync(pathIn(folder.path)).includes(FORGOTTEN), false);
  });
});

Deno.test("a released archive is counted alike before and after its migration, and while 3.0.0 writes", async () => {
  using folder = mkdtempDisposableSync(`${tmpdir()}/blocks-`);
  copyFileSync(new URL("../promises/stored/3.0.0/archive.sqlite", import.meta.url), pathIn(folder.path));
  using old = new DatabaseSync(pathIn(folder.path));
  const insert = old.prepare("INSERT INTO messages VALUES (?, 11, ?, ?)");
  const index = old.prepare("INSERT INTO search (rowid, tokens) VALUES (?, ?)");
  const addAsReleased = (id, tokens = "plum §server1 §in11 §by91") => {
    insert.run(id, tokens, '{"author":{"id":"91"}}');
    index.run(id, tokens);
  };
  for (const at of [1, 3, 4, 5]) addAsReleased(idOf(at));
  using reader = ArchiveFile.forReading(folder.path);
  const before = countsOf(new ArchiveQueries(reader, 0n), FILTERS[0], ALWAYS);

  using file = ArchiveFile.forWriting(folder.path);
  await packBlocks(file, 2);
  const counts = () => countsOf(new ArchiveQueries(file, 0n), FILTERS[0], ALWAYS);
  assert.deepEqual([counts(), before.places, sizesOf(file).length > 1], [before, [["11", 4]], true]);
  addAsReleased(idOf(2));
  assert.deepEqual(counts().places, [["11", 5]]);
});

Deno.test("days and hours are those of each quarter's own clock, across changes of the clock", () => {
  const changes = {
    "Europe/Berlin": "2026-10-25T01:00Z",
    "America/Havana": "2026-03-08T05:00Z",
    "America/Santiago": "2026-04-05T03:00Z",
    "Australia/Lord_Howe": "2026-04-04T15:00Z",
    "Asia/Kathmandu": "2026-01-01T00:00Z",
  };
  for (const [zone, change] of Object.entries(changes)) {
    const quarters = Array.from({ length: 200 }, (_, index) => [Date.parse(change) + (index - 100) * 900_000, index]);
    for (const by of ["day", "hour"]) {
      const plain = {};
      for (const [at, count] of quarters) {
        const { date, time } = wallClock(at, zone);
        const period = by === "day" ? date : `${date} ${time.slice(0, 2)}:00`;
        plain[period] = (plain[period] ?? 0) + count;
      }
      assert.deepEqual(Object.entries(periodsView({ byTime: () => quarters }, by, zone)), Object.entries(plain));
    }
  }
});

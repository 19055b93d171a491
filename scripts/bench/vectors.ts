// What a search by meaning costs with 100,000 vectors, apart from the service's own time. It runs from the source.
import { statSync } from "node:fs";
import { cpuUsage } from "node:process";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { idAt } from "../../gateway/protocol/snowflake.ts";
import { EMBEDDINGS } from "../../nova/api/services/embeddings.ts";
import { facet } from "../../nova/features/memory/log/facets.ts";
import { Log } from "../../nova/features/memory/log/log.ts";
import { LogIndex } from "../../nova/features/memory/log/log_index.ts";
import { startEmbeddings } from "../../tests/support/embeddings.ts";
import { addFeature } from "../../tests/support/features.ts";
import { openNova } from "../../tests/support/nova.ts";
import { embedded } from "../../tests/support/vectors.ts";
import { median, report } from "./report.ts";

const [SIZE, SEARCHES] = [100_000, 31];

export default async function () {
  for (const dimensions of [384, 1536]) await measure(dimensions);
}

async function measure(dimensions) {
  await using service = startEmbeddings({ dimensions });
  using probe = addFeature();
  await using nova = await openNova({ script: () => "Noted.", settings: { memory: { embeddings: service.settings } } });
  await nova.ask(nova.dm, "the hatchback");
  await embedded(nova, 1);
  const { store, services } = probe.context;
  const mibOnDisk = () => {
    store.database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    return statSync(`${nova.folder}/nova.sqlite`).size / 2 ** 20;
  };
  fillLog(nova, store);
  const before = mibOnDisk();
  fillVectors(store, dimensions);
  const added = mibOnDisk() - before;

  const index = new LogIndex(store.database, { facets: `"${facet("by", nova.owner.id)}"` });
  const meaning = await services.get(EMBEDDINGS).meaningOf("which vehicle?", {});
  const heldBefore = await mibHeld();
  const times = Array.from({ length: 1 + SEARCHES }, () => {
    const started = cpuUsage();
    if (meaning.fuseEntries([], index)[0].item !== 1) throw new Error("The one related entry was not found.");
    const { user, system } = cpuUsage(started);
    return (user + system) / 1000;
  });
  report(`${SIZE} vectors of ${dimensions}: a search's CPU, median`, median(times.slice(1)), {
    unit: "ms",
    atMost: 50,
  });
  report("  reading their signs, once at a start", times[0], { unit: "ms" });
  report("  held in memory", await mibHeld() - heldBefore, { unit: "MiB", digits: 1 });
  report("  in nova.sqlite", added, { unit: "MiB" });
}

/** V8's heap and buffers, without garbage. Buffers are freed a little after a collection. */
async function mibHeld() {
  setFlagsFromString("--expose-gc");
  for (let round = 0; round < 3; round++) await runInNewContext("gc")({ type: "major", execution: "async" });
  const { heapUsed, external } = Deno.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

function fillLog({ dm, owner }, store) {
  const log = new Log(store);
  const who = { personId: owner.id, personName: "owner", isMember: false, conversationKey: "earlier" };
  store.transaction(() => {
    for (let index = 1; index < SIZE; index++) {
      const at = Date.now() - SIZE + index;
      const parts = [{ kind: "typed", text: `request ${index}` }];
      log.saveRequest({ ...who, requestId: `${idAt(at)}-${index}`, channelId: dm.id, at, isPosted: true, parts });
    }
  });
}

function fillVectors(store, dimensions) {
  const insert = store.database.prepare("INSERT INTO memory_log_vectors VALUES (?, ?)");
  store.transaction(() => {
    for (let id = 2; id <= SIZE; id++) insert.run(id, crypto.getRandomValues(new Int8Array(dimensions)));
  });
}

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { startEmbeddings } from "./embeddings.ts";
import { poll } from "./emulator/waiters.ts";
import { openNova } from "./nova.ts";

/** The bytes of each stored vector: of the log's entries, oldest first, or with `"list"` of notes and procedures. */
export function vectorsOf({ folder }, kind = "log") {
  using database = new DatabaseSync(join(folder, "nova.sqlite"), { readOnly: true });
  return database.prepare(`SELECT vector FROM memory_${kind}_vectors ORDER BY rowid`).all().map(({ vector }) => vector);
}

/** Those, once there are this many. */
export const embedded = (nova, count, kind) =>
  poll(() => vectorsOf(nova, kind), ({ length }) => length === count, `${count} vectors`);

/** Changes `memory` in nova.json, and starts Nova again. */
export async function restartWith(nova, memory) {
  await nova.stop();
  const file = `${nova.home.settingsFolder}/nova.json`;
  Deno.writeTextFileSync(file, JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(file)), memory }));
  await nova.start();
}

/**
 * Nova with `memory.embeddings` set to a stand-in, which is its `service` and has those options. `open` is `openNova`
 * or `openCommunity`, and gets the other options.
 */
export async function openWithEmbeddings({ service: traits, open = openNova, ...options } = {}) {
  const service = startEmbeddings(traits);
  const nova = await open({
    script: () => "Noted.",
    settings: { memory: { embeddings: service.settings } },
    ...options,
  });
  const close = nova[Symbol.asyncDispose];
  return Object.assign(nova, {
    service,
    [Symbol.asyncDispose]: () => close().finally(service[Symbol.asyncDispose]),
  });
}

/** Returns once the listener has logged a line that matches. */
export const logged = (nova, pattern) => poll(() => nova.log, (log) => pattern.test(log), `a log line like ${pattern}`);

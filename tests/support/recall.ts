import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { turnOf } from "./nova.ts";

/** Asks in a conversation that has just been reset, and gives the passages that Nova added to the prompt. */
export async function recalledFor(nova, words, channel = nova.dm) {
  const mention = channel === nova.dm ? "" : `${nova.mention} `;
  await nova.ask(channel, `${mention}nova reset`);
  await nova.ask(channel, mention + words);
  return turnOf(nova.last()).recalled ?? [];
}

/** The log's rows, oldest first. */
export function logOf({ folder }) {
  using database = new DatabaseSync(join(folder, "nova.sqlite"), { readOnly: true });
  return database.prepare("SELECT * FROM memory_log ORDER BY id").all().map((row) => ({
    ...row,
    request: JSON.parse(row.parts).map(({ text }) => text).join("\n"),
  }));
}

/** The files in Nova's home whose bytes hold a word. */
export function filesWith({ home }, word) {
  return readdirSync(home.path, { recursive: true }).map((name) => join(home.path, name))
    // Windows can refuse to read a locked file, though Wine does not. These hold no text.
    .filter((path) => !/(\block|-shm)$/.test(path))
    .filter((path) => statSync(path).isFile() && readFileSync(path).includes(word));
}

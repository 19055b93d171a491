import { existsSync } from "node:fs";
import { join } from "node:path";
import { wallClock } from "../../../../gateway/time/time.ts";
import type { MemoryContext, MemoryPart } from "../api/part.ts";
import { linkOf, type LogEntry, requestOf } from "./entry.ts";
import type { Log } from "./log.ts";
import { eraseLogOf } from "./tables.ts";

const EXPORT_BATCH = 1000;

export function logPart(context: MemoryContext, log: Log): MemoryPart {
  const { owner, store, host } = context;
  return {
    start: () => tellOfLog(context),
    wipe: () => eraseLogOf(store.database, owner.id),
    *exportMarkdown() {
      for (let after = 0;;) {
        const entries = log.select("person_id = ? AND id > ? ORDER BY id LIMIT ?", owner.id, after, EXPORT_BATCH);
        if (entries.length === 0) return;
        if (after === 0) yield "## The log";
        yield* entries.map((entry) => markdownOf(entry, host.timeZone));
        after = entries.at(-1)?.id ?? Infinity;
      }
    },
  };
}

/** Tells the owner, once, that their words are kept. The record of that is beside their notes, for all their bots. */
function tellOfLog(context: MemoryContext): void {
  const { settings: { log, retentionDays, memoryFolder }, owner, messenger } = context;
  const record = join(memoryFolder, `.told-of-log-${owner.id}`);
  if (!log || existsSync(record)) return;
  const span = retentionDays ? ` for ${retentionDays} day(s)` : "";
  messenger.notifications.add(`told-of-log-${owner.id}`, {
    text:
      `I keep what you ask me and what I answer${span}, so that I can recall it later. That log is stored only on ` +
      'the machine that I run on. `nova memory help` shows how to search or erase it, and `"memory": { "log": false }` ' +
      "in nova.json turns it off.",
    isFixedText: true,
  });
  try {
    Deno.mkdirSync(memoryFolder, { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(record, "", { mode: 0o600 });
  } catch {
    // Nova answers even with no folder for notes, and `doctor` names that fault.
    context.log.warn("the notice about the log may be repeated");
  }
}

function markdownOf(entry: LogEntry, timeZone: string): string {
  const { date, time } = wallClock(entry.at, timeZone);
  const quoted = (text: string): string => text.replace(/^/gm, "> ");
  return [
    `### [${date} ${time}](${linkOf(entry)})`,
    `You:\n\n${quoted(requestOf(entry))}`,
    entry.answer && `Nova:\n\n${quoted(entry.answer)}`,
  ].filter(Boolean).join("\n\n");
}

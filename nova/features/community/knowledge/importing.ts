import { setImmediate } from "node:timers/promises";
import { UserError } from "../../../../host/user_error.ts";
import type { Reply } from "../../../api/command.ts";
import { joinLines, listSome } from "../../../api/wording.ts";
import { type Caller, knowledgeOf, visibleEntries } from "./access.ts";
import { fingerprintOf, repeats, similarTo } from "./duplicates.ts";
import { editBy } from "./editing.ts";
import { type ChannelTest, type Draft, type Entry, MAX_ENTRIES } from "./entries.ts";
import { refreshVectors } from "./search.ts";
import { countOfEntries, readersOf } from "./wording.ts";

const MAX_NUMBERS_NAMED = 10;

/** What was read from a file, pins or posts. */
export interface Batch {
  drafts: Draft[];
  /** Sentences on what was left out. */
  notes: string[];
  /** Starts of source keys. An entry under one of these that has no draft is no longer in its source. */
  wholeSources?: string[];
}

/** What an import does with one draft. `edited` and `removed` leave a moderator's decision alone. */
type Step =
  | { kind: "add" | "unchanged" | "removed"; draft: Draft }
  | { kind: "update" | "edited"; draft: Draft; entry: Entry };

/** Imports all of a batch or nothing, and says what became of each part. */
export async function importBatch(caller: Caller, batch: Batch, canRead: ChannelTest): Promise<Reply> {
  const { context, guildId } = caller;
  if (batch.drafts.length > MAX_ENTRIES) {
    throw new UserError(`That makes ${batch.drafts.length} entries, and the knowledge base holds ${MAX_ENTRIES}.`);
  }
  const visible = await visibleEntries(caller, canRead);
  const knowledge = knowledgeOf(caller);
  const stored = knowledge.all(guildId);
  const steps = plan(batch, stored, knowledge.removedSources(guildId));
  const wanted = steps.filter(({ kind }) => kind === "add").length;
  if (stored.length + wanted > MAX_ENTRIES) {
    throw new UserError(
      `That makes ${countOfEntries(wanted)}, and there is room for ${
        MAX_ENTRIES - stored.length
      }. Nothing was imported.`,
    );
  }
  const ids = context.store.transaction(() =>
    steps.map((step) => {
      if (step.kind !== "add" && step.kind !== "update") return "entry" in step ? step.entry.id : 0;
      const id = step.kind === "update" ? step.entry.id : knowledge.add(guildId, step.draft, editBy(caller));
      if (step.kind === "update") knowledge.revise(step.entry, step.draft, editBy(caller));
      knowledge.approve(id);
      knowledge.markImported(id);
      return id;
    })
  );
  refreshVectors(context);
  const done = steps.map((step, index) => ({ ...step, id: ids[index] ?? 0 }));
  return { text: await report(batch, done, visible), failed: batch.drafts.length === 0 && batch.notes.length === 0 };
}

function plan({ drafts, wholeSources }: Batch, stored: Entry[], removed: Set<string>): Step[] {
  const approved = stored.filter(({ isApproved }) => isApproved);
  const byKey = Map.groupBy(approved, ({ sourceKey }) => sourceKey);
  const known = new Set(approved.map(fingerprintOf));
  return drafts.map((draft): Step => {
    const earlier = byKey.get(draft.sourceKey ?? "") ?? [];
    // An import never writes to an entry with other readers, who could then read what is not meant for them.
    // Importing the same text again for everyone only opens its entry up.
    const entry = earlier.find(({ channelId }) => channelId === draft.channelId) ??
      earlier.find((one) => repeats(one, draft));
    const isKnown = known.has(fingerprintOf(draft)) || known.has(fingerprintOf({ ...draft, channelId: null }));
    if (isKnown) return { kind: "unchanged", draft };
    if (entry) return { kind: entry.importedVersion === entry.version ? "update" : "edited", draft, entry };
    // Files that have one name may be different files, and importing one again asks for all of it.
    if (!wholeSources && earlier[0]) return { kind: "edited", draft, entry: earlier[0] };
    if (!wholeSources && removed.has(draft.sourceKey ?? "")) return { kind: "removed", draft };
    known.add(fingerprintOf(draft));
    return { kind: "add", draft };
  });
}

async function report(
  { drafts, notes, wholeSources = [] }: Batch,
  done: (Step & { id: number })[],
  visible: Entry[],
): Promise<string> {
  const { add = [], update = [], edited = [], unchanged = [], removed = [] } = Object.groupBy(done, ({ kind }) => kind);
  const [first] = drafts;
  const keys = new Set(drafts.map(({ sourceKey }) => sourceKey));
  const dropped = visible.filter(({ sourceKey, channelId }) =>
    channelId === first?.channelId && !keys.has(sourceKey) && wholeSources.some((start) => sourceKey?.startsWith(start))
  );
  const similar = await likelyDuplicates(add, visible);
  const numbers = (items: { id: number }[]): string => listSome(items.map(({ id }) => `${id}`), MAX_NUMBERS_NAMED);
  const range = add.length > 1 ? `numbers ${add[0]?.id} to ${add.at(-1)?.id}` : `number ${add[0]?.id}`;
  return joinLines(
    first && add.length > 0 && `Imported ${countOfEntries(add.length)} as ${range}, for ${readersOf(first)}.`,
    first && update.length > 0 &&
      `Updated ${countOfEntries(update.length)}, for ${readersOf(first)}: ${numbers(update)}.`,
    add.length + update.length === 0 && (first || notes.length > 0 ? "Nothing new was imported." : "It has no text."),
    unchanged.length > 0 && `Already there: ${countOfEntries(unchanged.length)}.`,
    edited.length > 0 && `Left as a moderator has edited them: ${numbers(edited)}.`,
    removed.length > 0 && `Left out ${countOfEntries(removed.length)} that a moderator has removed.`,
    dropped.length > 0 && `No longer in the file, and still in use: ${numbers(dropped)}.`,
    similar.length > 0 && `Possible duplicates: ${listSome(similar, MAX_NUMBERS_NAMED)}.`,
    ...notes,
  );
}

/** Pairs such as "12 of 3". A large import takes seconds to compare, so other work runs in between. */
async function likelyDuplicates(added: { id: number; draft: Draft }[], visible: Entry[]): Promise<string[]> {
  const pairs: string[] = [];
  for (const { id, draft } of added) {
    const [similar] = similarTo(draft, visible);
    if (similar) pairs.push(`${id} of ${similar.id}`);
    await setImmediate();
  }
  return pairs;
}

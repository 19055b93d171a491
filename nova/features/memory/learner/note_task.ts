import { rankList } from "../../../../archive/ranking/mod.ts";
import instructions from "../../../../instructions/memory/learn-notes.md" with { type: "text" };
import type { LogEntry } from "../log/entry.ts";
import type { NotesContext } from "../notes/context.ts";
import { EVERYWHERE, findSame, type Note, type Place, placeOf } from "../notes/note.ts";
import { isOwnWording } from "../notes/own_words.ts";
import type { Fact, Said } from "./facts.ts";
import type { LearningTask } from "./learner.ts";

/** How many characters of notes the learner is shown. */
const MAX_KNOWN_LENGTH = 16_000;
/** A message's time is Discord's, and a version's is this machine's. */
const CLOCK_MARGIN_MS = 60 * 60_000;

/** Learning from the owner's words in one conversation, into that place's notes. */
export function noteTask(notes: NotesContext, entry: LogEntry, said: Said[]): LearningTask {
  const { notebook, editor } = notes;
  const place = placeOf(entry);
  const known = mostRelevant(notebook.read(place).notes, said);
  const sources = [...new Set(known.flatMap((note) => note.sources ?? []))];
  return {
    instructions,
    known: known.map(({ text }) => text),
    save(facts) {
      let present = notebook.readAll([place, EVERYWHERE]).flatMap((file) => file.notes);
      for (const fact of facts) {
        const { note: text, isSure, said: { at, link } } = fact;
        const replaced = known[(fact.replaces ?? 0) - 1];
        const before = replaced && present.find((note) => note.text === replaced.text);
        // Older words do not overrule a note that has been written or changed since.
        const isOutdated = replaced && (!before || (before.at ?? 0) > at);
        if (isOutdated || findSame(present, text) || wasTakenBack(notes, place, fact)) continue;
        const after: Note = { text, at, link, author: "learner", sureness: isSure === false ? "unsure" : "likely" };
        if (!isOwnWording(text, said)) after.sources = sources;
        const edit = { place, before: before?.isProse ? undefined : before, after };
        editor.decide({ place, author: "learner", edits: [edit], channelId: entry.channelId });
        present = [...present.filter((note) => note !== edit.before), after];
      }
    },
    afterSave: () => editor.finishPending(),
  };
}

/** Whether a note with this text, or from this message, has been removed since the words were said. */
function wasTakenBack({ notebook }: NotesContext, place: Place, { note, said }: Fact): boolean {
  return notebook.versions.since(said.at - CLOCK_MARGIN_MS).some(({ state, at, edits }) =>
    state === "applied" &&
    edits.some((edit) =>
      edit.place === place && edit.before &&
      (edit.before.link === said.link || (at > said.at && findSame([edit.before], note)))
    )
  );
}

/** All the notes if they fit. Otherwise first those that share words with what was said, and then the latest. */
function mostRelevant(notes: Note[], said: Said[]): Note[] {
  const lengthOf = (some: Note[]): number => some.reduce((sum, { text }) => sum + text.length, 0);
  if (lengthOf(notes) <= MAX_KNOWN_LENGTH) return notes;
  const ranked = rankList(notes, said.map(({ text }) => text).join("\n"), ({ text }) => ({ text }));
  let room = MAX_KNOWN_LENGTH;
  return [...new Set([...ranked.map(({ item }) => item), ...notes.toReversed()])].filter(({ text }) => {
    const fits = text.length <= room;
    if (fits) room -= text.length;
    return fits;
  });
}

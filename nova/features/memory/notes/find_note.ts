import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import type { CommandCall } from "../../../api/command.ts";
import { withoutBullet } from "./markdown.ts";
import { comparable, type Note, type Place, withWords, wordsOf, type WrittenNote } from "./note.ts";
import type { Notebook } from "./notebook.ts";
import { describePlace } from "./wording.ts";

const MAX_MATCHES_SHOWN = 5;
const SOMEONE_ELSES = /\b(?:his|her|their)\b|(?<!\b(?:owner|user|it))['’]s\b|s['’]\s/i;

/**
 * The words that a note has to have. A search's stop words would be too many to leave out: "not" and "before" tell
 * notes apart, and so does the "A" of "vitamin A".
 */
export function keyWordsOf(written: string): string[] {
  return wordsOf(withoutBullet(written)).filter((word, index, all) =>
    index === all.length - 1 || !(/^(?:the|my|our)$/i.test(word) || (index === 0 && /^an?$/i.test(word)))
  );
}

/** The notes that a person may mean: those whose whole text they wrote, or else those with their key words. */
export function notesMeant<Item extends WrittenNote>(notes: readonly Item[], written: string): Item[] {
  const wanted = comparable(withoutBullet(written).trim());
  return [
    notes.filter(({ text }) => text === written),
    notes.filter(({ text }) => comparable(text) === wanted),
  ].find(({ length }) => length > 0) ?? withWords(notes, keyWordsOf(written));
}

/** Whether "my birthday" has found only "Anna's birthday". */
export function isGuess(note: WrittenNote, written: string): boolean {
  const words = wordsOf(withoutBullet(written));
  const isMine = words.some((word) => /^(?:my|our)$/i.test(word)) && !SOMEONE_ELSES.test(written);
  return isMine && SOMEONE_ELSES.test(note.text) && withWords([note], words).length === 0;
}

/** The one note of these that a command's words mean. `verb` says what is done to none if that is unclear. */
export function onlyMatch(notebook: Notebook, call: CommandCall, notes: readonly Note[], verb: string): Note {
  const matches = notesMeant(notes.filter(({ isProse }) => !isProse), call.value);
  const [note] = matches;
  if (!note) throw new UserError(whyNone(notebook, call, notes));
  // The same note may be both here and everywhere, and no words could tell those apart.
  const isOne = matches.every(({ text }) => text === note.text);
  if (isOne && !isGuess(note, call.value)) return note;
  const shown = matches.slice(0, MAX_MATCHES_SHOWN).map(({ text }) => `- ${shorten(text.replaceAll("\n", " "), 200)}`);
  const why = isOne
    ? `No note has all of those words, so I ${verb} none. If you mean this one, give its own words:`
    : `${matches.length} notes have those words, so I ${verb} none. Give more of one:`;
  throw new UserError([why, ...shown].join("\n"));
}

function whyNone(notebook: Notebook, { value, guildId }: CommandCall, searched: readonly Note[]): string {
  if (notesMeant(searched, value).length > 0) {
    return "Those words are in a paragraph of memory.md, not in a note. Edit that file, or use the dashboard.";
  }
  // A server is told nothing of other places' notes, not even that there is one.
  const places: Place[] = guildId
    ? []
    : notebook.readAll().filter(({ notes }) => notesMeant(notes, value).length > 0).map(({ place }) => place);
  if (places.length === 0) return "No note has those words. `show memory` lists them.";
  const where = places.slice(0, MAX_MATCHES_SHOWN).map(describePlace).join(" and ");
  const advice = places.some((place) => /^\d/.test(place))
    ? " To change a channel's note, give the command there."
    : "";
  return `I changed nothing: those words are in a note ${where}.${advice}`;
}

// Reads what is typed after a command such as `songs save`. A button's value has the same form.
import type { SongArguments } from "./action.ts";
import { readChoice } from "./lookup.ts";
import { matchName, tidyName } from "./names.ts";
import type { Song } from "./song.ts";

const SAVE_BUTTON = /^([\da-f-]{36} to \w+)(?: replacing (\S{36}))?(?: as (.+))?$/;

const isWholeName = (words: string, songs: Song[]): boolean =>
  songs.some(({ id }) => id === words) || matchName(words, songs).isExact;

/** Reads `<song> [from the server]`. A song may itself be called "Back to the Server". */
export function parseSong(value: string, songs: Song[]): SongArguments {
  const [, song = "", where] = /^(?:(.*) )?(?:from|in|into|to|on|for) (.+)$/i.exec(value) ?? [];
  const library = readChoice(where);
  return library && !isWholeName(value, songs) ? { song, library } : { song: value };
}

/** Reads `<song> to <name>`, where either may have a "to" of its own. */
export function parseRename(value: string, songs: Song[]): SongArguments {
  const splits = [...value.matchAll(/ (?:to|as|into) | ?(?:[-=]>|→) ?|(?<=["”]) (?=["“])/gi)]
    .map(({ 0: separator, index }) => ({ song: value.slice(0, index), name: value.slice(index + separator.length) }));
  return splits.findLast(({ song }) => isWholeName(song, songs)) ??
    splits.findLast(({ song }) => matchName(song, songs).found.length > 0) ?? splits[0] ?? { song: value };
}

/** Reads `[song] [as <name>] [to the server]`. Words that name none of the `songs` are the newest one's name. */
export function parseSave(value: string, songs: Song[]): SongArguments {
  const [, ids, replace, newName] = SAVE_BUTTON.exec(value) ?? [];
  if (ids) return { ...parseSong(ids, []), replace, name: newName };
  const { song: words = "", library: last } = readChoice(value) ? { library: value } : parseSong(value, songs);
  if (isWholeName(words, songs) || /^[\da-f-]{36}$/.test(words)) return { song: words, library: last };
  const [, before = "", name] = /^(?:(.*?) )?as (.+)$/i.exec(words) ?? [];
  const { song = "", library = last } = parseSong(name ? before : words, songs);
  if (/^(?:(?:it|this|that|the)(?: one| song| clip)?)?$/i.test(song)) return { name, library };
  const isKnown = matchName(song, songs).found.length > 0;
  return name && isKnown ? { song, name, library } : { name: tidyName(words), library };
}

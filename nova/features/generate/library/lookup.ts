import { UserError } from "../../../../host/user_error.ts";
import type { Asker, LibraryChoice } from "./action.ts";
import { matchName, tidyName } from "./names.ts";
import { type Library, memberLibrary, serverLibrary, type Song } from "./song.ts";
import type { SongStore } from "./store.ts";
import { LABEL_SEPARATOR, labelOf, titleOf } from "./text.ts";

const MAX_NAMED = 10;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const NUMBER = /^(?:(?:song|track|number|no\.?) ?)*#? ?(\d{1,2})\.?$/i;
const LATEST = /^(?:it|this|that)(?: one| song)?$|^(?:the|my) (?:last|latest|new|newest)(?: one| song| clip)?$/i;

/** Reads "mine" or "server", in the forms that people type. Undefined for anything else. */
export function readChoice(typed = ""): LibraryChoice | undefined {
  const word = tidyName(typed).toLowerCase().replace(/^(?:the|this) |(?:['’]?s)?(?: (?:library|songs))?$/g, "");
  return /^(?:mine|my|me|own|my own|personal)$/.test(word)
    ? "mine"
    : /^(?:server|guild|our)$/.test(word)
    ? "server"
    : undefined;
}

/** The library that was asked for, by default the asker's own. */
export function libraryFor({ actor, guildId }: Asker, typed: string | undefined): Library {
  const choice = typed ? readChoice(typed) : "mine";
  if (!choice) throw new UserError("The library must be `mine` or `server`.");
  if (choice === "mine") return memberLibrary(actor.id);
  if (!guildId) throw new UserError("Ask in the server whose library you mean.");
  return serverLibrary(guildId);
}

/** The songs that someone can name there: their own, saved or not, and the server's. `typed` picks one library. */
export function songsFor(store: SongStore, asker: Asker, typed?: string): Song[] {
  const { actor, guildId, refusal } = asker;
  const library = typed ? libraryFor(asker, typed) : undefined;
  if (library?.kind === "server" && refusal) throw new UserError(refusal);
  return [
    ...library?.kind === "server" ? [] : [...store.list(memberLibrary(actor.id)), ...store.unsavedOf(actor.id)],
    ...library?.kind === "member" || !guildId || refusal ? [] : store.list(serverLibrary(guildId)),
  ];
}

export interface Found {
  songs: [Song, ...Song[]];
  /** Whether the words leave no doubt about the name. */
  isExact: boolean;
}

const hasAny = (songs: Song[]): songs is Found["songs"] => songs.length > 0;

/** Finds the songs that someone's words may mean, or throws a `UserError` that names those that there are. */
export function findSongs(typed: string | undefined, songs: Song[], viewerId: string): Found {
  const words = tidyName(typed ?? "");
  // A suggestion's label comes back in place of its value if the field was edited after it was picked.
  const picked = songs.filter((song) => song.id === words || labelOf(song, viewerId) === words);
  if (hasAny(picked)) return { songs: picked, isExact: true };
  if (UUID.test(words)) throw new UserError("That song has been deleted, or it is not yours to use.");

  const whole = matchName(words, songs);
  if (whole.isExact && hasAny(whole.found)) return { songs: whole.found, isExact: true };
  const [name = ""] = words.split(LABEL_SEPARATOR);
  const found = byPlace(words, songs) ?? matchName(name, songs).found;
  if (hasAny(found)) return { songs: found, isExact: false };

  const named = songs.slice(0, MAX_NAMED).map(titleOf).join(", ") + (songs.length > MAX_NAMED ? ", and more" : "");
  throw new UserError(
    `${words ? `I found no song like ${titleOf({ name: words })}.` : "Which song?"} ${
      named ? `There ${songs.length > 1 ? "are" : "is"} ${named}.` : "There are none yet. `/song` makes one."
    }`,
  );
}

/** Reads "3" as the third song of each library, and "that one" as the newest. */
function byPlace(words: string, songs: Song[]): Song[] | undefined {
  if (LATEST.test(words)) return [songs.toSorted((a, b) => b.madeAt - a.madeAt)[0] ?? []].flat();
  const number = Number(NUMBER.exec(words)?.[1]);
  const libraries = Map.groupBy(songs.filter(({ library }) => library), ({ library }) => library?.id).values();
  const found = [...libraries].flatMap((list) => list[number - 1] ?? []);
  return found.length > 0 ? found : undefined;
}

import type { CommandOption, Suggestion } from "../../../api/command.ts";
import { type Asker, type AskerOf, LIBRARY_CHOICES, type SongAction, type SongRequest } from "./action.ts";
import type { LibraryActions } from "./actions.ts";
import { findSongs, libraryFor, readChoice } from "./lookup.ts";
import { completeName } from "./names.ts";
import { memberLibrary, serverLibrary, type Song } from "./song.ts";
import { labelOf } from "./text.ts";
import { parseRename, parseSave, parseSong } from "./typed_words.ts";

/** The libraries' own actions, as commands and the tool offer them. */
export function libraryActions(actions: LibraryActions, askerOf: AskerOf): SongAction[] {
  const library = (description: string): CommandOption => ({
    name: "library",
    description,
    choices: [...LIBRARY_CHOICES],
  });
  const song = (description: string, among: (asker: Asker, library?: string) => Song[]): CommandOption => ({
    name: "song",
    description,
    required: true,
    suggest: (call): Suggestion[] =>
      completeName(call.value, among(askerOf(call), `${call.fields.library ?? ""}`))
        .map((one) => ({ name: labelOf(one, call.actor.id), value: one.id })),
  });
  const changeable = actions.changeable.bind(actions);
  const savable = (asker: Asker): Song[] =>
    actions.savable(asker, asker.guildId ? serverLibrary(asker.guildId) : memberLibrary(asker.actor.id));
  const namesSong = ({ asker, song, library }: SongRequest): boolean =>
    findSongs(song, actions.playable(asker, library), asker.actor.id).songs.length > 0;

  return [
    {
      name: "list",
      description: "List your songs, and the server's",
      usage: "songs list [mine|server]",
      options: [library("Only this library")],
      parse: (value) => ({ library: value }),
      isMeant: ({ library }) => !library || readChoice(library) !== undefined,
      plainWords:
        /^(?:(?:(?:list|show)(?: me)? )?(?:all )?(?:my|our) (?:saved )?(?:songs|song library)|(?:list|nova\W*) songs)$/i,
      run: (request) => actions.list(request),
    },
    {
      name: "save",
      description: "Save a new song to your library, or the server's",
      usage: "songs save [song] [as <name>] [to the server]",
      options: [
        { name: "name", description: "What to call it" },
        library("Where to keep it. Default: mine"),
        {
          ...song(
            "Default: the newest",
            (asker, typed) =>
              actions.savable(asker, libraryFor(asker, typed)).filter(({ library }) =>
                !library || (typed === "server" && library.kind === "member")
              ),
          ),
          required: false,
        },
      ],
      hasLastingButtons: true,
      parse: (value, asker) => parseSave(value, savable(asker)),
      // Any words could be a new name, as in "songs save lives".
      isMeant: ({ song, name }, value) =>
        Boolean(song) || !name || /^(?:(?:it|this|that) )?(?:to .+ )?as /i.test(value),
      run: (request) => actions.save(request),
    },
    {
      name: "rename",
      description: "Give a song another name",
      usage: "songs rename <song> to <name>",
      options: [song("The song", changeable), { name: "name", description: "Its new name", required: true }],
      parse: (value, asker) => parseRename(value, actions.playable(asker)),
      isMeant: namesSong,
      run: (request) => actions.rename(request),
    },
    {
      name: "delete",
      description: "Delete a song, for good",
      usage: "songs delete <song> [from the server]",
      options: [song("The song", changeable)],
      parse: (value, asker) => parseSong(value, actions.playable(asker)),
      isMeant: namesSong,
      run: (request) => actions.delete(request),
    },
    {
      name: "play",
      description: "Play a song in your call, or else post it here",
      usage: "songs play <song> [from the server]",
      options: [song("The song", (asker) => actions.playable(asker))],
      parse: (value, asker) => parseSong(value, actions.playable(asker)),
      isMeant: namesSong,
      run: (request) => actions.play(request),
    },
  ];
}

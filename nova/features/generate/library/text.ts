import { plainText } from "../../../api/plain_text.ts";
import { minutesAndSeconds } from "../../../api/wording.ts";
import { MAX_NAME_LENGTH } from "./names.ts";
import { type Library, MAX_SONGS, type Song } from "./song.ts";

export const titleOf = ({ name }: Pick<Song, "name">): string => `**${plainText(name, MAX_NAME_LENGTH)}**`;

export const libraryName = ({ kind }: Library): string => kind === "server" ? "the server's library" : "your library";

export const titleWithLength = (song: Pick<Song, "name" | "seconds">): string =>
  `${titleOf(song)}${song.seconds === undefined ? "" : ` (${minutesAndSeconds(song.seconds)})`}`;

export const numbered = (songs: Song[]): string =>
  songs.map((song, index) => `${index + 1}. ${titleWithLength(song)}`).join("\n");

export const countIn = (library: Library, songs: Song[]): string => `${songs.length} of ${MAX_SONGS[library.kind]}`;

export const LABEL_SEPARATOR = " · ";

/** A song in a suggestion or on a button, neither of which shows Markdown. */
export function labelOf(song: Song, viewerId: string): string {
  const { library } = song;
  const where = !library
    ? "not saved"
    : library.kind === "server"
    ? "server"
    : library.id === viewerId
    ? "yours"
    : "shared";
  return [song.name, where, song.seconds !== undefined && minutesAndSeconds(song.seconds)].filter(Boolean).join(
    LABEL_SEPARATOR,
  );
}

/** A name that every system can save, and that Discord keeps. */
export function fileNameOf(name: string, extension: string): string {
  const plain = name.normalize("NFKD").replace(/[\p{M}'’]/gu, "").match(/[a-z\d]+/gi)?.join("-");
  return `${plain ?? "song"}.${extension}`;
}

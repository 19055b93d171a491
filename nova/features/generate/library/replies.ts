import { UserError } from "../../../../host/user_error.ts";
import type { Button } from "../../../api/messenger.ts";
import type { Asker, SongReply } from "./action.ts";
import type { Library, Song } from "./song.ts";
import { countIn, labelOf, libraryName, numbered, titleOf } from "./text.ts";

const MAX_BUTTONS = 5;

export function saveButton({ id }: Pick<Song, "id">, { kind }: Pick<Library, "kind">, name?: string): Button {
  const as = name ? ` as ${name}` : "";
  return kind === "server"
    ? { label: "Save to the server's songs", command: "songs save", value: `${id} to server${as}` }
    : { label: "Save to my songs", command: "songs save", value: `${id} to mine${as}` };
}

export function confirmation(text: string, button: Button): SongReply {
  return { text, buttons: [button], failed: true, asksToConfirm: true };
}

export function nameTaken(name: string, library: Library): UserError {
  return new UserError(`There is a ${titleOf({ name })} in ${libraryName(library)} already. Choose another name.`);
}

export function whichOne(
  songs: Song[],
  { actor }: Asker,
  action: string,
  valueOf = ({ id }: Song): string => id,
): SongReply {
  const shown = songs.slice(0, MAX_BUTTONS);
  const named = shown.map((song) => `${titleOf(song)} (${labelOf({ ...song, name: "" }, actor.id)})`).join(", ");
  const more = songs.length > shown.length ? `, or one of ${songs.length - shown.length} more` : "";
  return {
    text: `Which one should I ${action}: ${named}${more}?`,
    buttons: shown.map((song) => ({
      label: labelOf(song, actor.id),
      command: `songs ${action}`,
      value: valueOf(song),
    })),
    failed: true,
  };
}

/** Says what to delete, and offers to replace one of the oldest. */
export function full(song: Song, library: Library, songs: Song[], name: string | undefined): SongReply {
  const { command, value } = saveButton(song, library);
  const text = [
    `I have not saved ${titleOf(song)}, since ${libraryName(library)} is full (${countIn(library, songs)}). ` +
    "Delete one of these with `/songs delete`, and save it again. The oldest is first.",
    numbered(songs),
  ].join("\n");
  const buttons = songs.slice(0, MAX_BUTTONS).map((old) => ({
    label: `Replace ${old.name}`,
    command,
    value: `${value} replacing ${old.id}${name ? ` as ${name}` : ""}`,
  }));
  return { text, buttons, failed: true };
}

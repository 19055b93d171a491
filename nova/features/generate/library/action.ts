import type { Member, Owner } from "../../../api/actor.ts";
import type { Command, CommandInput, CommandOption, Reply } from "../../../api/command.ts";
import type { Song } from "./song.ts";

/** What someone may do with music, in one place. Anyone may list, rename and delete their own songs. */
export interface MusicRights {
  /** Why they may not make, save or play songs there. Undefined if they may. */
  refusal?: string;
  /** Whether they may change that server's library. */
  mayCurate: boolean;
}

/** Who asks something of the libraries, and where. */
export interface Asker extends MusicRights {
  /** The ID of the message, interaction or request. */
  requestId: string;
  actor: Owner | Member;
  guildId?: string;
  channelId: string;
}

export const LIBRARY_CHOICES = ["mine", "server"] as const;
export type LibraryChoice = typeof LIBRARY_CHOICES[number];

/** An action's arguments, whether they came from a command, a button or the model. */
export interface SongArguments {
  /** A song's name as it was typed or said, its number in a list, or its ID. */
  song?: string;
  /** A new name. */
  name?: string;
  /** `mine` or `server`. Playback also takes the name or ID of someone in the call. */
  library?: string;
  /** For `save`: the song to delete, to make room. */
  replace?: string;
  /** For an action that turns something on or off. */
  on?: boolean;
}

export type AskerOf = (call: Pick<CommandInput, "id" | "actor" | "guildId" | "channelId">) => Asker;

export interface SongRequest extends SongArguments {
  asker: Asker;
  /** Set if the model asks, and not a command: the person's own words in that turn, but for any said in a call. */
  words?: string;
  /** With `words`: what they said in a call. It may be misheard, so it counts only for what can be undone. */
  spokenWords?: string;
}

export interface SongReply extends Reply {
  /** Whether its buttons are the only way on, so that it is posted even when the model asked. */
  asksToConfirm?: boolean;
}

/** One thing to do with songs. It becomes `/songs <name>`, the typed `songs <name>`, and an action of the tool. */
export interface SongAction extends Pick<Command, "name" | "description" | "usage" | "hasLastingButtons"> {
  /** Named after the `SongArguments`. */
  options?: CommandOption[];
  /** Reads what was typed after the command, or a button's value. By default that is `song`. */
  parse?(value: string, asker: Asker): SongArguments;
  /**
   * Whether words after the command, with no slash before it, are its arguments, and not the rest of a sentence such as
   * "songs play a big role". A `UserError` means that they are not.
   */
  isMeant?(request: SongRequest, value: string): boolean;
  /** A whole message that means this action with no arguments, if `isMeant` agrees, so that no model is needed. */
  plainWords?: RegExp;
  /** To refuse, throw a `UserError`. */
  run(request: SongRequest): Promise<SongReply> | SongReply;
}

/** What playing in calls adds to the libraries. */
export interface LibraryPlayback {
  /** Such as `playlist`, `skip`, `stop` and `share`. */
  actions: SongAction[];
  /** Whether Nova is in any call, so that even a reply in a DM can have names that other people chose. */
  readonly isInCall: boolean;
  /** The songs that others in the asker's call share with them. `person` is the name or ID of one of those. */
  sharedWith(asker: Asker, person?: string): Song[];
  /** Plays a song in the asker's call. It is posted instead if they are in none, or if this gives a reason. */
  play(song: Song, request: SongRequest): Promise<SongReply | string | undefined>;
}

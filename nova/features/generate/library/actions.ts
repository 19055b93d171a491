import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { UserError } from "../../../../host/user_error.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { screenWords } from "../../../api/services/screen_words.ts";
import { assertCanDeliver, maxFileBytesIn } from "../jobs/destination.ts";
import type { Asker, LibraryPlayback, SongReply, SongRequest } from "./action.ts";
import { findSongs, type Found, libraryFor, readChoice, songsFor } from "./lookup.ts";
import { besidesName, freeName, isSameName, readName } from "./names.ts";
import { asksToDelete, asksToName } from "./own_words.ts";
import { confirmation, full, nameTaken, saveButton, whichOne } from "./replies.ts";
import { isIn, type Library, memberLibrary, serverLibrary, type Song } from "./song.ts";
import { type SongStore, UNSAVED_DAYS } from "./store.ts";
import { countIn, fileNameOf, libraryName, numbered, titleOf, titleWithLength } from "./text.ts";

const ONLY_CURATORS = "Only this server's music curators can change its library.";

/** Lists, saves, renames, deletes and plays songs, and decides who may. */
export class LibraryActions {
  constructor(
    private readonly context: Pick<FeatureContext, "messenger" | "services" | "discord">,
    private readonly songs: SongStore,
    private readonly playback?: LibraryPlayback,
  ) {}

  list({ asker, library: typed }: SongRequest): SongReply {
    const visible = songsFor(this.songs, asker, typed);
    const libraries = typed ? [libraryFor(asker, typed)] : [
      memberLibrary(asker.actor.id),
      ...asker.guildId && !asker.refusal ? [serverLibrary(asker.guildId)] : [],
    ];
    const sections = libraries.map((library) => {
      const songs = visible.filter((song) => isIn(song, library));
      const heading = library.kind === "server" ? "The server's songs" : "Your songs";
      return songs.length > 0 ? `${heading}, ${countIn(library, songs)}:\n${numbered(songs)}` : `${heading}: none yet.`;
    });
    const unsaved = visible.filter(({ library }) => !library).map(titleWithLength).join(", ");
    const shared = typed ? "" : this.playback?.sharedWith(asker).map(titleWithLength).join(", ");
    const lines = [
      ...sections,
      shared && `Shared in this call: ${shared}.`,
      unsaved && `Not saved, and kept for ${UNSAVED_DAYS} days: ${unsaved}. \`/songs save\` keeps one for good.`,
      visible.length === 0 && !asker.refusal && "`/song` makes one.",
    ];
    return { text: lines.filter(Boolean).join("\n\n") };
  }

  /** The songs that someone could save, the likeliest first. A curator can also take those that are offered there. */
  savable({ actor, channelId, mayCurate }: Asker, library: Library): Song[] {
    const here = this.songs.madeIn(channelId)
      .filter((song) => song.makerId === actor.id || (mayCurate && song.offeredTo === library.id));
    const all = [...here, ...this.songs.unsavedOf(actor.id), ...this.songs.list(memberLibrary(actor.id))];
    return [...new Map(all.map((song) => [song.id, song])).values()];
  }

  async save(request: SongRequest): Promise<SongReply> {
    const { asker } = request;
    const library = libraryFor(asker, request.library);
    if (asker.refusal) throw new UserError(asker.refusal);
    const given = request.name ? await this.#readName(request, "save") : undefined;

    const song = this.#toSave(request, library);
    const isOffer = library.kind === "server" && !asker.mayCurate;
    // A curator takes an offered song where it was posted.
    if (isOffer && (song.library || song.guildId !== library.id)) throw new UserError(ONLY_CURATORS);
    if (isIn(song, library)) {
      if (given && given !== song.name) return this.#renameTo(song, given, request);
      return { text: `${titleOf(song)} is in ${libraryName(library)} already.` };
    }
    if (song.library?.kind === "server") {
      throw new UserError(`${titleOf(song)} is in a server's library, and songs are not copied between libraries.`);
    }
    const newName = given === song.name ? undefined : given;
    if ((library.kind === "server" && !isOwnGift(request, song)) || (newName && !isOwnChoice(request, newName))) {
      const what = song.library ? `Move ${titleOf(song)} from your library` : `Save ${titleOf(song)}`;
      const as = newName ? `, as ${titleOf({ name: newName })}` : "";
      return confirmation(`${what} to ${libraryName(library)}${as}?`, saveButton(song, library, newName));
    }
    if (isOffer) return this.#offer(song, library, newName);
    const inLibrary = this.songs.list(library);
    const replaced = request.replace ? this.#toReplace(request.replace, inLibrary, asker) : undefined;
    const taken = inLibrary.filter((one) => one !== replaced).map(({ name }) => name);
    if (given && taken.some((other) => isSameName(other, given))) throw nameTaken(given, library);
    const name = freeName(given ?? song.name, taken);
    if (!this.songs.moveTo(song, library, name, replaced)) return full(song, library, inLibrary, given);

    const done = `${song.library ? "Moved" : "Saved"} ${titleOf({ name })} to ${libraryName(library)}`;
    const before = replaced ? `Deleted ${titleOf(replaced)}. ` : "";
    return { text: `${before}${done} (${countIn(library, this.songs.list(library))}).`, replacesPressed: !!replaced };
  }

  async rename(request: SongRequest): Promise<SongReply> {
    if (!request.name) throw new UserError("Give the song and its new name: `songs rename <song> to <name>`.");
    const name = await this.#readName(request, "rename");
    const { songs: [song, ...others] } = this.#toChange(request);
    if (others.length > 0) {
      return whichOne([song, ...others], request.asker, "rename", ({ id }) => `${id} to ${name}`);
    }
    return this.#renameTo(song, name, request);
  }

  delete(request: SongRequest): SongReply {
    const { songs: [song, ...others], isExact } = this.#toChange(request);
    if (others.length > 0) return whichOne([song, ...others], request.asker, "delete");
    const from = song.library ? ` from ${libraryName(song.library)}` : "";
    const { words } = request;
    const isSure = words === undefined ? isExact : asksToDelete(words, song.name);
    if (!isSure) {
      const button = { label: `Delete ${song.name}`, command: "songs delete", value: song.id };
      return confirmation(`Delete ${titleOf(song)}${from}? That cannot be undone.`, button);
    }
    this.songs.delete(song);
    const left = song.library ? ` (${countIn(song.library, this.songs.list(song.library))})` : "";
    return { text: `Deleted ${titleOf(song)}${from}${left}.`, replacesPressed: true };
  }

  /** The songs that someone can play there. */
  playable(asker: Asker, library?: string): Song[] {
    if (library && !readChoice(library) && this.playback) return this.playback.sharedWith(asker, library);
    return [...songsFor(this.songs, asker, library), ...(!library && this.playback?.sharedWith(asker)) || []];
  }

  async play(request: SongRequest): Promise<SongReply> {
    const { asker, song: typed, library } = request;
    const shared = new Set(this.playback?.sharedWith(asker).map(({ id }) => id));
    if (asker.refusal && shared.size === 0) throw new UserError(asker.refusal);
    const playable = this.playable(asker, library).filter(({ id }) => !asker.refusal || shared.has(id));
    const { songs, isExact } = findSongs(
      typed || (playable.length === 1 ? playable[0]?.id : ""),
      playable,
      asker.actor.id,
    );
    // Of songs with the same name, the asker's own comes first.
    if (songs.length > 1 && !isExact) return whichOne(songs, asker, "play");
    const [song] = songs;
    const played = await this.playback?.play(song, request);
    if (typeof played === "object") return played;
    // A posted file could be kept by anyone.
    if (shared.has(song.id)) throw new UserError(played ?? `${titleOf(song)} is shared only for playing in the call.`);

    const audio = await readFile(song.path).catch((cause) => {
      throw new UserError(`The audio of ${titleOf(song)} is missing from my disk. \`/songs delete\` frees its place.`, {
        cause,
      });
    });
    const { bot } = this.context.discord;
    if (audio.length > await maxFileBytesIn(bot, asker)) {
      throw new UserError(`${titleOf(song)} is too large to post here. It can be played in a call.`);
    }
    await assertCanDeliver(bot, asker);
    await this.context.messenger.post(`song:${asker.requestId}:${song.id}`, asker.channelId, {
      text: `🎵 ${titleWithLength(song)}${asker.guildId ? `, for <@${asker.actor.id}>` : ""}${
        played ? `\n-# ${played}` : ""
      }`,
      attachments: [{ name: fileNameOf(song.name, extname(song.path).slice(1)), base64: audio.toString("base64") }],
    });
    return { text: `${played ? `${played} ` : ""}I have posted ${titleOf(song)}.`, isToldAnyway: true };
  }

  /** The songs that someone can rename or delete there. */
  changeable(asker: Asker, library?: string): Song[] {
    return songsFor(this.songs, asker, library).filter((song) => song.library?.kind !== "server" || asker.mayCurate);
  }

  #toChange({ asker, song: typed, library }: SongRequest): Found {
    const { songs, isExact } = findSongs(typed, songsFor(this.songs, asker, library), asker.actor.id);
    const [first, ...others] = songs.filter((song) => song.library?.kind !== "server" || asker.mayCurate);
    if (!first) throw new UserError(`${titleOf(songs[0])} is the server's. ${ONLY_CURATORS}`);
    return { songs: [first, ...others], isExact };
  }

  #toSave({ asker, song: typed }: SongRequest, library: Library): Song {
    const savable = this.savable(asker, library);
    const { actor, channelId } = asker;
    const isCurating = library.kind === "server" && asker.mayCurate;
    // With no name it is the newest one there, even if that is refused: an older one is not what they mean.
    const picked = typed
      ? this.songs.get(typed)
      : this.songs.madeIn(channelId).find(({ makerId }) => makerId === actor.id || isCurating) ??
        this.songs.unsavedOf(actor.id)[0];
    if (picked && !savable.some(({ id }) => id === picked.id) && !isIn(picked, library)) {
      throw new UserError(
        picked.library
          ? "That song is in another library, and songs are not copied between libraries."
          : library.kind === "member"
          ? "Only the person who made that song can save it to their library."
          : asker.mayCurate
          ? "Its maker has not offered that song to the server. They can, with **Save to the server's songs**."
          : ONLY_CURATORS,
      );
    }
    if (picked) return picked;
    if (!typed) {
      throw new UserError(
        `You have no new song to save. I keep one for ${UNSAVED_DAYS} days after \`/song\` makes it.`,
      );
    }
    const known = [
      ...savable,
      ...songsFor(this.songs, asker).filter(({ id }) => !savable.some((one) => one.id === id)),
    ];
    const { songs } = findSongs(typed, known, asker.actor.id);
    return songs.find((song) => !song.library) ?? songs[0];
  }

  #toReplace(typed: string, inLibrary: Song[], { actor }: Asker): Song {
    const { songs: [song], isExact } = findSongs(typed, inLibrary, actor.id);
    if (!isExact) throw new UserError(`Give the whole name of the song to delete, such as ${titleOf(song)}.`);
    return song;
  }

  #offer(song: Song, server: Library, name = song.name): SongReply {
    this.songs.rename(song, name);
    this.songs.offer(song, server);
    return {
      text: `${ONLY_CURATORS} I have offered them ${titleOf({ name })}: one of them can now press ` +
        "**Save to the server's songs** under it, unless you save it to your own first.",
    };
  }

  #renameTo(song: Song, name: string, request: SongRequest): SongReply {
    const { library } = song;
    if (library && this.songs.list(library).some((other) => other.id !== song.id && isSameName(other.name, name))) {
      throw nameTaken(name, library);
    }
    if (!isOwnChoice(request, name)) {
      const button = { label: `Rename ${song.name}`, command: "songs rename", value: `${song.id} to ${name}` };
      return confirmation(`Rename ${titleOf(song)} to ${titleOf({ name })}?`, button);
    }
    this.songs.rename(song, name);
    return { text: `${titleOf(song)} is now ${titleOf({ name })}.`, replacesPressed: true };
  }

  async #readName({ asker: { requestId: id, actor, channelId }, name }: SongRequest, action: string): Promise<string> {
    const checked = readName(name ?? "");
    await screenWords(this.context, { id, actor, channelId }, `songs ${action}`, checked);
    return checked;
  }
}

/** Whether a name is the person's own choice, and not the model's. */
function isOwnChoice({ words, spokenWords = "" }: SongRequest, name: string): boolean {
  return words === undefined || asksToName(words, name) || asksToName(spokenWords, name);
}

/** Whether the person themselves said to give a song to the server. One that is saved must be named, in writing. */
function isOwnGift({ words, spokenWords }: SongRequest, song: Song): boolean {
  if (words === undefined) return true;
  return /server/i.test(song.library ? besidesName(words, song.name) ?? "" : `${words} ${spokenWords}`);
}

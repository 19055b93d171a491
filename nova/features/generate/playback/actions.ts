import { UserError } from "../../../../host/user_error.ts";
import { isAtLeast } from "../../../api/actor.ts";
import { plainText } from "../../../api/plain_text.ts";
import { CALL_PLAYERS, type CallPlayer } from "../../../api/services/call_players.ts";
import { countOf, joinLines } from "../../../api/wording.ts";
import type { Asker, SongReply, SongRequest } from "../library/action.ts";
import { libraryFor, readChoice } from "../library/lookup.ts";
import { matchName } from "../library/names.ts";
import { memberLibrary, serverLibrary, type Song } from "../library/song.ts";
import type { SongStore } from "../library/store.ts";
import { libraryName, numbered, titleOf, titleWithLength } from "../library/text.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { type CallQueues, NEEDS_FFMPEG, type Sharer } from "./call_queues.ts";
import { type Entry, MAX_QUEUED, type Outcome, type SongQueue } from "./queue.ts";
import { isSharing, setSharing, sharingKey } from "./tables.ts";

/** A song that has not begun by then is waiting for the call to reconnect. */
const START_MS = 10_000;
const MAX_LISTED = 15;
const ASKS_TO_PLAY = /\b(?:play\w*|put on|queue|listen|hear)\b/i;
const ASKS_TO_SHARE = /\bshar(?:e|ing)\b/i;
const RESERVATION = /\b(?:not|never|no|off|stop|is|am|are|how|what|who)\b|n['’]t\b|\bdont\b/i;

/** Plays, skips, stops and shares songs in calls, and decides who may. */
export class PlaybackActions {
  constructor(
    private readonly context: GenerateContext,
    private readonly songs: SongStore,
    private readonly queues: CallQueues,
  ) {}

  /** With `typed`, only those of the person whom it names. */
  sharedWith(asker: Asker, typed?: string): Song[] {
    return typed ? this.#sharer(asker, typed).songs : this.queues.sharersWith(asker).flatMap(({ songs }) => songs);
  }

  /** Undefined if the asker is in no voice channel. A text says why Nova cannot play in theirs. */
  async play(song: Song, request: SongRequest): Promise<SongReply | string | undefined> {
    const { actor, guildId } = request.asker;
    if (!this.context.services.get(CALL_PLAYERS)?.isInChannel(actor.id, guildId)) return undefined;
    let player: CallPlayer;
    try {
      player = await this.#enter(request);
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
    return await this.#enqueue(player, [song], request.asker);
  }

  async playlist(request: SongRequest): Promise<SongReply> {
    const { name, songs } = this.#playlistFor(request);
    if (songs.length === 0) throw new UserError(`There is no song in ${name} yet.`);
    return await this.#enqueue(await this.#enter(request), songs, request.asker);
  }

  /** Whether that song, or by default any, is in a queue that the asker may change. */
  isQueued({ asker, song: typed }: SongRequest): boolean {
    const { entries } = this.#playingFor(asker);
    return !typed || findEntry(typed, entries) !== undefined;
  }

  skip({ asker, song: typed }: SongRequest): SongReply {
    const queue = this.#playingFor(asker);
    const [current] = queue.entries;
    const entry = typed ? findEntry(typed, queue.entries) : current;
    if (!entry) throw new UserError("That song is neither playing nor queued.");
    queue.remove((one) => one === entry);
    const [next] = queue.entries;
    const text = entry === current
      ? `Skipped ${titleOf(entry.song)}. ${next ? `Next is ${titleOf(next.song)}.` : "That was the last one."}`
      : `Took ${titleOf(entry.song)} out of the queue.`;
    return { text, isSeenInPlace: true };
  }

  stop({ asker }: SongRequest): SongReply {
    const waiting = this.#playingFor(asker).remove(() => true).length - 1;
    const text = `Stopped the music${waiting > 0 ? `, and took ${countOf(waiting, "song")} out of the queue` : ""}.`;
    return { text, isSeenInPlace: true };
  }

  queue({ asker }: SongRequest): SongReply {
    const [current, ...waiting] = this.#playingFor(asker).entries.map(({ song }) => song);
    const lines = [
      current && `Playing ${titleWithLength(current)}.`,
      waiting.length > 0 ? `Then:\n${numbered(waiting.slice(0, MAX_LISTED))}` : "Nothing is queued after it.",
      waiting.length > MAX_LISTED && `And ${waiting.length - MAX_LISTED} more.`,
    ];
    return { text: joinLines(...lines) };
  }

  share({ asker, on, words }: SongRequest): SongReply {
    const { database } = this.context.store;
    const { id } = asker.actor;
    const whileOn = "People in a call with you can list and play your saved songs while you are there, in any server.";
    if (on === undefined) {
      return isSharing(database, id)
        ? { text: `Your sharing is on. ${whileOn}` }
        : { text: "Your sharing is off. `/songs share on:True` lets people in a call with you play your songs." };
    }
    if (!on) {
      setSharing(database, id, false);
      const { length } = this.queues.review();
      this.context.store.recordChoice(sharingKey(id));
      const ended = length > 0 ? ` I have taken ${countOf(length, "song")} of yours out of the queue.` : "";
      return { text: `Your sharing is off.${ended}` };
    }
    if (asker.guildId && asker.refusal) throw new UserError(asker.refusal);
    // Text that the model has read can make it ask for this, and a voice may be misheard.
    if (words !== undefined && !isSharing(database, id) && !(ASKS_TO_SHARE.test(words) && !RESERVATION.test(words))) {
      const buttons = [{ label: "Share my songs", command: "songs share", value: "on" }];
      return { text: `Turn your sharing on? ${whileOn}`, buttons, failed: true, asksToConfirm: true };
    }
    setSharing(database, id, true);
    return { text: `Your sharing is on. ${whileOn} Nobody gets a copy.` };
  }

  /** By default the asker's own songs, or if they have none, the server's. */
  #playlistFor({ asker, library: typed }: SongRequest): { name: string; songs: Song[] } {
    if (typed && !readChoice(typed)) {
      const { name, songs } = this.#sharer(asker, typed);
      return { name: `${plainText(name)}'s library`, songs };
    }
    if (asker.refusal) throw new UserError(asker.refusal);
    const libraries = typed
      ? [libraryFor(asker, typed)]
      : [memberLibrary(asker.actor.id), ...asker.guildId ? [serverLibrary(asker.guildId)] : []];
    const songs = libraries.map((one) => this.songs.list(one)).find(({ length }) => length > 0) ?? [];
    return { name: libraries.map(libraryName).join(" or "), songs };
  }

  /** The refusal is the same for someone who is not there as for someone who does not share. */
  #sharer(asker: Asker, typed: string): Sharer {
    const sharers = this.queues.sharersWith(asker);
    const who = typed.trim().replace(/^<@!?(\d+)>$|^@/, "$1").replace(/['’]s(?: (?:songs|library|playlist))?$/i, "");
    const [sharer, another] = /^\d{15,}$/.test(who)
      ? sharers.filter(({ id }) => id === who)
      : matchName(who, sharers).found;
    if (sharer && !another) return sharer;
    const choices = ["`mine`", "`server`", ...sharers.map(({ name }) => plainText(name))].join(", ");
    const obstacle = another ? "Several people here go by that name" : "Nobody of that name shares songs in your call";
    throw new UserError(`${obstacle}. You can choose from ${choices}.`);
  }

  /** The asker's call, which Nova joins if it is not there. */
  async #enter({ asker, words }: SongRequest): Promise<CallPlayer> {
    const players = this.context.services.get(CALL_PLAYERS);
    if (!players) throw new UserError("Voice calls are off, so I can only post songs, with `/songs play`.");
    if (!this.context.settings.ffmpeg) throw new UserError(NEEDS_FFMPEG);
    const present = this.queues.playerWith(asker);
    // Text that the model has read can make it ask for this, and joining starts to transcribe people.
    if (!present && words !== undefined && !ASKS_TO_PLAY.test(words)) {
      throw new UserError("I am not in your call. `/voicejoin` brings me in.");
    }
    const player = present ?? await players.join(asker.actor, asker.guildId);
    if (player.whyUnheard) throw new UserError(`Nobody would hear it in the call. ${player.whyUnheard}`);
    return player;
  }

  async #enqueue(player: CallPlayer, songs: Song[], { actor }: Asker): Promise<SongReply> {
    const queue = this.queues.queueOf(player);
    const ahead = queue.entries.length;
    const allowed = songs.map((song): Entry => ({ song, askerId: actor.id }))
      .filter((entry) => !player.signal.aborted && this.queues.allowed(player, entry));
    if (allowed.length === 0) throw new UserError("That can no longer be played in this call.");
    // The song that is playing can be asked for again, as an encore.
    const waitingIds = queue.entries.slice(songs.length === 1 ? 1 : 0).map(({ song }) => song.id);
    const fresh = allowed.filter(({ song }) => !waitingIds.includes(song.id));
    if (fresh.length === 0) return { text: `${songs.length === 1 ? "That is" : "Those are"} in the queue already.` };
    const entries = fresh.slice(0, MAX_QUEUED - ahead);
    const [first] = entries;
    if (!first) throw new UserError(`The queue is full, at ${MAX_QUEUED} songs. \`/songs stop\` empties it.`);

    const starting = ahead === 0 ? this.#outcomeOf(first) : undefined;
    queue.add(entries);
    const [outcome, title] = [await starting, titleWithLength(first.song)];
    const more = entries.length > 1 ? ` and ${entries.length - 1} more` : "";
    const notes = [
      fresh.length < allowed.length && `${allowed.length - fresh.length} of them had been queued already.`,
      entries.length < fresh.length && `${fresh.length - entries.length} did not fit: the queue holds ${MAX_QUEUED}.`,
    ];
    if (outcome === "dropped") return { text: `${title} was stopped before it began.` };
    if (typeof outcome === "object") {
      const rest = entries.length > 1 ? ` I am going on with ${countOf(entries.length - 1, "song")}.` : "";
      return { text: `I could not play ${titleOf(first.song)}: ${outcome.failure}.${rest}`, failed: !rest };
    }
    const news = outcome === "started"
      ? `Playing ${title}${more} in <#${player.channelId}>.`
      : `Queued ${title}${more}, ${ahead > 0 ? `after ${countOf(ahead, "song")}` : "for when I can be heard again"}.`;
    return { text: [news, ...notes].filter(Boolean).join(" ") };
  }

  /** Undefined if it takes too long. */
  #outcomeOf(entry: Entry): Promise<Outcome | undefined> {
    return new Promise((resolve) => {
      const deadline = this.context.clock.after(START_MS, () => resolve(entry.onOutcome = undefined));
      entry.onOutcome = (outcome) => {
        deadline.cancel();
        resolve(outcome);
      };
    });
  }

  /** Everyone in a call has to hear its music, so each of them has a say, and so do staff from outside. */
  #playingFor(asker: Asker): SongQueue {
    const { actor, guildId } = asker;
    const isStaff = actor.kind === "owner" || (isAtLeast(actor.level, "moderator") && !actor.isTimedOut);
    const isPlaying = (player: CallPlayer): boolean => this.queues.queueOf(player).entries.length > 0;
    const own = this.queues.playerWith(asker);
    const near = this.queues.players.filter((one) => guildId ? one.guildId === guildId : actor.kind === "owner");
    const [player, another] = (own ? [own] : near).filter(isPlaying);
    if (!player) throw new UserError("No music is playing.");
    if (!own && !isStaff) throw new UserError("Only someone in the call, or a moderator, can do that.");
    if (another) throw new UserError("Music is playing in several servers. Ask in the one that you mean.");
    return this.queues.queueOf(player);
  }
}

function findEntry(typed: string, entries: readonly Entry[]): Entry | undefined {
  const { id = typed } = matchName(typed, entries.map(({ song }) => song)).found[0] ?? {};
  return entries.find(({ song }) => song.id === id);
}

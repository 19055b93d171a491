import { UserError } from "../../../../host/user_error.ts";
import { CALL_PLAYERS, type CallPlayer } from "../../../api/services/call_players.ts";
import { countOf } from "../../../api/wording.ts";
import type { Asker } from "../library/action.ts";
import { memberLibrary, type Song } from "../library/song.ts";
import type { SongStore } from "../library/store.ts";
import { titleOf } from "../library/text.ts";
import { whyNot } from "../settings/access.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { decodeSong } from "./decode.ts";
import { NowPlaying } from "./now_playing.ts";
import { type Entry, SongQueue } from "./queue.ts";
import { isSharing } from "./tables.ts";

export const NEEDS_FFMPEG = "I need FFmpeg to play in a call. My owner can install it, or set `generate.ffmpeg`.";

type Who = Pick<Asker, "actor" | "guildId">;

/** Someone in a call who lets the others there play their songs. */
export interface Sharer {
  id: string;
  name: string;
  songs: Song[];
}

/** Whose song it is. Undefined for a server's. */
function keeperOf({ library, makerId }: Song): string | undefined {
  return !library ? makerId : library.kind === "member" ? library.id : undefined;
}

/** Each call's queue, and the one rule for whose songs may be in it. */
export class CallQueues {
  readonly #queues = new WeakMap<CallPlayer, SongQueue>();

  constructor(private readonly context: GenerateContext, private readonly songs: SongStore) {
    songs.onChange(() => this.review());
    context.on("serverSettingsChange", () => this.review());
    context.on("userErase", (userId) => {
      for (const player of this.players) this.#queues.get(player)?.remove(({ song }) => keeperOf(song) === userId);
    });
  }

  get players(): CallPlayer[] {
    return this.context.services.get(CALL_PLAYERS)?.all ?? [];
  }

  /** The call that someone is in with Nova, in the server where they ask. From a DM, that can be any. */
  playerWith({ actor, guildId }: Who): CallPlayer | undefined {
    return this.players.find((one) => (guildId ?? one.guildId) === one.guildId && isIn(one, actor.id));
  }

  queueOf(player: CallPlayer): SongQueue {
    return this.#queues.getOrInsertComputed(player, () => this.#open(player));
  }

  /** The others in the asker's call who share their songs. */
  sharersWith(asker: Who): Sharer[] {
    const player = this.playerWith(asker);
    const actor = player?.actorOf(asker.actor.id);
    if (!player || (actor?.kind === "member" && actor.isTimedOut)) return [];
    return player.people.filter(({ id }) => id !== asker.actor.id && this.#sharesIn(player, id))
      .map(({ id, name }) => ({ id, name, songs: this.songs.list(memberLibrary(id)) }));
  }

  /** Ends and unqueues every song that may no longer be played, and gives those. */
  review(): Entry[] {
    return this.players.flatMap((player) => this.#queues.get(player)?.review() ?? []);
  }

  /** The song as it is now, if that person may have it played in that call. */
  allowed(player: CallPlayer, { song: { id }, askerId }: Entry): Song | undefined {
    const song = this.songs.get(id);
    if (song?.library?.kind === "server") return song.library.id === player.guildId ? song : undefined;
    const keeperId = song && keeperOf(song);
    if (!keeperId || !isIn(player, keeperId)) return undefined;
    return keeperId === askerId || (song.library && this.#sharesIn(player, keeperId)) ? song : undefined;
  }

  /** Someone who may not play music in a server cannot have a friend play it for them. */
  #sharesIn(player: CallPlayer, userId: string): boolean {
    const actor = isSharing(this.context.store.database, userId) && player.actorOf(userId);
    return Boolean(actor && !whyNot(this.context, actor, "music"));
  }

  #open(player: CallPlayer): SongQueue {
    const { messenger, log, settings: { ffmpeg } } = this.context;
    const nowPlaying = new NowPlaying(this.context, player.channelId);
    const post = (text: string): void => {
      messenger.post(`music-${crypto.randomUUID()}`, player.channelId, { text })
        .catch(() => log.warn("a notice about music was not posted", { channelId: player.channelId }));
    };
    const queue = new SongQueue({
      player,
      async *decode({ path }, signal) {
        if (!ffmpeg) throw new UserError(NEEDS_FFMPEG);
        yield* decodeSong(path, ffmpeg, signal);
      },
      allowed: (entry) => this.allowed(player, entry),
      onChange: () => nowPlaying.show(queue),
      onFailure(song, why) {
        log.warn("a song was not played", { why });
        post(`I could not play ${titleOf(song)}: ${why}.`);
      },
    });
    player.onControl((control) => queue.remove((entry) => control === "stop" || entry === queue.entries[0]));
    player.onDepart((userId) => {
      const { length } = queue.review();
      if (length > 0 && player.people.length > 0) {
        post(`-# <@${userId}> has left, so I have taken ${countOf(length, "song")} of theirs out of the queue.`);
      }
    });
    return queue;
  }
}

function isIn({ people }: CallPlayer, userId: string): boolean {
  return people.some(({ id }) => id === userId);
}

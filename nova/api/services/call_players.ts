import type { Member, Owner } from "../actor.ts";
import { defineService } from "../service.ts";

/** What anyone in a call can say to its music, with no model. */
export type MusicControl = "skip" | "stop";

export interface PlayOptions {
  /** Ends the music. */
  signal: AbortSignal;
  /** Called once, when its first frame has been sent to the call. */
  onStart(): void;
}

/** Plays music in one call, under Nova's speech. It lasts as long as the call, through any reconnection. */
export interface CallPlayer {
  readonly guildId: string;
  readonly channelId: string;
  /** Aborted when the call ends. */
  readonly signal: AbortSignal;
  /** Why nobody would hear music now, as a sentence. Undefined if they would, or will after a reconnection. */
  readonly whyUnheard: string | undefined;
  /** Everyone in the channel but Nova. Each chose their name, so it is other people's text. */
  readonly people: { id: string; name: string }[];
  /** Who someone in the channel acts as. Undefined outside a community server, unless they are the owner. */
  actorOf(userId: string): Owner | Member | undefined;
  onDepart(listener: (userId: string) => void): void;
  /** Someone in the call has said a phrase for this while music was playing. */
  onControl(listener: (control: MusicControl) => void): void;
  /**
   * Plays stereo, 16-bit, little-endian PCM at 48 kHz, and reads only a few seconds ahead. While Nova is muted or
   * reconnecting, it waits. It resolves at the end, at the signal or when the call ends, and rejects only if `pcm` does.
   * Await one before the next.
   */
  play(pcm: AsyncIterable<Uint8Array>, options: PlayOptions): Promise<void>;
}

export interface CallPlayers {
  /** One for each call, and the same object for as long as that lasts. */
  readonly all: CallPlayer[];
  /** Whether someone is in a voice channel, with or without Nova. Without `guildId`, that may be in any server. */
  isInChannel(userId: string, guildId?: string): boolean;
  /**
   * The player of the call that someone is in. If Nova is not there, it joins as for `/voicejoin`, or throws a
   * `UserError` that says why not. Without `guildId`, that may be in any server.
   */
  join(actor: Owner | Member, guildId?: string): Promise<CallPlayer>;
}

export const CALL_PLAYERS = defineService<CallPlayers>("callPlayers");

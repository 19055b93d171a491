import type { Member, Owner } from "../../../api/actor.ts";
import type { Audience } from "../../../api/audience.ts";
import type { MusicControl } from "../../../api/services/call_players.ts";
import type { VoiceServerSettings } from "../settings/settings.ts";

/** Someone who is in a voice channel. */
export interface Participant {
  id: string;
  /** Their name in the server. They chose it, so it is other people's text. */
  name: string;
  isBot: boolean;
  roles: string[];
}

/** One utterance, transcribed. Its times are by the listener's clock. */
export interface Utterance {
  speakerId: string;
  /** Empty if the transcriber found no words in it, or failed. */
  text: string;
  startedAt: number;
  endedAt: number;
  /** Whether it was cut at the longest length, while the speaker went on. */
  isCut: boolean;
}

/** Mono, 16-bit and little-endian, at 8,000 to 48,000 Hz. */
export interface Audio {
  pcm: Uint8Array;
  sampleRate: number;
}

/** How much of a piece of audio people heard. */
export interface Playback {
  playedMs: number;
  isComplete: boolean;
}

/** Why Nova left a channel. Only `asked` and `disconnected` keep it out until it is asked back. */
export type LeaveReason = "asked" | "disconnected" | "empty" | "moved" | "settings" | "failed" | "shutdown";

/** What the parts of the feature can listen for, each with its listener's arguments. */
export interface CallEvents {
  /** Nova can hear and speak, for the first time in this call. A reconnection does not repeat it. */
  ready: [];
  /** Someone has come in since the call was made. */
  arrive: [person: Participant];
  depart: [person: Participant];
  /** Someone has begun to speak. An `utterance` follows, unless the connection is lost or they are ignored first. */
  speechStart: [speakerId: string];
  /** Someone has stopped speaking, and their words are being transcribed. */
  speechEnd: [speakerId: string];
  /** Each speaker's come in order. Nova itself, other bots and ignored people have none. */
  utterance: [utterance: Utterance];
  /** The connection was lost, with all speech that had begun. Nova is rejoining. */
  interrupt: [];
  /** Someone has said a phrase that is meant for the music. */
  musicControl: [control: MusicControl];
  end: [reason: LeaveReason];
}

/** Nova's stay in one voice channel. It outlasts reconnections. A move to another channel is a new call. */
export interface Call {
  /** Unique, also across restarts. */
  readonly id: string;
  readonly guildId: string;
  readonly channelId: string;
  /** The channel's text chat, which has the same ID. */
  readonly audience: Audience;
  readonly startedAt: number;
  /** Aborted when the call ends. */
  readonly signal: AbortSignal;
  /** The server's settings as they are now, or the defaults outside a community server. */
  readonly settings: VoiceServerSettings;
  /** Everyone in the channel but Nova. */
  readonly people: Participant[];
  /** False while Nova is reconnecting, is muted by a moderator, lacks Speak or is in a stage's audience. */
  readonly canSpeak: boolean;
  /** Who someone in the channel acts as. Undefined unless they are the owner, or a member who may chat. */
  actorOf(userId: string): Owner | Member | undefined;
  /** A listener that throws or rejects is logged, and the others still get the event. */
  on<Name extends keyof CallEvents>(name: Name, listener: (...values: CallEvents[Name]) => unknown): void;
  /** Queues a piece. It never rejects: without `canSpeak`, nothing is played. */
  play(audio: Audio, onStart?: () => void): Promise<Playback>;
  /** Stops the speech that is playing, and drops what is queued. Music goes on. */
  stop(): void;
  /** Whether music has been playing at any time since then. */
  hasHadMusicSince(time: number): boolean;
  /** Passes a spoken phrase on to whoever plays the music. */
  controlMusic(control: MusicControl): void;
  /** Sets whose packets are dropped before they are decoded. What they have said and is not yet transcribed goes too. */
  ignore(optedOutIds: string[], untoldIds: string[]): void;
  /** Leaves, and stays out of this server's channels until Nova is asked back. */
  leave(): Promise<void>;
}

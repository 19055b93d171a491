/** What crosses the pipes between the listener and the process that holds a call. One process holds one call. */
import * as z from "zod/mini";

/** Utterances are mono, at the rate that transcribers take. */
export const UTTERANCE_SAMPLE_RATE = 16_000;
/** Longer speech arrives as several utterances. */
export const MAX_UTTERANCE_MS = 30_000;
/** The most audio that may wait to be played. A piece that does not fit ends at once, as `refused`. */
export const MAX_QUEUED_MS = 180_000;
/** The same for music, which the listener sends only a little ahead. */
export const MAX_QUEUED_MUSIC_MS = 10_000;
/** Music is stereo, at 48 kHz. */
export const MUSIC_BYTES_PER_MS = 48 * 2 * 2;

/** All `pcm` is 16-bit and little-endian, and all but music is mono. */
export type ToCall =
  /** The first message. `ignored` and `known` are as in `ignore`, so that no packet can arrive ahead of them. */
  | {
    type: "join";
    guildId: string;
    channelId: string;
    botId: string;
    silenceMs: number;
    ignored: string[];
    known?: string[];
  }
  /** The `d` of the Gateway's VOICE_STATE_UPDATE, for the bot itself. */
  | { type: "voiceState"; data: object }
  /** The `d` of the Gateway's VOICE_SERVER_UPDATE. */
  | { type: "voiceServer"; data: object }
  /**
   * Whose packets are dropped undecoded: those of `userIds`, and of anyone who is missing from `known`, since a
   * newcomer's packets can overtake the news of them. It replaces the last lists, and discards what they were saying.
   */
  | { type: "ignore"; userIds: string[]; known?: string[] }
  /** Queues a piece of speech, at any rate from 8,000 to 48,000 Hz. Each piece gets exactly one `played`. */
  | { type: "play"; id: number; pcm: Uint8Array; sampleRate: number }
  /** Ends the piece of speech that is playing, and all that are queued. */
  | { type: "stop" }
  /** The same two for music, which plays under the speech. Its pieces' IDs differ from those of speech. */
  | { type: "playMusic"; id: number; pcm: Uint8Array }
  | { type: "stopMusic" }
  /** Leaves the channel and ends the process. The end of its input does the same. */
  | { type: "leave" };

const id = z.string().check(z.regex(/^\d{1,20}$/));
const count = z.number().check(z.gte(0));

/** The process parses what strangers send it, so the listener checks each of its messages against this. */
export const fromCallSchema = z.discriminatedUnion("type", [
  /** A voice state update for the Gateway. The listener must check its server and channel. */
  z.object({
    type: z.literal("gateway"),
    payload: z.object({
      op: z.literal(4),
      d: z.object({ guild_id: id, channel_id: z.nullable(id), self_mute: z.boolean(), self_deaf: z.boolean() }),
    }),
  }),
  /**
   * The process resumes and follows a moved server by itself, as `connecting`. After `disconnected` it does nothing
   * more: end it, and start another to rejoin.
   */
  z.object({
    type: z.literal("state"),
    state: z.enum(["connecting", "ready", "disconnected"]),
    reason: z.optional(z.string().check(z.maxLength(300))),
    /** The voice server's close code, if it gave one. 4014 and 4022 mean that the bot was removed. */
    closeCode: z.optional(z.int()),
  }),
  /** Someone has begun real speech. An `utterance` of theirs follows, unless they are ignored first. */
  z.object({ type: z.literal("speaking"), userId: id }),
  /** Times are milliseconds since 1970. `endedAt` is the end of the speech, before the silence that closed it. */
  z.object({
    type: z.literal("utterance"),
    userId: id,
    pcm: z.instanceof(Uint8Array),
    startedAt: count,
    endedAt: count,
    /** Whether it was cut at the longest length, while the speaker went on. */
    isCut: z.optional(z.boolean()),
  }),
  /** A piece's first frame has been sent. */
  z.object({ type: z.literal("playing"), id: z.int() }),
  z.object({
    type: z.literal("played"),
    id: z.int(),
    outcome: z.enum(["finished", "stopped", "refused"]),
    playedMs: count,
    durationMs: count,
  }),
  /** Totals of packets since the join, sent every few seconds while they change. Ignored people's are not counted. */
  z.object({
    type: z.literal("counts"),
    heard: count,
    lost: count,
    undecrypted: count,
    /** Whether packets are arriving and none of the latest could be decrypted. Sent at once when it changes. */
    isFailingToDecrypt: z.optional(z.boolean()),
  }),
]);

export type FromCall = z.infer<typeof fromCallSchema>;

/** The process's logic, or a test's stand-in for it: takes a way to send, and returns the way to receive. */
export type ServeCall = (send: (message: FromCall) => void) => (message: ToCall) => void;

// What goes into `step` and what comes out. All times are milliseconds on one clock.
import type { MusicControl } from "../../../api/services/call_players.ts";
import type { PhraseSettings } from "../phrases/settings.ts";

/** A speaker's rights, which the caller works out from who they are, never from what they say. */
export interface Speaker {
  id: string;
  /** Whether Nova answers this person here. */
  mayAsk: boolean;
  isOwner: boolean;
  /** The owner or a moderator, who may cancel other people's requests. */
  isStaff: boolean;
}

export interface Transcript {
  kind: "transcript";
  speaker: Speaker;
  text: string;
  /** When the speech began and ended, which may be seconds before its transcript came. */
  beganAt: number;
  endedAt: number;
  /** Whether no other person is in the call. */
  isAlone: boolean;
  /** Whether music has been playing since the speech began. */
  isOverMusic?: boolean;
}

export type ListeningEvent =
  /** Someone has begun to speak. */
  | { kind: "speechBegan"; speakerId: string }
  /** Each speaker's transcripts must come in the order in which they were spoken. */
  | Transcript
  /** Nova has begun to say a sentence. One that answers no request, such as a notice, has no `requestId`. */
  | { kind: "sentenceBegan"; text: string; requestId?: number }
  /** Nova has nothing more to play for now. */
  | { kind: "playbackEnded" }
  /** A request's turn is over, and all of its answer has been played. `wasAnswered` is false if Nova stayed quiet. */
  | { kind: "requestEnded"; requestId: number; wasAnswered: boolean }
  /** A request that has ended is being asked again, as after a usage limit. */
  | { kind: "requestRepeated"; requestId: number; speakerId: string }
  /** Lettered alternatives are offered to this person. A `count` of 0 withdraws them. */
  | { kind: "offered"; speakerId: string; count: number }
  | { kind: "speakerLeft"; speakerId: string };

/**
 * Why speech is taken as a request. A `followUp` may not be meant for Nova, so the model may stay quiet.
 * A `continuation` is the rest of the speaker's open request, after a pause.
 */
export type RequestReason = "wakePhrase" | "ownerAlone" | "followUp" | "continuation";

export type ListeningAction =
  /** Start a turn. `text` is without the wake phrase. Later events name the request by `requestId`. */
  | { kind: "request"; requestId: number; speakerId: string; text: string; reason: RequestReason }
  /** A wake phrase came alone, and the speaker's next words are the request. */
  | { kind: "awaitRequest"; speakerId: string }
  /** Drop these requests, and whatever of their answers is playing or queued. */
  | { kind: "cancel"; speakerId: string; requestIds: number[] }
  /** Fall silent, and say no more of these requests' answers. */
  | { kind: "stopSpeaking"; speakerId: string; requestIds: number[] }
  /** The same, because the asker has begun to talk. Their transcript may yet bring a `resume`. */
  | { kind: "pause"; speakerId: string; requestIds: number[] }
  /** What paused these answers was no interruption, so go on with them. */
  | { kind: "resume"; speakerId: string; requestIds: number[] }
  /** A wake phrase is needed again. The state has already changed, so this is only for telling people. */
  | { kind: "stopListening"; speakerId: string }
  /** Skip the song, or stop the music. What Nova is saying goes on. */
  | { kind: "controlMusic"; speakerId: string; control: MusicControl }
  /** Leave the call, and stay out until asked back. */
  | { kind: "leave"; speakerId: string }
  /** The speaker picked an alternative. `index` 0 is A. */
  | { kind: "pick"; speakerId: string; index: number }
  /** The speaker addressed Nova, but may not make requests. */
  | { kind: "refuse"; speakerId: string }
  /** Speech that was not addressed to Nova. */
  | { kind: "overheard"; speakerId: string; text: string }
  /** Nova's own voice, from the speaker's loudspeaker. These are not the speaker's words. */
  | { kind: "echo"; speakerId: string };

export interface ListeningSettings extends PhraseSettings {
  followUpSeconds: number;
}

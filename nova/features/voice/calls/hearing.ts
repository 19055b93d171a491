import { MAX_UTTERANCE_MS, UTTERANCE_SAMPLE_RATE } from "../../../../call/messages.ts";
import { messageOf } from "../../../../host/user_error.ts";
import type { Audience } from "../../../api/audience.ts";
import { SpendingRefusedError } from "../../../api/meter.ts";
import type { VoiceContext } from "../settings/context.ts";
import type { Utterance } from "./call.ts";
import type { Speech } from "./connection.ts";
import type { TranscriberLanes } from "./transcriber_lanes.ts";

/** Beyond this a slow transcriber would answer what was said long ago, and the audio would pile up in memory. */
const MAX_WAITING_PER_SPEAKER = 4;
const MAX_BYTES = (MAX_UTTERANCE_MS / 1000 + 2) * UTTERANCE_SAMPLE_RATE * 2;

/** What became of a person's latest utterance. Its words are not kept here. */
export interface LastHeard {
  at: number;
  outcome: "words" | "no words" | "not transcribed";
}

interface Speaker {
  waiting: number;
  /** Settles when their latest utterance has been passed on. */
  latest: Promise<void>;
  stop: AbortController;
}

/** Transcribes a call's utterances: each speaker's in order, and a few speakers side by side. */
export class Hearing {
  readonly lastHeard = new Map<string, LastHeard>();
  /** Why the latest utterance was not transcribed, if it was not. */
  failure?: string;
  readonly #speakers = new Map<string, Speaker>();
  #hasToldOfRefusal = false;

  constructor(
    private readonly context: VoiceContext,
    private readonly audience: Audience,
    private readonly lanes: TranscriberLanes,
    private readonly signal: AbortSignal,
    private readonly onUtterance: (utterance: Utterance) => void,
  ) {}

  take({ userId, pcm, isCut = false }: Extract<Speech, { type: "utterance" }>, silenceMs: number): void {
    const speaker = this.#speakers.get(userId) ??
      { waiting: 0, latest: Promise.resolve(), stop: new AbortController() };
    this.#speakers.set(userId, speaker);
    // The times are worked out here, since the process has a clock of its own.
    const endedAt = this.context.clock.now() - (isCut ? 0 : silenceMs);
    const startedAt = endedAt - Math.round(pcm.length / 2 / UTTERANCE_SAMPLE_RATE * 1000);
    const audio = speaker.waiting++ < MAX_WAITING_PER_SPEAKER && pcm.length <= MAX_BYTES ? pcm : undefined;
    const signal = AbortSignal.any([this.signal, speaker.stop.signal]);
    speaker.latest = speaker.latest.then(async () => {
      const text = await this.lanes.run(
        { isOwners: userId === this.context.owner.id, ms: endedAt - startedAt },
        async () => signal.aborted ? undefined : await this.#transcribe(userId, audio, signal),
      );
      speaker.waiting--;
      if (signal.aborted) return;
      const outcome = text === undefined ? "not transcribed" : text ? "words" : "no words";
      this.lastHeard.set(userId, { at: endedAt, outcome });
      this.onUtterance({ speakerId: userId, text: text ?? "", startedAt, endedAt, isCut });
    });
  }

  /** Drops what a person has said that is not transcribed yet, and when they were heard. */
  forget(userId: string): void {
    this.#speakers.get(userId)?.stop.abort();
    this.#speakers.delete(userId);
    this.lastHeard.delete(userId);
  }

  async #transcribe(userId: string, pcm: Uint8Array | undefined, signal: AbortSignal): Promise<string | undefined> {
    const { host, log } = this.context;
    try {
      const text = pcm && (await host.transcribeSpeech(pcm, signal, { ...this.audience, userId })).trim();
      this.failure = pcm ? undefined : "the transcriber is too slow to keep up";
      return text;
    } catch (error) {
      if (signal.aborted) return undefined;
      if (error instanceof SpendingRefusedError) this.#tellOfRefusal(error);
      else if (!this.failure) log.warn("speech not transcribed", { why: messageOf(error) });
      this.failure = messageOf(error);
    }
  }

  /** Otherwise the people in the call would talk on, and never learn why nobody answers. */
  #tellOfRefusal({ message, claimPost }: SpendingRefusedError): void {
    if (this.#hasToldOfRefusal || !claimPost()) return;
    this.#hasToldOfRefusal = true;
    const text = `I cannot listen in this call. ${message}`;
    this.context.messenger.post(`voice-refusal-${crypto.randomUUID()}`, this.audience.channelId, { text }).catch(
      () => {},
    );
  }
}

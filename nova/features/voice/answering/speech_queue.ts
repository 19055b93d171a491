import { messageOf } from "../../../../host/user_error.ts";
import type { Host } from "../../../api/context.ts";
import type { Call } from "../calls/call.ts";

/** A usual pace of speech, for a sentence that was stopped before its length was known. */
const MS_PER_CHARACTER = 65;

interface Sentence {
  text: string;
  playedMs: number;
  /** That of its audio so far. */
  durationMs: number;
  isSynthesised: boolean;
  /** Resolves when all of its audio so far has been played or stopped. */
  played: Promise<unknown>;
}

/** One answer or remark, as sentences to say in order. */
export class Speech {
  /** All that it was given to say, even after it was stopped. */
  readonly given: string[] = [];
  readonly waiting: string[] = [];
  readonly begun: Sentence[] = [];
  readonly stopping = new AbortController();
  /** Resolves when nothing of it is waiting or playing. */
  said = Promise.resolve();
  onMore: () => void = () => {};

  /** `requestId` is that of the request that it answers, and `userId` the person that its cost counts for. */
  constructor(readonly requestId?: number, readonly userId?: string) {}

  /** For a speech that was stopped: a new one that has said its whole sentences, and the sentences that are left. */
  split(): { speech: Speech; rest: string[] } {
    const speech = new Speech(this.requestId, this.userId);
    for (const sentence of this.begun) {
      if (!sentence.isSynthesised || sentence.playedMs < sentence.durationMs) break;
      speech.begun.push(sentence);
      speech.given.push(sentence.text);
    }
    return { speech, rest: this.given.slice(speech.given.length) };
  }

  /** The words that people have heard, to about the word. */
  get heard(): string {
    return this.begun.flatMap(({ text, playedMs, durationMs, isSynthesised }) => {
      const wholeMs = isSynthesised ? durationMs : Math.max(durationMs, text.length * MS_PER_CHARACTER);
      const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)];
      const heardLength = wholeMs > 0 ? Math.round(text.length * playedMs / wholeMs) : 0;
      const unheard = words.find(({ index, segment }) => index + segment.length > heardLength);
      return text.slice(0, unheard?.index).trim() || [];
    }).join(" ");
  }
}

export interface SpeechListener {
  onSentence(text: string, speech: Speech): void;
  /** Nothing more is waiting to be said. */
  onIdle(): void;
  /** The speech service has failed, and the rest of that speech is dropped. */
  onFailure(why: string): void;
}

/** Says one speech at a time in a call. A speech that has run out of sentences lets the next one go first. */
export class SpeechQueue {
  #last = Promise.resolve();
  readonly #queued = new Set<Speech>();
  #current?: Speech;

  constructor(
    private readonly host: Pick<Host, "canSpeak" | "speak">,
    private readonly call: Pick<Call, "audience" | "canSpeak" | "play" | "stop" | "signal">,
    private readonly listener: SpeechListener,
  ) {}

  say(speech: Speech, sentence: string): void {
    speech.given.push(sentence);
    if (!this.host.canSpeak || speech.stopping.signal.aborted) return;
    speech.waiting.push(sentence);
    if (this.#queued.has(speech)) return speech.onMore();
    this.#queued.add(speech);
    speech.said = this.#last = this.#last.then(() => this.#play(speech));
  }

  stop(speech: Speech): void {
    speech.stopping.abort();
    speech.onMore();
    if (this.#current !== speech) return;
    this.#current = undefined;
    this.call.stop();
  }

  /** Stops whatever answers no request. */
  stopRemarks(): void {
    for (const speech of this.#queued) if (speech.requestId === undefined) this.stop(speech);
  }

  async #play(speech: Speech): Promise<void> {
    const signal = AbortSignal.any([this.call.signal, speech.stopping.signal]);
    this.#current = speech;
    try {
      for (let isPlayed = false; !signal.aborted && (speech.waiting.length > 0 || !isPlayed);) {
        const text = speech.waiting.shift();
        if (text) await this.#synthesise(speech, text, signal);
        const more = new Promise<boolean>((resolve) => speech.onMore = () => resolve(false));
        isPlayed = speech.waiting.length === 0 && !signal.aborted &&
          await Promise.race([more, Promise.resolve(speech.begun.at(-1)?.played).then(() => true)]);
      }
    } catch (error) {
      if (!signal.aborted) this.listener.onFailure(messageOf(error));
      speech.stopping.abort();
      await speech.begun.at(-1)?.played;
    }
    this.#current = undefined;
    this.#queued.delete(speech);
    if (this.#queued.size === 0) this.listener.onIdle();
  }

  async #synthesise(speech: Speech, text: string, signal: AbortSignal): Promise<void> {
    // One sentence ahead leaves no gap, and a stop wastes little of a paid service.
    await speech.begun.at(-2)?.played;
    if (!this.call.canSpeak) speech.stopping.abort();
    signal.throwIfAborted();
    const played = speech.begun.at(-1)?.played ?? Promise.resolve();
    const sentence: Sentence = { text, playedMs: 0, durationMs: 0, isSynthesised: false, played };
    speech.begun.push(sentence);
    for await (const audio of this.host.speak(text, signal, { ...this.call.audience, userId: speech.userId })) {
      signal.throwIfAborted();
      // The news that a piece has begun can come after it was stopped.
      const tell = (): void => this.#current === speech ? this.listener.onSentence(text, speech) : undefined;
      const onStart = sentence.durationMs === 0 ? tell : undefined;
      const durationMs = audio.pcm.length / 2 / audio.sampleRate * 1000;
      sentence.durationMs += durationMs;
      const playing = this.call.play(audio, onStart).then(({ playedMs, isComplete }) => {
        sentence.playedMs += isComplete ? durationMs : playedMs;
        // Nova was muted or lost its connection. The rest would make no sense after a gap.
        if (!isComplete) speech.stopping.abort();
      });
      sentence.played = Promise.all([sentence.played, playing]);
    }
    sentence.isSynthesised = true;
  }
}

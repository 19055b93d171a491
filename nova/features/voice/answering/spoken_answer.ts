import { QuotaError } from "../../../../agents/mod.ts";
import type { FeatureClock } from "../../../api/context.ts";
import type { AnswerObserver } from "../../../api/live.ts";
import type { Button, Notice } from "../../../api/messenger.ts";
import { SpendingRefusedError } from "../../../api/meter.ts";
import type { TurnResult } from "../../../api/output.ts";
import type { Wording } from "../../../api/speakable.ts";
import { forTheEar } from "./for_the_ear.ts";
import { wholeSentences } from "./sentences.ts";
import { Speech, type SpeechQueue } from "./speech_queue.ts";

/** About a minute and a half of speech. */
const MAX_SPOKEN_LENGTH = 1500;
/** After a tool call, a longer silence would sound as if Nova had not heard. */
const MAX_SILENCE_MS = 2500;
/** An answer that has been paused for longer than this is not taken up again. */
const MAX_PAUSE_MS = 6000;
const REST_IN_CHAT = "The rest is in the chat.";
const NEEDS_APPROVAL = "That needs your approval. Press the button in your direct messages.";
const NOT_POSTED = "I could not post my answer in the chat.";
const LETTERED = /^[A-Z]: /;

export interface AnswerOptions {
  requestId: number;
  speakerId: string;
  queue: SpeechQueue;
  clock: FeatureClock;
  wording(): Wording;
  /** Whether the turn has proposed something that waits for the owner. */
  needsApproval(): boolean;
  /** The turn has failed, and these buttons each have another model answer it. */
  onFailure(alternatives: Button[]): void;
  /** Called once, when all has been said. `result` is undefined if the answer's messages are still on their way. */
  onDone(wasAnswered: boolean, result?: TurnResult): void;
}

/** Says one turn's answer, sentence by sentence while the model writes it. */
export class SpokenAnswer implements AnswerObserver {
  speech: Speech;
  /** How much of the model's present draft has been taken. */
  #taken = 0;
  #said = "";
  #hasLeftOut = false;
  #isClosed = false;
  #isSilenced = false;
  #hasCalledTool = false;
  /** Set while it is silent, but may yet go on. */
  #pause?: PromiseWithResolvers<void>;

  constructor(private readonly options: AnswerOptions) {
    this.speech = new Speech(options.requestId, options.speakerId);
  }

  onDraft(text: string, isWhole: boolean): void {
    const rest = text.slice(this.#taken);
    const sentences = wholeSentences(rest);
    const { length } = sentences.join("");
    this.#taken = isWhole ? 0 : this.#taken + length;
    for (const sentence of isWhole ? [...sentences, rest.slice(length)] : sentences) this.#sayWritten(sentence);
  }

  onToolCall(): void {
    if (this.#hasCalledTool) return;
    this.#hasCalledTool = true;
    this.options.clock.after(MAX_SILENCE_MS, () => {
      // It is no part of the answer, so talking over it stops nothing.
      if (!this.#said && !this.#isClosed && !this.#isSilenced) this.#remark("One moment.");
    });
  }

  onDiscard(): void {
    this.#endPause();
    this.options.queue.stop(this.speech);
    if (this.#isClosed || this.#isSilenced) return;
    [this.#taken, this.#said, this.#hasLeftOut] = [0, "", false];
    this.speech = new Speech(this.options.requestId, this.options.speakerId);
  }

  onWritten(): void {
    const { needsApproval } = this.options;
    if (this.#hasLeftOut && (this.#said.length > MAX_SPOKEN_LENGTH || !/\bchat\b/i.test(this.#said))) {
      this.#say(this.#said ? REST_IN_CHAT : "My answer is in the chat.");
    }
    if (needsApproval() && !/\bbutton\b/i.test(this.#said)) this.#say(NEEDS_APPROVAL);
    // With nothing said, only the turn's end tells silence from an answer without words.
    if (this.#said) this.#close();
  }

  onPostFailure(): void {
    this.#remark(NOT_POSTED);
  }

  onEnd(result: TurnResult, notice?: Notice): void {
    if (this.#isClosed) return;
    if (result.outcome === "answered") this.#say("Look in the chat.");
    else if (result.outcome === "too-many" && notice) this.#say("Too many requests are waiting. Ask again later.");
    else if (notice) {
      const alternatives = notice.buttons?.filter(({ label }) => LETTERED.test(label)) ?? [];
      for (const sentence of failureSentences(result, alternatives)) this.#say(sentence);
      this.options.onFailure(alternatives);
    }
    this.#close(result);
  }

  /** Says no more, even if the model starts again. */
  silence(): void {
    this.#endPause();
    this.#isSilenced = true;
    this.options.queue.stop(this.speech);
  }

  /** The same, unless `resume` comes soon. */
  pause(): void {
    if (this.#isSilenced) return;
    this.silence();
    const pause = this.#pause = Promise.withResolvers();
    this.options.clock.after(MAX_PAUSE_MS, () => this.#pause === pause ? this.#endPause() : undefined);
  }

  /** Goes on from the start of the sentence that was cut off. False if it is too late. */
  resume(): boolean {
    if (!this.#pause) return false;
    const { speech, rest } = this.speech.split();
    [this.speech, this.#isSilenced] = [speech, false];
    for (const sentence of rest) this.options.queue.say(speech, sentence);
    this.#endPause();
    return true;
  }

  #endPause(): void {
    this.#pause?.resolve();
    this.#pause = undefined;
  }

  #sayWritten(markdown: string): void {
    if (this.#said.length > MAX_SPOKEN_LENGTH) return void (this.#hasLeftOut ||= markdown.trim() !== "");
    const { text, hasLeftOut } = forTheEar(markdown, this.options.wording());
    this.#hasLeftOut ||= hasLeftOut || text.length > MAX_SPOKEN_LENGTH;
    if (text && text.length <= MAX_SPOKEN_LENGTH) this.#say(text);
  }

  #say(sentence: string): void {
    if (this.#isClosed) return;
    this.#said += `${sentence} `;
    this.options.queue.say(this.speech, sentence);
  }

  #remark(text: string): void {
    this.options.queue.say(new Speech(undefined, this.options.speakerId), text);
  }

  #close(result?: TurnResult): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#allSaid().then(() => this.options.onDone(this.#said !== "", result));
  }

  async #allSaid(): Promise<void> {
    const { speech } = this;
    await speech.said;
    await this.#pause?.promise;
    if (speech !== this.speech) await this.#allSaid();
  }
}

/** A failure's cause is for the eyes, and stays in the chat. */
function failureSentences({ error, text }: TurnResult, alternatives: Button[]): string[] {
  if (alternatives.length > 0) {
    const choices = alternatives.map(({ label }) => `Option ${label.replaceAll(/[-_/]/g, " ")}.`);
    return ["My model has reached its usage limit.", "Another can answer.", ...choices, "Which one?"];
  }
  if (error instanceof QuotaError || error instanceof SpendingRefusedError) {
    return ["I cannot answer just now. Try again later."];
  }
  return [text ? "I could not finish that answer." : "Sorry, I could not answer that."];
}

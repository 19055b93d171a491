import { withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { compose } from "../../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../../gateway/send/send.ts";
import { messageOf, UserError } from "../../../../host/user_error.ts";
import { abortable } from "../../../../host/wait.ts";
import type { Notice } from "../../../api/messenger.ts";
import type { Call } from "../calls/call.ts";
import type { VoiceContext } from "../settings/context.ts";
import { postedNotice, SPOKEN_NOT_LISTENING, spokenNotice } from "./notice.ts";
import type { OptOuts } from "./opt_outs.ts";
import { isSameTerms, narrowerOf, type Terms, termsOf } from "./terms.ts";

const RETRY_MS = 30_000;
/** A speech service that hangs must not keep Nova deaf. The notice has been posted by then. */
const MAX_SPEAKING_MS = 20_000;
/** More mentions would not fit in one message with the notice. */
const MAX_PINGED = 40;

/** Tells everyone in one call what is done with their words, and has it drop the packets of all who may not be heard. */
export class Announcer {
  /** Why the latest notice was not posted. */
  #failure?: string;
  /** By person, what they have been told in this call and when, oldest first. */
  readonly #told = new Map<string, { terms: Terms; at: number }[]>();
  /** The terms of the latest notice to the whole call. */
  #announced?: Terms;
  #isReady = false;
  #isTelling = false;

  constructor(private readonly context: VoiceContext, private readonly call: Call, private readonly optOuts: OptOuts) {
    call.on("ready", () => {
      this.#isReady = true;
      return this.update();
    });
    call.on("arrive", () => this.update());
    this.#ignoreUnheard();
  }

  get problem(): string | undefined {
    const effect = this.#announced ? "hears only those who were told before, as they were told" : "is not listening";
    return this.#failure &&
      `Nova cannot post its notice in voice channel ${this.call.channelId}, so it ${effect}. ${this.#failure}`;
  }

  /** What may be done with words that a person began at that time. Undefined if they may not be heard at all. */
  termsFor(userId: string, at: number): Terms | undefined {
    const told = this.#told.get(userId);
    if (!told || this.optOuts.has(userId)) return undefined;
    const inForce = told.slice(Math.max(0, told.findLastIndex((notice) => notice.at <= at)));
    return inForce.map(({ terms }) => terms).reduce(narrowerOf, termsOf(this.call.settings));
  }

  /** Discards what a person has said that is not transcribed yet. */
  discardSpeechOf(userId: string): void {
    this.#ignoreUnheard([userId]);
    this.#ignoreUnheard();
  }

  /** Call it when the people, the settings or the opt-outs have changed. It never rejects. */
  async update(): Promise<void> {
    const { context: { clock }, call: { signal } } = this;
    this.#ignoreUnheard();
    if (!this.#isReady || this.#isTelling) return;
    this.#isTelling = true;
    while (!signal.aborted && (this.#isOutdated() || this.#untold().length > 0)) {
      await this.#tell().catch(async (error) => {
        if (signal.aborted) return;
        await this.#reportFailure(error);
        await clock.sleep(RETRY_MS, signal).catch(() => {});
      });
    }
    this.#failure = undefined;
    this.#isTelling = false;
  }

  #ignoreUnheard(others: string[] = []): void {
    const { call, optOuts } = this;
    const untold = call.people.flatMap(({ id, isBot }) => isBot || this.#told.has(id) ? [] : id);
    if (!call.signal.aborted) call.ignore(optOuts.ids, [...untold, ...others]);
  }

  #isOutdated(): boolean {
    return !this.#announced || !isSameTerms(this.#announced, termsOf(this.call.settings));
  }

  /** Those who would be heard, and have not been told the present terms. */
  #untold(): string[] {
    const terms = termsOf(this.call.settings);
    return this.call.people.flatMap(({ id, isBot }) => {
      const latest = this.#told.get(id)?.at(-1)?.terms;
      return isBot || this.optOuts.has(id) || (latest && isSameTerms(latest, terms)) ? [] : [id];
    });
  }

  async #tell(): Promise<void> {
    const { call, context: { clock } } = this;
    const terms = termsOf(call.settings);
    const kind = !this.#announced ? "join" : this.#isOutdated() ? "change" : "arrival";
    const ids = kind === "arrival" ? this.#untold().slice(0, MAX_PINGED) : this.#untold();
    await this.#post(postedNotice(kind, terms, kind === "arrival" ? ids : []));
    this.#failure = undefined;
    if (kind !== "arrival") await this.#say(spokenNotice(kind, terms));
    this.#announced = terms;
    // Whoever has left meanwhile may have missed it, and is told if they come back.
    for (const { id } of call.people.filter(({ id }) => ids.includes(id))) {
      this.#told.set(id, [...this.#told.get(id) ?? [], { terms, at: clock.now() }]);
    }
    this.#ignoreUnheard();
  }

  async #post(notice: Notice): Promise<void> {
    const { call: { channelId }, context: { discord: { bot }, messenger } } = this;
    // Discord bans an address for too many refusals, and this is tried again and again.
    await assertCanSend(bot, await bot.channel(channelId), compose({ content: notice.text }));
    // Each try has its own ID: a notice twice is better than one that is in doubt for the rest of the call.
    if (!await messenger.post(`voice-notice-${crypto.randomUUID()}`, channelId, notice)) {
      throw new UserError("Discord did not confirm it.");
    }
  }

  async #reportFailure(error: unknown): Promise<void> {
    const isFirst = !this.#failure;
    this.#failure = withoutToolHints(messageOf(error));
    if (!isFirst) return;
    this.context.log.warn("a call's notice not posted", { channelId: this.call.channelId, why: this.#failure });
    if (!this.#announced) await this.#say(SPOKEN_NOT_LISTENING);
  }

  /** Returns when the words have been said, or cannot be. */
  async #say(text: string): Promise<void> {
    const { call, context: { host, clock, log } } = this;
    if (!host.canSpeak || !call.canSpeak) return;
    const late = new AbortController();
    using _timer = clock.after(MAX_SPEAKING_MS, () => late.abort(new UserError("it took too long")));
    const signal = AbortSignal.any([call.signal, late.signal]);
    try {
      // The pieces are queued together, so that no answer comes between them.
      const pieces = await Array.fromAsync(host.speak(text, signal, call.audience));
      await abortable(Promise.all(pieces.map((audio) => call.play(audio))), signal);
    } catch (error) {
      if (!call.signal.aborted) log.warn("a call's notice not spoken", { why: messageOf(error) });
    }
  }
}

import { principalOf } from "../../../api/actor.ts";
import type { Call } from "../calls/call.ts";
import type { VoiceContext } from "../settings/context.ts";
import { Announcer } from "./announcer.ts";
import { OptOuts } from "./opt_outs.ts";
import { SpeechBuffer } from "./speech_buffer.ts";
import type { Terms } from "./terms.ts";

const EXPIRE_EVERY_MS = 10_000;

/** What the other parts of a call need of consent. */
export interface CallConsent {
  /** Add to it only what was not addressed to Nova. */
  buffer: SpeechBuffer;
  /** What may be done with words that a person began at that time. Undefined if they may not be heard at all. */
  termsFor(userId: string, at: number): Terms | undefined;
}

/** Decides who is heard in every call, and how long unaddressed words are held. */
export class Consent {
  readonly #optOuts: OptOuts;
  readonly #calls = new Map<Call, { announcer: Announcer; buffer: SpeechBuffer }>();

  constructor(private readonly context: VoiceContext) {
    this.#optOuts = new OptOuts(context.store);
    context.on("serverSettingsChange", () => this.#updateCalls());
    context.on("userErase", (userId) => this.#forget(userId));
    this.#watchFollowUps();
  }

  get problems(): string[] {
    return [...this.#calls.values()].flatMap(({ announcer }) => announcer.problem ?? []);
  }

  /** Call it before the call connects. From then on nobody is heard in it until they have been told. */
  attach(call: Call): CallConsent {
    const { clock, emit } = this.context;
    const { guildId, channelId } = call;
    const announcer = new Announcer(this.context, call, this.#optOuts);
    const buffer = new SpeechBuffer(clock, {
      onAdd({ speakerId, text, at }) {
        // Speaking unprompted holds words for a day and stores their topics, so it gets only what may be kept.
        if (announcer.termsFor(speakerId, at)?.transcriptDays) {
          emit("speechHeard", { guildId, channelId, speakerId, text });
        }
      },
      onWithdraw: () => this.#renewSessions(channelId),
    });
    const timer = clock.every(EXPIRE_EVERY_MS, () => buffer.dropExpired());
    this.#calls.set(call, { announcer, buffer });
    call.on("end", () => {
      this.#calls.delete(call);
      timer.cancel();
      buffer.clear();
    });
    return { buffer, termsFor: (userId, at) => announcer.termsFor(userId, at) };
  }

  hasOptedOut(userId: string): boolean {
    return this.#optOuts.has(userId);
  }

  optOut(userId: string): void {
    try {
      this.#optOuts.add(userId);
    } finally {
      this.#forget(userId);
    }
  }

  optIn(userId: string): void {
    this.#optOuts.delete(userId);
    this.#updateCalls();
  }

  /** A follow-up that gets no answer was not meant for Nova, but a model has been shown it to decide that. */
  #watchFollowUps(): void {
    const { on, clock } = this.context;
    const open = new Map<string, { channelId: string; speakerId: string; at: number }>();
    on("turnStart", ({ id, actor, audience: { channelId }, live }) => {
      if (live?.isOptional) open.set(id, { channelId, speakerId: principalOf(actor).id, at: clock.now() });
    });
    on("turnEnd", (id, { outcome }) => {
      const followUp = open.get(id);
      open.delete(id);
      if (!followUp || outcome === "answered") return;
      const [, held] = this.#calls.entries().find(([call]) => call.channelId === followUp.channelId) ?? [];
      if (held && !this.#optOuts.has(followUp.speakerId)) held.buffer.noteGiven(followUp);
      else this.#renewSessions(followUp.channelId);
    });
  }

  /** An agent session keeps its earlier prompts, and would send their words to the model with every later one. */
  #renewSessions(channelId: string): void {
    this.context.conversations.refresh((conversation) => conversation.channelId === channelId);
  }

  #updateCalls(): void {
    for (const { announcer } of this.#calls.values()) announcer.update();
  }

  #forget(userId: string): void {
    for (const { announcer, buffer } of this.#calls.values()) {
      announcer.discardSpeechOf(userId);
      buffer.forget(userId);
    }
  }
}

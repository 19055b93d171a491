import type { RoleHolder } from "../../../../gateway/protocol/permissions.ts";
import followUpNote from "../../../../instructions/voice/follow_up.md" with { type: "text" };
import spokenNote from "../../../../instructions/voice/spoken_request.md" with { type: "text" };
import type { Member, Owner } from "../../../api/actor.ts";
import type { Button } from "../../../api/messenger.ts";
import type { TurnHandle, TurnInput } from "../../../api/turns.ts";
import type { Call } from "../calls/call.ts";
import type { VoiceContext } from "../settings/context.ts";
import { Admission, type SpokenWords } from "./admission.ts";
import type { CallPrompt } from "./call_prompt.ts";
import type { ChannelMirror } from "./channel_mirror.ts";
import type { Wording } from "../../../api/speakable.ts";
import type { SpeechQueue } from "./speech_queue.ts";
import { SpokenAnswer } from "./spoken_answer.ts";

export const RETRY_COMMAND = "retry-spoken";
const CRASH_REPORT = "A restart cut off my answer to a spoken request. Ask again.";

/** How many unanswered follow-ups cost members nothing after each answer. Each is a call of the model all the same. */
const FREE_FOLLOW_UPS = 3;

/** A request that the state of listening has numbered. */
export interface SpokenRequest extends Omit<SpokenWords, "id"> {
  requestId: number;
}

interface OpenRequest extends SpokenRequest, SpokenWords {
  /** Set once it has been admitted. */
  running?: { turn: TurnHandle; answer: SpokenAnswer; outsiderIds: string[] };
  isSilenced?: boolean;
}

export interface RequestsListener {
  onRefusal(speakerId: string, why: string): void;
  /** The owner's request has failed, and is kept to be asked again. */
  onOffer(alternatives: Button[]): void;
  /** `wasOverheard` means that the model found it not to be meant for Nova. */
  onEnd(request: SpokenRequest, how: { wasAnswered: boolean; wasOverheard?: boolean }): void;
}

export interface RequestsParts {
  context: VoiceContext;
  call: Call;
  mirror: ChannelMirror;
  queue: SpeechQueue;
  prompt: CallPrompt;
}

/** One call's spoken requests, each from its admission until its answer has been said. */
export class Requests {
  readonly #admission: Admission;
  /** The owner's latest request, if it failed. Its words are only here, since no message has them. */
  failed?: SpokenRequest & { id: string; alternatives: Button[] };
  readonly #open = new Map<number, OpenRequest>();
  #freeFollowUps = 0;

  constructor(private readonly parts: RequestsParts, private readonly listener: RequestsListener) {
    this.#admission = new Admission(parts.context, parts.call, parts.mirror);
  }

  get ids(): number[] {
    return [...this.#open.keys()];
  }

  idsOf(speakerId: string): number[] {
    return this.#of(speakerId).map(({ requestId }) => requestId);
  }

  /** Those in the call who may not see its channel, as when a moderator has moved them in. A bot may be recording. */
  get outsiders(): RoleHolder[] {
    const { call, mirror } = this.parts;
    return call.people.filter((person) => !mirror.allows(person, ["ViewChannel"]))
      .map(({ id, roles }) => ({ user: { id }, roles }));
  }

  /** The requests whose answers were not begun for everyone who would hear them now. */
  get idsForFewer(): number[] {
    return [...this.#open.values()].filter((one) => !one.isSilenced && this.#isForFewer(one))
      .map(({ requestId }) => requestId);
  }

  /** Does the slow part of a request while the person is still talking, in case that is one. */
  onSpeechStart(speakerId: string): void {
    const { context: { turns }, call } = this.parts;
    const actor = call.actorOf(speakerId);
    this.#admission.onSpeechStart(speakerId);
    if (actor && this.outsiders.length === 0) turns.prepare({ ...call.audience, actor });
  }

  /** With `isContinuation`, the words join the speaker's open request if its answer is still being written. */
  async ask(spoken: SpokenRequest, { isContinuation = false } = {}): Promise<void> {
    const earlier = this.#of(spoken.speakerId);
    const { requestId, speakerId, text, isOptional } = spoken;
    const request: OpenRequest = { id: crypto.randomUUID(), requestId, speakerId, text, isOptional };
    this.#open.set(requestId, request);
    try {
      const verdict = await this.#admission.decide(request);
      if (!this.#open.has(requestId)) return;
      if (!("actor" in verdict)) return void (verdict.why && this.listener.onRefusal(speakerId, verdict.why));
      const last = earlier.at(-1);
      if (isContinuation && last && !last.isSilenced && last.running?.turn.extend(inputOf(request))) {
        last.text += ` ${text}`;
        return;
      }
      // A conversation runs one turn at a time, and nobody is listening to these any more.
      if (!isOptional) { for (const one of earlier) if (one.isSilenced) one.running?.turn.stop(); }
      this.#submit(request, verdict.actor);
    } finally {
      if (!request.running) this.#end(request, { wasAnswered: false });
    }
  }

  /** Says no more of these answers. They still come as text. */
  silence(requestIds: number[]): void {
    for (const request of this.#withIds(requestIds)) {
      this.#noteStop(request);
      request.running?.answer.silence();
    }
  }

  pause(requestIds: number[]): void {
    for (const request of this.#withIds(requestIds)) {
      this.#noteStop(request);
      request.running?.answer.pause();
    }
  }

  resume(requestIds: number[]): void {
    for (const request of this.#withIds(requestIds)) {
      if (this.#isForFewer(request) || !request.running?.answer.resume()) continue;
      request.isSilenced = false;
      this.parts.prompt.forget(request.speakerId);
    }
  }

  cancel(requestIds: number[]): void {
    this.silence(requestIds);
    for (const request of this.#withIds(requestIds)) {
      request.running?.turn.stop();
      this.#end(request, { wasAnswered: false });
    }
  }

  #noteStop(request: OpenRequest): void {
    const { running, speakerId, isSilenced } = request;
    request.isSilenced = true;
    if (!running || isSilenced) return;
    this.parts.prompt.noteStop(speakerId, running.answer.speech, running.turn.request.conversation);
  }

  #isForFewer({ running }: OpenRequest): boolean {
    return running !== undefined && this.outsiders.some(({ user }) => !running.outsiderIds.includes(user.id));
  }

  #withIds(requestIds: number[]): OpenRequest[] {
    return requestIds.flatMap((id) => this.#open.get(id) ?? []);
  }

  #of(userId: string): OpenRequest[] {
    return [...this.#open.values()].filter(({ speakerId }) => speakerId === userId);
  }

  #submit(request: OpenRequest, actor: Owner | Member): void {
    const { context: { turns, approvals, clock }, call, mirror, queue } = this.parts;
    const { id, requestId, isOptional } = request;
    const { outsiders } = this;
    const outsiderIds = outsiders.map(({ user }) => user.id).sort();
    const answer = new SpokenAnswer({
      requestId,
      speakerId: actor.id,
      queue,
      clock,
      wording: () => this.wording,
      needsApproval: () => approvals.all().some((one) => one.requestId === id && one.state === "pending"),
      onFailure: (alternatives) => {
        if (actor.kind !== "owner") return;
        this.failed = { id, requestId, speakerId: actor.id, text: request.text, isOptional, alternatives };
        this.listener.onOffer(alternatives);
      },
      onDone: (wasAnswered, result) => {
        const wasOverheard = result?.outcome === "silent";
        if (wasAnswered) this.#freeFollowUps = FREE_FOLLOW_UPS;
        else if (wasOverheard && actor.kind === "member" && this.#freeFollowUps-- > 0) this.#admission.giveBack(actor);
        this.#end(request, { wasAnswered, wasOverheard });
      },
    });
    if (request.isSilenced) answer.silence();
    if (actor.kind === "owner" && !isOptional && this.failed) {
      this.failed = undefined;
      this.listener.onOffer([]);
    }
    const turn = turns.submit({
      id,
      actor,
      audience: call.audience,
      input: [inputOf(request)],
      note: [spokenNote, ...isOptional ? [followUpNote] : []].map((note) => note.trim()).join(" "),
      // The usual conversation holds what was read for those who can see the channel.
      conversation: outsiderIds.length > 0 ? `with ${outsiderIds.join(" ")}` : undefined,
      retry: actor.kind === "owner" ? { label: "Retry request", command: RETRY_COMMAND, value: id } : undefined,
      afterCrash: { report: CRASH_REPORT },
      live: {
        speakerName: call.people.find((one) => one.id === actor.id)?.name ?? actor.id,
        isOptional,
        snapshot: mirror.snapshot,
        outsiders,
        observer: answer,
      },
    });
    request.running = { turn, answer, outsiderIds };
  }

  get wording(): Wording {
    const { context: { host: { timeZone }, clock }, call, mirror } = this.parts;
    const nameOf = (id: string): string | undefined =>
      call.people.find((one) => one.id === id)?.name ?? mirror.nameOf(id);
    return { nameOf, timeZone, now: clock.now() };
  }

  #end(request: OpenRequest, how: Parameters<RequestsListener["onEnd"]>[1]): void {
    if (this.#open.get(request.requestId) !== request) return;
    this.#open.delete(request.requestId);
    this.listener.onEnd(request, how);
  }
}

function inputOf({ text }: SpokenWords): TurnInput {
  return { text, isLive: true };
}

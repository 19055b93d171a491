import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import type { RoleHolder } from "../../../../gateway/protocol/permissions.ts";
import { messageOf } from "../../../../host/user_error.ts";
import { isAtLeast } from "../../../api/actor.ts";
import type { Call, Participant, Utterance } from "../calls/call.ts";
import type { CallConsent } from "../consent/consent.ts";
import type { ListeningAction, ListeningEvent } from "../listening/events.ts";
import { INITIAL_STATE } from "../listening/state.ts";
import { step } from "../listening/step.ts";
import type { VoiceContext } from "../settings/context.ts";
import { CallPrompt } from "./call_prompt.ts";
import { ChannelMirror } from "./channel_mirror.ts";
import { forTheEar } from "./for_the_ear.ts";
import { Requests, type SpokenRequest } from "./requests.ts";
import { Speech, SpeechQueue } from "./speech_queue.ts";
import { warmUp } from "./warm_up.ts";

/** A remark is not repeated to the same person sooner, so that nobody can make Nova fill the call or its chat. */
const REMARK_AGAIN_MS = 60_000;
const REFUSAL = "Sorry, I cannot take requests from you here.";
const NEW_LISTENER = "Someone has come in who cannot see this channel, so I have stopped. Ask me again.";

/** Nova's part in one call's talk: it tells `step` what happens, and does what that says. */
export class Dialogue {
  readonly mirror: ChannelMirror;
  readonly prompt: CallPrompt;
  /** Why the speech service last failed, until it works again. */
  speechFailure?: string;
  readonly #queue: SpeechQueue;
  readonly #requests: Requests;
  #state = INITIAL_STATE;
  readonly #talkingIds = new Set<string>();
  /** By person and text, when a remark was last made. */
  readonly #remarkedAt = new Map<string, number>();
  /** When each open follow-up began, since it goes into the buffer if it was not meant for Nova. */
  readonly #followUpTimes = new Map<number, number>();

  constructor(private readonly context: VoiceContext, readonly call: Call, private readonly consent: CallConsent) {
    const mirror = this.mirror = new ChannelMirror(context, call);
    const prompt = this.prompt = new CallPrompt(call, consent.buffer);
    const queue = this.#queue = new SpeechQueue(context.host, call, {
      onSentence: (text, { requestId }) => {
        this.speechFailure = undefined;
        this.#step({ kind: "sentenceBegan", text, requestId });
      },
      onIdle: () => this.#step({ kind: "playbackEnded" }),
      onFailure: (why) => this.#onSpeechFailure(why),
    });
    this.#requests = new Requests({ context, call, mirror, queue, prompt }, {
      onRefusal: (speakerId, why) => this.#remark(why, speakerId),
      onOffer: ({ length: count }) => this.#step({ kind: "offered", speakerId: context.owner.id, count }),
      onEnd: ({ requestId, speakerId, text }, { wasAnswered, wasOverheard }) => {
        const at = this.#followUpTimes.get(requestId);
        this.#followUpTimes.delete(requestId);
        if (wasOverheard && at !== undefined) this.#overhear(speakerId, text, at);
        this.#step({ kind: "requestEnded", requestId, wasAnswered });
      },
    });
    warmUp(call.settings);
    call.on("speechStart", (speakerId) => {
      this.#talkingIds.add(speakerId);
      this.#step({ kind: "speechBegan", speakerId });
      this.#requests.onSpeechStart(speakerId);
    });
    call.on("speechEnd", (speakerId) => this.#talkingIds.delete(speakerId));
    call.on("interrupt", () => this.#talkingIds.clear());
    call.on("utterance", (utterance) => this.#onUtterance(utterance));
    call.on("arrive", (person) => this.#onArrive(person));
    call.on("depart", ({ id }) => {
      this.#talkingIds.delete(id);
      this.#step({ kind: "speakerLeft", speakerId: id });
    });
  }

  get outsiders(): RoleHolder[] {
    return this.#requests.outsiders;
  }

  /** Says nothing more of what is under way. False if no answer was. */
  fallSilent(): boolean {
    const { ids } = this.#requests;
    this.#requests.silence(ids);
    this.#queue.stopRemarks();
    return ids.length > 0;
  }

  /** Drops all that is held of a person's words. */
  forget(userId: string): void {
    this.#requests.cancel(this.#requests.idsOf(userId));
    this.prompt.forget(userId);
    if (this.#requests.failed?.speakerId === userId) this.#requests.failed = undefined;
  }

  /** Asks the owner's failed request again. False unless it has that ID, and the owner is still in the call. */
  retry(id: string): boolean {
    const { failed } = this.#requests;
    if (failed?.id !== id || !this.call.actorOf(failed.speakerId)) return false;
    this.#requests.cancel([failed.requestId]);
    this.#step({ kind: "requestRepeated", requestId: failed.requestId, speakerId: failed.speakerId });
    this.#ask({ ...failed, isOptional: false });
    return true;
  }

  #onUtterance({ speakerId: id, text, startedAt: beganAt, endedAt }: Utterance): void {
    const { call } = this;
    if (!this.consent.termsFor(id, beganAt)) return;
    const actor = call.actorOf(id);
    const isStaff = actor !== undefined && (actor.kind === "owner" || isAtLeast(actor.level, "moderator"));
    const speaker = { id, mayAsk: actor !== undefined, isOwner: actor?.kind === "owner", isStaff };
    const isAlone = call.people.every((one) => one.id === id || one.isBot);
    const isOverMusic = call.hasHadMusicSince(beganAt);
    this.#step({ kind: "transcript", speaker, text, beganAt, endedAt, isAlone, isOverMusic }, beganAt);
  }

  /** Whoever can see the channel is in every answer's audience already. */
  #onArrive(person: Participant): void {
    if (!this.outsiders.some(({ user }) => user.id === person.id)) return;
    this.prompt.showsFrom = this.context.clock.now();
    const requestIds = this.#requests.idsForFewer;
    this.#requests.cancel(requestIds);
    if (requestIds.length > 0) this.#remark(NEW_LISTENER);
  }

  /** `at` is when the event began. */
  #step(event: ListeningEvent, at = this.context.clock.now()): void {
    if (this.call.signal.aborted) return;
    const { state, actions } = step(this.#state, event, this.context.clock.now(), this.call.settings);
    this.#state = state;
    for (const action of actions) this.#act(action, at);
  }

  #act(action: ListeningAction, at: number): void {
    const { speakerId } = action;
    switch (action.kind) {
      case "request": {
        const isOptional = action.reason === "followUp";
        if (isOptional) this.#followUpTimes.set(action.requestId, at);
        return this.#ask({ ...action, isOptional }, action.reason === "continuation");
      }
      case "awaitRequest":
        return this.#talkingIds.has(speakerId) ? undefined : this.#say("Yes?");
      case "cancel":
        this.#requests.cancel(action.requestIds);
        return this.#say("All right.");
      case "stopSpeaking":
        this.#requests.silence(action.requestIds);
        return this.#queue.stopRemarks();
      case "pause":
        return this.#requests.pause(action.requestIds);
      case "resume":
        return this.#requests.resume(action.requestIds);
      case "stopListening":
        return this.#say("All right.");
      case "controlMusic":
        return this.call.controlMusic(action.control);
      case "leave":
        this.fallSilent();
        return this.#logFailureOf(this.call.leave());
      case "pick":
        return this.#logFailureOf(this.#pick(action.index));
      case "refuse":
        return this.#remark(REFUSAL, speakerId);
      case "overheard":
        return this.#overhear(speakerId, action.text, at);
    }
  }

  #ask(request: SpokenRequest, isContinuation = false): void {
    this.#logFailureOf(this.#requests.ask(request, { isContinuation }));
  }

  #overhear(speakerId: string, text: string, at: number): void {
    if (!this.call.signal.aborted && this.consent.termsFor(speakerId, at)) {
      this.consent.buffer.add({ speakerId, text, at });
    }
  }

  /** Does what that alternative's button does. No other command can be given by voice. */
  async #pick(index: number): Promise<void> {
    const { context: { commands, owner }, call: { audience } } = this;
    const { command: name, value = "", label = "" } = this.#requests.failed?.alternatives[index] ?? {};
    const command = commands.list().find((one) => one.name === name);
    if (!command) return;
    this.#requests.cancel(this.#requests.failed ? [this.#requests.failed.requestId] : []);
    this.#say(`Option ${label.charAt(0)}, then.`);
    const input = { ...audience, id: crypto.randomUUID(), actor: owner, value, fields: {}, isPublic: true };
    const { text, failed } = await commands.run(command, input);
    if (failed) this.#say("That did not work.");
    this.#post(text);
  }

  #onSpeechFailure(why: string): void {
    const isFirst = !this.speechFailure;
    this.speechFailure = why;
    if (!isFirst) return;
    this.context.log.warn("an answer not spoken", { why });
    this.#post("-# I cannot speak just now, so my answers come only here.");
  }

  /** Says and posts words of Nova's own. */
  #remark(text: string, toId?: string): void {
    const [key, now] = [`${toId} ${text}`, this.context.clock.now()];
    for (const [old, at] of this.#remarkedAt) if (now - at >= REMARK_AGAIN_MS) this.#remarkedAt.delete(old);
    if (toId && this.#remarkedAt.has(key)) return;
    this.#remarkedAt.set(key, now);
    this.#say(forTheEar(text, this.#requests.wording).text);
    this.#post(toId ? `<@${toId}> ${text}` : text);
  }

  #say(text: string): void {
    this.#queue.say(new Speech(), text);
  }

  #post(text: string): void {
    const posting = this.context.messenger.post(crypto.randomUUID(), this.call.channelId, { text });
    this.#logFailureOf(posting.catch(ignoreFailure));
  }

  #logFailureOf(work: Promise<unknown>): void {
    work.catch((error) => {
      if (!this.call.signal.aborted) this.context.log.error("speech not acted on", { why: messageOf(error) });
    });
  }
}

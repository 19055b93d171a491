// Decides what each thing that happens in a call means for Nova. It is pure, and needs no timer.
import type { MusicControl } from "../../../api/services/call_players.ts";
import { commandIn, endsWithCancel, type SpokenCommand } from "../phrases/commands.ts";
import { AGREEMENTS, HESITATIONS } from "../phrases/common_words.ts";
import { pickIn } from "../phrases/pick.ts";
import { requestIn } from "../phrases/wake.ts";
import { wordsOf } from "../phrases/words.ts";
import { checkEcho } from "./echo.ts";
import type { ListeningAction, ListeningEvent, ListeningSettings, RequestReason, Transcript } from "./events.ts";
import type { ListeningState, OpenRequest, Window } from "./state.ts";

/** How long Nova waits for the request after a wake phrase alone. */
const WAKE_MS = 8000;
/** A pause of up to this length does not end a request. */
const CONTINUATION_MS = 2000;
/** So that someone who talks on to their friends is not taken to be still asking. */
const MAX_PIECES = 3;
/** How long a bare "B" picks an alternative. With a wake phrase, it does so for as long as the offer stands. */
const PICK_MS = 60_000;
/** A sound with no words that is longer than this may be a request that the transcriber missed. */
const MAX_NOISE_MS = 1500;
/** The longest that a transcript is expected to come after its speech began. */
const HISTORY_MS = 180_000;
/** A "stop" that begins this soon after Nova's last word was meant for the speech, and not for the music. */
const LATE_STOP_MS = 1000;
/** No utterance is this long, unless the transcriber has run away. */
const MAX_CHARACTERS = 4000;

export interface Step {
  state: ListeningState;
  actions: ListeningAction[];
}

/** Starts from `INITIAL_STATE`. The state that is passed in is not changed. */
export function step(before: ListeningState, event: ListeningEvent, now: number, settings: ListeningSettings): Step {
  const state = structuredClone(before);
  state.windows = state.windows.filter(({ until }) => until > now - HISTORY_MS);
  state.sentences = state.sentences.filter(({ until }) => until > now - HISTORY_MS);
  return { state, actions: new Transition(state, now, settings).on(event) };
}

/** One step's changes to its copy of the state. */
class Transition {
  constructor(
    private readonly state: ListeningState,
    private readonly now: number,
    private readonly settings: ListeningSettings,
  ) {}

  on(event: ListeningEvent): ListeningAction[] {
    const { state, now } = this;
    switch (event.kind) {
      case "transcript":
        return this.#transcript({ ...event, text: event.text.slice(0, MAX_CHARACTERS) });
      case "speechBegan":
        // Sound from a microphone that picks Nova up may be Nova itself. Its transcript will tell.
        return state.echoingIds.includes(event.speakerId) ? [] : this.#talkOver(event.speakerId);
      case "sentenceBegan":
        this.#sentenceBegan(event.text, event.requestId);
        return [];
      case "playbackEnded":
        this.#endSentence();
        return [];
      case "requestEnded":
        this.#requestEnded(event.requestId, event.wasAnswered);
        return [];
      case "requestRepeated":
        state.requests.push({ id: event.requestId, askerId: event.speakerId, phase: "waiting", allowsFollowUp: true });
        return [];
      case "offered":
        state.offer = event.count > 0 ? { speakerId: event.speakerId, count: event.count, at: now } : undefined;
        return [];
      case "speakerLeft":
        state.windows = state.windows.filter(({ speakerId }) => speakerId !== event.speakerId);
        state.echoingIds = state.echoingIds.filter((id) => id !== event.speakerId);
        return [];
    }
  }

  #sentenceBegan(text: string, requestId: number | undefined): void {
    const { state, now } = this;
    this.#endSentence();
    state.sentences.push({ text, from: now, until: Infinity });
    const request = state.requests.find(({ id }) => id === requestId);
    if (request?.phase !== "waiting") return;
    request.phase = "speaking";
    // What the asker says over the answer is a follow-up too.
    if (request.allowsFollowUp && this.settings.followUpSeconds > 0) {
      state.windows.push({ kind: "followUp", speakerId: request.askerId, from: now, until: Infinity });
    }
  }

  #endSentence(): void {
    const last = this.state.sentences.at(-1);
    if (last) last.until = Math.min(last.until, this.now);
  }

  #requestEnded(requestId: number, wasAnswered: boolean): void {
    const { state } = this;
    const request = state.requests.find(({ id }) => id === requestId);
    if (!request) return;
    state.requests = state.requests.filter((one) => one !== request);
    this.#endTalkOverWindows();
    if (!wasAnswered || !request.allowsFollowUp || request.phase === "paused" || request.phase === "silenced") return;
    // The turn can end a little after its last word, and people answer at once.
    const lastWordAt = request.phase === "speaking" ? state.sentences.at(-1)?.until : undefined;
    this.#openFollowUp(Math.min(lastWordAt ?? this.now, this.now));
  }

  #openFollowUp(from: number): void {
    const { followUpSeconds } = this.settings;
    if (followUpSeconds === 0) return;
    this.state.windows.push({ kind: "followUp", from, until: this.now + followUpSeconds * 1000 });
  }

  /** Ends the window of each asker whose answer is no longer being spoken. */
  #endTalkOverWindows(): void {
    for (const window of this.state.windows) {
      if (window.until === Infinity && this.#requestsOf(window.speakerId, "speaking").length === 0) {
        window.until = this.now;
      }
    }
  }

  #talkOver(speakerId: string): ListeningAction[] {
    const requests = this.#requestsOf(speakerId, "speaking");
    return requests.length > 0 ? [{ kind: "pause", speakerId, requestIds: this.#interrupt(requests, "paused") }] : [];
  }

  /** Gives the requests' IDs. */
  #interrupt(requests: OpenRequest[], phase: "paused" | "silenced"): number[] {
    for (const request of requests) request.phase = phase;
    this.#endSentence();
    this.#endTalkOverWindows();
    if (requests.some(({ allowsFollowUp }) => allowsFollowUp)) this.#openFollowUp(this.now);
    return requests.map(({ id }) => id);
  }

  #resume({ speaker: { id: speakerId }, beganAt }: Transcript): ListeningAction[] {
    const requests = this.#requestsOf(speakerId, "paused");
    if (requests.length === 0) return [];
    for (const request of requests) request.phase = "waiting";
    // The pause opened a window for everyone, as the end of an answer does.
    this.state.windows = this.state.windows.filter((one) => one.speakerId !== undefined || one.from < beganAt);
    return [{ kind: "resume", speakerId, requestIds: requests.map(({ id }) => id) }];
  }

  /** Whether this is an "mm-hm" or a cough from someone whose answer is being said. */
  #isBackchannel({ speaker, text, beganAt, endedAt }: Transcript): boolean {
    if (!this.#requestsOf(speaker.id).some(({ phase }) => phase === "speaking" || phase === "paused")) return false;
    const words = wordsOf(text);
    if (words.length === 0) return endedAt - beganAt <= MAX_NOISE_MS;
    const wasAsked = wordsOf(this.state.sentences.at(-1)?.text ?? "").at(-1)?.pause === "question";
    return words.every(({ key }) => HESITATIONS.has(key) || (!wasAsked && AGREEMENTS.has(key)));
  }

  #transcript(heard: Transcript): ListeningAction[] {
    const { state } = this;
    const speakerId = heard.speaker.id;
    const { ownText, hasEcho } = checkEcho(heard, state, this.settings.wakePhrases);
    if (!hasEcho) return this.#isBackchannel(heard) ? this.#resume(heard) : this.#speech(heard);

    if (!state.echoingIds.includes(speakerId)) state.echoingIds.push(speakerId);
    // The rest may be an echo that was misheard, so it counts only if it is a phrase.
    const isPhrase = commandIn(ownText, this.settings) || requestIn(ownText, this.settings.wakePhrases) !== undefined;
    return isPhrase ? this.#speech({ ...heard, text: ownText }) : [{ kind: "echo", speakerId }, ...this.#resume(heard)];
  }

  #speech(heard: Transcript): ListeningAction[] {
    const { state, settings } = this;
    const { speaker, text } = heard;
    const speakerId = speaker.id;
    const command = commandIn(text, settings);
    const control = command && this.#musicControlOf(command, heard);
    if (control) return [{ kind: "controlMusic", speakerId, control }, ...this.#resume(heard)];
    for (const request of this.#requestsOf(speakerId, "paused")) request.phase = "silenced";
    if (wordsOf(text).length === 0) return [];
    const overheard: ListeningAction[] = [{ kind: "overheard", speakerId, text }];

    // A command that is not this speaker's to give is no follow-up either. With no music, "Nova, next" is a request.
    if (command && command.kind !== "skip" && command.kind !== "stopMusic") {
      return this.#command(command, heard) ?? overheard;
    }

    const called = requestIn(text, settings.wakePhrases);
    if (!speaker.mayAsk) return called === undefined ? overheard : [{ kind: "refuse", speakerId }];
    if (called !== undefined) state.needsWakePhrase = false;
    const reason = called === undefined ? this.#reasonWithoutPhrase(heard) : "wakePhrase";
    const request = called ?? text.trim();

    const picked = this.#pick(request, heard, reason !== undefined);
    if (picked) return picked;
    if (!reason) return overheard;
    if (wordsOf(request).every(({ key }) => HESITATIONS.has(key))) {
      return called === undefined ? overheard : this.#awaitRequest(heard);
    }
    if (endsWithCancel(request, settings)) {
      // Only the rest of a request takes its earlier pieces with it.
      return [this.#cancel(reason === "continuation" ? this.#requestsOf(speakerId) : [], heard)];
    }
    return [...this.#talkOverLate(heard), this.#request(request, reason, heard)];
  }

  /** Everyone in the call has to hear the music, so anyone may skip or stop it. */
  #musicControlOf({ kind, lacksName, isOneWord }: SpokenCommand, heard: Transcript): MusicControl | undefined {
    if (!heard.isOverMusic || (lacksName && !this.#isTalkingWith(heard))) return undefined;
    if (kind === "skip") return "skip";
    const isStop = kind === "stopMusic" || (kind === "stopSpeaking" && isOneWord && !this.#hasSpeechToStop(heard));
    return isStop ? "stop" : undefined;
  }

  #hasSpeechToStop({ speaker, beganAt }: Transcript): boolean {
    const { sentences, requests } = this.state;
    return sentences.some(({ until }) => until > beganAt - LATE_STOP_MS) ||
      requests.some(({ phase, askerId }) => phase === "waiting" ? askerId === speaker.id : phase !== "silenced");
  }

  /** For a speaker whose start of speech stopped nothing, because it might have been an echo. */
  #talkOverLate({ speaker }: Transcript): ListeningAction[] {
    const requests = this.state.echoingIds.includes(speaker.id) ? this.#requestsOf(speaker.id, "speaking") : [];
    if (requests.length === 0) return [];
    return [{ kind: "stopSpeaking", speakerId: speaker.id, requestIds: this.#interrupt(requests, "silenced") }];
  }

  #windowsAt({ speaker, beganAt }: Transcript): Window[] {
    return this.state.windows.filter(({ speakerId = speaker.id, from, until }) =>
      speakerId === speaker.id && from <= beganAt && beganAt <= until
    );
  }

  #reasonWithoutPhrase(heard: Transcript): RequestReason | undefined {
    const kinds = this.#windowsAt(heard).map(({ kind }) => kind);
    if (kinds.includes("wakePhrase")) return "wakePhrase";
    if (kinds.includes("continuation") && this.#requestsOf(heard.speaker.id).length > 0) return "continuation";
    // Over music, the words may be a song's: sung along, or from a loudspeaker.
    if (this.#needsNoPhrase(heard)) return heard.isOverMusic ? "followUp" : "ownerAlone";
    return kinds.includes("followUp") ? "followUp" : undefined;
  }

  #needsNoPhrase({ speaker, isAlone }: Transcript): boolean {
    return speaker.isOwner && isAlone && !this.state.needsWakePhrase;
  }

  #requestsOf(speakerId: string | undefined, phase?: OpenRequest["phase"]): OpenRequest[] {
    return this.state.requests.filter((one) => one.askerId === speakerId && (!phase || one.phase === phase));
  }

  #pick(text: string, { speaker, beganAt }: Transcript, isAddressed: boolean): ListeningAction[] | undefined {
    const { offer, needsWakePhrase } = this.state;
    if (offer?.speakerId !== speaker.id || beganAt < offer.at) return undefined;
    const index = pickIn(text, offer.count);
    if (index === undefined || !(isAddressed || (!needsWakePhrase && beganAt <= offer.at + PICK_MS))) return undefined;
    this.state.offer = undefined;
    this.#endRequestWindows(speaker.id);
    return [{ kind: "pick", speakerId: speaker.id, index }];
  }

  #awaitRequest(heard: Transcript): ListeningAction[] {
    const speakerId = heard.speaker.id;
    const stopped = this.#talkOverLate(heard);
    this.state.windows.push({ kind: "wakePhrase", speakerId, from: heard.beganAt, until: this.now + WAKE_MS });
    return [...stopped, { kind: "awaitRequest", speakerId }];
  }

  #request(text: string, reason: RequestReason, heard: Transcript): ListeningAction {
    const { state } = this;
    const { speaker: { id: speakerId }, endedAt } = heard;
    const earlier = reason === "continuation" ? this.#windowsAt(heard).find(({ pieces }) => pieces)?.pieces : 0;
    const pieces = (earlier ?? 0) + 1;
    this.#endRequestWindows(speakerId);
    // A follow-up may be talk among friends, whose next sentence must not become a sure request.
    if (reason !== "followUp" && pieces < MAX_PIECES) {
      state.windows.push({ kind: "continuation", speakerId, from: endedAt, until: endedAt + CONTINUATION_MS, pieces });
    }
    const requestId = ++state.lastRequestId;
    state.requests.push({ id: requestId, askerId: speakerId, phase: "waiting", allowsFollowUp: true });
    state.lastAskerId = speakerId;
    return { kind: "request", requestId, speakerId, text, reason };
  }

  #endRequestWindows(speakerId: string): void {
    this.state.windows = this.state.windows.filter((one) => one.speakerId !== speakerId || one.kind === "followUp");
  }

  /** Whether Nova is talking with this speaker, who may then leave its name out of a command. */
  #isTalkingWith(heard: Transcript): boolean {
    const { id } = heard.speaker;
    if (this.#requestsOf(id).length > 0 || this.#needsNoPhrase(heard)) return true;
    return this.#windowsAt(heard).some(({ speakerId = this.state.lastAskerId }) => speakerId === id);
  }

  /** Undefined if the command was not meant for Nova. */
  #command({ kind, isNamed, lacksName }: SpokenCommand, heard: Transcript): ListeningAction[] | undefined {
    const { state } = this;
    const { id: speakerId, isStaff } = heard.speaker;
    const isAddressed = isNamed || this.#isTalkingWith(heard);
    if (lacksName && !isAddressed) return undefined;
    const own = this.#requestsOf(speakerId);

    switch (kind) {
      case "cancel":
        if (!isAddressed) return undefined;
        return [this.#cancel(own.length === 0 && isNamed && isStaff ? state.requests : own, heard)];
      case "stopSpeaking": {
        // Everyone in the call has to hear an answer, so anyone may stop it. It still comes as text.
        const stopped = state.requests.filter((one) =>
          one.phase === "speaking" || one.phase === "paused" || (one.phase === "waiting" && own.includes(one))
        );
        const wasInConversation = this.#windowsAt(heard).some((window) => window.kind === "followUp");
        const requestIds = this.#interrupt(stopped, "silenced");
        // Talking over the answer has stopped it already. The time for a follow-up starts after the phrase.
        if (wasInConversation) this.#openFollowUp(heard.endedAt);
        return [{ kind: "stopSpeaking", speakerId, requestIds }];
      }
      case "stopListening":
        for (const request of state.requests) request.allowsFollowUp = false;
        this.#closeWindows(heard, () => true);
        state.needsWakePhrase = true;
        return [{ kind: "stopListening", speakerId }];
      case "leave":
        // Anyone in the call may send Nova away, since it is their speech that is transcribed.
        return [{ kind: "leave", speakerId }];
    }
  }

  #cancel(requests: OpenRequest[], heard: Transcript): ListeningAction {
    const { state } = this;
    const speakerId = heard.speaker.id;
    state.requests = state.requests.filter((one) => !requests.includes(one));
    if (state.offer?.speakerId === speakerId) state.offer = undefined;
    this.#endTalkOverWindows();
    this.#closeWindows(heard, (window) => (window.speakerId ?? state.lastAskerId) === speakerId);
    return { kind: "cancel", speakerId, requestIds: requests.map(({ id }) => id) };
  }

  /** Closes them as of the phrase, so that earlier speech whose transcript is still to come keeps its meaning. */
  #closeWindows({ beganAt }: Transcript, isClosed: (window: Window) => boolean): void {
    for (const window of this.state.windows.filter(isClosed)) window.until = Math.min(window.until, beganAt);
  }
}

import type { GatewayVoiceServerUpdateDispatchData } from "discord-api-types/v10";
import { messageOf } from "../../../../host/user_error.ts";
import type { Member, Owner } from "../../../api/actor.ts";
import type { Audience } from "../../../api/audience.ts";
import { MEMBERSHIP } from "../../../api/membership.ts";
import type { MusicControl } from "../../../api/services/call_players.ts";
import { type VoiceContext, voiceSettingsOf } from "../settings/context.ts";
import type { VoiceServerSettings } from "../settings/settings.ts";
import type { Audio, Call, CallEvents, LeaveReason, Participant, Playback } from "./call.ts";
import { Connection, type PacketCounts, type Speech } from "./connection.ts";
import { Hearing } from "./hearing.ts";
import type { ChannelAccess } from "./obstacles.ts";
import type { TranscriberLanes } from "./transcriber_lanes.ts";
import type { VoiceState, VoiceStates } from "./voice_states.ts";

const ROLES_TRUSTED_MS = 60_000;
const NOT_PLAYED: Playback = { playedMs: 0, isComplete: false };

export interface LiveCallOptions {
  context: VoiceContext;
  states: VoiceStates;
  lanes: TranscriberLanes;
  guildId: string;
  channelId: string;
  /** Leaves for good, as `Call.leave` promises. */
  dismiss(): Promise<void>;
}

/** A call as the other parts see it, over whichever connection holds it now. `keepConnected` replaces those. */
export class LiveCall implements Call {
  readonly id = crypto.randomUUID();
  readonly guildId: string;
  readonly channelId: string;
  readonly audience: Audience;
  readonly startedAt: number;
  readonly hearing: Hearing;
  connection?: Connection;
  /** Whether it has ever been able to hear. */
  hasBeenReady = false;
  /** When the latest music ended. Infinity while it plays. */
  musicUntil = -Infinity;
  /** How often the connection was lost, and when and why the last time. */
  losses?: { count: number; at: number; why: string };
  readonly #ended = new AbortController();
  readonly #listeners = new Map<keyof CallEvents, ((...values: never) => unknown)[]>();
  /** Each is asked again whenever the notices, the connection or what Nova may do have changed. */
  readonly #waiting = new Set<() => void>();
  readonly #rolesReadAt = new Map<string, number>();
  /** Those whose speech was discarded, and who have begun none since. An utterance of theirs may still be in the pipe. */
  readonly #discarded = new Set<string>();
  #earlierCounts: PacketCounts = { heard: 0, lost: 0, undecrypted: 0 };
  #access: ChannelAccess = { maySpeak: true };
  #optedOut: string[] = [];
  #untold: string[] = [];
  #people: Participant[];

  constructor(private readonly options: LiveCallOptions) {
    const { context, states, guildId, channelId } = options;
    [this.guildId, this.channelId, this.audience] = [guildId, channelId, { guildId, channelId }];
    this.startedAt = context.clock.now();
    this.hearing = new Hearing(
      context,
      this.audience,
      options.lanes,
      this.signal,
      (utterance) => this.emit("utterance", utterance),
    );
    this.#people = states.peopleIn(guildId, channelId);
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get settings(): VoiceServerSettings {
    return voiceSettingsOf(this.options.context, this.guildId);
  }

  get people(): Participant[] {
    return this.#people;
  }

  /** The channel as it was last checked. */
  get access(): ChannelAccess {
    return this.#access;
  }

  set access(access: ChannelAccess) {
    this.#access = access;
    this.#wake();
  }

  get isConnected(): boolean {
    return this.connection?.isReady === true;
  }

  /** The bot's own voice state, while Discord has it in a channel of this server. */
  get ownState(): VoiceState | undefined {
    return this.options.states.of(this.guildId, this.options.context.discord.self.id);
  }

  get canSpeak(): boolean {
    return this.isConnected && this.access.maySpeak && !this.ownState?.mute && !this.ownState?.suppress;
  }

  /** The totals of all its connections. */
  get counts(): PacketCounts {
    const [earlier, { heard = 0, lost = 0, undecrypted = 0 } = {}] = [this.#earlierCounts, this.connection?.counts];
    return { heard: earlier.heard + heard, lost: earlier.lost + lost, undecrypted: earlier.undecrypted + undecrypted };
  }

  actorOf(userId: string): Owner | Member | undefined {
    const { context: { owner, services }, states } = this.options;
    if (!this.#people.some(({ id }) => id === userId)) return undefined;
    if (userId === owner.id) return owner;
    const member = states.of(this.guildId, userId)?.member;
    return member && services.get(MEMBERSHIP)?.chatterOf({ guild_id: this.guildId, author: member.user, member });
  }

  on<Name extends keyof CallEvents>(name: Name, listener: (...values: CallEvents[Name]) => unknown): void {
    this.#listeners.set(name, [...this.#listeners.get(name) ?? [], listener]);
  }

  emit<Name extends keyof CallEvents>(name: Name, ...values: CallEvents[Name]): void {
    for (const listener of this.#listeners.get(name) ?? []) {
      Promise.try(() => Reflect.apply(listener, undefined, values)).catch((error) => {
        if (this.signal.aborted) return;
        this.options.context.log.error("a call's listener failed", { event: name, why: messageOf(error) });
      });
    }
  }

  play(audio: Audio, onStart?: () => void): Promise<Playback> {
    return this.canSpeak && this.connection ? this.connection.play(audio, onStart) : Promise.resolve(NOT_PLAYED);
  }

  stop(): void {
    this.connection?.send({ type: "stop" });
  }

  playMusic(pcm: Uint8Array, onStart: () => void): Promise<Playback> {
    return this.canSpeak && this.connection ? this.connection.playMusic(pcm, onStart) : Promise.resolve(NOT_PLAYED);
  }

  stopMusic(): void {
    this.connection?.send({ type: "stopMusic" });
  }

  hasHadMusicSince(time: number): boolean {
    return this.musicUntil > time;
  }

  controlMusic(control: MusicControl): void {
    this.emit("musicControl", control);
  }

  untilAudible(signal: AbortSignal): Promise<void> {
    return this.#until(() => this.canSpeak, signal);
  }

  ignore(optedOutIds: string[], untoldIds: string[]): void {
    [this.#optedOut, this.#untold] = [optedOutIds, untoldIds];
    for (const id of [...optedOutIds, ...untoldIds]) {
      this.hearing.forget(id);
      this.#discarded.add(id);
    }
    this.#sendIgnored();
    this.#wake();
  }

  /** Whether someone has opted out. */
  isIgnored(userId: string): boolean {
    return this.#optedOut.includes(userId);
  }

  /** Whether someone is not heard yet, since the notice has not reached them. */
  isUntold(userId: string): boolean {
    return this.#untold.includes(userId);
  }

  /** Resolves when the notice has reached someone, or else after `ms` or when the call ends. */
  async untilTold(userId: string, ms: number): Promise<void> {
    const late = new AbortController();
    const deadline = this.options.context.clock.after(ms, () => late.abort());
    await this.#until(() => !this.isUntold(userId), late.signal);
    deadline.cancel();
  }

  leave(): Promise<void> {
    return this.signal.aborted ? Promise.resolve() : this.options.dismiss();
  }

  /** Starts a process, which joins the channel. */
  connect(): Connection {
    const { context, guildId, channelId } = this.options;
    const silenceMs = this.settings.voiceSilenceMs;
    const [ignored, known] = [this.#dropped(), this.#people.map(({ id }) => id)];
    this.#earlierCounts = this.counts;
    return this.connection = new Connection({
      context,
      join: { type: "join", guildId, channelId, botId: context.discord.self.id, silenceMs, ignored, known },
      onReady: () => {
        this.#wake();
        if (this.hasBeenReady) return;
        this.hasBeenReady = true;
        this.emit("ready");
      },
      onSpeech: (speech) => this.#hear(speech, silenceMs),
    });
  }

  /** Passes on the bot's own state in this channel, or its voice server. */
  forward(update: VoiceState | GatewayVoiceServerUpdateDispatchData): void {
    if (!this.connection) return;
    if ("token" in update) return this.connection.send({ type: "voiceServer", data: update });
    this.connection.isInChannel = true;
    this.connection.send({ type: "voiceState", data: { ...update, member: undefined, guild_id: this.guildId } });
    if (!update.mute && !update.suppress) return this.#wake();
    this.stop();
    if (this.musicUntil === Infinity) this.stopMusic();
  }

  /** Compares who is in the channel with who was, and tells the listeners. */
  followPeople(): void {
    const [before, now] = [this.#people, this.options.states.peopleIn(this.guildId, this.channelId)];
    const onlyIn = (some: Participant[], others: Participant[]): Participant[] =>
      some.filter(({ id }) => !others.some((other) => other.id === id));
    const [arrived, departed] = [onlyIn(now, before), onlyIn(before, now)];
    this.#people = now;
    for (const person of departed) this.emit("depart", person);
    for (const person of arrived) this.emit("arrive", person);
    // The listeners have now said which of the newcomers must be told first.
    if (arrived.length + departed.length > 0) this.#sendIgnored();
  }

  end(reason: LeaveReason): void {
    if (this.signal.aborted) return;
    this.#ended.abort();
    this.connection?.close({ why: "the call ended" });
    this.emit("end", reason);
    this.#wake();
  }

  /** Resolves when `isMet`, or else at the signal or when the call ends. */
  #until(isMet: () => boolean, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!isMet() && !signal.aborted && !this.signal.aborted) return;
        this.#waiting.delete(check);
        signal.removeEventListener("abort", check);
        resolve();
      };
      this.#waiting.add(check);
      signal.addEventListener("abort", check);
      check();
    });
  }

  #wake(): void {
    for (const check of this.#waiting) check();
  }

  #sendIgnored(): void {
    this.connection?.send({ type: "ignore", userIds: this.#dropped(), known: this.#people.map(({ id }) => id) });
  }

  /** Other bots play music or talk back, so they are not transcribed either. */
  #dropped(): string[] {
    return [
      ...new Set([...this.#optedOut, ...this.#untold, ...this.#people.flatMap(({ id, isBot }) => isBot ? id : [])]),
    ];
  }

  /** The process names the speaker, so only someone whom Discord has in the channel is believed. */
  #hear(speech: Speech, silenceMs: number): void {
    const { userId } = speech;
    if (this.#dropped().includes(userId) || !this.#people.some(({ id }) => id === userId)) return;
    if (speech.type === "speaking") {
      this.#discarded.delete(userId);
      this.#refreshRoles(userId);
      return this.emit("speechStart", userId);
    }
    this.emit("speechEnd", userId);
    if (!this.#discarded.has(userId)) this.hearing.take(speech, silenceMs);
  }

  /** The Gateway tells of changed roles only with a privileged intent. The answer comes while the person still speaks. */
  #refreshRoles(userId: string): void {
    const { context: { clock, discord, owner, servers }, states } = this.options;
    if (userId === owner.id || !servers.settingsOf(this.guildId)) return;
    if (clock.now() - (this.#rolesReadAt.get(userId) ?? 0) < ROLES_TRUSTED_MS) return;
    this.#rolesReadAt.set(userId, clock.now());
    discord.bot.withShortTimeout.member(this.guildId, userId).then((member) => {
      states.updateMember(this.guildId, userId, member);
      if (states.knows(this.guildId) && !this.signal.aborted) this.followPeople();
    }, () => {});
  }
}

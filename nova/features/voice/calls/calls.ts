import { messageOf, UserError } from "../../../../host/user_error.ts";
import { SlidingWindow } from "../../../api/sliding_window.ts";
import { type VoiceContext, voiceSettingsOf } from "../settings/context.ts";
import type { Call, LeaveReason } from "./call.ts";
import { ChannelRules, type Place, RESUME_WITHIN_MS } from "./channel_rules.ts";
import { accessFor, keepConnected } from "./keep_connected.ts";
import { LiveCall } from "./live_call.ts";
import { type Origin, Presence } from "./presence.ts";
import { TranscriberLanes } from "./transcriber_lanes.ts";
import { VoiceGateway } from "./voice_gateway.ts";

/** Each call is a process of about 150 MiB. */
export const MAX_CALLS = 8;
/** Someone who changes device, or reconnects, is out of the channel for a moment. */
export const EMPTY_MS = 3000;
/** How long Nova leaves a channel of `voiceChannels` alone after it could not be there. */
export const AUTO_RETRY_MS = 5 * 60_000;
/** Each join starts a process, and counts against the Gateway's limit, which text shares. */
const MEMBERS_JOINS_PER_MINUTE = 5;

interface OpenCall {
  call: LiveCall;
  origin: Origin;
  /** Settles when the call can hear, or with why it never will. */
  joined: Promise<string | undefined>;
  emptyTimer?: { cancel(): void };
}

export interface Failure extends Place {
  at: number;
  why: string;
}

/** Decides which channel Nova is in, in each server. Discord allows it one there. `GatewayEvents` tells it the news. */
export class Calls {
  readonly gateway: VoiceGateway;
  readonly presence: Presence;
  /** By channel, why Nova could not join or stay, until it next does, or what was wrong may have changed. */
  readonly failures = new Map<string, Failure>();
  readonly #lanes = new TranscriberLanes();
  readonly #rules: ChannelRules;
  readonly #open = new Map<string, OpenCall>();
  readonly #listeners: ((call: Call) => void)[] = [];
  /** The servers in which Discord has not confirmed a leave. */
  readonly #unconfirmedLeaves = new Set<string>();
  readonly #membersJoins = new SlidingWindow(60_000);
  /** By server, the latest join or leave. Each waits for the one before. */
  readonly #steps = new Map<string, Promise<unknown>>();

  constructor(private readonly context: VoiceContext) {
    this.gateway = new VoiceGateway(context);
    this.presence = new Presence(context.store.database, context.clock);
    this.#rules = new ChannelRules(context, this.gateway.states, this.presence);
    context.signal.addEventListener("abort", () => this.#shutDown());
    context.on("scopesChange", () => this.reviewAll());
    context.on("serverSettingsChange", (guildId) => this.retryFailed(guildId));
  }

  get all(): LiveCall[] {
    return [...this.#open.values()].map(({ call }) => call);
  }

  in(guildId: string | undefined): LiveCall | undefined {
    return this.#open.get(guildId ?? "")?.call;
  }

  /** `attach` gets each new call before it connects, so that whoever it ignores is never heard. */
  onCall(attach: (call: Call) => void): void {
    this.#listeners.push(attach);
  }

  /** Joins a channel for someone who may ask. Resolves once Nova can hear, or throws a `UserError` that says why not. */
  async join(place: Place, origin: Origin): Promise<LiveCall> {
    const { call, joined } = await this.#inTurn(place.guildId, async () => {
      const open = this.#open.get(place.guildId);
      if (open?.call.channelId !== place.channelId) {
        if (origin === "member" && !this.#membersJoins.take(place.guildId, MEMBERS_JOINS_PER_MINUTE)) {
          throw new UserError("I have been asked to join too often here. Try again in a minute.");
        }
        return await this.#enter(place, origin, false);
      }
      if (open.origin !== "owner") open.origin = origin;
      this.presence.save(place.guildId, place.channelId, open.origin);
      return open;
    });
    const failure = await joined;
    if (failure) throw new UserError(`I could not join <#${place.channelId}>. ${failure}`);
    return call;
  }

  /** Leaves, and stays out of that server's channels until asked back. False if Discord has not confirmed the leave. */
  dismiss(guildId: string): Promise<boolean> {
    return this.#inTurn(guildId, () => this.#leave(guildId, "asked"));
  }

  /** Lets Nova join by itself again. */
  askBack(guildId: string): void {
    if (this.presence.staysOut(guildId)) this.presence.clear(guildId);
    this.retryFailed(guildId);
  }

  /** Starts a new call in the channel that a moderator has moved Nova to. */
  followMove(place: Place): LiveCall {
    const origin = this.#open.get(place.guildId)?.origin === "owner" ? "owner" : "member";
    return this.#begin(place, origin, true).call;
  }

  /** Ends a call that a moderator has disconnected Nova from, and stays out. */
  obeyDisconnect(call: LiveCall): void {
    this.#close(call, "disconnected");
    this.#stayOut(call.guildId);
  }

  /** For a server that the bot is no longer in. */
  forgetServer(guildId: string): void {
    const call = this.in(guildId);
    if (call) this.#close(call, "disconnected");
    this.presence.clear(guildId);
  }

  /** Forgets why a server's channels failed, and tries them again. */
  retryFailed(guildId: string): void {
    for (const failure of this.failures.values()) {
      if (failure.guildId === guildId) this.failures.delete(failure.channelId);
    }
    this.review(guildId);
  }

  /** Where Nova should be stays stored, so that the next start rejoins. */
  #shutDown(): void {
    for (const call of this.all) {
      this.#close(call, "shutdown");
      this.context.discord.setVoiceChannel(call.guildId, null).catch(() => {});
    }
  }

  #inTurn<Result>(guildId: string, step: () => Promise<Result>): Promise<Result> {
    const result = (this.#steps.get(guildId) ?? Promise.resolve()).then(step);
    this.#steps.set(guildId, result.catch(() => {}));
    return result;
  }

  async #enter(place: Place, origin: Origin, isPatient: boolean): Promise<OpenCall> {
    const { context, gateway } = this;
    const { guildId, channelId } = place;
    if (context.settings.missing.length > 0) {
      throw new UserError(
        "I could not hear you, since I have no transcriber. `nova voice` tells my owner what to add.",
      );
    }
    if (!context.scopes.of(place)) {
      throw new UserError(
        "I am not listening in that channel, so I would answer nobody. My owner can run `discord-nova listen --servers`.",
      );
    }
    if (!gateway.reaches(guildId)) throw new UserError("I am reconnecting to Discord. Try again in a moment.");
    const access = await accessFor(context, gateway, place);
    if (access.obstacle) throw new UserError(access.obstacle);
    // Discord may still have the bot there from before a crash, and would then name no voice server.
    if (!this.#open.has(guildId) && gateway.ownChannel(guildId) === channelId) await gateway.leaveChannel(guildId);
    context.signal.throwIfAborted();
    if (!this.#open.has(guildId) && this.#open.size >= MAX_CALLS) {
      throw new UserError(`I am in ${MAX_CALLS} calls already, which is my limit.`);
    }
    const open = this.#begin(place, origin, isPatient);
    open.call.access = access;
    return open;
  }

  #begin(place: Place, origin: Origin, isPatient: boolean): OpenCall {
    const { context, gateway } = this;
    const { guildId, channelId } = place;
    const earlier = this.in(guildId);
    const dismiss = async (): Promise<void> => void await this.dismiss(guildId);
    const call = new LiveCall({ context, states: gateway.states, lanes: this.#lanes, guildId, channelId, dismiss });
    const { promise: joined, resolve } = Promise.withResolvers<string | undefined>();
    call.on("ready", () => {
      this.failures.delete(channelId);
      context.log.info("call joined", { guildId, channelId, origin });
      resolve(undefined);
    });
    call.on("end", (reason) => resolve(reason === "empty" ? "Everyone had left." : "I was taken out of it first."));
    this.presence.save(guildId, channelId, origin);
    for (const attach of this.#listeners) attach(call);
    if (earlier) this.#close(earlier, "moved");
    const open = { call, origin, joined };
    this.#open.set(guildId, open);
    this.#recordWhileConnected(open);
    keepConnected(call, { context, gateway, isPatient }).catch(messageOf).then((why) => {
      if (why === undefined) return;
      resolve(why);
      this.giveUp(call, why);
    });
    this.review(guildId);
    return open;
  }

  #close(call: LiveCall, reason: LeaveReason): void {
    const { guildId, channelId } = call;
    this.#open.get(guildId)?.emptyTimer?.cancel();
    this.#open.delete(guildId);
    call.end(reason);
    this.context.log.info("call left", { guildId, channelId, reason });
  }

  async #leave(guildId: string, reason: LeaveReason): Promise<boolean> {
    const call = this.in(guildId);
    if (call) this.#close(call, reason);
    const leaving = call && this.gateway.leaveChannel(guildId);
    if (reason === "asked") this.#stayOut(guildId);
    else this.presence.clear(guildId);
    const isOut = await leaving ?? true;
    if (!isOut) this.#unconfirmedLeaves.add(guildId);
    return isOut;
  }

  /** Only `auto` would bring Nova back unasked. An admin who turns that on later has asked it back. */
  #stayOut(guildId: string): void {
    if (voiceSettingsOf(this.context, guildId).voice === "auto") this.presence.stayOut(guildId);
    else this.presence.clear(guildId);
  }

  /** Leaves without being asked to, unless that call is over by the time that its turn comes. */
  drop(call: LiveCall, reason: LeaveReason): void {
    this.#inBackground(call.guildId, async () => {
      if (this.in(call.guildId) !== call) return;
      await this.#leave(call.guildId, reason);
      this.review(call.guildId);
    });
  }

  /** Leaves a call that cannot go on, and says why. */
  giveUp(call: LiveCall, why: string): void {
    if (call.signal.aborted) return;
    this.#noteFailure(call, why);
    if (call.hasBeenReady) this.tell(call, `I had to leave the call. ${why} \`/voicejoin\` brings me back.`);
    this.drop(call, "failed");
  }

  #noteFailure({ guildId, channelId }: Place, why: string): void {
    const { clock, log } = this.context;
    log.warn("call not joined", { guildId, channelId, why });
    this.failures.set(channelId, { guildId, channelId, why, at: clock.now() });
    clock.after(AUTO_RETRY_MS, () => this.review(guildId));
  }

  /** Posts in a call's text chat. */
  tell({ channelId }: Place, text: string): void {
    const { messenger, log } = this.context;
    messenger.post(`voice-${crypto.randomUUID()}`, channelId, { text })
      .catch(() => log.warn("a call's notice was not posted", { channelId }));
  }

  #inBackground(guildId: string, step: () => Promise<unknown>): void {
    const { log, signal } = this.context;
    this.#inTurn(guildId, step).catch((error) => signal.aborted || log.warn("call failed", { why: messageOf(error) }));
  }

  /** Notes each minute that a call still goes on, so that Nova knows how long a restart or an outage has kept it away. */
  #recordWhileConnected(open: OpenCall): void {
    const { call, call: { guildId, channelId } } = open;
    const { clock } = this.context;
    const timer = clock.every(60_000, () => {
      if (call.isConnected) return this.presence.save(guildId, channelId, open.origin);
      if (clock.now() - (this.presence.of(guildId)?.at ?? 0) > RESUME_WITHIN_MS) this.drop(call, "failed");
    });
    call.on("end", () => timer.cancel());
  }

  reviewAll(): void {
    for (const guildId of this.gateway.states.guildIds) this.review(guildId);
  }

  /** Brings a server in line with who is in its channels, its settings, and what is stored. */
  review(guildId: string): void {
    const open = this.#open.get(guildId);
    if (!this.gateway.reaches(guildId) || this.context.signal.aborted) return;
    if (!open) return this.#inBackground(guildId, () => this.#joinUnasked(guildId));
    const { call, origin } = open;
    call.followPeople();
    if (!this.#rules.allows(call, origin)) return this.drop(call, "settings");
    if (this.#rules.hasCompany(call)) {
      open.emptyTimer?.cancel();
      open.emptyTimer = undefined;
    } else open.emptyTimer ??= this.context.clock.after(EMPTY_MS, () => this.drop(call, "empty"));
  }

  async #joinUnasked(guildId: string): Promise<void> {
    const { gateway, presence, context: { clock } } = this;
    if (this.#open.has(guildId) || !gateway.reaches(guildId)) return;
    const stored = presence.of(guildId);
    for (const { place, origin } of this.#rules.candidatesIn(guildId)) {
      if (clock.now() - (this.failures.get(place.channelId)?.at ?? -Infinity) < AUTO_RETRY_MS) continue;
      try {
        return void await this.#enter(place, origin, true);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.#noteFailure(place, error.message);
      }
    }
    if (stored?.channelId) presence.clear(guildId);
    // After a crash, or a leave that the Gateway was down for, Discord still shows the bot in its channel.
    const isLeaveDue = this.#unconfirmedLeaves.delete(guildId) || stored !== undefined;
    if (isLeaveDue && gateway.ownChannel(guildId)) await gateway.leaveChannel(guildId);
  }
}

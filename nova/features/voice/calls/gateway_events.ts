import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import type { Shard } from "../../../../gateway/protocol/shard.ts";
import type { VoiceContext } from "../settings/context.ts";
import { type Calls, EMPTY_MS } from "./calls.ts";
import { accessFor } from "./keep_connected.ts";
import type { LiveCall } from "./live_call.ts";
import type { VoiceState } from "./voice_states.ts";

/** Opt-outs and `/voiceleave` come through the Gateway, so Nova stops hearing when that has been down for this long. */
export const OUTAGE_MS = 30_000;

/** Works out what each of the Gateway's events and outages means for the calls. */
export class GatewayEvents {
  /** The channels that Nova was disconnected from in the last moments. */
  readonly #disconnectedFrom = new Set<string>();
  /** By server, for the calls whose shard is down. */
  readonly #outageTimers = new Map<string, { cancel(): void }>();

  constructor(private readonly context: VoiceContext, private readonly calls: Calls) {}

  listen(): void {
    const { context, calls } = this;
    context.on("gateway", (event, shard) => this.#onEvent(event, shard));
    context.on("connect", (shard) => {
      for (const [guildId, timer] of this.#outageTimers) {
        if (shard.has(guildId) && this.#outageTimers.delete(guildId)) timer.cancel();
      }
      for (const guildId of calls.gateway.states.guildIds) if (shard.has(guildId)) calls.review(guildId);
    });
    context.on("disconnect", (shard) => {
      for (const { guildId } of calls.all.filter(({ guildId }) => shard.has(guildId))) {
        // The call rejoins once its shard is back.
        const close = (): void => calls.in(guildId)?.connection?.close({ why: "Discord's Gateway was down" });
        this.#outageTimers.getOrInsertComputed(guildId, () => context.clock.after(OUTAGE_MS, close));
      }
    });
  }

  #onEvent(event: GatewayDispatchPayload, shard: Shard): void {
    const { calls } = this;
    const { t: name, d: data } = event;
    const before = name === Dispatch.VoiceStateUpdate ? calls.in(data.guild_id)?.ownState : undefined;
    calls.gateway.onGatewayEvent(event, shard);
    switch (name) {
      case Dispatch.Ready:
        // A voice session belongs to one Gateway session. A resumed one keeps it.
        for (const { guildId, connection } of calls.all) {
          if (!connection || !shard.has(guildId)) continue;
          connection.isInChannel = false;
          connection.close({ why: "the connection to Discord was renewed" });
        }
        return;
      case Dispatch.GuildMemberUpdate:
        return calls.in(data.guild_id)?.followPeople();
      case Dispatch.VoiceServerUpdate:
        return calls.in(data.guild_id)?.forward(data);
      case Dispatch.VoiceStateUpdate:
        if (data.user_id === this.context.discord.self.id) this.#onOwnState(data.guild_id ?? "", data, before);
        return calls.review(data.guild_id ?? "");
      case Dispatch.GuildCreate:
        return calls.review(data.id);
      case Dispatch.GuildDelete:
        return data.unavailable ? undefined : calls.forgetServer(data.id);
      case Dispatch.ChannelDelete: {
        // Discord disconnects everyone first, which looks like a moderator's doing.
        const call = calls.in(data.guild_id);
        if (call?.channelId === data.id) calls.drop(call, "empty");
        else if (this.#disconnectedFrom.delete(data.id)) calls.askBack(data.guild_id);
        return;
      }
      case Dispatch.ChannelUpdate:
      case Dispatch.GuildRoleUpdate:
        return this.#onPermissionChange(data.guild_id);
    }
  }

  #onOwnState(guildId: string, state: VoiceState, before: VoiceState | undefined): void {
    const { calls } = this;
    const call = calls.in(guildId);
    if (!call) return;
    if (state.channel_id === call.channelId) {
      call.forward(state);
      if (!call.hasBeenReady || !before) return;
      if (state.deaf && !before.deaf) calls.tell(call, "A moderator has deafened me, so I hear nothing now.");
      else if (state.mute && !before.mute) {
        calls.tell(call, "A moderator has muted me, so I will answer here, in text.");
      }
      return;
    }
    if (!call.connection?.isInChannel) return;
    if (state.channel_id) {
      // Discord names the new voice server next, so the new call must be there to take that.
      const moved = calls.followMove({ guildId, channelId: state.channel_id });
      moved.forward(state);
      return this.#checkAccess(moved);
    }
    this.#disconnectedFrom.add(call.channelId);
    this.context.clock.after(EMPTY_MS, () => this.#disconnectedFrom.delete(call.channelId));
    calls.obeyDisconnect(call);
  }

  #onPermissionChange(guildId: string): void {
    const { calls } = this;
    const call = calls.in(guildId);
    if (call?.isConnected) this.#checkAccess(call);
    if (calls.failures.values().some((one) => one.guildId === guildId)) calls.retryFailed(guildId);
  }

  /** Leaves a channel that Nova is in, but could not have joined. If Discord does not answer, it stays. */
  #checkAccess(call: LiveCall): void {
    accessFor(this.context, this.calls.gateway, call).then((access) => {
      call.access = access;
      if (access.obstacle && !access.isFull) this.calls.giveUp(call, access.obstacle);
    }, () => {});
  }
}

import {
  type APIGuildMember,
  type APIVoiceState,
  GatewayDispatchEvents as Dispatch,
  type GatewayDispatchPayload,
} from "discord-api-types/v10";
import type { Shard } from "../../../../gateway/protocol/shard.ts";
import type { Participant } from "./call.ts";

export type VoiceState = Omit<APIVoiceState, "guild_id">;

/** Who is in which voice channel, kept current from the Gateway. */
export class VoiceStates {
  /** By server, and then by user. A server is missing until the Gateway's session has described it. */
  readonly #servers = new Map<string, Map<string, VoiceState>>();

  constructor(private readonly selfId: string) {}

  get guildIds(): string[] {
    return [...this.#servers.keys()];
  }

  knows(guildId: string): boolean {
    return this.#servers.has(guildId);
  }

  of(guildId: string, userId: string): VoiceState | undefined {
    return this.#servers.get(guildId)?.get(userId);
  }

  /** Everyone in a channel but Nova. */
  peopleIn(guildId: string, channelId: string): Participant[] {
    return [...this.#servers.get(guildId)?.values() ?? []]
      .filter((state) => state.channel_id === channelId && state.user_id !== this.selfId)
      .map(participantOf);
  }

  /** Whether a person is in a channel. Bots do not count, or two would keep each other there for ever. */
  isOccupied(guildId: string, channelId: string): boolean {
    return this.peopleIn(guildId, channelId).some(({ isBot }) => !isBot);
  }

  /** Replaces what is known of a member who is in a channel, since their roles decide what they may ask. */
  updateMember(guildId: string, userId: string, changes: Partial<APIGuildMember>): void {
    const state = this.of(guildId, userId);
    if (state?.member) state.member = { ...state.member, ...changes };
  }

  onGatewayEvent({ t: name, d: data }: GatewayDispatchPayload, shard: Shard): void {
    switch (name) {
      case Dispatch.Ready:
        return this.#servers.forEach((_, guildId) => shard.has(guildId) && this.#servers.delete(guildId));
      case Dispatch.GuildDelete:
        return void this.#servers.delete(data.id);
      case Dispatch.GuildCreate: {
        if (data.unavailable) return;
        // Here a state has no member. Discord lists the members who are in voice channels beside the states.
        const members = new Map(data.members.map((member) => [member.user.id, member]));
        const states = data.voice_states.map((state) => ({ ...state, member: members.get(state.user_id) }));
        return void this.#servers.set(data.id, new Map(states.map((state) => [state.user_id, state])));
      }
      case Dispatch.GuildMemberUpdate: {
        const { roles, nick, communication_disabled_until } = data;
        return this.updateMember(data.guild_id, data.user.id, { roles, nick, communication_disabled_until });
      }
      case Dispatch.VoiceStateUpdate: {
        const states = this.#servers.get(data.guild_id ?? "");
        if (!data.channel_id) return void states?.delete(data.user_id);
        states?.set(data.user_id, { ...data, member: data.member ?? states.get(data.user_id)?.member });
      }
    }
  }
}

function participantOf({ user_id: id, member }: VoiceState): Participant {
  const name = member?.nick ?? member?.user.global_name ?? member?.user.username ?? id;
  return { id, name, isBot: member?.user.bot === true, roles: member?.roles ?? [] };
}

import { MEMBERSHIP } from "../../../api/membership.ts";
import type { CallPlayer, CallPlayers } from "../../../api/services/call_players.ts";
import type { Calls } from "../calls/calls.ts";
import type { LiveCall } from "../calls/live_call.ts";
import type { VoiceStates } from "../calls/voice_states.ts";
import type { VoiceContext } from "../settings/context.ts";
import { enterFor } from "./requests.ts";

/** What other features can do with the calls: play music in them. */
export function callPlayers(context: VoiceContext, calls: Calls): CallPlayers {
  const players = new WeakMap<LiveCall, CallPlayer>();
  const playerOf = (call: LiveCall): CallPlayer =>
    players.getOrInsertComputed(call, () => playerFor(context, calls.gateway.states, call));
  return {
    get all() {
      return calls.all.map(playerOf);
    },
    isInChannel(userId, guildId) {
      const { states } = calls.gateway;
      return (guildId ? [guildId] : states.guildIds).some((id) => states.of(id, userId));
    },
    join: async (actor, guildId) => playerOf((await enterFor(context, calls, { actor, guildId })).call),
  };
}

function playerFor({ clock, owner, services }: VoiceContext, states: VoiceStates, call: LiveCall): CallPlayer {
  return {
    guildId: call.guildId,
    channelId: call.channelId,
    signal: call.signal,
    get whyUnheard() {
      const { mute, suppress } = call.ownState ?? {};
      if (mute) return "A moderator has muted me.";
      if (!call.access.maySpeak) return `I lack Speak in <#${call.channelId}>.`;
      return suppress ? "I am in the audience until a moderator invites me to speak." : undefined;
    },
    get people() {
      return call.people;
    },
    actorOf(userId) {
      const { member, channel_id } = states.of(call.guildId, userId) ?? {};
      if (channel_id !== call.channelId) return undefined;
      return userId === owner.id ? owner : member && services.get(MEMBERSHIP)?.personOf(call.guildId, member);
    },
    onDepart: (listener) => call.on("depart", ({ id }) => listener(id)),
    onControl: (listener) => call.on("musicControl", listener),
    async play(pcm, { signal, onStart }) {
      const { streamMusic } = await import("../calls/music.ts");
      call.musicUntil = Infinity;
      try {
        await streamMusic(pcm, { output: call, clock, signal: AbortSignal.any([signal, call.signal]), onStart });
      } finally {
        call.musicUntil = clock.now();
      }
    },
  };
}

import type { Details, Scope } from "../../../host/listener/scope.ts";
import { toolsFor } from "../chat/turn_tools.ts";
import { memoryFileOf } from "../../features/memory/memory_file.ts";
import { scopeOf } from "../access/admission.ts";
import type { Parts } from "./parts.ts";

/** What the listener says of itself, for `status` and the status tools. */
export function detailsOf(parts: Parts): Details {
  const { nova, listening, connection } = parts;
  return {
    common: {
      botName: nova.self.username,
      ownerUserId: nova.ownerId,
      ownerName: nova.ownerName,
      gateway: connection.status,
      timings: nova.statistics.timings,
      uncertainDeliveries: nova.outbox.uncertain(),
    },
    places: Object.fromEntries(listening.scopes.map((scope) => [scope.place, describe(scope, parts)])),
  };
}

function describe(scope: Scope, { nova, listening, queue }: Parts): Details["places"][string] {
  const { plan } = nova;
  const { place, mode, guildId } = scope;
  const channelId = place === "dms" ? listening.directChannelId : guildId && place;
  const { agent, model, effort, tier, paused } = nova.settings.of(scope, channelId ?? place);
  const backend = plan.agents.backEnds[agent]?.backend;
  const warm = [...queue.conversations].filter(([id, one]) => scopeOf(id, one.guildId, listening) === scope);
  return {
    guildId,
    channelId,
    ...listening.names.get(place),
    mode,
    backend,
    model,
    reasoningEffort: effort ?? (backend === "openai" ? undefined : "low"),
    serviceTier: backend === "codex" ? tier ?? "priority" : undefined,
    watchedGuildCount: place === "servers" ? listening.guildIds.size : undefined,
    memoryFile: channelId && memoryFileOf(nova, { channelId, guildId }).path,
    conversation: { warm: warm.length, ...warm.at(-1)?.[1].records.findLast(({ usage }) => usage)?.usage },
    capabilities: {
      tools: toolsFor(nova, { isDirect: place === "dms", agent }).map(({ name }) => name),
      voiceBackend: plan.voice.backend,
    },
    ...Object.assign({}, ...nova.features.map((feature) => feature.describe?.(place))),
    statistics: { ...nova.statistics.of(place), ...queue.load(place), paused, mode },
  };
}

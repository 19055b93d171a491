import { coverageOf, type ServerCoverage } from "../../../../archive/coverage.ts";
import { ArchiveFile } from "../../../../archive/file.ts";
import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import { archiveFolder } from "../../../../host/folders.ts";
import { listenPolicy, type Policy } from "../../../../host/sandbox/policy.ts";
import { messageOf } from "../../../../host/user_error.ts";
import { exactText } from "../../../core/approvals/proposal.ts";
import { commandsOf } from "../../../core/commands/registry.ts";
import { channelsWithMemory, memoryFileOf } from "../../memory/memory_file.ts";
import type { Nova } from "../../../core/environment.ts";
import type { Schedule } from "../../schedules/schedule.ts";
import { describe } from "../../schedules/wording.ts";
import { asOwnersText, withPlaces } from "../places.ts";
import { give, type Visit } from "../../../api/dashboard.ts";

type Placed<Item> = (Item & { channelId: string; place: string })[];

export interface NovaData {
  approvals: {
    id: string;
    summary: string;
    exactly?: string;
    options?: string[];
    channelId?: string;
    createdAt: number;
  }[];
  deliveries: Placed<{ id: string; at: string }>;
  schedules: (Schedule & { words: string; halted: boolean })[];
  /** Undefined while it is off. */
  sessions?: Placed<{ title: string; seat: string; state: string }>;
  memories: Placed<{ text?: string; version?: string; error?: string }>;
  archive?: { servers: (ServerCoverage & { name: string })[]; error?: string };
  policy: Policy;
}

export async function loadNova(visit: Visit): Promise<NovaData> {
  const { nova, approvals } = visit;
  const channelId = await nova.directChannelId();
  /** What a command lists, or `undefined` if it is off. */
  const listOf = async <Item>(name: string, field: string): Promise<Item[] | undefined> => {
    const command = commandsOf(nova).find((one) => one.name === name);
    return command && (await give(command, { channelId }, visit)).data?.[field] as Item[] | undefined;
  };
  const schedules = await Promise.all(
    ["reminder", "alert", "digest"].map((kind) => listOf<Schedule & { halted: boolean }>(kind, "schedules")),
  );
  const sessions = await listOf<{ channelId: string; title: string; seat: string; state: string }>(
    "code sessions",
    "sessions",
  );
  return {
    approvals: await Promise.all(
      approvals.pending().map(async (proposal) => ({
        id: proposal.id,
        summary: await asOwnersText(nova, proposal.summary),
        exactly: exactText(proposal),
        options: proposal.question?.options,
        channelId: proposal.question?.channelId,
        createdAt: proposal.createdAt,
      })),
    ),
    deliveries: await withPlaces(nova, nova.outbox.uncertain()),
    schedules: await Promise.all(
      schedules.flatMap((some) => some ?? []).map(async (one) => ({
        ...one,
        words: await asOwnersText(nova, describe(one)),
      })),
    ),
    sessions: sessions && await withPlaces(nova, sessions),
    memories: await withPlaces(nova, memoriesOf(nova, channelId)),
    archive: await archiveOf(nova),
    policy: listenPolicy(nova.plan),
  };
}

/** The DM's, and that of each channel that has one. */
function memoriesOf(nova: Nova, directId: string): Omit<NovaData["memories"][number], "place">[] {
  return [directId, ...channelsWithMemory(nova)].map((channelId) => {
    // Only whether it is in a server matters for its path.
    const memory = memoryFileOf(nova, { channelId, guildId: channelId === directId ? undefined : "any" });
    try {
      return { channelId, ...memory.whole() };
    } catch (error) {
      return { channelId, error: messageOf(error) };
    }
  });
}

async function archiveOf({ plan: { configuration: { settings, folders } }, bot }: Nova): Promise<NovaData["archive"]> {
  if (!settings.archive) return undefined;
  try {
    using file = ArchiveFile.forReading(archiveFolder(folders));
    const named = coverageOf(file, settings.archive).map(async (server) => (
      { ...server, name: (await bot.cached.server(server.guildId).catch(ignoreFailure))?.name ?? server.guildId }
    ));
    return { servers: await Promise.all(named) };
  } catch (error) {
    return { servers: [], error: messageOf(error) };
  }
}

import { LRUCache } from "lru-cache";
import type { UsageWindow } from "../../../agents/mod.ts";
import { Discord } from "../../../gateway/discord.ts";
import { isText } from "../../../gateway/protocol/channel.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { abortable } from "../../../host/wait.ts";
import { isOwner } from "../../api/actor.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { PageRequest } from "../../api/dashboard.ts";
import { messagesOf } from "../../api/turns.ts";
import type { SelectOption } from "../../api/views/forms.tsx";
import { placeName, withPlaces } from "../../api/views/owner_text.ts";
import { MAX_BARS } from "./chart.tsx";
import { presenceOf } from "./presence.ts";

const [IGNORED_SHOWN, SERVERS_LISTED] = [8, 10];
const USAGE_TIMEOUT_MS = 2000;
const LOOKUPS_TTL_MS = 60_000;
export const WIDE_SCOPES: Record<string, string> = { dms: "Your direct messages", servers: "Mentions in every server" };

interface BotSummary {
  accountId: string;
  name?: string;
  servers: number;
  error?: string;
  isListening: boolean;
}

/** The part of the overview that costs requests to Discord or to the model's provider. */
interface Lookups {
  bots: BotSummary[];
  usage: UsageWindow[];
  channels: SelectOption[];
}

/** The overview is fetched every few seconds, so its lookups are kept for a minute. */
const lookups = new LRUCache<FeatureContext, Promise<Lookups>>({ max: 1, ttl: LOOKUPS_TTL_MS });

function cachedLookups(context: FeatureContext): Promise<Lookups> {
  const cached = lookups.get(context);
  if (cached) return cached;
  const loading = Promise.all([botsOf(context), usageOf(context), channelsOf(context)])
    .then(([bots, usage, channels]) => ({ bots, usage, channels }));
  lookups.set(context, loading);
  return loading;
}

async function botsOf({ discord: { accounts, bot: own } }: FeatureContext): Promise<BotSummary[]> {
  const found = await new Discord(accounts, own.signal).discover();
  return Promise.all(found.map(async ({ bot, servers, error }) => ({
    accountId: bot.accountId,
    name: error ? undefined : (await bot.cached.self().catch(ignoreFailure))?.username,
    servers: servers.length,
    error: error?.message,
    isListening: bot.accountId === own.accountId,
  })));
}

function usageOf({ models }: FeatureContext): Promise<UsageWindow[]> {
  return abortable(models.agent(models.plan.usual.agent).usage(), AbortSignal.timeout(USAGE_TIMEOUT_MS)).catch(
    () => [],
  );
}

async function channelsOf({ discord: { bot } }: FeatureContext): Promise<SelectOption[]> {
  const servers = await bot.cached.withShortTimeout.servers().catch(ignoreFailure) ?? [];
  const lists = await Promise.all(
    servers.slice(0, SERVERS_LISTED).map(async (server) =>
      (await bot.cached.withShortTimeout.channels(server.id).catch(ignoreFailure) ?? []).filter(isText).map((
        { id, name },
      ) => ({
        id,
        name: `#${name} in ${server.name}`,
      }))
    ),
  );
  return lists.flat();
}

export async function loadOverview({ context }: PageRequest) {
  const [{ startedAt, restarts, lastReload }, lookedUp] = await Promise.all([
    context.listener.history(),
    cachedLookups(context),
  ]);
  const { gateway, counts, turns, answerTimes, timings, unanswered } = context.listener.activity();
  const scopes = context.scopes.all.map(async ({ place, mode }) => {
    const { answered = 0, errors = 0, lastError = null } = counts[place] ?? {};
    return { place, mode, name: WIDE_SCOPES[place] ?? await placeName(context, place), answered, errors, lastError };
  });
  const liveTurns = turns.map(({ request, isRunning, model, toolCalls }) => ({
    id: request.id,
    channelId: request.audience.channelId,
    isRunning,
    asker: isOwner(request.actor) ? undefined : messagesOf(request)[0]?.author.username,
    model,
    tools: toolCalls,
  }));
  return {
    startedAt,
    restarts,
    lastReload,
    ...lookedUp,
    gateway,
    scopes: await Promise.all(scopes),
    turns: await withPlaces(context, liveTurns),
    times: answerTimes.slice(-MAX_BARS),
    timings,
    ignored: await withPlaces(context, unanswered.slice(0, IGNORED_SHOWN)),
    presence: presenceOf(context) ?? { status: "online", text: "" },
  };
}

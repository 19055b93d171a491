import { Discord } from "../../../gateway/discord.ts";
import { uniqueById } from "../../../gateway/protocol/snowflake.ts";
import type { ChatDependencies } from "./dependencies.ts";

const MAX_SERVERS = 20;
/** Whoever runs a server chooses its name, so the model gets enough to know it by, and too little for a sentence. */
const NAME_LIMITS = { words: 3, characters: 32 };
/** A list that takes longer is in the cache for a later turn. */
const MAX_WAIT_MS = 1500;

/** The fields of a prompt that say which servers the owner's DM can read. */
export interface ReadableServers {
  /** Their names, by ID. */
  servers: Record<string, string>;
  /** "unknown" if a bot's list could not be read, or only in part. */
  serversLeftOut?: number | "unknown";
}

/** If there are too many, those where Nova was asked something come first. Undefined if Discord does not say in time. */
export async function readableServers(
  { accounts, signal, inbox, clock }: ChatDependencies,
): Promise<ReadableServers | undefined> {
  const late = Promise.withResolvers<void>();
  using _ = clock.after(MAX_WAIT_MS, late.resolve);
  const discord = new Discord(accounts, signal);
  const listing = discord.bots().map(async ({ accountId, account: { serverList } }) => {
    // Asking Discord for a sharded bot's servers takes seconds, so those of the shards that have connected will do.
    if (serverList) return [{ servers: serverList.servers, error: undefined, isComplete: serverList.isComplete }];
    return (await discord.discover({ accountId })).map((one) => ({ ...one, isComplete: !one.error }));
  });
  const found = (await Promise.race([Promise.all(listing), late.promise]))?.flat();
  if (!found || found.every(({ error }) => error)) return undefined;
  const all = uniqueById(found.flatMap(({ servers }) => servers));
  const usedIds = new Set(all.length > MAX_SERVERS ? inbox.watched().map(({ guildId }) => guildId) : []);
  const shown = all.sort((a, b) => Number(usedIds.has(b.id)) - Number(usedIds.has(a.id))).slice(0, MAX_SERVERS);
  return {
    servers: Object.fromEntries(shown.map(({ id, name }) => [id, shortName(name)])),
    serversLeftOut: found.some(({ isComplete }) => !isComplete) ? "unknown" : all.length - shown.length || undefined,
  };
}

function shortName(name: string): string {
  const words = name.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}'’+#]*/gu) ?? [name];
  return [...words.slice(0, NAME_LIMITS.words).join(" ")].slice(0, NAME_LIMITS.characters).join("");
}

import type { APIUser } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import { growingTo } from "../host/cache_limit.ts";
import type { Configuration } from "../host/configuration.ts";
import type { Credential } from "../host/credentials.ts";
import type { Log } from "../host/log.ts";
import { redactorFor } from "../host/redact.ts";
import { Allowlist } from "./allowlist.ts";
import { DiscordError } from "./protocol/errors.ts";
import { Requester } from "./rest/requester.ts";
import type { TransportOptions } from "./rest/transport.ts";

const CACHE_TTL_MS = 5 * 60_000;

/** One configured bot's state that lasts between calls: its caches and its REST client. */
export class Account {
  /** Recently fetched servers, channels, roles and users. Messages and errors are never cached. */
  readonly cache = new LRUCache<string, object>({ ...growingTo(5000), ttl: CACHE_TTL_MS });
  /** Set by a connection that has several shards, and keeps it current. */
  serverList?: { readonly isComplete: boolean; readonly servers: { id: string; name: string; icon: string | null }[] };
  /** The authors of recently read messages, so that a name in one result can be used in the next call. */
  readonly authors = new LRUCache<string, { guildId?: string; user: APIUser }>({
    ...growingTo(5000),
    ttl: 60 * 60_000,
  });
  readonly id: string;
  readonly expectedGuildIds: string[];
  readonly #requester: Requester | DiscordError;

  constructor(
    credential: Credential,
    shared: Omit<TransportOptions, "accountId" | "token">,
    readonly allowlist?: Allowlist,
  ) {
    const accountId = this.id = credential.id;
    this.expectedGuildIds = credential.expectedGuildIds.filter((id) => allowlist?.has(id) ?? true);
    this.#requester = "token" in credential
      ? new Requester({ accountId, token: credential.token, ...shared })
      : new DiscordError("unauthorized", credential.problem, { accountId });
  }

  get requester(): Requester {
    if (this.#requester instanceof DiscordError) throw this.#requester;
    return this.#requester;
  }
}

/** Every configured bot, and the state that they share. */
export interface Accounts {
  all: Account[];
  /** Maps a channel or server ID to the ID of the account that last worked there. */
  routes: LRUCache<string, string>;
  /** Maps a server ID and a channel name, as an earlier write gave it, to the channel ID that it resolved to. */
  writeTargets: LRUCache<string, string>;
  allowlist?: Allowlist;
  /** `ownerId` from nova.json. If it is unset, the owner is whoever owns the bot's application. */
  ownerId?: string;
}

export function openAccounts({ credentials, apiUrl, settings }: Configuration, log: Log): Accounts {
  const allowlist = settings.allowedServers && new Allowlist(settings.allowedServers, apiUrl);
  const shared = { apiUrl, log, redact: redactorFor(credentials) };
  return {
    all: credentials.map((credential) => new Account(credential, shared, allowlist)),
    routes: new LRUCache(growingTo(10_000)),
    writeTargets: new LRUCache({ max: 1000 }),
    allowlist,
    ownerId: settings.ownerId,
  };
}

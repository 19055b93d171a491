import type { APIUser } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { Configuration } from "../host/configuration.ts";
import type { Credential } from "../host/credentials.ts";
import type { Log } from "../host/log.ts";
import { redactorFor } from "../host/redact.ts";
import { Allowlist } from "./allowlist.ts";
import { DiscordError } from "./protocol/errors.ts";
import { Requester } from "./rest/requester.ts";
import type { TransportOptions } from "./rest/transport.ts";

const CACHE_TTL_MS = 5 * 60_000;

/** What lasts between calls for one configured bot. */
export class Account {
  /** Servers, channels, roles and people as last seen. Never messages, and never a failure. */
  readonly cache = new LRUCache<string, object>({ max: 5000, ttl: CACHE_TTL_MS });
  /** Who wrote the messages that were read, so that the names in a result can be used in the next call. */
  readonly authors = new LRUCache<string, { guildId?: string; user: APIUser }>({ max: 5000, ttl: 60 * 60_000 });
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

/** Every configured bot, and which of them last worked where. */
export interface Accounts {
  all: Account[];
  /** From a channel's or a server's ID to an account's. */
  routes: LRUCache<string, string>;
  /** From a server's ID and a channel's name, as a write gave it, to the ID of the channel that it meant. */
  writeTargets: LRUCache<string, string>;
  allowlist?: Allowlist;
  /** From nova.json. Without it, the owner is whoever owns the bot. */
  ownerId?: string;
}

export function openAccounts({ credentials, apiUrl, settings }: Configuration, log: Log): Accounts {
  const allowlist = settings.allowedServers && new Allowlist(settings.allowedServers, apiUrl);
  const shared = { apiUrl, log, redact: redactorFor(credentials) };
  return {
    all: credentials.map((credential) => new Account(credential, shared, allowlist)),
    routes: new LRUCache({ max: 10_000 }),
    writeTargets: new LRUCache({ max: 1000 }),
    allowlist,
    ownerId: settings.ownerId,
  };
}

import type { DatabaseSync } from "node:sqlite";
import { isDeepStrictEqual } from "node:util";
import { type APIGuild, GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { isTimedOut } from "../../../gateway/moderation/members.ts";
import { permissionsOf, type RoleHolder } from "../../../gateway/protocol/permissions.ts";
import { type ServerSettings, serverSettingsSchema } from "../../../host/community_settings.ts";
import type { Plan } from "../../../host/listener/plan.ts";
import { validate } from "../../../host/validate.ts";
import type { Heard } from "../../api/turns.ts";
import { Allowance } from "./allowance.ts";
import { Elevations } from "./elevations.ts";
import { isAtLeast, type Person, rankOf } from "../../api/actor.ts";
import { RequestThreads } from "./request_threads.ts";

type Roles = Pick<APIGuild, "id" | "owner_id" | "roles">;

/** The servers under `community`: their settings, and where each person stands there. No answer costs a request. */
export class Community {
  readonly elevations: Elevations;
  readonly threads: RequestThreads;
  readonly allowance = new Allowance();
  readonly #settings = new Map<string, ServerSettings>();
  readonly #guilds = new Map<string, Roles>();
  readonly #watchers: ((guildId: string) => unknown)[] = [];

  constructor(private readonly database: DatabaseSync, private readonly plan: Plan, private readonly ownerId: string) {
    this.elevations = new Elevations(database);
    this.threads = new RequestThreads(database);
    for (const guildId of Object.keys(plan.configuration.settings.community ?? {})) {
      this.#settings.set(guildId, this.#merge(guildId, this.changesOf(guildId)));
    }
  }

  get guildIds(): string[] {
    return [...this.#settings.keys()];
  }

  /** Undefined unless nova.json names that server. */
  of(guildId: string | undefined): ServerSettings | undefined {
    return this.#settings.get(guildId ?? "");
  }

  /** What commands have changed, which comes before nova.json. A null has unset what is written there. */
  changesOf(guildId: string): Record<string, unknown> {
    const row = this.database.prepare("SELECT changes FROM community_settings WHERE guild_id = ?").get(guildId);
    return JSON.parse(`${row?.changes ?? "{}"}`);
  }

  /** A change to `undefined` goes back to nova.json. A wrong value is a `UserError`, and changes nothing. */
  change(guildId: string, changes: Record<string, unknown>): void {
    const all = JSON.parse(JSON.stringify({ ...this.changesOf(guildId), ...changes }));
    const [settings, written] = [this.#merge(guildId, all), this.#merge(guildId, {})];
    // One that is put back as it was follows nova.json again.
    const differing = Object.entries(all).filter(([key]) =>
      !isDeepStrictEqual(Reflect.get(settings, key), Reflect.get(written, key))
    );
    const json = JSON.stringify(Object.fromEntries(differing));
    this.database.prepare("INSERT OR REPLACE INTO community_settings VALUES (?, ?)").run(guildId, json);
    this.#settings.set(guildId, settings);
    for (const watcher of this.#watchers) watcher(guildId);
  }

  onChange(watcher: (guildId: string) => unknown): void {
    this.#watchers.push(watcher);
  }

  /** Undefined outside a community server. */
  personOf(guildId: string | undefined, holder: RoleHolder): Person | undefined {
    const settings = this.of(guildId);
    if (!guildId || !settings) return undefined;
    const { user: { id }, roles } = holder;
    const guild = this.#guilds.get(guildId);
    const rank = rankOf({ id, roles, permissions: guild ? permissionsOf(holder, guild) : 0n }, guildId, settings);
    const isElevated = settings.chat !== "off" && isAtLeast(rank.level, "member") && this.elevations.has(guildId, id);
    return { id, guildId, roles, ...rank, isElevated, isTimedOut: isTimedOut(holder), isOwner: id === this.ownerId };
  }

  /** The author, if they may chat. A listed bot is a guest, whatever its roles. */
  askerOf(
    { guild_id: guildId, author, member }: Pick<Heard, "guild_id" | "member"> & {
      author: { id: string; bot?: boolean };
    },
  ): Person | undefined {
    const settings = this.of(guildId);
    if (!settings || settings.chat === "off" || !member || (author.bot && !settings.bots.includes(author.id))) {
      return undefined;
    }
    const person = this.personOf(guildId, { ...member, user: author });
    if (person && author.bot) {
      return { ...person, level: "guest", staffPermissions: 0n, isElevated: false, isBot: true };
    }
    return person && isAtLeast(person.level, "guest") ? person : undefined;
  }

  isAlwaysOn(guildId: string | undefined, channelId: string): boolean {
    const { chat = "off", alwaysOnChannels = [] } = this.of(guildId) ?? {};
    return chat !== "off" && (alwaysOnChannels.includes(channelId) || this.threads.has(channelId));
  }

  /** A new session may not have described this server yet. */
  async learn(bot: Bot, guildId: string): Promise<void> {
    if (!this.#guilds.has(guildId)) this.#learn(await bot.server(guildId));
  }

  hear({ t: name, d: data }: GatewayDispatchPayload): void {
    if (name === Dispatch.MessageCreate) return this.allowance.hear(data);
    if (name === Dispatch.GuildCreate || name === Dispatch.GuildUpdate) return this.#learn(data);
    if (name !== Dispatch.GuildRoleCreate && name !== Dispatch.GuildRoleUpdate && name !== Dispatch.GuildRoleDelete) {
      return;
    }
    const guild = this.#guilds.get(data.guild_id);
    const [id, added] = "role" in data ? [data.role.id, [data.role]] : [data.role_id, []];
    if (guild) guild.roles = [...guild.roles.filter((role) => role.id !== id), ...added];
  }

  #learn({ id, owner_id, roles }: Roles): void {
    if (roles && this.#settings.has(id)) this.#guilds.set(id, { id, owner_id, roles });
  }

  #merge(guildId: string, changes: Record<string, unknown>): ServerSettings {
    const all = Object.entries({ ...this.plan.configuration.settings.community?.[guildId], ...changes })
      .filter(([key, value]) => key in serverSettingsSchema.shape && value !== null);
    return validate(serverSettingsSchema, Object.fromEntries(all), "That setting");
  }
}

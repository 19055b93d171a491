import { type APIGuild, GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { permissionsOf, type RoleHolder } from "../../../gateway/protocol/permissions.ts";
import type { CommunityContext } from "./context.ts";

type RolesOfServer = Pick<APIGuild, "id" | "owner_id" | "roles">;

/** The roles of each community server, kept current from the Gateway so that judging a message costs no request. */
export class ServerRoles {
  readonly #servers = new Map<string, RolesOfServer>();

  constructor(private readonly context: CommunityContext) {}

  /** Someone's permissions in the whole server. They have none until its roles are known. */
  permissionsOf(holder: RoleHolder, guildId: string): bigint {
    const server = this.#servers.get(guildId);
    return server ? permissionsOf(holder, server) : 0n;
  }

  /** Asks Discord for a server that the Gateway has not described yet. */
  async load(guildId: string): Promise<void> {
    if (!this.#servers.has(guildId)) this.#keep(await this.context.discord.bot.server(guildId));
  }

  onGatewayEvent({ t: name, d: data }: GatewayDispatchPayload): void {
    switch (name) {
      case Dispatch.GuildCreate:
      case Dispatch.GuildUpdate:
        return this.#keep(data);
      case Dispatch.GuildRoleCreate:
      case Dispatch.GuildRoleUpdate:
        return this.#replaceRole(data.guild_id, data.role.id, [data.role]);
      case Dispatch.GuildRoleDelete:
        return this.#replaceRole(data.guild_id, data.role_id, []);
    }
  }

  /** A server that is unavailable comes without its roles. */
  #keep({ id, owner_id, roles }: RolesOfServer): void {
    if (roles && this.context.servers.settingsOf(id)) this.#servers.set(id, { id, owner_id, roles });
  }

  #replaceRole(guildId: string, roleId: string, replacement: APIGuild["roles"]): void {
    const server = this.#servers.get(guildId);
    if (server) server.roles = [...server.roles.filter(({ id }) => id !== roleId), ...replacement];
  }
}

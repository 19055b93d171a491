import { unlessMissing } from "../../api/views/missing.ts";
import type { SpendingContext } from "./caps.ts";

export async function serverName(context: SpendingContext, guildId: string): Promise<string> {
  const servers = await unlessMissing(context, "servers", () => context.discord.bot.cached.withShortTimeout.servers());
  return servers?.find(({ id }) => id === guildId)?.name ?? `Unknown server ${guildId}`;
}

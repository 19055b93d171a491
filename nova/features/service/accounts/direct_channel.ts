import { asDiscordError, isRetryable } from "../../../../gateway/protocol/errors.ts";
import type { ServiceContext } from "../settings/context.ts";

/** Undefined if Discord refuses, so that one wrong ID holds up nobody else's notice. */
export async function directChannelOf(
  { discord: { bot }, log }: ServiceContext,
  userId: string,
): Promise<string | undefined> {
  try {
    return (await bot.openDirectChannel(userId, "open a DM with one of the staff or a customer")).id;
  } catch (error) {
    if (isRetryable(asDiscordError(error))) throw error;
    log.warn("one of the service's staff or customers cannot be sent a DM", { userId });
  }
}

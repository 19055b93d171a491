import { asDiscordError } from "../../../../gateway/protocol/errors.ts";
import type { FormAction } from "../../../api/dashboard.ts";
import type { ServiceContext } from "../settings/context.ts";
import type { Portal } from "./portal.ts";

/**
 * Wraps a form whose `guildId` registers a server. Registering shows a server's use to the customer and can stop its
 * paid work, so staff may not do that to every server, and the owner is told when they do.
 */
export function registeringServer({ context, accounts }: Portal, action: FormAction): FormAction {
  return {
    ...action,
    async run(form, request) {
      const guildId = form.guildId?.trim() ?? "";
      const isNew = /^\d{17,20}$/.test(guildId) && !accounts.ofServer(guildId);
      if (!isNew || request.userId === context.owner.id) return await action.run(form, request);
      const refusal = await whyNotForStaff(context, guildId);
      if (refusal) return { ok: false, text: "", errors: { guildId: refusal } };
      const result = await action.run(form, request);
      const account = result.ok ? accounts.ofServer(guildId) : undefined;
      if (account) {
        context.messenger.notifications.add(`server registered ${crypto.randomUUID()}`, {
          text: `<@${request.userId}> registered the server ${guildId} to the customer \`${account.id}\`.`,
          isBackground: true,
        });
      }
      return result;
    },
  };
}

/** A server that the bot has not joined is allowed, since a customer often orders first. */
async function whyNotForStaff(
  { discord: { bot }, servers, owner }: ServiceContext,
  guildId: string,
): Promise<string | undefined> {
  const server = await bot.cached.server(guildId).catch((error) =>
    ["not_found", "forbidden"].includes(asDiscordError(error).kind) ? undefined : Promise.reject(error)
  );
  if (!server) return undefined;
  if (server.owner_id === owner.id) return "That server is Nova's owner's, so only they can register it.";
  if (servers.ids.includes(guildId)) return undefined;
  return "Ask Nova's owner to list that server under `community` in nova.json first, or to register it.";
}

import { ApplicationIntegrationType } from "discord-api-types/v10";
import { userView } from "./user.ts";

/** The fields that mark a message as the answer to an interaction. */
export function interactionReplyView(reply) {
  const { bot, original } = reply.interaction;
  return {
    webhook_id: bot.id,
    application_id: bot.id,
    interaction_metadata: {
      ...metadataView(reply.interaction),
      original_response_message_id: original === reply ? undefined : original?.id,
    },
  };
}

/** `trigger` is the interaction that opened a modal. */
function metadataView({ id, type, name, user, channel, message, target, trigger }) {
  return {
    id,
    type,
    name,
    user: userView(user),
    authorizing_integration_owners: installationView(channel),
    interacted_message_id: message?.id,
    target_message_id: target?.id,
    triggering_interaction_metadata: trigger && metadataView(trigger),
  };
}

/** The server that installed the application, which in a DM with its bot is given as "0". */
export function installationView({ guild }) {
  return { [ApplicationIntegrationType.GuildInstall]: guild?.id ?? "0" };
}

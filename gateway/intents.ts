import { ApplicationFlags as Flags } from "discord-api-types/v10";
import type { Bot } from "./bot.ts";
import { ignoreFailure } from "./protocol/errors.ts";

const INTENTS = {
  "Message Content": {
    flags: Flags.GatewayMessageContent | Flags.GatewayMessageContentLimited,
    effect: "Discord blanks the text, embeds and files of most messages and refuses to search",
  },
  "Server Members": {
    flags: Flags.GatewayGuildMembers | Flags.GatewayGuildMembersLimited,
    effect: "Discord does not list members (discord_find_members still works)",
  },
};

export async function hasIntent(bot: Bot, intent: keyof typeof INTENTS): Promise<boolean> {
  return Boolean((await bot.application()).flags & INTENTS[intent].flags);
}

/** If a privileged intent is off, returns a warning with its effect and its fix. Discord itself raises no error. */
export async function intentWarning(bot: Bot, intent: keyof typeof INTENTS): Promise<string | undefined> {
  const { flags, effect } = INTENTS[intent];
  const isOff = async (source: Bot): Promise<boolean> => {
    const application = await source.withShortTimeout.application().catch(ignoreFailure);
    return application !== undefined && !(application.flags & flags);
  };
  // A cached "off" is checked again, since the owner may have just turned the intent on.
  if (!await isOff(bot.cached) || !await isOff(bot)) return undefined;
  return `The ${intent} intent is off for the bot "${bot.accountId}", so ${effect}. ` +
    `Turn on "${intent} Intent" on the Bot page of the Discord Developer Portal.`;
}

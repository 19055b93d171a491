import { GatewayCloseCodes as Close, GatewayIntentBits as Intents } from "discord-api-types/v10";

const KNOWN = Object.values(Intents).filter(Number.isInteger).reduce((all, bit) => all | bit);

/** The close code for intents that this bot cannot have, if any. */
export function intentsRefusal(bot, intents) {
  if (!Number.isInteger(intents) || (intents & KNOWN) !== intents) return Close.InvalidIntents;
  const switchedOff = Intents.GuildPresences |
    (bot.messageContent ? 0 : Intents.MessageContent) |
    (bot.serverMembers ? 0 : Intents.GuildMembers);
  if (intents & switchedOff) return Close.DisallowedIntents;
}

import type { APIGuildMember, APIMessage } from "discord-api-types/v10";
import type { Bot } from "../../gateway/bot.ts";
import { asDiscordError } from "../../gateway/protocol/errors.ts";
import { uniqueById } from "../../gateway/protocol/snowflake.ts";
import { download } from "../../gateway/rest/download.ts";
import { repliedTo } from "../../gateway/text/message_text.ts";
import { shorten } from "../../mcp/results/size.ts";
import { decodeText } from "../../media/text.ts";
import type { Audience } from "./audience.ts";
import { joinLines } from "./wording.ts";

const MAX_PASTE_BYTES = 2 ** 20;
const MAX_PASTE_LENGTH = 60_000;

/** A message with its server and its author's roles, which the Gateway gives and REST leaves out. */
export type IncomingMessage = APIMessage & { guild_id?: string; member?: Pick<APIGuildMember, "roles"> };

export function audienceOf({ channel_id: channelId, guild_id: guildId }: IncomingMessage): Audience {
  return { channelId, guildId };
}

/** A message as it is now. Undefined if it has been deleted. */
export async function fetchMessage(
  bot: Bot,
  { channelId, guildId }: Audience,
  id: string,
): Promise<IncomingMessage | undefined> {
  const message = await bot.message(channelId, id)
    .catch((error) => asDiscordError(error).kind === "not_found" ? undefined : Promise.reject(error));
  return message && { ...message, guild_id: guildId };
}

/** Puts a long paste back into its message's text. Discord turns such a paste into a file called message.txt. */
export async function withPaste(message: APIMessage, apiUrl: string, signal: AbortSignal): Promise<APIMessage> {
  const paste = message.attachments.find(({ filename }) => filename === "message.txt");
  const text = paste && await download(paste.url, { apiUrl, maxBytes: MAX_PASTE_BYTES, signal })
    .then(({ bytes, charset }) => decodeText(bytes, { charset })).catch(() => undefined);
  if (!text) return message;
  // A paste that is cut stays listed as a file, so that the model can read on.
  const attachments = message.attachments.filter((file) => file !== paste || text.length > MAX_PASTE_LENGTH);
  return {
    ...message,
    attachments,
    content: joinLines(message.content, shorten(text, MAX_PASTE_LENGTH)),
  };
}

/** The messages that these reply to. */
export function parentsOf(messages: APIMessage[]): APIMessage[] {
  const parents = messages.flatMap((message) => repliedTo(message) && message.referenced_message || []);
  return uniqueById(parents).map(withoutOwnButtons);
}

/** A message without Nova's own buttons, which would only be noise to a model. */
export function withoutOwnButtons(message: APIMessage): APIMessage {
  return JSON.stringify(message.components ?? []).includes('"nova:') ? { ...message, components: [] } : message;
}

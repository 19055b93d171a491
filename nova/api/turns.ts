import type { APIGuildMember, APIMessage } from "discord-api-types/v10";
import type { Scope } from "../../host/listener/scope.ts";
import type { Person } from "./actor.ts";

/** A message with its server and its author's roles, which the Gateway gives and REST leaves out. */
export type Heard = APIMessage & { guild_id?: string; member?: Pick<APIGuildMember, "roles"> };

/** What one person has asked in one go. */
export interface Request {
  /** Its first message's ID, for as long as it lives. */
  id: string;
  channelId: string;
  guildId?: string;
  scope: Scope;
  /** Oldest first. */
  messages: Heard[];
  /** Otherwise Nova was only listening, and may keep silent. */
  addressed: boolean;
  again?: Again;
  /** Undefined for the owner. */
  asker?: Person;
}

/** A button has asked about earlier messages once more. Such a request has the press's ID. */
export interface Again {
  messageIds: string[];
  /** Their channel, if the answer goes to a thread of its own. */
  from?: string;
  /** For the model. */
  note?: string;
}

/** In a channel, each person has a conversation of their own, so that nothing that one has read reaches another. */
export function conversationKey({ channelId, asker }: { channelId: string; asker?: { id: string } }): string {
  return asker ? `${channelId} ${asker.id}` : channelId;
}

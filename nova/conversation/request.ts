import type { APIMessage } from "discord-api-types/v10";
import type { Scope } from "../../host/listener/scope.ts";

/** A message with its server, which the Gateway gives and REST leaves out. */
export type Heard = APIMessage & { guild_id?: string };

/** What the owner has asked in one go. */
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
}

/** A button has asked about earlier messages once more. Such a request has the press's ID. */
export interface Again {
  messageIds: string[];
  /** For the model. */
  note?: string;
}

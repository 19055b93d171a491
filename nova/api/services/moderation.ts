import { defineService } from "../service.ts";

/** What other features need of a community server's moderation. */
export interface Moderation {
  /** Whether a text has a banned word or a blocked invite. AutoMod does not check what Nova posts for someone. */
  forbids(guildId: string, text: string): boolean;
  /** Posts a notice in the server's log channel, if it has one. The same ID posts once. A failure is only logged. */
  notifyStaff(guildId: string, id: string, text: string): void;
}

export const MODERATION = defineService<Moderation>("moderation");

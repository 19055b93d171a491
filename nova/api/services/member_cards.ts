import { defineService } from "../service.ts";

/** The cards of goals, projects and constraints that members have asked Nova to keep, one in each server. */
export interface MemberCards {
  /** The whole card, for its member's eyes only. Undefined if they have not asked for one. */
  describe(guildId: string, userId: string): string | undefined;
  /** Erases the card, and learns no more until the member asks again. */
  erase(guildId: string, userId: string): void;
}

export const MEMBER_CARDS = defineService<MemberCards>("memberCards");

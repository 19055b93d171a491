import type { DatabaseSync } from "node:sqlite";
import { UserError } from "../../../host/user_error.ts";
import { principalOf } from "../../api/actor.ts";
import { screenWords } from "../../api/services/screen_words.ts";
import { MEMBER_CARDS } from "../../api/services/member_cards.ts";
import type { CommunityCommand } from "./context.ts";
import { profileKey } from "./tables.ts";

const MAX_LENGTH = 1500;

/** What people have written about themselves, for each server. No model ever writes a profile. */
export class Profiles {
  constructor(private readonly database: DatabaseSync) {}

  read(guildId: string, userId: string): string {
    const select = this.database.prepare("SELECT notes FROM profiles WHERE guild_id = ? AND user_id = ?");
    return `${select.get(guildId, userId)?.notes ?? ""}`;
  }

  write(guildId: string, userId: string, notes: string): void {
    this.database.prepare("INSERT OR REPLACE INTO profiles VALUES (?, ?, ?)").run(guildId, userId, notes);
  }

  erase(guildId: string, userId: string): void {
    this.database.prepare("DELETE FROM profiles WHERE guild_id = ? AND user_id = ?").run(guildId, userId);
  }
}

export const PROFILE_COMMANDS: CommunityCommand[] = [
  {
    name: "profile show",
    description: "Show the notes that you have given Nova, and your card",
    level: "anyone",
    run({ context, guildId, actor }) {
      const notes = new Profiles(context.store.database).read(guildId, actor.id);
      const card = context.services.get(MEMBER_CARDS)?.describe(guildId, actor.id);
      if (card) return { text: notes ? `${card}\n\nYour notes:\n>>> ${notes}` : card };
      return { text: notes ? `>>> ${notes}` : "I have no notes of yours, and I make none unless you ask me to." };
    },
  },
  {
    name: "profile set",
    description: "Tell Nova what to know about you, in place of your earlier notes",
    level: "guest",
    needsChat: true,
    options: [{ name: "notes", description: "Such as your language, or what you work on", required: true }],
    async run(call) {
      const { context, guildId, actor, given: { notes = "" } } = call;
      if (actor.kind === "owner") throw new UserError("Your notes are my memory: write `remember: <note>`.");
      if (notes.length > MAX_LENGTH) {
        throw new UserError(
          `Notes hold ${MAX_LENGTH} characters, and these have ${notes.length}. Nothing was changed.`,
        );
      }
      await screenWords(context, call, "profile set", notes);
      new Profiles(context.store.database).write(guildId, actor.id, notes);
      return { text: "Saved. I use them only when I answer you, and others can read those answers." };
    },
  },
  {
    name: "profile erase",
    description: "Erase your notes and your card",
    level: "anyone",
    run({ context, guildId, actor }) {
      new Profiles(context.store.database).erase(guildId, actor.id);
      context.services.get(MEMBER_CARDS)?.erase(guildId, actor.id);
      // A member's open conversations have been shown the notes.
      if (actor.kind === "member") {
        context.conversations.drop((other) => other.guildId === guildId && principalOf(other.actor).id === actor.id);
      }
      context.store.recordChoice(profileKey(guildId, actor.id));
      return { text: "Erased." };
    },
  },
];

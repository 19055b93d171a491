import type { DatabaseSync } from "node:sqlite";
import { UserError } from "../../../host/user_error.ts";
import type { ServerCommand } from "../../api/server_command.ts";

const MAX_LENGTH = 1500;

/** What people have written about themselves, for each server. Nothing else ever writes here. */
export class Profiles {
  constructor(private readonly database: DatabaseSync) {}

  read(guildId: string, userId: string): string {
    return `${
      this.database.prepare("SELECT notes FROM profiles WHERE guild_id = ? AND user_id = ?").get(guildId, userId)
        ?.notes ?? ""
    }`;
  }

  write(guildId: string, userId: string, notes: string): void {
    this.database.prepare("INSERT OR REPLACE INTO profiles VALUES (?, ?, ?)").run(guildId, userId, notes);
  }

  /** By default, in every server. */
  erase(userId: string, guildId: string | null = null): void {
    this.database.prepare("DELETE FROM profiles WHERE user_id = ?1 AND guild_id = coalesce(?2, guild_id)").run(
      userId,
      guildId,
    );
  }
}

export const PROFILE_COMMANDS: ServerCommand[] = [
  {
    name: "profile show",
    description: "Show the notes that you have given Nova",
    level: "anyone",
    run({ nova, guildId, person }) {
      const notes = new Profiles(nova.database).read(guildId, person.id);
      return { text: notes ? `>>> ${notes}` : "I have no notes of yours, and I make none myself." };
    },
  },
  {
    name: "profile set",
    description: "Tell Nova what to know about you, in place of your earlier notes",
    level: "guest",
    needsChat: true,
    options: [{ name: "notes", description: "Such as your language, or what you work on", required: true }],
    run({ nova, guildId, person, given: { notes = "" } }) {
      if (person.isOwner) throw new UserError("Your notes are my memory: write `remember: <note>`.");
      if (notes.length > MAX_LENGTH) {
        throw new UserError(
          `Notes hold ${MAX_LENGTH} characters, and these have ${notes.length}. Nothing was changed.`,
        );
      }
      new Profiles(nova.database).write(guildId, person.id, notes);
      return { text: "Saved. I use them only when I answer you, and others can read those answers." };
    },
  },
  {
    name: "profile erase",
    description: "Erase your notes",
    level: "anyone",
    run({ nova, guildId, person, queue }) {
      new Profiles(nova.database).erase(person.id, guildId);
      queue.dismiss(person.id, (where) => where.guildId === guildId);
      return { text: "Erased." };
    },
  },
];

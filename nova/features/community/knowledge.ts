import type { DatabaseSync } from "node:sqlite";
import { rankList, tokenise } from "../../../archive/ranking/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Meaning } from "../../api/services/embeddings.ts";

/** The name under which the vectors of the procedures are stored. */
export const PROCEDURES_LIST = "procedures";
export const MAX_TITLE_LENGTH = 100;
export const MAX_STEPS_LENGTH = 4000;
const MAX_PROCEDURES = 500;
const MAX_WAITING = 50;
const MAX_WAITING_EACH = 5;

export interface Procedure {
  id: number;
  title: string;
  steps: string;
  /** Where it was proposed. It is served only where that channel could be read, unless a moderator has lifted that. */
  channelId: string | null;
  proposerId: string | null;
  isApproved: 0 | 1;
}

/** Each server's procedures, approved or waiting. */
export class Knowledge {
  constructor(private readonly database: DatabaseSync) {}

  all(guildId: string): Procedure[] {
    return this.database.prepare(
      `SELECT id, title, steps, channel_id AS channelId, proposer_id AS proposerId, is_approved AS isApproved
      FROM procedures WHERE guild_id = ? ORDER BY id`,
    ).all(guildId) as unknown as Procedure[];
  }

  /** The approved procedures that share a word or `meaning` with the query, the best first. With no query, all of them. */
  search(guildId: string, query: string, meaning?: Meaning): Procedure[] {
    const approved = this.all(guildId).filter(({ isApproved }) => isApproved);
    if (!tokenise(query)) return approved;
    const byWords = rankList(approved, query, ({ title, steps }) => ({ title, text: steps }));
    return (meaning?.fuseList(PROCEDURES_LIST, byWords, approved, textOf) ?? byWords).map(({ item }) => item);
  }

  /** Stores a proposal and gives its number. A repeated proposal gets the number that it has already. */
  propose(guildId: string, { title, steps, channelId, proposerId }: Omit<Procedure, "id" | "isApproved">): number {
    if (!title || !steps || title.length > MAX_TITLE_LENGTH || steps.length > MAX_STEPS_LENGTH) {
      throw new UserError(
        `It needs a title of up to ${MAX_TITLE_LENGTH} characters, and steps of up to ${MAX_STEPS_LENGTH}.`,
      );
    }
    const all = this.all(guildId);
    const waiting = all.filter(({ isApproved }) => !isApproved);
    const own = waiting.filter((one) => one.proposerId === proposerId);
    const same = own.find((one) => one.title === title && one.steps === steps);
    if (same) return same.id;
    if (all.length >= MAX_PROCEDURES) {
      throw new UserError(`The knowledge base is full, at ${MAX_PROCEDURES} procedures.`);
    }
    if (waiting.length >= MAX_WAITING || own.length >= MAX_WAITING_EACH) {
      throw new UserError(
        "Too many proposals are waiting for the moderators. Try again when they have looked at those.",
      );
    }
    const insert = "INSERT INTO procedures (guild_id, title, steps, channel_id, proposer_id) VALUES (?, ?, ?, ?, ?)";
    return Number(this.database.prepare(insert).run(guildId, title, steps, channelId, proposerId).lastInsertRowid);
  }

  /** With a channel, the procedure is served only to those who can read that channel. */
  approve(id: number, channelId: string | null): void {
    this.database.prepare("UPDATE procedures SET is_approved = 1, channel_id = ? WHERE id = ?").run(channelId, id);
  }

  remove(id: number): void {
    this.database.prepare("DELETE FROM procedures WHERE id = ?").run(id);
  }
}

/** What is embedded of a procedure. */
export function textOf({ title, steps }: Procedure): string {
  return `${title}\n${steps}`;
}

/** The procedures that belong to no channel, or to one that `canRead` accepts. */
export async function readable(
  procedures: Procedure[],
  canRead: (channelId: string) => Promise<boolean>,
): Promise<Procedure[]> {
  const verdicts = new Map<string, Promise<boolean>>();
  const passed = await Promise.all(
    procedures.map(({ channelId }) => !channelId || verdicts.getOrInsertComputed(channelId, () => canRead(channelId))),
  );
  return procedures.filter((_, index) => passed[index]);
}

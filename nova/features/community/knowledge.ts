import type { DatabaseSync } from "node:sqlite";
import { tokenise } from "../../../archive/words.ts";
import { UserError } from "../../../host/user_error.ts";

export const MAX_TITLE_LENGTH = 100;
export const MAX_STEPS_LENGTH = 4000;
const MAX_PROCEDURES = 500;
const MAX_WAITING = 50;
const MAX_WAITING_EACH = 5;
/** So that "restarting" finds "restart". */
const STEM_LENGTH = 5;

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

  /** The approved ones that share a word with the query, the best first. With no query, all of them. */
  search(guildId: string, query: string): Procedure[] {
    const approved = this.all(guildId).filter(({ isApproved }) => isApproved);
    const texts = approved.map((one) => ({
      one,
      title: stemsOf(one.title),
      all: stemsOf(`${one.title} ${one.steps}`),
      score: 0,
    }));
    const wanted = stemsOf(query);
    for (const stem of wanted) {
      const having = texts.filter(({ all }) => all.has(stem));
      // A word that few of them have says the most.
      for (const text of having) text.score += (text.title.has(stem) ? 3 : 1) / having.length;
    }
    return texts.filter(({ score }) => score > 0 || wanted.size === 0).sort((a, b) => b.score - a.score).map((
      { one },
    ) => one);
  }

  /** Gives its number. The same proposal made twice is one. */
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

  approve(id: number, channelId: string | null): void {
    this.database.prepare("UPDATE procedures SET is_approved = 1, channel_id = ? WHERE id = ?").run(channelId, id);
  }

  remove(id: number): void {
    this.database.prepare("DELETE FROM procedures WHERE id = ?").run(id);
  }

  /** What was approved is the server's by now, and only loses their name. */
  forgetProposer(userId: string): void {
    this.database.prepare("DELETE FROM procedures WHERE proposer_id = ? AND NOT is_approved").run(userId);
    this.database.prepare("UPDATE procedures SET proposer_id = NULL WHERE proposer_id = ?").run(userId);
  }
}

function stemsOf(text: string): Set<string> {
  return new Set(tokenise(text).split(" ").filter(Boolean).map((word) => word.slice(0, STEM_LENGTH)));
}

/** Those that belong to no channel, or to one that passes the test. */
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

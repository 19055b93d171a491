import type { DatabaseSync, SQLInputValue } from "node:sqlite";

export const KINDS = ["goal", "project", "constraint"] as const;
export const MAX_FACTS = 20;
export const MAX_FACT_LENGTH = 200;

/** Whose card it is. A member has a separate one in each server. */
export interface CardHolder {
  guildId: string;
  userId: string;
}

export interface CardFact {
  kind: typeof KINDS[number];
  text: string;
  at: number;
  /** The channels that it was learned from. An answer may use it only if it may read them all. */
  channelIds: string[];
  /** The member's words that it was learned from. Undefined if they wrote it onto the card themselves. */
  source?: { entryId: number; quote: string; link: string };
}

export interface StoredFact extends CardFact, CardHolder {
  id: number;
}

/** The tables of members' cards. */
export class Cards {
  constructor(private readonly database: DatabaseSync) {}

  /** Whether the member has asked for a card. */
  has({ guildId, userId }: CardHolder): boolean {
    const row = this.database.prepare("SELECT 1 FROM memory_cards WHERE guild_id = ? AND user_id = ?");
    return row.get(guildId, userId) !== undefined;
  }

  create({ guildId, userId }: CardHolder): void {
    this.database.prepare("INSERT OR IGNORE INTO memory_cards VALUES (?, ?)").run(guildId, userId);
  }

  /** Oldest first. */
  factsOf({ guildId, userId }: CardHolder): StoredFact[] {
    return this.#select("guild_id = ? AND user_id = ?", guildId, userId);
  }

  learnedFrom(entryId: number): StoredFact[] {
    return this.#select("entry_id = ?", entryId);
  }

  /** On a full card, the oldest learned fact makes room. False if the member has written all of them. */
  add(holder: CardHolder, fact: CardFact): boolean {
    const facts = this.factsOf(holder);
    if (facts.length >= MAX_FACTS) {
      const oldest = facts.find(({ source }) => source);
      if (!oldest) return false;
      this.remove(oldest);
    }
    this.database.prepare("INSERT INTO memory_card_facts (guild_id, user_id, entry_id, fact) VALUES (?, ?, ?, ?)")
      .run(holder.guildId, holder.userId, fact.source?.entryId ?? null, JSON.stringify(fact));
    return true;
  }

  remove({ id }: StoredFact): void {
    this.database.prepare("DELETE FROM memory_card_facts WHERE id = ?").run(id);
  }

  #select(condition: string, ...values: SQLInputValue[]): StoredFact[] {
    return this.database.prepare(`SELECT * FROM memory_card_facts WHERE ${condition} ORDER BY id`).all(...values)
      .map(({ id, guild_id, user_id, fact }) => ({ ...JSON.parse(`${fact}`), id, guildId: guild_id, userId: user_id }));
  }
}

import type { Nova } from "../environment.ts";

/** A table of a few hundred JSON records at most, oldest first. A new owner does not inherit the last one's. */
export class Records<Item extends { id: string }> {
  constructor(
    private readonly nova: Pick<Nova, "database" | "ownerId">,
    private readonly table:
      | "proposals"
      | "schedules"
      | "research_jobs"
      | "coding_sessions"
      | "coding_turns"
      | "t3_tasks",
  ) {}

  all(): Item[] {
    return this.#select("ORDER BY rowid");
  }

  get(id: string): Item | undefined {
    return this.#select("AND id = ?", id)[0];
  }

  save(item: Item): Item {
    this.nova.database.prepare(
      `INSERT INTO ${this.table} VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record`,
    ).run(item.id, this.nova.ownerId, JSON.stringify(item));
    return item;
  }

  delete(id: string): void {
    this.nova.database.prepare(`DELETE FROM ${this.table} WHERE id = ?`).run(id);
  }

  #select(rest: string, ...values: string[]): Item[] {
    return this.nova.database.prepare(`SELECT record FROM ${this.table} WHERE owner_id = ? ${rest}`)
      .all(this.nova.ownerId, ...values).map(({ record }) => JSON.parse(`${record}`));
  }
}

import type { DatabaseSync } from "node:sqlite";

/**
 * Where the things that the owner's DM has read came from: a server's ID, `project` or `app`. It outlasts a thread
 * and a restart, because the answers that stay in the DM are shown to the next thread.
 */
export class Sources {
  constructor(private readonly database: DatabaseSync) {}

  add(source: string): void {
    if (!this.all().includes(source)) this.database.prepare("INSERT OR REPLACE INTO sources VALUES (?, 1)").run(source);
  }

  all(): string[] {
    return this.database.prepare("SELECT source FROM sources WHERE current").all().map(({ source }) => `${source}`);
  }

  reset(): void {
    this.database.exec("UPDATE sources SET current = 0");
  }

  /** The conversation has looked at what was said before a reset. */
  reachBack(): void {
    this.database.exec("UPDATE sources SET current = 1 WHERE NOT current");
  }
}

import { dirname, join } from "node:path";
import { existsSync } from "../host/lazy_node.ts";
import { removeMigrationCopy } from "../host/database_copy.ts";
import { pathIn } from "./file.ts";

/** The IDs of users or places that must not be stored. Kept in text files, so that they survive a damaged archive. */
export class ForgottenIds {
  readonly #path: string;

  /** Users stay forgotten for good. Places stay forgotten until the owner next runs a sync. */
  constructor(folder: string, kind: "users" | "places") {
    this.#path = join(folder, `forgotten-${kind}.txt`);
  }

  read(): Set<string> {
    return new Set(existsSync(this.#path) ? Deno.readTextFileSync(this.#path).match(/\d+/g) : []);
  }

  add(ids: string[]): void {
    removeMigrationCopy(pathIn(dirname(this.#path)));
    Deno.mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(this.#path, ids.map((id) => `\n${id}`).join(""), { append: true, mode: 0o600 });
  }

  clear(): void {
    if (existsSync(this.#path)) Deno.removeSync(this.#path);
  }
}

import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../peer.ts";
import { renameFile } from "../rename.ts";
import { StorageError } from "../storage.ts";
import { readUserFile } from "../user_files.ts";
import { type Scope, scopeSchema } from "./scope.ts";

/** The channels that were added from the dashboard. Their other options are those of the `listen` that restores them. */
const FILE = "scopes.json";
const fileSchema = z.array(z.pick(scopeSchema, { place: true, mode: true }));

export type RememberedScope = Pick<Scope, "place" | "mode">;

/** A file that is missing or damaged holds none. */
export function rememberedScopes(folder: string): RememberedScope[] {
  return fileSchema.safeParse(parseJson(readUserFile(join(folder, FILE)) ?? "")).data ?? [];
}

/** The DM and every server are left out, since a bare `listen` has those anyway. */
export function rememberScope(folder: string, { place, mode }: RememberedScope): void {
  if (place === "dms" || place === "servers") return;
  save(folder, [...rememberedScopes(folder).filter((one) => one.place !== place), { place, mode }]);
}

/** False if none of the places was remembered. */
export function forgetScopes(folder: string, places: string[]): boolean {
  const all = rememberedScopes(folder);
  const kept = all.filter(({ place }) => !places.includes(place));
  if (kept.length < all.length) save(folder, kept);
  return kept.length < all.length;
}

function save(folder: string, scopes: RememberedScope[]): void {
  const path = join(folder, FILE);
  try {
    Deno.writeTextFileSync(`${path}.new`, JSON.stringify(scopes), { mode: 0o600 });
    renameFile(`${path}.new`, path);
  } catch (cause) {
    throw new StorageError(folder, cause);
  }
}

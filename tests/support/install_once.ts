import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Has `install` make `name` in the temporary folder, unless `proof` exists inside it, and gives the proof's path.
 * Test files run side by side, so whichever comes second waits for the first.
 */
export function installOnce(name: string, proof: string, install: (folder: string) => void): string {
  const folder = join(tmpdir(), `discord-nova-${name}`);
  using lock = Deno.openSync(`${folder}.lock`, { create: true, write: true });
  lock.lockSync(true);
  if (!existsSync(join(folder, proof))) install(folder);
  return join(folder, proof);
}

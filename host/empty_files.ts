import type { Folders } from "./folders.ts";
import { join } from "./path.ts";
import { parseUserJson, readUserFile } from "./user_files.ts";

/** Warns of settings files that exist and hold nothing. A crash may have emptied one, and so lifted its limits. */
export function emptyFileWarnings({ settings }: Folders, credentialsFile: string): string[] {
  const json = join(settings, "nova.json");
  const warnings: string[] = [];
  if (isFileThat(json, (text) => (parseUserJson(text, json) ?? null) === null)) {
    warnings.push(
      `${json} is empty, so every setting has its default and allowedServers limits nothing. ` +
        "Restore it, or write {} in it if that is what you want.",
    );
  }
  if (isFileThat(credentialsFile, (text) => !text.trim())) {
    warnings.push(
      `${credentialsFile} is empty, so no token or limit that it had, such as DISCORD_READ_ONLY, applies. ` +
        "Restore it, or remove it if that is what you want.",
    );
  }
  return warnings;
}

/** Whether `path` is a regular file whose text passes `test`. A pipe is skipped, since it can be read only once. */
function isFileThat(path: string, test: (text: string) => boolean): boolean {
  try {
    return Deno.statSync(path).isFile && test(readUserFile(path) ?? "");
  } catch {
    return false;
  }
}

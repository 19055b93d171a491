import { join } from "node:path";
import { readUserFile } from "../../../host/user_files.ts";
import persona from "../../../instructions/nova/persona.md" with { type: "text" };
import rules from "../../../instructions/nova/rules.md" with { type: "text" };
import writing from "../../../instructions/nova/writing.md" with { type: "text" };

/**
 * Reads the character and rules of the owner's model. The owner's `nova/*.md` replace the built-in files of the same
 * name, or follow them. A chosen `character` replaces any persona.md.
 */
export function readInstructions(ownersFolder: string | undefined, character: string | undefined): string {
  const texts = new Map([["persona.md", persona], ["rules.md", rules], ["writing.md", writing]]);
  const folder = ownersFolder && join(ownersFolder, "nova");
  for (const name of folder ? markdownFiles(folder) : []) texts.set(name, readUserFile(join(folder ?? "", name)) ?? "");
  if (character) texts.set("persona.md", character);
  return [...texts.values()].map((text) => text.trim()).filter(Boolean).join("\n\n");
}

function markdownFiles(folder: string): string[] {
  try {
    return [...Deno.readDirSync(folder)].map(({ name }) => name).filter((name) => /^[^.].*\.md$/.test(name)).sort();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return [];
    throw error;
  }
}

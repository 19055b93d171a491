import type { DatabaseSync } from "node:sqlite";
import type { LaterChoices } from "../../../api/store.ts";

/** The key of the owner's choice to remove a rule. */
export const ruleKey = (id: string): string => `rule ${id}`;

export function repeatRuleRemovals(database: DatabaseSync, later: LaterChoices): number {
  const ids = database.prepare("SELECT id FROM coding_rules").all().map(({ id }) => `${id}`)
    .filter((id) => later.has(ruleKey(id)));
  for (const id of ids) database.prepare("DELETE FROM coding_rules WHERE id = ?").run(id);
  return ids.length;
}

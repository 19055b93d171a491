import type { DatabaseSync } from "node:sqlite";
import { isDeepStrictEqual } from "node:util";
import { inTransaction } from "../../../host/database.ts";
import type { AgentsPlan } from "../../../host/listener/agent_plan.ts";
import { sha256 } from "../../api/digest.ts";

type Row = Record<string, unknown>;
type Rename = (name: string) => string;

/** By table, the column that can name a back end, and its text after a renaming. */
const COLUMNS: Record<string, [column: string, renamed: (row: Row, rename: Rename) => string]> = {
  conversation_settings: ["changes", ({ changes }, rename) => inJson(changes, rename)],
  preferences: ["record", ({ record }, rename) => inJson(record, rename)],
  model_offers: ["record", ({ record }, rename) => inJson(record, rename)],
  // Deeper in a payload are arguments, which must stay as the owner was shown them.
  proposals: ["record", ({ record }, rename) => inJson(record, rename, "payload")],
  usage_limits: ["choice", ({ choice }, rename) => `${choice}`.replace(/^\w+(?=:)/, rename)],
  buttons: ["value", ({ command, value }, rename) => {
    const hasLabel = /^(?:fallback \S+|model|set model) \w+:/.test(`${command} ${value}`);
    return hasLabel ? `${value}`.replace(/\w+(?=:)/, rename) : `${value}`;
  }],
  inactive_rows: ["row", ({ table_name: table, row }, rename) => {
    const [fields, [column, renamed] = []] = [JSON.parse(`${row}`), COLUMNS[`${table}`]];
    return column && renamed ? JSON.stringify({ ...fields, [column]: renamed(fields, rename) }) : `${row}`;
  }],
};

/** Whether a stored choice has this in place of a back end's name, because its service has left nova.json. */
export const isAbsentService = (name: string): boolean => /^service_[\da-f]{16}$/.test(name);

/**
 * Keeps each stored choice of model with its service. A name such as `openai2` comes from the order in nova.json, so the
 * choices are renamed when the names come to mean other services. While a service is absent, its choices hold its ID,
 * which is no back end's name. Choices from before names were recorded mean what the names mean now.
 */
export function followServices(database: DatabaseSync, backEnds: AgentsPlan["backEnds"]): void {
  const now = serviceIds(backEnds);
  const rows = database.prepare("SELECT * FROM back_ends").all();
  const before = new Map(rows.map(({ name, service }) => [`${name}`, `${service}`]));
  if (isDeepStrictEqual(before, now)) return;
  inTransaction(database, () => {
    // It takes two steps, so that two names can swap in a column whose values are unique.
    renameAll(database, before);
    renameAll(database, new Map([...now].map(([name, service]) => [service, name])));
    database.exec("DELETE FROM back_ends");
    for (const entry of now) database.prepare("INSERT INTO back_ends VALUES (?, ?)").run(...entry);
  });
}

/** By name, an ID of each back end's address or login folder. A new key leaves it the same service. */
function serviceIds(backEnds: AgentsPlan["backEnds"]): Map<string, string> {
  const places: string[] = [];
  return new Map(
    Object.entries(backEnds).map(([name, plan]) => {
      const place = plan.backend === "openai"
        ? plan.baseUrl
        : `${plan.backend} ${plan.environment[plan.backend === "codex" ? "CODEX_HOME" : "CLAUDE_CONFIG_DIR"] ?? ""}`;
      places.push(place);
      const { length } = places.filter((one) => one === place);
      return [name, `service_${sha256(`${length} ${place}`).slice(0, 16)}`];
    }),
  );
}

function renameAll(database: DatabaseSync, names: Map<string, string>): void {
  for (const [table, [column, renamed]] of Object.entries(COLUMNS)) {
    const update = database.prepare(`UPDATE OR REPLACE ${table} SET ${column} = ? WHERE rowid = ?`);
    for (const row of database.prepare(`SELECT rowid AS row_number, * FROM ${table}`).all()) {
      const text = renamed(row, (name) => names.get(name) ?? name);
      if (text !== row[column]) update.run(text, Number(row.row_number));
    }
  }
}

/** Renames the back end of each choice of model in a JSON text, or only of one under `onlyKey`. */
function inJson(text: unknown, rename: Rename, onlyKey?: string): string {
  return JSON.stringify(
    JSON.parse(`${text}`),
    (key, value) =>
      key === (onlyKey ?? key) && typeof value?.agent === "string" && typeof value.model === "string"
        ? { ...value, agent: rename(value.agent) }
        : value,
  );
}

import type { FeatureContext } from "../../api/context.ts";
import { unlessMissing } from "../../api/views/missing.ts";
import { saveName } from "./record_names.ts";

/** Each name that was not recorded costs a request. Those found are stored, so the next report gets further. */
const MAX_LOOKUPS = 30;
const WITHOUT_ID = { server: "Not in a server", person: "No one in particular" };

/** By ID, a name for each of these servers or people. No two are the same. */
export async function namesOf(
  context: FeatureContext,
  what: "server" | "person",
  ids: string[],
): Promise<Map<string, string>> {
  const stored = context.store.database
    .prepare("SELECT id, name FROM usage_names WHERE id IN (SELECT value FROM json_each(?))").all(JSON.stringify(ids));
  const names = new Map(stored.map(({ id, name }) => [`${id}`, `${name}`])).set("", WITHOUT_ID[what]);
  if (what === "person") names.set(context.owner.id, context.owner.name);

  const missing = [...new Set(ids)].filter((id) => !names.has(id));
  const bot = missing.length > 0 && context.discord.bot.cached.withShortTimeout;
  await Promise.all(missing.map(async (id, index) => {
    const name = bot && index < MAX_LOOKUPS && await unlessMissing(
      context,
      `${what} ${id}`,
      async () => what === "server" ? (await bot.server(id)).name : (await bot.user(id)).username,
    );
    if (name) saveName(context, id, name);
    names.set(id, name || `Unknown ${what} ${id}`);
  }));

  const namesakes = Map.groupBy(names.values(), (name) => name);
  return new Map(
    names.entries().map(([id, name]) => [id, id && namesakes.get(name)?.[1] ? `${name} (…${id.slice(-4)})` : name]),
  );
}

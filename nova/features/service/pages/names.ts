import { lookUp } from "../../../api/views/owner_text.ts";
import type { ServiceContext } from "../settings/context.ts";

/** Each name can cost a request. Any past this many is shown by its ID. */
const MAX_LOOKUPS = 50;

/** Names by ID, without those that Discord does not give. Pass only IDs whose names the reader may know. */
export async function namesOf(
  context: ServiceContext,
  kind: "user" | "server",
  ids: (string | undefined)[],
): Promise<Record<string, string>> {
  const wanted = [...new Set(ids)].flatMap((id) => id || []).slice(0, MAX_LOOKUPS);
  const found = await Promise.all(wanted.map((id) => lookUp(context, kind, id)));
  return Object.fromEntries(found.flatMap((one) => one ? [[one.id, "username" in one ? one.username : one.name]] : []));
}

import { EMBEDDINGS } from "../../api/services/embeddings.ts";
import type { CommunityContext } from "./context.ts";
import { Knowledge, type Procedure, PROCEDURES_LIST, textOf } from "./knowledge.ts";

/** Has the approved procedures embedded, if `memory.embeddings` is set. */
export function embedProcedures({ services, servers, store }: CommunityContext): void {
  const approved = (): Procedure[] => servers.ids.flatMap((id) => new Knowledge(store.database).search(id, ""));
  services.get(EMBEDDINGS)?.follow(PROCEDURES_LIST, () => approved().map(textOf));
}

/** Call it when a procedure has been approved or removed. */
export function refreshProcedures({ services }: CommunityContext): void {
  services.get(EMBEDDINGS)?.refresh(PROCEDURES_LIST);
}

/** Searches by words, and by meaning if that is on. The caller must keep to those that are `readable`. */
export async function searchProcedures(
  { services, store }: CommunityContext,
  guildId: string,
  query: string,
): Promise<Procedure[]> {
  const meaning = await services.get(EMBEDDINGS)?.meaningOf(query);
  return new Knowledge(store.database).search(guildId, query, meaning);
}

import { RankedList, RELEVANT, tokenise } from "../../../../archive/ranking/mod.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { EMBEDDINGS } from "../../../api/services/embeddings.ts";
import type { Store } from "../../../api/store.ts";
import { type ChannelTest, type Entry, Knowledge, readable } from "./entries.ts";

/** The name under which the entries' vectors are stored. */
const VECTOR_LIST = "procedures";
/** The relevance of one word in a question of four. */
const RELATED = 0.45;

export interface Match extends Entry {
  /** `close` covers the question, `loose` may bear on it, and `faint` shares little more than a word. */
  fit: "close" | "loose" | "faint";
}

/** One server's approved entries, by their numbers. Making one costs far more than a search. */
interface Index {
  /** The entries and versions that it was made from. */
  signature: string;
  whole: RankedList<number>;
  titles: RankedList<number>;
}

const indexes = new WeakMap<Store, Map<string, Index>>();

/** Has the approved entries embedded, if `memory.embeddings` is set. */
export function embedEntries({ services, servers, store }: FeatureContext): void {
  const knowledge = new Knowledge(store.database);
  services.get(EMBEDDINGS)?.follow(VECTOR_LIST, () => servers.ids.flatMap((id) => knowledge.approved(id)).map(textOf));
}

/** Call it when an approved entry has come, changed or gone. */
export function refreshVectors({ services }: FeatureContext): void {
  services.get(EMBEDDINGS)?.refresh(VECTOR_LIST);
}

/** The approved entries that `canRead` allows and that share a word or a meaning with the query, the best first. */
export async function searchEntries(
  { services, store }: FeatureContext,
  guildId: string,
  query: string,
  canRead: ChannelTest,
): Promise<Match[]> {
  const meaning = await services.get(EMBEDDINGS)?.meaningOf(query, { guildId, feature: "community" });
  const approved = new Knowledge(store.database).approved(guildId);
  if (!tokenise(query)) return readable(approved.map((entry) => ({ ...entry, fit: "faint" })), canRead);

  const { whole, titles } = indexOf(store, guildId, approved);
  const byId = new Map(approved.map((entry) => [entry.id, entry]));
  const byWords = whole.rank(query).flatMap((hit) => {
    const item = byId.get(hit.item);
    return item ? [{ ...hit, item }] : [];
  });
  const inTitle = new Set(titles.rank(query).filter(({ relevance }) => relevance >= RELATED).map(({ item }) => item));
  const ranked = meaning?.fuseList(VECTOR_LIST, byWords, approved, textOf) ?? byWords;
  const matches = ranked.map(({ item, relevance }): Match => ({
    ...item,
    fit: relevance >= RELEVANT || inTitle.has(item.id) ? "close" : relevance >= RELATED ? "loose" : "faint",
  }));
  return readable(matches, canRead);
}

function indexOf(store: Store, guildId: string, approved: Entry[]): Index {
  const byServer = indexes.getOrInsertComputed(store, () => new Map());
  const signature = approved.map(({ id, version }) => `${id}.${version}`).join();
  const kept = byServer.get(guildId);
  if (kept?.signature === signature) return kept;
  const ids = approved.map(({ id }) => id);
  const texts = new Map(approved.map(({ id, title, steps }) => [id, { title, text: steps }]));
  const index = {
    signature,
    whole: new RankedList(ids, (id) => texts.get(id) ?? { text: "" }),
    titles: new RankedList(ids, (id) => ({ text: texts.get(id)?.title ?? "" })),
  };
  byServer.set(guildId, index);
  return index;
}

/** What is embedded of an entry. */
function textOf({ title, steps }: Entry): string {
  return `${title}\n${steps}`;
}

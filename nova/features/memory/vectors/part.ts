import type { MemoryContext } from "../api/part.ts";
import type { Log } from "../log/log.ts";
import type { Notebook } from "../notes/notebook.ts";
import { NOTES_LIST } from "./tables.ts";
import { Vectors } from "./vectors.ts";

/** Search by meaning. This module is loaded only while `memory.embeddings` is set. */
export function vectorsPart(context: MemoryContext, log: Log, notebook: Notebook): Vectors | undefined {
  const { embeddings } = context.settings;
  if (!embeddings) return undefined;
  const vectors = new Vectors(context, embeddings, log);
  vectors.follow(NOTES_LIST, () => notebook.readAll().flatMap(({ notes }) => notes.map(({ text }) => text)));
  // Later, since the notebook is in the middle of reading or writing a file.
  notebook.onChange(() => context.clock.after(0, () => vectors.refresh(NOTES_LIST)));
  return vectors;
}

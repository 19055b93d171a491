import type { PromptContext } from "../../../api/prompt.ts";

const idsByContext = new WeakMap<object, Set<number>>();

/** The IDs of the log entries that the model has in its context. A part of memory that shows one adds it here. */
export function shownEntryIds({ modelContext }: Pick<PromptContext, "modelContext">): Set<number> {
  return idsByContext.getOrInsertComputed(modelContext, () => new Set());
}

/** The one ranked search: it takes a whole question, and serves the archive, the log, notes and procedures. */
export type { Lookup } from "./candidates.ts";
export { formsOf } from "./forms.ts";
export { RankedList, rankList } from "./list.ts";
export type { ListEntry } from "./list.ts";
export type { Period } from "./period.ts";
export { readQuestion } from "./question.ts";
export { IN_PERIOD, RELEVANT } from "./score.ts";
export type { IndexedDocument, Ranked } from "./score.ts";
export { rankTable } from "./table.ts";
export type { Table, TableOptions } from "./table.ts";
export { indexTerms } from "./terms.ts";
export { tokenise } from "./tokens.ts";

import { compareIds } from "../../../../gateway/protocol/snowflake.ts";
import type { Cursor } from "../definition/schedule.ts";

const MAX_SEEN = 250;

/** Moves a cursor up to `settledId`, and further if `seenIds` would otherwise pass its limit. It never moves back. */
export function advance({ afterId, seenIds }: Cursor, reportedIds: string[], settledId: string): Cursor {
  const reported = [...seenIds, ...reportedIds].sort(compareIds);
  const newAfterId = newestId(afterId, settledId, reported.at(-MAX_SEEN - 1) ?? afterId);
  return { afterId: newAfterId, seenIds: reported.filter((id) => compareIds(id, newAfterId) > 0) };
}

export function newestId(...ids: string[]): string {
  return ids.reduce((newest, id) => compareIds(id, newest) > 0 ? id : newest, "0");
}

import { UserError } from "../../../host/user_error.ts";
import { HttpError, type PageRequest } from "../../api/dashboard.ts";
import { usageCsv } from "./csv.ts";
import { namesOf } from "./names.ts";
import { type Ranking, rankingsOf, type ReportRow, selectionFrom, type Timeline, timelineOf } from "./report.ts";
import { dimensionNamed } from "./request.ts";
import type { Selection } from "./totals.ts";

const ROWS = 10;
/** The `server` of an address that asks for what is outside servers. */
export const NO_SERVER = "none";

export interface PageData extends Selection, Timeline {
  timeZone: string;
  serverName?: string;
  /** Why the period that was asked for is not the one shown. */
  problem?: string;
  rankings: { by: Ranking; rows: ReportRow[] }[];
}

function serverIn({ query: { server } }: PageRequest): string | undefined {
  if (server === NO_SERVER) return "";
  if (server && !/^\d{17,20}$/.test(server)) throw new HttpError(404, "There is no such server.");
  return server || undefined;
}

function selectionIn(request: PageRequest): { selection: Selection; problem?: string } {
  const { context, query: { period = "" } } = request;
  try {
    return { selection: selectionFrom(context, period, serverIn(request)) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { selection: selectionFrom(context, "", serverIn(request)), problem: error.message };
  }
}

export async function loadPage(request: PageRequest): Promise<PageData> {
  const { context } = request;
  const { selection, selection: { guildId }, problem } = selectionIn(request);
  const timeline = timelineOf(context, selection);
  const rankings = await rankingsOf(context, selection, { total: timeline.total, limit: ROWS });
  const serverName = guildId === undefined ? undefined : (await namesOf(context, "server", [guildId])).get(guildId);
  return { ...selection, ...timeline, timeZone: context.host.timeZone, serverName, problem, rankings };
}

export function loadCsv(request: PageRequest): Promise<{ name: string; text: string }> {
  const { selection, problem } = selectionIn(request);
  const by = dimensionNamed(request.query.by);
  if (problem) throw new HttpError(404, problem);
  if (request.query.by && !by) throw new HttpError(404, "There is no such table.");
  return usageCsv(request.context, selection, by);
}

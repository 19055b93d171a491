import { UserError } from "../../../host/user_error.ts";
import type { CommandCall, Reply } from "../../api/command.ts";
import type { FeatureContext } from "../../api/context.ts";
import { plainText } from "../../api/plain_text.ts";
import { DASHBOARD_LINKS } from "../../api/services/dashboard_links.ts";
import { usageCsv } from "./csv.ts";
import { describePeriod } from "./period.ts";
import { measureOf } from "./measure.ts";
import { rankingOf, rankingsOf, type ReportRow, selectionFrom, type Timeline, timelineOf } from "./report.ts";
import { readRequest } from "./request.ts";
import type { Dimension, Selection } from "./totals.ts";
import { counted, describeCost, describeUse, remarksOn, warningOn } from "./wording.ts";

const IN_OVERVIEW = { steps: 7, rows: 3 };
const IN_ONE_TABLE = { steps: 31, rows: 12 };
const BAR_WIDTH = 10;
/** The least that a bot may upload anywhere is 10 MiB. */
const MAX_FILE_BYTES = 8 * 1024 * 1024;

export async function usageReply({ context, value, fields }: CommandCall): Promise<Reply> {
  const wantsFile = /^(true|yes)$/i.test(`${fields.csv}`);
  const { period, by, isCsv } = readRequest(
    [value, fields.period, fields.by && `by ${fields.by}`, wantsFile && "csv"].filter(Boolean).join(" "),
  );
  const selection = selectionFrom(context, period);
  const timeline = timelineOf(context, selection, by === "day" || by === "month" ? by : undefined);
  const { total } = timeline;
  const title = `**Usage, ${describePeriod(selection)}** (${context.host.timeZone})`;
  if (total.calls === 0) return { text: `${title}\nNo model or service was used.` };

  const warning = warningOn(total);
  const summary = [
    title,
    `Cost: **${describeCost(total)}**, for ${
      [counted(total.calls, "call"), describeUse(total)].filter(Boolean).join(", ")
    }.`,
    ...warning ? [`⚠️ ${warning}`] : [],
  ];
  if (isCsv) return { text: summary.join("\n"), file: await fileFor(context, selection, by) };
  const link = await context.services.get(DASHBOARD_LINKS)?.linkTo("/usage");
  return {
    text: [
      ...summary,
      ...await tablesFor(context, selection, timeline, by),
      ...remarksOn(total).map((remark) => `-# ${remark}`),
      ...by
        ? []
        : ["-# Also: `nova usage last month`, `nova usage by model`, `nova usage csv`" + (link ? `, <${link}>` : "")],
    ].join("\n"),
  };
}

async function fileFor(context: FeatureContext, selection: Selection, by?: Dimension): Promise<Reply["file"]> {
  const file = await usageCsv(context, selection, by);
  if (new TextEncoder().encode(file.text).length <= MAX_FILE_BYTES) return file;
  throw new UserError("That file is too large for Discord. Ask for a shorter period, or get it from the dashboard.");
}

async function tablesFor(
  context: FeatureContext,
  selection: Selection,
  timeline: Timeline,
  by?: Dimension,
): Promise<string[]> {
  const { total } = timeline;
  if (by === "day" || by === "month") return chart(timeline, IN_ONE_TABLE.steps);
  if (by) {
    const rows = await rankingOf(context, by, selection, { total, limit: IN_ONE_TABLE.rows });
    return [`**By ${by}**`, ...rows.map((row) => line(row, [counted(row.calls, "call"), describeUse(row)]))];
  }
  const rankings = await rankingsOf(context, selection, { total, limit: IN_OVERVIEW.rows });
  const tokensIfUnpaid = (row: ReportRow): string[] => row.cost === 0 ? [describeUse(row)] : [];
  return [
    ...timeline.rows.length > 1 ? chart(timeline, IN_OVERVIEW.steps) : [],
    // An owner who is Nova's only user needs no table of people or servers.
    ...rankings.filter(({ rows: [first, second] }) => second || (first?.id !== "" && first?.id !== context.owner.id))
      .flatMap(({ by, rows }) => [`**By ${by}**`, ...rows.map((row) => line(row, tokensIfUnpaid(row)))]),
  ];
}

function line(row: ReportRow, details: string[]): string {
  return `- ${plainText(row.name)} · ${[`**${describeCost(row)}**`, ...details].filter(Boolean).join(", ")}`;
}

/** The latest days or months as bars, narrow enough for a phone. */
function chart({ step, rows, total }: Timeline, most: number): string[] {
  const shown = rows.slice(-most);
  const { name: measure, of, format } = measureOf(total);
  const top = Math.max(...shown.map(of), 1);
  const width = Math.max(...shown.map(({ name }) => name.length));
  const bars = shown.map((row) => {
    const bar = "█".repeat(Math.ceil(BAR_WIDTH * of(row) / top)).padEnd(BAR_WIDTH);
    const amount = measure === "Cost" ? describeCost(row) : `${format(of(row))} ${measure.toLowerCase()}`;
    return `${row.name.padStart(width)} ${bar} ${row.calls === 0 ? "-" : amount}`;
  });
  return [`**By ${step}**${shown.length < rows.length ? ` (the last ${shown.length})` : ""}`, "```", ...bars, "```"];
}

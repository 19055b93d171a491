import { isId } from "../../../gateway/protocol/snowflake.ts";
import { plainText } from "../../api/plain_text.ts";
import { countOf } from "../../api/wording.ts";

/** The fields that a step's description may use, from any tool's arguments or result. */
interface StepFields {
  query?: string;
  searches?: { query?: string }[];
  channelIds?: string[];
  url?: string;
  file?: string;
  filename?: string;
  channel?: { name?: string | null };
  totalResults?: number;
  uniqueMessages?: number;
  messageCount?: number;
  search?: { totalResults?: number };
  matches?: unknown[];
  tickets?: unknown[];
}

/**
 * Describes a tool call for people, as in "Looked for 'release' in #planning: 12 matches". With no `result`, describes
 * it as under way.
 */
export function describeStep(tool: string, input: StepFields, result?: StepFields): string {
  const [looking, reading] = result ? ["Looked", "Read"] : ["Looking", "Reading"];
  const queries = [input, ...Array.isArray(input.searches) ? input.searches : []].flatMap((one) =>
    one?.query ? [`'${plainText(one.query)}'`] : []
  );
  const places = (Array.isArray(input.channelIds) ? input.channelIds : []).slice(0, 3).map(channelLabel);
  const where = places.length > 0 ? ` in ${places.join(", ")}` : "";
  const counted = (count: number | undefined, one: string, many: string): string =>
    !result ? "…" : count === undefined ? "" : `: ${countOf(count, one, many)}`;

  if (/search|research/.test(tool)) {
    const count = result?.totalResults ?? result?.uniqueMessages ?? result?.search?.totalResults ??
      result?.matches?.length;
    const scope = tool === "project_search" ? " in the project" : where;
    return `${looking} for ${queries.slice(0, 3).join(", ") || "messages"}${scope}${
      counted(count, "match", "matches")
    }`;
  }
  if (tool === "discord_read_activity") {
    return `${reading} recent activity${where}${counted(result?.messageCount, "message", "messages")}`;
  }
  if (tool === "discord_list_tickets") {
    return `${looking} through tickets${counted(result?.tickets?.length, "found", "found")}`;
  }
  const end = result ? "" : "…";
  if (tool === "discord_list_unanswered") return `${looking} for unanswered messages${end}`;
  const listed = /_(?:list|find)_(\w+)$/.exec(tool)?.[1];
  if (listed) return `${looking} up ${listed === "expressions" ? "emoji" : listed}${end}`;
  const subject = (tool === "web_read_link" ? URL.parse(`${input.url}`)?.hostname : undefined) ?? result?.filename ??
    input.file ??
    (result?.channel?.name && `#${result.channel.name}`);
  return `${reading} ${subject ? plainText(subject) : SUBJECTS[tool] ?? "messages"}${end}`;
}

/** A channel's mention if `reference` is an ID, otherwise `#name`. */
function channelLabel(reference: string): string {
  const digits = `${reference}`.replace(/\D/g, "");
  return /^(<#)?\d+>?$/.test(reference) && isId(digits) ? `<#${digits}>` : `#${plainText(reference).replace(/^#/, "")}`;
}

/** What each tool reads, for a call that names no file, site or channel. */
const SUBJECTS: Record<string, string> = {
  discord_activity_stats: "the counts of messages",
  discord_fetch_attachment: "an image",
  discord_read_pdf: "a PDF",
  discord_read_attachment: "a file",
  discord_user_info: "a profile",
  project_list: "the list of projects",
  read_tool_result: "further",
  web_read_link: "a link",
};

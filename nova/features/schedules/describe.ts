import { plainText } from "../../api/plain_text.ts";
import { describeRule } from "./describe_rule.ts";
import type { ScheduleDefinition, Watch } from "./schedule.ts";

const NAMES_SHOWN = 3;

/** A time as a tag that Discord shows in the reader's own zone. */
export const timestampTag = (ms: number): string => `<t:${Math.floor(ms / 1000)}:F>`;

/** Describes a schedule in one line. Text from the owner or the model is escaped. */
export function describeSchedule(definition: ScheduleDefinition): string {
  const often = describeRule(definition);
  const until = definition.expiresAt ? `, until ${timestampTag(definition.expiresAt)}` : "";
  if (definition.kind === "digest") return `digest of ${describeWatch(definition)}, ${often}${until}`;
  const words = `"${plainText(definition.content, 80)}"`;
  if (definition.kind === "reminder") return `reminder ${words}${often && `, ${often}`}${until}`;
  const { condition, repeat } = definition;
  const subject = condition.type === "app" ? plainText(condition.tool) : describeWatch(condition);
  return `alert ${words} on ${subject}, checked ${often}, ${
    repeat ? "for every match" : "for the first match"
  }${until}`;
}

export function describeWatch({ query, authorIds, channelIds, serverName }: Watch): string {
  if (serverName) return `all that I can read in ${plainText(serverName)}`;
  const some = (ids: string[], sigil: string): string =>
    ids.slice(0, NAMES_SHOWN).map((id) => `<${sigil}${id}>`).join(", ") +
    (ids.length > NAMES_SHOWN ? ` and ${ids.length - NAMES_SHOWN} more` : "");
  return [
    query ? `"${plainText(query)}"` : "messages",
    authorIds.length > 0 && `from ${some(authorIds, "@")}`,
    channelIds.length > 0 && `in ${some(channelIds, "#")}`,
  ].filter(Boolean).join(" ");
}

import { plainText } from "../../../api/plain_text.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { listSome } from "../../../api/wording.ts";
import { describeRule } from "../times/describe_rule.ts";
import { nextAfter } from "../../../../gateway/time/future/recurrence.ts";
import type { Schedule, ScheduleDefinition, Watch } from "./schedule.ts";

const NAMES_SHOWN = 3;

/** Describes a schedule in one line. Text from the owner or the model is escaped. */
export function describeSchedule(definition: ScheduleDefinition): string {
  const often = describeRule(definition);
  const until = definition.expiresAt ? `, until ${timestampTag(definition.expiresAt)}` : "";
  if (definition.kind === "digest") return `digest of ${describeWatch(definition)}, ${often}${until}`;
  const words = `"${plainText(definition.content, 80)}"`;
  if (definition.kind === "reminder" || definition.kind === "prompt") {
    const where = definition.destination ? ` for <#${definition.destination.channelId}>` : "";
    const kind = definition.kind === "prompt" ? "scheduled prompt" : "reminder";
    return `${kind} ${words}${where}${often && `, ${often}`}${until}`;
  }
  const { condition, repeat } = definition;
  const subject = condition.type === "app" ? plainText(condition.tool) : describeWatch(condition);
  return `alert ${words} on ${subject}, checked ${often}, ${
    repeat ? "for every match" : "for the first match"
  }${until}`;
}

/** What a reminder or a scheduled prompt will do and when. It reads on from "I will", and its text follows it. */
export function describeEffect(
  definition: ScheduleDefinition & { kind: "reminder" | "prompt" },
  ownersZone: string,
): string {
  const { kind, destination, runAt, expiresAt } = definition;
  const channel = destination && `<#${destination.channelId}>`;
  const action = kind === "reminder"
    ? channel ? `post this reminder in ${channel}` : "remind you"
    : channel
    ? `run this prompt and post its answer in ${channel}`
    : "run this prompt and send you its answer";
  const often = describeRule(definition).replace(` (${plainText(ownersZone)})`, "");
  const firstAt = nextAfter(definition, runAt - 1) ?? runAt;
  const first = `${timestampTag(firstAt)} (${timestampTag(firstAt, "R")})`;
  const when = often ? `${often}${expiresAt ? ` until ${timestampTag(expiresAt)}` : ""}, starting` : "on";
  return `${action} ${when} ${first}.`;
}

/** A scheduled prompt's latest runs, a line each, with a line break before every one. */
export function describeRuns({ runs = [] }: Schedule): string {
  const outcomes = { answered: "answered", silent: "had nothing to say", failed: "failed", stopped: "was stopped" };
  return runs.map(({ at, outcome, ms = 0, error = "" }) => {
    const what = outcome === "interrupted"
      ? "has not finished"
      : `${outcomes[outcome]}, after ${Math.round(ms / 1000)} s`;
    return `\n- ${timestampTag(at, "f")} ${what}. ${error}`.trimEnd();
  }).join("");
}

export function describeWatch({ query, authorIds, channelIds, serverName }: Watch): string {
  if (serverName) return `all that I can read in ${plainText(serverName)}`;
  const some = (ids: string[], sigil: string): string => listSome(ids.map((id) => `<${sigil}${id}>`), NAMES_SHOWN);
  return [
    query ? `"${plainText(query)}"` : "messages",
    authorIds.length > 0 && `from ${some(authorIds, "@")}`,
    channelIds.length > 0 && `in ${some(channelIds, "#")}`,
  ].filter(Boolean).join(" ");
}

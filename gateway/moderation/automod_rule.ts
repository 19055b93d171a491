import { isDeepStrictEqual } from "node:util";
import type { APIAutoModerationRule as Rule } from "discord-api-types/v10";

/** The fields of an AutoMod rule that Nova's settings decide. */
export type RuleSettings = Pick<Rule, "enabled" | "trigger_metadata" | "actions" | "exempt_roles">;

export function sameSettings(a: RuleSettings, b: RuleSettings): boolean {
  return isDeepStrictEqual(comparable(a), comparable(b));
}

/** Returns a rule's settings in a form that ignores what Discord fills in or reorders when it stores them. */
function comparable({ enabled, trigger_metadata: metadata, actions, exempt_roles }: RuleSettings): unknown[] {
  return [
    enabled,
    new Set(metadata.keyword_filter),
    new Set(metadata.regex_patterns),
    metadata.mention_total_limit,
    new Set(actions.map(({ type, metadata }) => `${type} ${metadata?.channel_id}`)),
    new Set(exempt_roles),
  ];
}

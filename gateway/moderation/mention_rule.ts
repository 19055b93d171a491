// A Community server always has one mention rule, which can be changed but not deleted, and no room for a second.
// https://github.com/discord/discord-api-docs/issues/6174
import { type APIAutoModerationRule as Rule, AutoModerationActionType as Action } from "discord-api-types/v10";
import { type RuleSettings, sameSettings } from "./automod_rule.ts";

export const MENTION_RULE_NAME = "Nova: mention floods";
const MAX_NAME_LENGTH = 100;

/** The ID, in every server, of Discord's default rule. That rule cannot be edited: creating a new rule replaces it. */
const DEFAULT_RULE_ID = "1030554520465440818";
const DEFAULT_RULE = {
  name: "Block Mention Spam",
  enabled: true,
  trigger_metadata: { mention_total_limit: 20 },
  actions: [{ type: Action.BlockMessage }],
  exempt_roles: [],
};

/** The suffix on someone else's rule name while it has Nova's limit. Tells the staff why, and Nova what to restore. */
const NOVA_LIMIT_SUFFIX = / \(limit set by Nova; was (\d+)(, off)?\)$/;

export interface RuleChange {
  method: "POST" | "PATCH";
  body: Partial<Rule>;
}

export function hasNovaLimit({ name }: Rule): boolean {
  return NOVA_LIMIT_SUFFIX.test(name);
}

/** Returns the request that gives the undeletable rule the `wanted` settings or, with none, its earlier ones. */
export function changeMentionRule(rule: Rule, wanted: RuleSettings | undefined, botId: string): RuleChange | undefined {
  // Discord replaces the metadata whole, and the metadata also holds the server's raid protection.
  const keepingMetadata = (settings: RuleSettings): RuleSettings => ({
    ...settings,
    trigger_metadata: { ...rule.trigger_metadata, ...settings.trigger_metadata },
  });
  const own = wanted && { ...keepingMetadata(wanted), name: MENTION_RULE_NAME };
  if (rule.id === DEFAULT_RULE_ID) return own && { method: "POST", body: own };

  const isInUse = rule.name === MENTION_RULE_NAME;
  const wasReset = rule.name === DEFAULT_RULE.name && sameSettings(rule, DEFAULT_RULE);
  if (rule.creator_id !== botId || !(isInUse || wasReset)) return changeOthersRule(rule, wanted);
  if (!own) return isInUse ? { method: "PATCH", body: keepingMetadata(DEFAULT_RULE) } : undefined;
  return isInUse && sameSettings(rule, own) ? undefined : { method: "PATCH", body: own };
}

/** Changes only the limit and `enabled` of a rule that the staff made. Both can be restored. */
function changeOthersRule(rule: Rule, wanted: RuleSettings | undefined): RuleChange | undefined {
  const { name, enabled, trigger_metadata: metadata } = rule;
  const [suffix, earlierLimit, wasOff] = NOVA_LIMIT_SUFFIX.exec(name) ?? [];
  const change = (name: string, enabled: boolean, limit: number | undefined): RuleChange => ({
    method: "PATCH",
    body: { name, enabled, trigger_metadata: { ...metadata, mention_total_limit: limit } },
  });
  if (!wanted) return suffix ? change(name.replace(NOVA_LIMIT_SUFFIX, ""), !wasOff, Number(earlierLimit)) : undefined;

  const limit = wanted.trigger_metadata.mention_total_limit;
  if (enabled && metadata.mention_total_limit === limit) return undefined;
  const note = suffix ? "" : ` (limit set by Nova; was ${metadata.mention_total_limit}${enabled ? "" : ", off"})`;
  return change(name.slice(0, MAX_NAME_LENGTH - note.length).toWellFormed() + note, true, limit);
}

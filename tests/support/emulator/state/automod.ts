// Which messages an AutoMod rule stops. Discord's own word lists and its spam model are secret, so they stop none.
import { AutoModerationActionType as Action, AutoModerationRuleTriggerType as Trigger } from "discord-api-types/v10";
import { findMentions } from "./mentions.ts";
import { rustRegex } from "./rust_regex.ts";

const NO_WORDS = { keyword_filter: [], regex_patterns: [], allow_list: [] };
const DEFAULT_METADATA = {
  [Trigger.Keyword]: NO_WORDS,
  [Trigger.KeywordPreset]: { presets: [], allow_list: [] },
  [Trigger.MentionSpam]: { mention_total_limit: 50, mention_raid_protection_enabled: false },
  [Trigger.MemberProfile]: NO_WORDS,
};

/** Listed in a Community server until a mention rule is made there, which replaces it. Its ID is the same in all. */
export const DEFAULT_MENTION_RULE = {
  id: "1030554520465440818",
  creator_id: "1008776202191634432",
  name: "Block Mention Spam",
  trigger_type: Trigger.MentionSpam,
  enabled: true,
  trigger_metadata: { mention_total_limit: 20, mention_raid_protection_enabled: true },
};

const MATCHERS = {
  [Trigger.Keyword]({ keyword_filter, regex_patterns, allow_list }, { content }) {
    const spans = (patterns) =>
      patterns.flatMap((pattern) => [...content.matchAll(pattern)])
        .map(({ index, 0: text }) => [index, index + text.length]);
    const allowed = spans(allow_list.map(keywordRegex));
    return spans([...keyword_filter.map(keywordRegex), ...regex_patterns.map(rustRegex)])
      .some(([start, end]) => !allowed.some(([from, to]) => from <= start && end <= to));
  },

  [Trigger.MentionSpam]({ mention_total_limit }, message) {
    const { users, roles } = findMentions({ ...message, components: [] });
    return users.length + roles.length > mention_total_limit;
  },
};

/** Fills in what Discord does. */
export function completeRule(rule) {
  return {
    ...{ event_type: 1, enabled: false, exempt_roles: [], exempt_channels: [] },
    ...rule,
    actions: (rule.actions ?? [{ type: Action.BlockMessage }]).map((action) => ({ metadata: {}, ...action })),
    trigger_metadata: { ...structuredClone(DEFAULT_METADATA[rule.trigger_type]), ...rule.trigger_metadata },
  };
}

export function blocks(rule, message) {
  const { roles, channel } = message;
  if (!rule.enabled || !rule.actions.some(({ type }) => type === Action.BlockMessage)) return false;
  if (roles.some(({ id }) => rule.exempt_roles.includes(id))) return false;
  // An exemption covers the threads of a channel and the channels of a category.
  for (let place = channel; place; place = place.parent) if (rule.exempt_channels.includes(place.id)) return false;
  return MATCHERS[rule.trigger_type]?.(rule.trigger_metadata, message) ?? false;
}

/** A keyword has whitespace on each side, except that a `*` at either end takes in the rest of the word. */
function keywordRegex(keyword) {
  const [, before, word, after] = keyword.match(/^(\*?)(.*?)(\*?)$/s);
  const rest = (wildcard) => wildcard ? "\\S*" : "";
  return new RegExp(`(?<!\\S)${rest(before)}${RegExp.escape(word)}${rest(after)}(?!\\S)`, "giu");
}

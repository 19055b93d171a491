import {
  AutoModerationActionType as Action,
  AutoModerationRuleEventType as Event,
  AutoModerationRuleTriggerType as Trigger,
} from "discord-api-types/v10";
import { z } from "zod";
import { parseForm, refuse, refuseField, requirePermissions } from "../http/errors.ts";
import { completeRule, DEFAULT_MENTION_RULE } from "../state/automod.ts";
import { CHANNEL_TYPES } from "../state/channel.ts";
import { rustRegex } from "../state/rust_regex.ts";
import { audit } from "./audit.ts";
import { id, list, optionals, setOfIds, text } from "./fields.ts";

const keywords = (max) => list(text(60, 1), max);
const words = optionals({
  keyword_filter: keywords(1000),
  regex_patterns: list(text(260, 1).refine(compiles, "Not a valid Rust regular expression."), 10),
  allow_list: keywords(100),
});
const mentions = optionals({
  mention_total_limit: z.int().min(0).max(50),
  mention_raid_protection_enabled: z.boolean(),
});
const presets = optionals({ presets: z.array(z.literal([1, 2, 3])), allow_list: keywords(1000) });

const { BlockMessage, SendAlertMessage, Timeout, BlockMemberInteraction } = Action;
const USUAL = { maxRules: 1, event: Event.MessageSend, actions: [BlockMessage, SendAlertMessage] };
const TRIGGERS = {
  [Trigger.Keyword]: { ...USUAL, metadata: words, actions: [...USUAL.actions, Timeout], maxRules: 6 },
  [Trigger.Spam]: { ...USUAL, metadata: z.object({}) },
  [Trigger.KeywordPreset]: { ...USUAL, metadata: presets },
  [Trigger.MentionSpam]: { ...USUAL, metadata: mentions, actions: [...USUAL.actions, Timeout] },
  [Trigger.MemberProfile]: {
    ...{ ...USUAL, metadata: words, event: Event.MemberUpdate },
    actions: [SendAlertMessage, BlockMemberInteraction],
  },
};

const action = (type, metadata) => z.object({ type: z.literal(type), metadata });
const ruleForm = optionals({
  name: text(100, 1),
  event_type: z.enum(Event),
  trigger_type: z.literal(Object.keys(TRIGGERS).map(Number)),
  trigger_metadata: z.looseObject({}),
  actions: list(
    z.discriminatedUnion("type", [
      action(BlockMessage, optionals({ custom_message: text(150) }).optional()),
      action(SendAlertMessage, z.object({ channel_id: id })),
      action(Timeout, z.object({ duration_seconds: z.int().min(0).max(2_419_200) })),
      action(BlockMemberInteraction, z.object({}).optional()),
    ]),
    5,
  ).min(1),
  enabled: z.boolean(),
  exempt_roles: setOfIds(20),
  exempt_channels: setOfIds(50),
});

export const automodRoutes = {
  "GET /guilds/{guild_id}/auto-moderation/rules": { handle: rulesOf },
  "GET /guilds/{guild_id}/auto-moderation/rules/{rule_id}": { handle: findRule },

  "POST /guilds/{guild_id}/auto-moderation/rules": {
    body: ruleForm.required({ name: true, event_type: true, trigger_type: true, actions: true }),
    handle(context) {
      const { guild, bot, body } = context;
      const { maxRules } = TRIGGERS[body.trigger_type];
      // Rules count whoever made them, and whether or not they are on.
      if (storedRules(context).filter((rule) => rule.trigger_type === body.trigger_type).length >= maxRules) {
        refuseField("", "AUTO_MODERATION_MAX_RULES_OF_TYPE_EXCEEDED", `At most ${maxRules} of this type.`);
      }
      return audit(context, "AutoModerationRuleCreate", guild.addAutomodRule(readRule(context, body), bot));
    },
  },

  "PATCH /guilds/{guild_id}/auto-moderation/rules/{rule_id}": {
    body: ruleForm,
    handle(context) {
      const rule = findRule(context);
      // A `trigger_metadata` replaces the old one whole.
      const changed = { ...rule, ...context.body };
      if (changed.trigger_type !== rule.trigger_type) refuseField("trigger_type", "IMMUTABLE", "It cannot change.");
      return audit(context, "AutoModerationRuleUpdate", Object.assign(rule, completeRule(readRule(context, changed))));
    },
  },

  "DELETE /guilds/{guild_id}/auto-moderation/rules/{rule_id}": {
    handle(context) {
      const rules = rulesOf(context);
      const rule = findRule(context);
      const isCommunity = context.guild.features.includes("COMMUNITY");
      if (isCommunity && rule.trigger_type === Trigger.MentionSpam) refuse("mentionRuleRequired");
      rules.splice(rules.indexOf(audit(context, "AutoModerationRuleDelete", rule)), 1);
    },
  },
};

function rulesOf({ guild, bot }) {
  requirePermissions(guild, bot, "ManageGuild");
  return guild.automodRules;
}

/** The default mention rule is listed, but takes no room and cannot be addressed. */
function storedRules(context) {
  return rulesOf(context).filter(({ id }) => id !== DEFAULT_MENTION_RULE.id);
}

function findRule(context) {
  return storedRules(context).find(({ id }) => id === context.params.rule_id) ?? refuse("noSuchRoute");
}

/** Checks what depends on the trigger or the server, in the rule as it would become. */
function readRule({ guild, bot, body }, rule) {
  const trigger = TRIGGERS[rule.trigger_type];
  if (rule.event_type !== trigger.event) refuseField("event_type", "BASE_TYPE_CHOICES", "Not for this trigger.");
  for (const [index, { type, metadata }] of rule.actions.entries()) {
    const reject = (message) => refuseField(`actions.${index}`, "AUTO_MODERATION_ACTION_INVALID", message);
    if (!trigger.actions.includes(type)) reject("Not for this trigger.");
    if (type === Timeout) requirePermissions(guild, bot, "ModerateMembers");
    if (type !== SendAlertMessage || !body.actions) continue;
    const channel = guild.channels.find(({ id }) => id === metadata.channel_id);
    if (![CHANNEL_TYPES.text, CHANNEL_TYPES.announcement].includes(channel?.type)) reject("Not a text channel here.");
    if (!channel.allows(bot, "ViewChannel")) reject("The channel is hidden from you.");
  }
  for (const [field, known] of [["exempt_roles", guild.roles], ["exempt_channels", guild.channels]]) {
    const stray = body[field]?.findIndex((wanted) => !known.some(({ id }) => id === wanted));
    if (stray >= 0) refuseField(`${field}.${stray}`, "UNKNOWN_ID", "Not in this server.");
  }
  return { ...rule, ...parseForm(z.object({ trigger_metadata: trigger.metadata.default({}) }), rule) };
}

function compiles(pattern) {
  try {
    return Boolean(rustRegex(pattern));
  } catch {
    return false;
  }
}

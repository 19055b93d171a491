import { isDeepStrictEqual } from "node:util";
import {
  type APIAutoModerationRule as Rule,
  AutoModerationActionType as Action,
  AutoModerationRuleEventType as Event,
  AutoModerationRuleTriggerType as Trigger,
} from "discord-api-types/v10";
import { assertAllowedInServer, type Membership } from "../access.ts";
import type { Bot } from "../bot.ts";
import { keepFailure } from "../errors.ts";

const INVITE = String.raw`discord(?:\.gg|(?:app)?\.com/invite)/[\w-]+`;
const MAX_EXEMPT_ROLES = 20;
const REASON = "Nova's settings for this server";
const KINDS = {
  "Nova: banned words": { trigger: Trigger.Keyword, most: 6 },
  "Nova: invite links": { trigger: Trigger.Keyword, most: 6 },
  "Nova: mention floods": { trigger: Trigger.MentionSpam, most: 1 },
};

export interface Filters {
  bannedWords: string[];
  blockInvites: boolean;
  /** 0 for none. */
  mentionLimit: number;
  exemptRoles: string[];
  alertChannelId?: string;
}

type Settable = Pick<Rule, "enabled" | "trigger_metadata" | "actions" | "exempt_roles">;

export async function readRules(bot: Bot, own: Membership): Promise<Rule[]> {
  const action = "keep the AutoMod rules";
  assertAllowedInServer(bot, own, ["ManageGuild"], action);
  return await bot.read<Rule[]>({ route: `/guilds/${own.guild.id}/auto-moderation/rules`, action });
}

/** Makes the bot's own rules say what `filters` do, and touches no other. Gives why any of them could not. */
export async function applyFilters(bot: Bot, own: Membership, rules: Rule[], filters: Filters): Promise<string[]> {
  const route = `/guilds/${own.guild.id}/auto-moderation/rules` as const;
  const wanted = rulesFor(filters);
  const problems: string[] = [];
  const standing = new Set(rules);
  // Removals come first, since they may make room.
  const kinds = Object.entries(KINDS).sort(([a], [b]) => Number(wanted.has(a)) - Number(wanted.has(b)));
  for (const [name, { trigger, most }] of kinds) {
    const body = wanted.get(name);
    const rule = rules.find((one) => one.creator_id === own.member.user.id && one.name === name);
    const action = `${!body ? "remove" : rule ? "change" : "add"} the AutoMod rule "${name}"`;
    try {
      if (rule && !body) {
        await bot.write({ method: "DELETE", route: `${route}/${rule.id}`, reason: REASON, action });
        standing.delete(rule);
      } else if (rule && body) {
        if (isDeepStrictEqual(essence(rule), essence(body))) continue;
        await bot.write({ method: "PATCH", route: `${route}/${rule.id}`, body, reason: REASON, action });
      } else if (body && [...standing].filter((one) => one.trigger_type === trigger).length >= most) {
        problems.push(
          `Cannot ${action}: Discord allows a server ${most} of that kind, and there is no room left. ` +
            "Remove one under AutoMod in Server Settings.",
        );
      } else if (body) {
        const whole = { ...body, name, event_type: Event.MessageSend, trigger_type: trigger };
        standing.add(await bot.write<Rule>({ method: "POST", route, body: whole, reason: REASON, action }));
      }
    } catch (error) {
      problems.push(keepFailure(error).message);
    }
  }
  return problems;
}

function rulesFor(
  { bannedWords, blockInvites, mentionLimit, exemptRoles, alertChannelId }: Filters,
): Map<string, Settable> {
  const rules = new Map<keyof typeof KINDS, Settable>();
  const add = (name: keyof typeof KINDS, trigger_metadata: Rule["trigger_metadata"]): unknown =>
    rules.set(name, {
      enabled: true,
      trigger_metadata,
      actions: [
        { type: Action.BlockMessage },
        ...alertChannelId ? [{ type: Action.SendAlertMessage, metadata: { channel_id: alertChannelId } }] : [],
      ],
      exempt_roles: exemptRoles.slice(0, MAX_EXEMPT_ROLES),
    });
  if (bannedWords.length > 0) add("Nova: banned words", { keyword_filter: [...new Set(bannedWords)] });
  if (blockInvites) add("Nova: invite links", { regex_patterns: [INVITE] });
  if (mentionLimit > 0) add("Nova: mention floods", { mention_total_limit: mentionLimit });
  return rules;
}

/** Without what Discord fills in or reorders as it stores a rule. */
function essence({ enabled, trigger_metadata: metadata, actions, exempt_roles }: Settable): unknown[] {
  return [
    enabled,
    new Set(metadata.keyword_filter),
    new Set(metadata.regex_patterns),
    metadata.mention_total_limit,
    new Set(actions.map(({ type, metadata }) => `${type} ${metadata?.channel_id}`)),
    new Set(exempt_roles),
  ];
}

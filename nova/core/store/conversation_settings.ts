import type { DatabaseSync } from "node:sqlite";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import type { Plan } from "../../../host/listener/plan.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { type Actor, isOwner, type Member, principalOf } from "../../api/actor.ts";
import type { Audience } from "../../api/audience.ts";
import type { ConversationSettings, SettingChanges } from "../../api/conversations.ts";
import type { Preferences } from "../../api/preferences.ts";

const DEFAULT_LIMITS = { timeoutMs: 120_000, toolTimeoutMs: 30_000, maxToolCalls: 24 };

/** In a channel each person has a conversation of their own, so that nothing that one has read reaches another. */
export function conversationKey({ channelId }: Audience, actor: Actor): string {
  return isOwner(actor) ? channelId : `${channelId} ${principalOf(actor).id}`;
}

/** The key for what applies to every member's conversation in a channel or a scope. */
export const allMembersKey = (place: string): string => `${place} *`;

/** A command's change comes first, then `conversations` in nova.json, then the scope's option, then the default. */
export class ConversationSettingsStore {
  constructor(
    private readonly database: DatabaseSync,
    private readonly plan: Plan,
    private readonly preferences: Preferences,
  ) {}

  /** The model of the owner's conversations that have none of their own. */
  get defaultModel(): ModelChoice {
    return this.preferences.values.model ?? this.plan.agents.usual;
  }

  /** The owner's settings in a channel. With the scope's place for a channel, those of the whole scope. */
  of(scope: Scope, channelId: string): ConversationSettings {
    const { configuration, accountId, firstAccountId, agents: { usual, backEnds } } = this.plan;
    const { conversations = {} } = configuration.settings;
    // Settings under the bot's first account ID are another bot's once that bot is given the ID.
    const isReassigned = configuration.credentials.some(({ id }) => id === firstAccountId);
    const written = conversations[`${accountId}:${channelId}`] ??
      (isReassigned ? undefined : conversations[`${firstAccountId}:${channelId}`]) ?? {};
    const [ofScope, ofChannel] = [this.#changes(scope.place), this.#changes(channelId)];
    const { choice, standIn, ...changed } = { ...ofScope, ...ofChannel };
    const { timeoutMs, toolTimeoutMs, maxToolCalls, paused = false } = { ...DEFAULT_LIMITS, ...written };
    // A model whose back end has left nova.json is passed over.
    const isStandingIn = standIn && standIn.until > Date.now() && standIn.agent in backEnds;
    const named = written.model || scope.model;
    const { agent, model } = isStandingIn
      ? standIn
      : choice && choice.agent in backEnds
      ? choice
      : named
      ? { ...usual, model: named }
      : this.defaultModel;
    const isDefault = agent === this.defaultModel.agent && model === this.defaultModel.model;
    return {
      agent,
      model,
      effort: written.reasoningEffort ?? scope.reasoningEffort ??
        (isDefault ? this.preferences.values.effort : undefined),
      tier: written.serviceTier ?? scope.serviceTier ?? configuration.settings.agent?.serviceTier,
      timeoutMs,
      toolTimeoutMs,
      maxToolCalls,
      paused,
      ...changed,
      resetAt: Math.max(ofScope.resetAt ?? 0, ofChannel.resetAt ?? 0) || undefined,
      ...isStandingIn && { effort: undefined, standsInUntil: standIn.until },
    };
  }

  /** A member's settings. None of the owner's choices of model applies, and neither does Codex's dearer tier. */
  forMember(scope: Scope, audience: Audience, member: Member, { agent, model }: ModelChoice): ConversationSettings {
    const keys = [conversationKey(audience, member), allMembersKey(audience.channelId), allMembersKey(scope.place)];
    return {
      ...DEFAULT_LIMITS,
      agent,
      model,
      tier: "default",
      paused: this.of(scope, audience.channelId).paused,
      resetAt: Math.max(...keys.map((key) => this.#changes(key).resetAt ?? 0)) || undefined,
    };
  }

  /** `key` is a conversation's, or a scope's place. A change to `undefined` goes back to the default. */
  change(key: string, changes: SettingChanges): void {
    this.database.prepare("INSERT OR REPLACE INTO conversation_settings VALUES (?, ?)")
      .run(key, JSON.stringify({ ...this.#changes(key), ...changes }));
  }

  #changes(key: string): SettingChanges {
    const row = this.database.prepare("SELECT changes FROM conversation_settings WHERE key = ?").get(key);
    return JSON.parse(`${row?.changes ?? "{}"}`);
  }
}

import type { DatabaseSync } from "node:sqlite";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import type { Plan } from "../../../host/listener/plan.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { conversationKey, type Request } from "../../api/turns.ts";

const BUDGET = { timeoutMs: 120_000, toolTimeoutMs: 30_000, maxToolCalls: 24 };

export interface ConversationSettings extends ModelChoice {
  /** Undefined leaves it to the back end. */
  effort?: string;
  tier?: string;
  timeoutMs: number;
  toolTimeoutMs: number;
  maxToolCalls: number;
  paused: boolean;
  /** Nothing said before this is shown to the model as background. */
  resetAt?: number;
  /** Set while the model is a fallback. */
  standsInUntil?: number;
}

/** What commands have changed. */
export interface Changes extends Partial<Omit<ConversationSettings, keyof ModelChoice | "standsInUntil">> {
  choice?: ModelChoice;
  /** Stands in until a usage limit lifts. */
  standIn?: ModelChoice & { until: number };
}

/** The key for what applies to every member's conversation in a channel or a scope. */
export const allMembersKey = (place: string): string => `${place} *`;

/** A command's change comes first, then `conversations` in nova.json, then the scope's option, then the agent's. */
export class SettingsStore {
  constructor(private readonly database: DatabaseSync, private readonly plan: Plan) {}

  of(scope: Scope, channelId: string): ConversationSettings {
    const { configuration, accountId, firstAccountId, agents: { usual, backEnds } } = this.plan;
    const { conversations = {} } = configuration.settings;
    // Settings under the bot's first account ID are another bot's once that bot is given the ID.
    const isReassigned = configuration.credentials.some(({ id }) => id === firstAccountId);
    const written = conversations[`${accountId}:${channelId}`] ??
      (isReassigned ? undefined : conversations[`${firstAccountId}:${channelId}`]) ?? {};
    const [wide, own] = [this.#changes(scope.place), this.#changes(channelId)];
    const { choice, standIn, ...changed } = { ...wide, ...own };
    const { timeoutMs, toolTimeoutMs, maxToolCalls, paused = false } = { ...BUDGET, ...written };
    const isStandingIn = standIn && standIn.until > Date.now() && standIn.agent in backEnds;
    // One whose back end has left nova.json no longer counts.
    const { agent, model } = isStandingIn
      ? standIn
      : choice && choice.agent in backEnds
      ? choice
      : { ...usual, model: written.model || scope.model || usual.model };
    return {
      agent,
      model,
      effort: written.reasoningEffort ?? scope.reasoningEffort,
      tier: written.serviceTier ?? scope.serviceTier ?? configuration.settings.agent?.serviceTier,
      timeoutMs,
      toolTimeoutMs,
      maxToolCalls,
      paused,
      ...changed,
      resetAt: Math.max(wide.resetAt ?? 0, own.resetAt ?? 0) || undefined,
      ...isStandingIn && { effort: undefined, standsInUntil: standIn.until },
    };
  }

  /** None of the owner's choices of model applies, and neither does Codex's dearer tier. */
  forMember({ scope, channelId, guildId = "", asker }: Request, model: string | undefined): ConversationSettings {
    const { servers, usual } = this.plan.agents;
    const choice = servers[guildId] ?? usual;
    const { paused } = this.of(scope, channelId);
    const keys = [conversationKey({ channelId, asker }), allMembersKey(channelId), allMembersKey(scope.place)];
    return {
      ...BUDGET,
      agent: choice.agent,
      model: model || choice.model,
      tier: "default",
      paused,
      resetAt: Math.max(...keys.map((key) => this.#changes(key).resetAt ?? 0)) || undefined,
    };
  }

  /** `key` is a conversation's, or `servers` for all of them. A change to `undefined` goes back to the default. */
  change(key: string, changes: Changes): void {
    this.database.prepare("INSERT OR REPLACE INTO conversation_settings VALUES (?, ?)").run(
      key,
      JSON.stringify({ ...this.#changes(key), ...changes }),
    );
  }

  #changes(key: string): Changes {
    return JSON.parse(
      `${this.database.prepare("SELECT changes FROM conversation_settings WHERE key = ?").get(key)?.changes ?? "{}"}`,
    );
  }
}

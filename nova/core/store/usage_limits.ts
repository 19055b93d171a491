import type { DatabaseSync } from "node:sqlite";
import { type LimitKind, modelLabel, QuotaError } from "../../../agents/mod.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import type { Plan } from "../../../host/listener/plan.ts";

/** How long a model is parked when its service does not say. Credit can be bought at any moment. */
const PARKED_MS: Record<LimitKind, number> = { burst: 15 * 60_000, quota: 6 * HOUR_MS, credit: 15 * 60_000 };

export interface UsageLimit {
  kind: LimitKind;
  until: number;
  /** Whether the service gave no time. */
  isGuess: boolean;
}

/** The models that are parked: they have reached a limit, and are not called until it lifts. */
export class UsageLimits {
  constructor(private readonly database: DatabaseSync, private readonly plan: Plan) {}

  /** Parks the model that failed with this error, and sets the error's `retryAt`. */
  park(choice: ModelChoice, error: QuotaError): void {
    const { kind, liftsAt } = error;
    error.retryAt = Math.round(liftsAt ?? Date.now() + PARKED_MS[kind]);
    this.database.prepare("INSERT OR REPLACE INTO usage_limits VALUES (?, ?, ?, ?)")
      .run(modelLabel(choice), error.retryAt, kind, Number(!liftsAt));
  }

  forget(choice: ModelChoice): void {
    this.database.prepare("DELETE FROM usage_limits WHERE choice = ?").run(modelLabel(choice));
  }

  /** Undefined if the model is not parked. */
  of(choice: ModelChoice): UsageLimit | undefined {
    const row = this.database.prepare("SELECT * FROM usage_limits WHERE choice = ? AND lifts_at > ?")
      .get(modelLabel(choice), Date.now());
    return row && { kind: kindOf(row), until: Number(row.lifts_at), isGuess: !!row.is_guess };
  }

  /** Every model that is parked. */
  all(): { choice: ModelChoice; kind: LimitKind }[] {
    return this.database.prepare("SELECT * FROM usage_limits WHERE lifts_at > ?").all(Date.now()).map((row) => {
      const [agent = "", ...model] = `${row.choice}`.split(":");
      return { choice: { agent, model: model.join(":") }, kind: kindOf(row) };
    });
  }

  /** What a call to a parked model fails with, in place of being made. */
  errorFor(choice: ModelChoice): QuotaError | undefined {
    const limit = this.of(choice);
    if (!limit) return undefined;
    const { kind, until, isGuess } = limit;
    const cause = kind === "credit"
      ? "The model's account had no credit when I last asked."
      : isGuess
      ? "The model was at its rate or usage limit when I last asked."
      : "The model is still at its rate or usage limit.";
    return Object.assign(new QuotaError(kind, isGuess ? undefined : until, cause), { retryAt: until });
  }

  /** The models of nova.json that could stand in for one. Only these are ever used without asking the owner. */
  fallbacksFor(choice: ModelChoice): ModelChoice[] {
    const { usual, fallbacks } = this.plan.agents;
    return [usual, ...fallbacks].filter((other) => modelLabel(other) !== modelLabel(choice) && !this.of(other));
  }
}

/** Earlier versions stored no kind. */
function kindOf(row: Record<string, unknown>): LimitKind {
  return (row.kind ?? "quota") as LimitKind;
}

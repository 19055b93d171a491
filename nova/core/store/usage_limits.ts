import type { DatabaseSync } from "node:sqlite";
import { modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import type { Plan } from "../../../host/listener/plan.ts";

/** When each model's usage limit lifts, where its service has said. */
export class UsageLimits {
  constructor(private readonly database: DatabaseSync, private readonly plan: Plan) {}

  record(choice: ModelChoice, liftsAt: number): void {
    this.database.prepare("INSERT OR REPLACE INTO usage_limits (choice, lifts_at) VALUES (?, ?)").run(
      modelLabel(choice),
      Math.round(liftsAt),
    );
  }

  forget(choice: ModelChoice): void {
    this.database.prepare("DELETE FROM usage_limits WHERE choice = ?").run(modelLabel(choice));
  }

  liftsAt(choice: ModelChoice): number | undefined {
    const row = this.database.prepare("SELECT lifts_at FROM usage_limits WHERE choice = ? AND lifts_at > ?").get(
      modelLabel(choice),
      Date.now(),
    );
    return row && Number(row.lifts_at);
  }

  /** The configured models that could stand in for one. */
  alternativesTo(choice: ModelChoice): ModelChoice[] {
    const { usual, fallbacks } = this.plan.agents;
    return [usual, ...fallbacks].filter((other) => modelLabel(other) !== modelLabel(choice) && !this.liftsAt(other));
  }
}

import type { DatabaseSync } from "node:sqlite";
import { labelOf } from "../../agents/mod.ts";
import type { Choice } from "../../host/listener/agent_plan.ts";
import type { Plan } from "../../host/listener/plan.ts";

/** When each model's usage limit lifts, where its service has said. */
export class Limits {
  constructor(private readonly database: DatabaseSync, private readonly plan: Plan) {}

  record(choice: Choice, liftsAt: number): void {
    this.database.prepare("INSERT OR REPLACE INTO usage_limits VALUES (?, ?)").run(
      labelOf(choice),
      Math.round(liftsAt),
    );
  }

  forget(choice: Choice): void {
    this.database.prepare("DELETE FROM usage_limits WHERE choice = ?").run(labelOf(choice));
  }

  liftsAt(choice: Choice): number | undefined {
    const row = this.database.prepare("SELECT lifts_at FROM usage_limits WHERE choice = ? AND lifts_at > ?").get(
      labelOf(choice),
      Date.now(),
    );
    return row && Number(row.lifts_at);
  }

  /** The configured models that could stand in for one. */
  alternativesTo(choice: Choice): Choice[] {
    const { usual, fallbacks } = this.plan.agents;
    return [usual, ...fallbacks].filter((other) => labelOf(other) !== labelOf(choice) && !this.liftsAt(other));
  }
}

import type { Deed } from "./approvals/approvals.ts";
import type { Command } from "./controls/command.ts";
import type { Action } from "./conversation/actions.ts";
import type { Request } from "./conversation/request.ts";

/** All that a feature hands the core, which knows none by name. Its work stops with `nova.bot`. */
export interface Feature {
  commands?: Command[];
  /** Tools for the model. */
  actions?: Action[];
  /** What it does once a proposal of each kind is approved. */
  deeds?: Record<string, Deed>;
  /** Whether a thread is its own. There the owner needs no mention, and a long turn holds up no chat. */
  claims?(channelId: string): boolean;
  /** More fields for a scope's status. */
  describe?(place: string): object;
  /** Before any message is heard. */
  start?(): void;
  /** Something that it waits for may have happened: time has passed, a scope has changed, or a letter has arrived. */
  wake?(): void;
  onTurn?(request: Request): void;
  /** Some request has come to its end. */
  onFinish?(): void;
}

export function isClaimed(features: Feature[], channelId: string): boolean {
  return features.some((feature) => feature.claims?.(channelId));
}

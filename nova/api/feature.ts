import type { GatewayDispatchPayload } from "discord-api-types/v10";
import type { Deed } from "../core/approvals/approvals.ts";
import type { Person } from "./actor.ts";
import type { Command } from "./command.ts";
import type { Action } from "../core/chat/conversation_tools.ts";
import type { Heard, Request } from "./turns.ts";

/** Where the owner's messages go, in some channels, in place of Nova's own model. */
export interface Desk {
  serves(channelId: string): boolean;
  /** Whether someone other than the owner may speak to it there. */
  admits(channelId: string, person: Person): boolean;
  /** It is called once for a message, in the transaction that admits it. */
  take(message: Heard): void;
  /** Gives how many requests it stopped. */
  stop(channelId: string): number;
  /** False if nothing is under way. */
  steer(channelId: string, correction: string): boolean;
}

/** All that a feature hands the core, which knows none by name. Its work stops with `nova.bot`. */
export interface Feature {
  commands?: Command[];
  /** Tools for the model. */
  actions?: Action[];
  /** What it does once a proposal of each kind is approved. */
  deeds?: Record<string, Deed>;
  /** What a subcommand can ask of it from the owner's terminal. */
  services?: Record<string, () => unknown>;
  /** Whether a thread is its own. There the owner needs no mention, and a long turn holds up no chat. */
  claims?(channelId: string): boolean;
  desk?: Desk;
  /** More fields for a scope's status. */
  describe?(place: string): object;
  /** Awaited before the Gateway is first connected, so it may still decide `intents`. */
  prepare?(): Promise<void>;
  /** Before any message is heard. */
  start?(): void;
  stop?(): Promise<unknown>;
  /** The Gateway has connected, a scope has changed, or a letter has arrived. For time, use `nova.clock`. */
  wake?(): void;
  /** The Gateway intents that it needs beyond the core's. */
  intents?: number;
  onEvent?(event: GatewayDispatchPayload): void;
  /** No event has been missed up to now. */
  onHeartbeat?(): void;
  onDisconnect?(): void;
  onTurn?(request: Request): void;
  /** A request has ended. `error` says why, if it failed and the cause is known. */
  onFinish?(requestId: string, error?: string): void;
}

export function isClaimed(features: Feature[], channelId: string, asker?: Person): boolean {
  if (asker) return asker.isElevated && (deskOf(features, channelId)?.admits(channelId, asker) ?? false);
  return features.some((feature) => feature.claims?.(channelId) || feature.desk?.serves(channelId));
}

export function deskOf(features: Feature[], channelId = ""): Desk | undefined {
  return features.find(({ desk }) => desk?.serves(channelId))?.desk;
}

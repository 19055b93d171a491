import type { ConnectedApps } from "./apps.ts";
import type { AgentSession, SessionOptions } from "./session.ts";

/** What Nova needs of a model. Each back end keeps its wire format to itself. */
export interface Agent {
  /** Fails, with the fix, if the agent is missing or signed out. */
  check(): Promise<void>;
  /** What will make it work badly though `check` passes. Each is a cause, and then its fix. */
  warnings?(): Promise<string[]>;
  open(options: SessionOptions): Promise<AgentSession>;
  /** Undefined if the service does not say. */
  models(): Promise<ModelInfo[] | undefined>;
  /** The account's usage, as far as the service reports it. */
  usage(): Promise<UsageWindow[]>;
  /** Coding sessions that can be resumed, such as those of the owner's terminal: the newest `limit` that are wanted. */
  savedSessions?(isWanted: (session: SavedSession) => boolean, limit: number): Promise<SavedSession[]>;
  /** Only Codex has them. */
  readonly apps?: ConnectedApps;
  close(): void;
}

export interface SavedSession {
  /** What `CodingOptions.resumeId` takes. */
  id: string;
  cwd: string;
  lastPrompt: string;
  /** Unix milliseconds. */
  updatedAt: number;
}

export interface ModelInfo {
  id: string;
  efforts?: string[];
  hasFast?: boolean;
}

export interface UsageWindow {
  minutes?: number;
  usedPercent: number;
  /** Unix milliseconds. */
  resetsAt?: number;
}

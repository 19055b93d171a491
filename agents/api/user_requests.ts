import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import type { Workspace } from "../../host/listener/coding_plan.ts";
import { AgentError } from "./agent.ts";

/** One process of a coding agent, which holds one saved session. */
export interface Coder {
  readonly nativeId: string;
  readonly isAlive: boolean;
  readonly ended: Promise<unknown>;
  /** Gives the final answer. It can go on after an interrupted turn. */
  work(work: Work): Promise<string>;
  close(): void;
}

export interface Setup {
  program: ProgramPlan;
  workspace: Workspace;
  cwd: string;
  /** The agent may read here. */
  attachments: string;
  instructions: string;
  model?: string;
  /** The session to resume. */
  nativeId?: string;
  isAlive(pid: number): Promise<boolean>;
}

export interface Work {
  prompt: string;
  signal: AbortSignal;
  /** The whole of what it is writing, so far. Never reasoning. */
  onText(text: string): void;
  onStep(step: string): void;
  onEdit(path: string): void;
  /** The signal says that the agent has withdrawn it. */
  permit(permit: PermissionRequest, signal?: AbortSignal): Promise<"once" | "session" | "no">;
  choose(choice: AgentQuestion, signal?: AbortSignal): Promise<string | undefined>;
  /** The agent goes on meanwhile, and the answer is a later message. */
  chooseLater(choice: AgentQuestion): void;
}

/** What an agent wants leave for. */
export interface PermissionRequest {
  /** Completes "Codex wants to …". */
  action: string;
  /** The agent's own words. */
  reason?: string | null;
  exactly: { language: string; text: string };
  /** If all that it does is change these files. */
  paths?: string[];
  /** The agent says that this must be asked each time. */
  isOnceOnly?: boolean;
}

export interface AgentQuestion {
  question: string;
  options: { label: string; description?: string }[];
  takesSeveral?: boolean;
}

/** A session that a terminal has had. */
export interface SavedSession {
  nativeId: string;
  cwd: string;
  lastPrompt: string;
  at: number;
}

export class SessionLostError extends AgentError {
  constructor(name: string) {
    super(`${name} no longer has this session.`);
  }
}

export class SessionInUseError extends AgentError {
  constructor() {
    super("That session is open in a terminal or another program. Close it there first.");
  }
}

export const asJson = (value: unknown): PermissionRequest["exactly"] => ({
  language: "json",
  text: JSON.stringify(value, (_, field) => field ?? undefined, 1),
});

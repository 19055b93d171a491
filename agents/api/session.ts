import type { CallMeter } from "../../host/metering.ts";
import type { AgentTurn, AgentTurnResult } from "./turn.ts";

/** How much a coding agent does without asking, from the least to the most. */
export const PERMISSION_MODES = ["plan", "ask", "edits", "auto"] as const;
export type PermissionMode = typeof PERMISSION_MODES[number];

/** What a coding agent may do in its workspace without asking. */
export interface WorkspaceRules {
  sandbox: "read-only" | "workspace-write" | "danger-full-access";
  approvalPolicy: "untrusted" | "on-request" | "never";
  network: boolean;
  writableRoots: string[];
  /** Paths that commands in the sandbox may not change, even inside a folder that is writable. */
  protectedPaths?: string[];
}

/** One conversation with an agent. It runs one turn at a time. */
export interface AgentSession {
  readonly id: string;
  /** Whether it can take another turn. An interrupted or failed turn usually leaves it alive. */
  readonly isAlive: boolean;
  /** Resolves when the session's process has ended, or at once if it has none. */
  readonly ended: Promise<unknown>;
  /** Whether the model still sees, in its next turn, the text of an answer that was cut off. */
  readonly keepsCutOffText?: boolean;
  /** Undefined if the agent compacts its context by itself, which it reports with `onForget`. */
  readonly turns?: HeldTurns;
  /** Rejects with the reason of `turn.signal` if that aborts, and otherwise with an `AgentError` or the meter's refusal. */
  runTurn(turn: AgentTurn): Promise<AgentTurnResult>;
  /**
   * Adds a message to the running turn, and cuts no command short. Resolves to true once the model's conversation has
   * it, which may be after the current step. False means that it never will, as when the turn ends first. Never rejects.
   */
  steer?(input: Pick<AgentTurn, "prompt" | "pictures">): Promise<boolean>;
  /** Changes these from the next turn on. A session without this method must be opened again for that. */
  choose?(choices: SessionChoices): void;
  /** Has the model replace the conversation so far with a summary. */
  compact(signal: AbortSignal, meter: CallMeter): Promise<void>;
  close(): void;
}

/**
 * The turns that a session sends along with each request, by `AgentTurn.id`. The caller drops old ones once it has
 * summed them up. The session does so only when a request would not fit otherwise. See `AgentTurn.summarise`.
 */
export interface HeldTurns {
  /** What earlier turns may take of the context. */
  readonly maxTokens: number;
  /** What the next prompt's files may take, and still leave room for the results of tools. */
  readonly maxFileTokens: number;
  /** Oldest first. */
  readonly ids: string[];
  /** Those whose prompts still have their pictures, and will in the next turn if there is room. */
  readonly idsWithPictures: string[];
  /** The oldest turns, as many as should leave before the next one. Empty while there is room. */
  excess(): string[];
  drop(ids: string[]): void;
}

/** The profile says whose tools a session has. */
export type SessionOptions = ChatOptions | CodingOptions;

/** A locked-down session: the model has the given tools and none of the agent's own, and nothing is saved. */
export interface ChatOptions {
  profile: "chat";
  instructions: string;
  tools: ToolSpec[];
  model: string;
  /** Undefined leaves it to the back end. */
  effort?: string;
  /** Codex's service tier. Other back ends ignore it. */
  tier?: string;
  webSearch: "live" | "cached" | "indexed" | "disabled";
  /** People other than the owner will use the session, so it must show nothing private of the owner's. */
  isForOthers?: boolean;
}

/** A saved session in a process of its own, in which the agent uses its own tools on a workspace. */
export interface CodingOptions {
  profile: "coding";
  /** Added to the agent's own instructions. */
  instructions: string;
  /** Undefined leaves it to the agent's own settings. */
  model?: string;
  /** How hard the model thinks. Undefined leaves it to the agent's own settings. */
  effort?: string;
  workspace: WorkspaceRules;
  /**
   * The mode that `workspace` was derived from. A driver still passes every request on, since the caller decides which
   * of them the mode allows. Undefined if `workspace` alone decides.
   */
  permissionMode?: PermissionMode;
  cwd: string;
  /** A folder outside the workspace that the agent may read. */
  attachmentsFolder: string;
  /** Offered beside the agent's own, and called through `TurnListener.callTool` with no request for permission. */
  tools?: ToolSpec[];
  /** The `id` of a saved session to continue. Opening may then throw `SessionLostError` or `SessionInUseError`. */
  resumeId?: string;
  /** The `id` of a saved session whose conversation a new one starts with. That session does not change. */
  forkOf?: string;
  /** Aborting it gives up on an agent that is slow to start. It has no effect once the session is open. */
  openingSignal?: AbortSignal;
  /** Used to check whether a process that is listed as having the session open still runs. */
  isProcessAlive(pid: number): Promise<boolean>;
}

export type SessionChoices = Pick<CodingOptions, "model" | "effort" | "permissionMode">;

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: object;
}

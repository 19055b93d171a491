/** How a coding agent reaches its user. `withdrawn` aborts if the agent takes a request back. */
export interface UserRequests {
  requestPermission(request: PermissionRequest, withdrawn?: AbortSignal): Promise<"once" | "session" | "no">;
  /** Resolves to the answer, or to undefined if the user gives none. */
  ask(question: AgentQuestion, withdrawn?: AbortSignal): Promise<string | undefined>;
  /** A question that the agent does not wait for. The answer should be the prompt of a later turn. */
  askWithoutWaiting(question: AgentQuestion): void;
}

/** For a turn that has nobody to ask. */
export const DECLINE_ALL: UserRequests = {
  requestPermission: () => Promise.resolve("no"),
  ask: () => Promise.resolve(undefined),
  askWithoutWaiting() {},
};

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

export const asJson = (value: unknown): PermissionRequest["exactly"] => ({
  language: "json",
  text: JSON.stringify(value, (_, field) => field ?? undefined, 1),
});

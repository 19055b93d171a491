import type { Button } from "../../../api/messenger.ts";

export type LandingVerb = "undo" | "merge" | "push";

/** What a button of `code undo`, `code merge` or `code push` asks for. It is the command's value, as JSON. */
export interface LandingRequest {
  sessionId?: string;
  step?: "approve" | "cancel" | "resolve" | "unlock" | "rest";
  /** The fingerprint of what the owner was shown. */
  shown?: string;
  /** The message for the commit of what is uncommitted. */
  message?: string;
  /** The branch to merge into or to push, if it is not the usual one. */
  branch?: string;
  /** For a push, whether what is uncommitted stays out. */
  isCommitsOnly?: boolean;
  /** For `unlock`, the lock files, each with its time when it was found. */
  locks?: Record<string, number>;
  /** For `resolve`, what the agent is asked. */
  job?: string;
  checkpointId?: string;
  /** Whether the checkpoint's changes are to come back. */
  isRedo?: boolean;
}

export function landingButton(label: string, verb: LandingVerb, request: LandingRequest): Button {
  return { label, command: `code ${verb}`, value: JSON.stringify(request) };
}

import type { Policy } from "../sandbox/policy.ts";
import type { Plan } from "./plan.ts";

/** The first message from a supervisor to its listener's process. */
export interface ListenerLaunch {
  plan: Plan;
  /** The supervisor computes it, since it has that code loaded already. */
  policy: Policy;
}

/** How long a listener has to close its connection and its agent. */
export const STOP_GRACE_MS = 2000;

import type { GatewayConnection } from "../../gateway/socket/connection.ts";
import type { Approvals } from "../approvals/approvals.ts";
import type { Courier } from "../delivery/courier.ts";
import type { Nova } from "../nova.ts";
import type { Listening } from "./admission.ts";
import type { Queue } from "./queue.ts";
import type { Recovery } from "./recovery.ts";

/** A running listener, as its events and its commands see it. */
export interface Parts {
  nova: Nova;
  listening: Listening;
  queue: Queue;
  recovery: Recovery;
  connection: GatewayConnection;
  courier: Courier;
  approvals: Approvals;
}

/** Has all that waits for the connection, a scope or a delivery look again. */
export function wake({ nova, courier }: Parts): void {
  if (nova.bot.signal.aborted) return;
  courier.wake();
  for (const feature of nova.features) feature.wake?.();
}

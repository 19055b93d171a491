import type { GatewayConnection } from "../../../gateway/socket/connection.ts";
import type { Approvals } from "../approvals/approvals.ts";
import type { Courier } from "../messaging/notification_queue.ts";
import type { Nova } from "../environment.ts";
import type { Listening } from "../access/admission.ts";
import type { Queue } from "../turns/queue.ts";
import type { Recovery } from "../intake/recovery.ts";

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

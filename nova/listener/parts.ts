import type { Connection } from "../../gateway/socket/connection.ts";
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
  connection: Connection;
}

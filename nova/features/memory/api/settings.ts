import * as z from "zod/mini";
import { described, off, on, whole } from "../../../../host/setting_values.ts";
import type { ValuesOf } from "../../../api/manifest.ts";

export const MEMBER_RETENTION_DAYS = 90;

export const MEMORY_KEY = z.strictObject({
  log: described("Whether Nova keeps your requests and its answers, on this machine, to recall them later.", on),
  retentionDays: described(
    "How many days the log keeps an exchange. Default: yours for good. A member's is kept for 90 days at most.",
    whole(1, 36_500),
  ),
  learn: described("Whether Nova learns notes from your words after a conversation pauses, which spends quota.", off),
});

export const SERVER_KEYS = {
  memory: described("Whether Nova logs members' requests here for 90 days, and recalls them.", off),
};

export type MemoryServerSettings = ValuesOf<typeof SERVER_KEYS>;

export interface MemorySettings extends z.output<typeof MEMORY_KEY> {
  memoryFolder: string;
  /** Starts the name of each of this bot's folders. */
  accountId: string;
}

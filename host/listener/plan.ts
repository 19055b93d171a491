import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Configuration } from "../configuration.ts";
import type { Policy } from "../sandbox/policy.ts";
import { UserError } from "../user_error.ts";
import type { AgentsPlan } from "./agent_plan.ts";
import type { VoicePlan } from "./voice_plan.ts";

/** All that a listener is told. It holds secrets, so it travels only over pipes. */
export interface Plan {
  configuration: Configuration;
  accountId: string;
  /** Names this bot's notes, and stays the same when `accountId` changes. */
  firstAccountId: string;
  /** This bot's own folder, for its lock, its log and its database. */
  folder: string;
  agents: AgentsPlan;
  voice: VoicePlan;
  /** What nova.json says of each community server, by its ID. */
  servers: Record<string, Record<string, unknown>>;
  /** By name, the settings of each feature that is on. */
  features: Record<string, unknown>;
  /** What those features add to the sandbox's policy. */
  grants: Partial<Policy>[];
}

export function listenersFolder({ folders }: Pick<Configuration, "folders">): string {
  return join(folders.data, "nova");
}

/** Named by the bot and not by its account, since two configs may call one bot differently, or two bots alike. */
export function folderOf(
  configuration: Pick<Configuration, "folders" | "credentials">,
  wanted?: string,
): { accountId: string; folder: string } {
  const { credentials } = configuration;
  const credential = credentials.find(({ id }) => wanted === undefined || id === wanted);
  if (!credential) {
    throw new UserError(`No bot has that accountId. Choose from: ${credentials.map(({ id }) => id).join(", ")}.`);
  }
  if ("problem" in credential) throw new UserError(credential.problem);
  // A token's first part is the bot's ID, so it outlasts a reset.
  const name = createHash("sha256").update(credential.token.split(".")[0] ?? "").digest("hex").slice(0, 12);
  return { accountId: credential.id, folder: join(listenersFolder(configuration), name) };
}

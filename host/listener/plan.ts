import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import type { Configuration } from "../configuration.ts";
import type { Variables } from "../folders.ts";
import { chooseToolsets } from "../toolsets.ts";
import { UserError } from "../user_error.ts";
import { type AgentsPlan, planAgents } from "./agent_plan.ts";
import { type CodingPlan, planCoding } from "./coding_plan.ts";
import { planElevation } from "./community_plan.ts";
import { type DashboardPlan, planDashboard } from "./dashboard_plan.ts";
import { findFirstAccountId } from "./first_account_id.ts";
import { machineOf } from "./programs.ts";
import { recordedFolders } from "./record.ts";
import { planVoice, type VoicePlan } from "./voice_plan.ts";

/** All that a listener is told. It holds secrets, so it travels only over pipes. */
export interface Plan {
  configuration: Configuration;
  accountId: string;
  /** Names this bot's notes, and stays the same when `accountId` changes. */
  firstAccountId: string;
  /** This bot's own folder, for its lock, its log and its database. */
  folder: string;
  memoryFolder: string;
  agents: AgentsPlan;
  voice: VoicePlan;
  /** Undefined while coding is off. */
  coding?: CodingPlan;
  elevationKeys: Record<string, string>;
  dashboard?: DashboardPlan;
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

export function makePlan(
  configuration: Configuration,
  accountId?: string,
  inherited: Variables = Deno.env.toObject(),
): Plan {
  const machine = machineOf(configuration, inherited);
  const own = folderOf(configuration, accountId);
  const otherFolders = recordedFolders(listenersFolder(configuration)).filter((folder) => folder !== own.folder);
  const memoryFolder = join(configuration.folders.data, "memory");
  return {
    // Nova's tools follow nova.json, whatever the flags of the MCP server that started it.
    configuration: {
      ...configuration,
      toolsets: chooseToolsets("read,web,projects"),
      readOnly: true,
      resultFormat: "transcript",
    },
    ...own,
    firstAccountId:
      findFirstAccountId({ ...own, credentials: configuration.credentials, otherFolders, memoryFolder }) ??
        basename(own.folder),
    memoryFolder,
    agents: planAgents(machine),
    voice: planVoice(machine),
    coding: planCoding(machine),
    elevationKeys: planElevation(machine),
    dashboard: planDashboard(machine),
  };
}

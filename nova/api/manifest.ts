import type { DatabaseSync } from "node:sqlite";
import type * as z from "zod/mini";
import type { Discord } from "../../gateway/discord.ts";
import type { Finding } from "../../host/finding.ts";
import type { AgentSettings, ModelChoice } from "../../host/listener/agent_plan.ts";
import type { MachineInfo } from "../../host/listener/programs.ts";
import type { RunCommand } from "../../host/sandbox/messages.ts";
import type { Grant, Policy } from "../../host/sandbox/policy.ts";
import type { Use } from "../../host/toolsets.ts";
import type { FeatureContext } from "./context.ts";
import type { PlaceholderCard, SettingGroup } from "./dashboard.ts";
import type { Feature } from "./feature.ts";
import type { LaterChoices } from "./store.ts";

/** Keys of nova.json, each with its schema. */
export type Shape = Record<string, z.ZodMiniType>;
export type ValuesOf<Keys extends Shape> = z.output<z.ZodMiniObject<Keys>>;

/** What a feature's settings are worked out from, before the sandbox closes. */
export interface PlanInput<Written, WrittenForServer> {
  /** The feature's own top-level keys of nova.json. */
  written: Written;
  /** The feature's own keys of each community server in nova.json, by the server's ID. */
  servers: Record<string, WrittenForServer>;
  /** The variables, the programs and the settings that are no feature's own. */
  machine: MachineInfo;
  /** The account ID that the listening bot had when it first ran, which names what was stored for it. */
  firstAccountId: string;
  /** Adds a model to the listener's back ends. `setting` is the key that an error names. */
  addAgent(written: AgentSettings, setting: string): ModelChoice;
}

export interface DoctorInput<Written, WrittenForServer>
  extends Pick<PlanInput<Written, WrittenForServer>, "written" | "servers"> {
  discord: Discord;
  /** Whether the feature is on. */
  isOn: boolean;
  /** What the owner has said that they use the bot for. */
  uses: Use[];
  /** The `serverKeys` of every feature. At run time, `servers` has their values too. */
  serverKeys: Shape;
}

/**
 * All that is known of a feature without loading it. The launcher, `doctor` and the docs read manifests, so one
 * imports only zod, host/ and other files of its own that do the same.
 */
export interface Manifest<
  Settings = unknown,
  Keys extends Shape = Shape,
  ServerKeys extends Shape = Shape,
  FixedServerKeys extends Shape = Shape,
> {
  /** The folder's name. It is stored with the feature's schema version, so it never changes. */
  name: string;
  /** The feature's top-level keys of nova.json. `home` is the folder that `~` stands for. */
  keys?(home: string): Keys;
  /** Its keys of a community server's settings, which the server's admins can change by command. See `withTraits`. */
  serverKeys?: ServerKeys;
  /** How the dashboard labels those keys, whether or not the feature is on. A key with no label shows its name. */
  serverKeyLabels?: SettingGroup[];
  /** Its keys of a community server's settings that only nova.json can set. */
  fixedServerKeys?(home: string): FixedServerKeys;
  /**
   * Gives the feature's `context.settings`, or `undefined` if the feature is off. It runs outside the sandbox, so it
   * may read variables and look for programs. The result crosses into the sandbox as JSON.
   */
  plan(input: PlanInput<ValuesOf<Keys>, ValuesOf<ServerKeys & FixedServerKeys>>): Settings | undefined;
  /** Whether its tables hold work that must be finished even though it is off. It then opens with no settings. */
  hasWorkLeft?(database: DatabaseSync): boolean;
  /** What the listener's sandbox allows while the feature is on. */
  grants?(settings: Settings): Partial<Policy>;
  /** The variables with secrets that nova.json can name even while the feature is off. The listener unsets them. */
  secrets?(
    input: Pick<PlanInput<ValuesOf<Keys>, ValuesOf<ServerKeys & FixedServerKeys>>, "written" | "servers">,
  ): Grant[];
  /**
   * SQL for the feature's tables in nova.sqlite. Add to the end, and never change an entry that was released.
   * A table that version 3.0.0 had is made `IF NOT EXISTS`, since that version counted no feature's migrations.
   */
  migrations?: string[];
  /** Those of its tables whose rows are the owner's. They are set aside while someone else is the owner. */
  ownerTables?: string[];
  /**
   * Deletes what the feature's tables, and its files in the bot's own `folder`, hold about a person. It runs whether or
   * not the feature is on.
   */
  eraseUser?(database: DatabaseSync, userId: string, folder: string): void;
  /**
   * Gives up the work that a restored backup shows as still to be done, since it may have been done or paid for by
   * `restoredAt`. It runs before any feature opens, whether or not this one is on. Returns a sentence for the owner, if
   * there is something to tell.
   */
  afterRestore?(database: DatabaseSync, restoredAt: number): string | void;
  /**
   * Makes again, in a restored backup, the choices that the feature has since given to `store.recordChoice`. It runs
   * whether or not the feature is on. Returns how many of them changed something.
   */
  repeatChoices?(database: DatabaseSync, later: LaterChoices): number;
  /** What `doctor` checks on this machine while the feature is on. */
  checkMachine?(settings: Settings): Finding[];
  /**
   * What `doctor` checks with the feature's outside services while it is on. It may reach the hosts in `grants`, and
   * run their fixed commands. Import the checks inside this function.
   */
  checkServices?(settings: Settings, runCommand: RunCommand): Promise<Finding[]>;
  /** The files that `checkServices` needs, such as a service's saved login. */
  serviceFiles?(settings: Settings): Pick<Policy, "read" | "write">;
  /** What `doctor` checks with Discord, whether or not the feature is on. Import the checks inside this function. */
  checkDiscord?(input: DoctorInput<ValuesOf<Keys>, ValuesOf<ServerKeys & FixedServerKeys>>): Promise<Finding[]>;
  /** Its part of `nova help`. By default its commands are a topic with the feature's name. */
  help?: {
    topic?: string;
    /** Other words after `nova help` that list that topic. */
    otherNames?: string[];
    /** By a command's name, its line among the few that `nova help` starts with. */
    everyday?: Record<string, string>;
  };
  /** What each of the feature's commands replies while it is off: how to turn it on. */
  whenOff?: string;
  /** Whether its commands are everyday words, so that while it is off they are chat unless typed after `/nova`. */
  isChatWhenOff?: boolean;
  /** What the dashboard shows while the feature is off. By default, nothing. */
  cardWhenOff?: PlaceholderCard;
  /** Imports the feature's code. It is called only while the feature is on, or with no settings if it has work left. */
  load(settings?: Settings): Promise<{ open(context: FeatureContext<Settings, ValuesOf<ServerKeys>>): Feature }>;
}

export function defineManifest<
  Settings,
  Keys extends Shape = Record<never, never>,
  ServerKeys extends Shape = Record<never, never>,
  FixedServerKeys extends Shape = Record<never, never>,
>(
  manifest: Manifest<Settings, Keys, ServerKeys, FixedServerKeys>,
): Manifest<Settings, Keys, ServerKeys, FixedServerKeys> {
  return manifest;
}

import type { DatabaseSync } from "node:sqlite";
import type { APIUser } from "discord-api-types/v10";
import type { Agents } from "../../agents/mod.ts";
import type { Accounts } from "../../gateway/account.ts";
import type { Bot } from "../../gateway/bot.ts";
import type { Clock } from "../../host/clock.ts";
import type { Processes, Supervision } from "../../host/listener/listener_process.ts";
import type { Plan } from "../../host/listener/plan.ts";
import type { StateFile } from "../../host/listener/state_file.ts";
import type { Log } from "../../host/log.ts";
import type { Redact } from "../../host/redact.ts";
import type { AskHelper } from "../../host/sandbox/compartment.ts";
import type { Community } from "../features/community/community.ts";
import type { SettingsStore } from "./store/conversation_settings.ts";
import type { Sources } from "./access/sources.ts";
import type { UsageLimits } from "./store/usage_limits.ts";
import type { Buttons } from "./messaging/buttons.ts";
import type { Outbox } from "./messaging/outbox.ts";
import type { Feature } from "../api/feature.ts";
import type { Inbox } from "./store/inbox.ts";
import type { Unanswered } from "./store/rules.ts";
import type { Statistics } from "./store/statistics.ts";

/** What every part of a running listener shares. */
export interface Nova {
  plan: Plan;
  log: Log;
  /** Its timers end when the listener does. */
  clock: Clock;
  redact: Redact;
  askHelper: AskHelper;
  processes: Processes & Supervision;
  accounts: Accounts;
  /** It stops when the listener does. */
  bot: Bot;
  self: APIUser;
  ownerId: string;
  /** Ends the name of a folder that each owner has one of: empty for the bot's first owner, `-<ID>` for a later one. */
  ownerSuffix: string;
  ownerName: string;
  /** The owner's DM, which is opened when it is first needed. */
  directChannelId(): Promise<string>;
  state: StateFile;
  database: DatabaseSync;
  features: Feature[];
  community: Community;
  agents: Agents;
  limits: UsageLimits;
  settings: SettingsStore;
  sources: Sources;
  buttons: Buttons;
  unanswered: Unanswered;
  inbox: Inbox;
  outbox: Outbox;
  statistics: Statistics;
}

export function ownersZone({ plan }: Nova): string {
  return plan.configuration.settings.timeZone || Temporal.Now.timeZoneId();
}

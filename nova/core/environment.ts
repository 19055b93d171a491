import type { APIUser } from "discord-api-types/v10";
import type { Accounts } from "../../gateway/account.ts";
import type { Bot } from "../../gateway/bot.ts";
import type { Clock } from "../../host/clock.ts";
import type { Plan } from "../../host/listener/plan.ts";
import type { Log } from "../../host/log.ts";
import type { AskHelper } from "../../host/sandbox/mode_worker.ts";
import type { OwnerInfo } from "../api/context.ts";
import type { Preferences } from "../api/preferences.ts";
import type { Store } from "../api/store.ts";
import type { EventBus } from "./event_bus.ts";
import type { OpenFeatures } from "./open_features.ts";

/** What every part of the core is given: the bot, its owner, the database, the clock and the features. */
export interface Environment {
  plan: Plan;
  accounts: Accounts;
  /** Its requests stop when the listener does. */
  bot: Bot;
  self: APIUser;
  owner: OwnerInfo;
  preferences: Preferences;
  store: Store;
  clock: Clock;
  log: Log;
  /** Aborted when the listener stops. */
  signal: AbortSignal;
  askHelper: AskHelper;
  events: EventBus;
  features: OpenFeatures;
}

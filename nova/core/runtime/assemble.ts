import type { Agents } from "../../../agents/mod.ts";
import { openAccounts } from "../../../gateway/account.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { Discord } from "../../../gateway/discord.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import type { GatewayConnection } from "../../../gateway/socket/connection.ts";
import type { Clock } from "../../../host/clock.ts";
import type { ProcessControl, SupervisorRequests } from "../../../host/listener/listener_process.ts";
import type { Plan } from "../../../host/listener/plan.ts";
import type { StateFile } from "../../../host/listener/state_file.ts";
import type { Log } from "../../../host/log.ts";
import type { RunCommand } from "../../../host/sandbox/messages.ts";
import type { AskHelper } from "../../../host/sandbox/mode_worker.ts";
import { UserError } from "../../../host/user_error.ts";
import type { CommandOutline } from "../../api/command_outline.ts";
import type { OwnerInfo } from "../../api/context.ts";
import type { Manifest } from "../../api/manifest.ts";
import { Admission } from "../access/admission.ts";
import { Listening } from "../access/listening.ts";
import { ApprovalService } from "../approvals/approvals.ts";
import type { ChatDependencies } from "../chat/dependencies.ts";
import { TurnService } from "../chat/turn_service.ts";
import { OffCommands } from "../commands/off_commands.ts";
import { CommandRegistry } from "../commands/registry.ts";
import type { Environment } from "../environment.ts";
import { EventBus } from "../event_bus.ts";
import { ClientWaits } from "../intake/client_waits.ts";
import type { IntakeDependencies } from "../intake/dependencies.ts";
import { Intake } from "../intake/intake.ts";
import { CoreMessenger } from "../messaging/messenger.ts";
import { CoreMeter } from "../meter/meter.ts";
import { rateCard } from "../meter/rate_card.ts";
import { ModelCatalogue } from "../models/catalogue.ts";
import { ModelOffers } from "../models/offers.ts";
import type { OpenFeatures } from "../open_features.ts";
import { followServices } from "../store/back_end_names.ts";
import { ConversationSettingsStore } from "../store/conversation_settings.ts";
import { Inbox } from "../store/inbox.ts";
import { activateOwner } from "../store/owner_change.ts";
import { PreferenceStore } from "../store/preferences.ts";
import { CheckedSettings } from "../servers/checked_settings.ts";
import { Statistics } from "../store/statistics.ts";
import { SqliteStore } from "../store/store.ts";
import { UsageLimits } from "../store/usage_limits.ts";
import { Queue } from "../turns/queue.ts";
import { openGateway } from "./gateway.ts";

/** What a listener is given by the process that runs it. */
export interface ListenerOptions {
  plan: Plan;
  /** Of every feature, on or off. */
  manifests: Manifest[];
  /** By feature, the commands of each one that can be off. */
  commandOutlines: Record<string, CommandOutline[]>;
  askHelper: AskHelper;
  runCommand: RunCommand;
  processes: ProcessControl & SupervisorRequests;
  clock: Clock;
  log: Log;
}

/** The parts of a running listener. Only `runtime/` sees them all. */
export interface Core extends IntakeDependencies, ListenerOptions {
  preferences: PreferenceStore;
  intake: Intake;
  connection: GatewayConnection;
}

export interface AssembleOptions extends ListenerOptions {
  state: StateFile;
  agents: Agents;
  features: OpenFeatures;
  signal: AbortSignal;
  /** Whether the Gateway connection outwaits any outage. */
  isPatient: boolean;
  onReady(): void;
}

/** Learns who the bot and its owner are, and joins the parts of the core. No feature is open yet. */
export async function assemble(options: AssembleOptions): Promise<Core> {
  const { plan, manifests, agents, state: { database } } = options;
  const environment = await openEnvironment(options);
  const { preferences } = environment;
  const messenger = new CoreMessenger(environment);
  const inbox = new Inbox(environment);
  const listening = new Listening(environment);
  const catalogue = new ModelCatalogue(environment, agents);
  const rateOf = rateCard({ prices: plan.configuration.settings.prices, backEnds: plan.agents.backEnds, catalogue });
  const meter = new CoreMeter({ ...environment, database, rateOf });
  const queue = new Queue({ ...environment, inbox, meter });
  const servers = new CheckedSettings(environment, manifests);
  const off = new OffCommands(manifests.filter(({ name }) => !(name in plan.features)), options.commandOutlines);
  const commands = new CommandRegistry({ ...environment, listening, servers }, off);
  const chat: ChatDependencies = {
    ...environment,
    messenger,
    inbox,
    listening,
    queue,
    commands,
    agents,
    meter,
    approvals: new ApprovalService(environment, messenger),
    statistics: new Statistics(),
    catalogue,
    modelOffers: new ModelOffers(environment.store),
    usageLimits: new UsageLimits(database, plan),
    settings: new ConversationSettingsStore(database, plan, preferences),
  };
  const turns = new TurnService(chat);
  chat.approvals.submit = (request) => turns.submit(request);
  const dependencies: IntakeDependencies = {
    ...chat,
    manifests,
    turns,
    servers,
    admission: new Admission(environment, listening),
    clientWaits: new ClientWaits(environment),
    commands,
    gatewayStatus: () => connection.status,
  };
  const intake = new Intake(dependencies);
  const connection = openGateway(dependencies, intake, options);
  queue.isFeatureBusy = () => environment.features.all.some((feature) => feature.isBusy?.());
  messenger.notifications.onDirectText = () => turns.conversations.directExposure.addOthersText();
  messenger.notifications.isOwnerWaiting = () => {
    const { directChannelId = "" } = listening;
    return queue.isHeld(directChannelId) ||
      turns.chatTurns.some(({ request }) => request.audience.channelId === directChannelId);
  };
  return {
    ...options,
    ...dependencies,
    preferences,
    intake,
    connection,
  };
}

async function openEnvironment(options: AssembleOptions): Promise<Environment & Pick<Core, "preferences">> {
  const { plan, manifests, log, clock, signal, askHelper, features, state: { database } } = options;
  const accounts = openAccounts(plan.configuration, log);
  const [bot] = new Discord(accounts, signal).bots(plan.accountId);
  if (!bot) throw new UserError("No bot has that accountId.");
  const [self, ownerId] = await Promise.all([bot.self(), plan.configuration.settings.ownerId ?? findOwnerId(bot)]);
  const { username } = await bot.user(ownerId).catch((error) => {
    const isUnknown = asDiscordError(error).kind === "not_found";
    throw isUnknown ? new UserError("ownerId in nova.json is no Discord user's ID.") : error;
  });
  signal.throwIfAborted();

  const firstOwnerId = activateOwner(database, ownerId, manifests);
  followServices(database, plan.agents.backEnds);
  let directChannelId: string | undefined;
  const owner: OwnerInfo = {
    kind: "owner",
    id: ownerId,
    name: username,
    folderSuffix: ownerId === firstOwnerId ? "" : `-${ownerId}`,
    async directChannelId() {
      return directChannelId ??= (await bot.openDirectChannel(ownerId, `open a DM with the owner, ${ownerId}`)).id;
    },
  };
  const events = new EventBus(log, signal);
  const store = new SqliteStore(database, ownerId, manifests, events, plan.folder);
  const preferences = new PreferenceStore(store, ownerId, plan, events);
  return { plan, accounts, bot, self, owner, preferences, store, clock, log, signal, askHelper, features, events };
}

/** A team's application has a made-up user as its `owner`. */
async function findOwnerId(bot: Bot): Promise<string> {
  const { team, owner } = await bot.application();
  const id = team?.owner_user_id ?? owner?.id;
  if (!id) throw new UserError("Discord does not say who owns this bot. Set ownerId in nova.json.");
  return id;
}

import { listenPolicy } from "../../../host/listener/listen_policy.ts";
import { redactorFor } from "../../../host/redact.ts";
import { withoutCommands } from "../../../host/sandbox/policy.ts";
import { UniqueNames } from "../../../host/unique_names.ts";
import { UserError } from "../../../host/user_error.ts";
import { CATALOGUE } from "../../../mcp/catalogue.ts";
import type { FeatureClock, FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import type { Manifest } from "../../api/manifest.ts";
import type { Meter } from "../../api/meter.ts";
import { traitsOf } from "../../api/server_keys.ts";
import { approvalCommands } from "../approvals/commands.ts";
import { askOnce } from "../chat/ask_once.ts";
import { CONVERSATION_TOOLS } from "../chat/conversation_tools.ts";
import { switchModelIn } from "../chat/switch_model.ts";
import { coreCommands, inTopic } from "../commands/core_commands.ts";
import { listedPreferences, showPreference } from "../preferences/definitions.ts";
import type { Core } from "./assemble.ts";
import { activityOf } from "./details.ts";
import { speechFor, type SpeechHost } from "./speech.ts";

const MAX_SUBCOMMANDS = 25;

/** Registers the core's commands, and then loads and opens each feature that is on, in the order of the list. */
export async function openFeatures(core: Core): Promise<void> {
  const { plan, manifests, features, commands, signal } = core;
  const names = new UniqueNames();
  const speech = speechFor(plan, signal);
  const own = {
    commands: [...coreCommands(core), ...inTopic("approvals", approvalCommands(core.approvals))],
    tools: CONVERSATION_TOOLS,
  };
  names.claim("core", "tool", CATALOGUE.map(({ name }) => name));
  claimNames(names, "core", own);
  commands.add(own.commands, contextFor(core, "core", speech));
  const loading = manifests.filter(({ name, hasWorkLeft }) =>
    name in plan.features || hasWorkLeft?.(core.store.database)
  )
    .map(async ({ name, help, load }) => ({ name, help, module: await load(plan.features[name]) }));
  for (const { name, help, module } of await Promise.all(loading)) {
    signal.throwIfAborted();
    const context = contextFor(core, name, speech);
    const feature = module.open(context);
    features.add(feature, context);
    claimNames(names, name, feature);
    commands.add(inTopic(help?.topic ?? name, feature.commands ?? []), context);
  }
  for (const manifest of manifests.filter(({ name }) => !(name in plan.features))) refuseWhileOff(core, manifest);
  const { length } = commands.list("subcommand");
  if (length > MAX_SUBCOMMANDS) {
    throw new UserError(
      `/nova would have ${length} subcommands, and Discord allows ${MAX_SUBCOMMANDS}. Make one a slash command.`,
    );
  }
}

function refuseWhileOff({ servers }: Core, { serverKeys = {}, whenOff }: Manifest): void {
  for (const [key, schema] of Object.entries(serverKeys).filter(([, one]) => traitsOf(one).needsFeature)) {
    const usual = schema.parse(undefined);
    servers.addCheck({ keys: [key], problem: ({ settings }) => settings[key] === usual ? undefined : whenOff });
  }
}

function claimNames(
  names: UniqueNames,
  owner: string,
  { commands = [], tools = [], approvalHandlers = {} }: Feature,
): void {
  for (const { name, alias = name, surfaces } of commands) {
    // A server's commands are a list of their own, which nobody types.
    names.claim(owner, surfaces.includes("server") ? "server command" : "command", [name, alias]);
  }
  names.claim(owner, "tool", tools.map(({ name }) => name));
  names.claim(owner, "proposal kind", Object.keys(approvalHandlers));
}

/** A feature's timers, whose callbacks cannot bring the listener down. */
function clockFor({ clock, events }: Core, source: string): FeatureClock {
  const guarded = (callback: () => unknown) => (): void => events.guard("timer failed", { source }, callback);
  return {
    now: () => clock.now(),
    at: (time, callback) => clock.at(time, guarded(callback)),
    after: (ms, callback) => clock.after(ms, guarded(callback)),
    every: (ms, callback) => clock.every(ms, guarded(callback)),
    sleep: (ms, signal) => clock.sleep(ms, signal),
  };
}

function contextFor(
  core: Core,
  name: string,
  speech: (meter: Meter) => SpeechHost,
): FeatureContext<unknown, Record<string, unknown>> {
  const { plan, bot, self, accounts, owner, store, log, signal, listening, inbox, features, processes } = core;
  const { configuration, folder } = plan;
  const { turns } = core;
  // The core's own commands act for a conversation.
  const feature = name === "core" ? "chat" : name;
  const meter = core.meter.forFeature(feature);
  return {
    settings: plan.features[name],
    servers: core.servers,
    host: {
      configuration,
      folder,
      get timeZone() {
        return core.preferences.timeZone;
      },
      redact: redactorFor(configuration.credentials),
      askHelper: core.askHelper,
      runCommand: core.runCommand,
      processes,
      ...speech(meter),
    },
    discord: {
      bot,
      self,
      accounts,
      isConnected: (guildId) => core.connection.isConnected(guildId),
      showPresence: (presence, only) => core.connection.showPresence(presence, only),
      setVoiceChannel: (guildId, channelId) => core.connection.setVoiceChannel(guildId, channelId),
    },
    owner,
    preferences: core.preferences,
    store,
    clock: clockFor(core, name),
    log,
    signal,
    scopes: {
      get all() {
        return listening.all;
      },
      of: (audience) => listening.of(audience),
      watch: (audience) => inbox.watch(audience, owner),
    },
    turns: {
      submit: (request) => turns.submit(Object.assign(request, { purpose: { feature, ...request.purpose } })),
      prepare: (info) => turns.prepare(info),
      all: () => turns.all(),
      hold: (channelId) => turns.hold(channelId),
      outcomeOf: (id) => turns.outcomeOf(id),
      memberRequestTimes: (guildId, memberId) => turns.memberRequestTimes(guildId, memberId),
    },
    conversations: core.turns.conversations,
    models: {
      plan: plan.agents,
      agent: (agent) => core.agents.get(agent),
      find: (part) => core.catalogue.find(part),
      list: async () => (await core.catalogue.list()).map(({ agent, model, cost }) => ({ agent, model, cost })),
      switchTo: (choice, audience) => switchModelIn(core, audience, choice),
      ask: (question) => askOnce(core, { ...question, spender: { feature, ...question.spender } }),
    },
    meter,
    messenger: core.messenger,
    approvals: core.approvals,
    commands: core.commands,
    services: features,
    listener: {
      ...processes,
      policy: () => withoutCommands(listenPolicy(plan)),
      preferences: () => listedPreferences(core).map((one) => showPreference(core, one)),
      activity: () => activityOf(core),
      pages: () => features.pages(),
      placeholderCards: () =>
        core.manifests.flatMap(({ name, cardWhenOff = [] }) => name in plan.features ? [] : cardWhenOff),
    },
    on: (event, listener) => core.events.on(name, event, listener),
    emit: (event, ...values) => core.events.emit(event, ...values),
  };
}

import { listenPolicy } from "../../../host/listener/listen_policy.ts";
import { redactorFor } from "../../../host/redact.ts";
import type { FeatureContext } from "../../api/context.ts";
import { approvalCommands } from "../approvals/commands.ts";
import { askOnce } from "../chat/ask_once.ts";
import { transcribeFile } from "../chat/attachments.ts";
import { coreCommands } from "../commands/core_commands.ts";
import type { Core } from "./assemble.ts";
import { activityOf } from "./details.ts";

/** Registers the core's commands, and then loads and opens each feature that is on, in the order of the list. */
export async function openFeatures(core: Core): Promise<void> {
  const { plan, manifests, features, commands, signal } = core;
  commands.add([...coreCommands(core), ...approvalCommands(core.approvals)], contextFor(core, "core"));
  const loading = manifests.filter(({ name, hasWorkLeft }) =>
    name in plan.features || hasWorkLeft?.(core.store.database)
  )
    .map(async ({ name, load }) => ({ name, module: await load() }));
  for (const { name, module } of await Promise.all(loading)) {
    signal.throwIfAborted();
    const context = contextFor(core, name);
    const feature = module.open(context);
    features.add(feature, context);
    commands.add(feature.commands ?? [], context);
  }
}

function contextFor(core: Core, name: string): FeatureContext<unknown, Record<string, unknown>> {
  const { plan, bot, self, accounts, owner, store, clock, log, signal, listening, inbox, features, processes } = core;
  const { configuration, folder } = plan;
  return {
    settings: plan.features[name],
    servers: core.servers,
    host: {
      configuration,
      folder,
      timeZone: configuration.settings.timeZone || Temporal.Now.timeZoneId(),
      redact: redactorFor(configuration.credentials),
      askHelper: core.askHelper,
      processes,
      transcribe: (file, until) => transcribeFile(file, plan, until),
    },
    discord: { bot, self, accounts, showPresence: (presence) => core.connection.showPresence(presence) },
    owner,
    store,
    clock,
    log,
    signal,
    scopes: {
      get all() {
        return listening.all;
      },
      of: (audience) => listening.of(audience),
      watch: (audience) => inbox.watch(audience, owner),
    },
    turns: core.turns,
    conversations: core.turns.conversations,
    models: { plan: plan.agents, agent: (agent) => core.agents.get(agent), ask: (question) => askOnce(core, question) },
    messenger: core.messenger,
    approvals: core.approvals,
    commands: core.commands,
    services: features,
    listener: {
      ...processes,
      policy: () => listenPolicy(plan),
      activity: () => activityOf(core),
      pages: () => features.pages(),
      placeholderCards: () =>
        core.manifests.flatMap(({ name, cardWhenOff = [] }) => name in plan.features ? [] : cardWhenOff),
    },
    on: (event, listener) => core.events.on(name, event, listener),
  };
}

import { modelLabel } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { ConversationSettings, SettingChanges } from "../../api/conversations.ts";
import type { CatalogueModel } from "../models/find_model.ts";
import { type CommandDependencies, settingsIn, settingsKey } from "./dependencies.ts";
import { commandFor, pick, RESET, type Setting, type SettingCall } from "./setting_commands.ts";
import { repeatOf } from "./turn_commands.ts";

/** The efforts to offer for a service that does not say which it takes. */
const COMMON_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh"];
/** How long a fallback stands in when the service has not said when its limit lifts. */
const STAND_IN_MS = 60 * 60_000;

/** The commands that choose a conversation's model, and how it runs. */
export function modelCommands(core: CommandDependencies): Command[] {
  return [...SETTINGS.map((setting) => commandFor(core, setting)), {
    name: "fallback",
    description: "Answer with another model",
    surfaces: [],
    usage: "nova model <name>",
    async run(call) {
      const [, requestId = "", label] = /^(\d+) (.*)$/.exec(call.value) ?? [];
      const { usual, fallbacks } = core.plan.agents;
      const choice = [usual, ...fallbacks].find((one) => modelLabel(one) === label);
      if (!choice) throw new UserError("That model is no longer in nova.json.");
      const until = core.usageLimits.liftsAt(settingsIn(core, call)) ?? core.clock.now() + STAND_IN_MS;
      const request = await repeatOf(core, call, requestId);
      core.settings.change(settingsKey(call), { standIn: { ...choice, until } });
      core.turns.submit(request);
      return { text: `Using \`${label}\` here until <t:${Math.ceil(until / 1000)}:f>.` };
    },
  }];
}

const settingsOf = (call: SettingCall): ConversationSettings => settingsIn(call.core, call);
const currentModel = (call: SettingCall): Promise<CatalogueModel> => call.core.catalogue.lookUp(settingsOf(call));
const efforts = async (call: SettingCall): Promise<string[]> => (await currentModel(call)).efforts ?? COMMON_EFFORTS;
const backendOf = (call: SettingCall): string | undefined =>
  call.core.plan.agents.backEnds[settingsOf(call).agent]?.backend;

async function readModel(value: string, call: SettingCall): Promise<SettingChanges> {
  const { catalogue, usageLimits } = call.core;
  const { effort, agent } = settingsOf(call);
  const choice = await catalogue.find(value, agent);
  // Asking for it by name is asking to try it again.
  usageLimits.forget(choice);
  const keepsEffort = catalogue.describe(choice).efforts?.includes(effort ?? "") ?? agent === choice.agent;
  return { choice, standIn: undefined, ...!keepsEffort && { effort: undefined } };
}

const SETTINGS: Setting[] = [
  {
    name: "model",
    description: "Show or change the model or the back end",
    async choices(call) {
      const { catalogue, agents } = call.core;
      return (await catalogue.list([...new Set([settingsOf(call).agent, ...agents.names])])).map(modelLabel);
    },
    read: readModel,
    reset: { choice: undefined, standIn: undefined, effort: undefined },
    show: modelLabel,
    remark(call) {
      const until = settingsOf(call).standsInUntil;
      return until ? ` It stands in until <t:${Math.ceil(until / 1000)}:f>.` : "";
    },
  },
  {
    name: "effort",
    description: "Show or change how hard the model thinks",
    choices: efforts,
    async read(value, call) {
      if (settingsOf(call).standsInUntil) {
        throw new UserError("A fallback is standing in, at its own effort. Choose a model with `nova model` first.");
      }
      return { effort: pick(value, await efforts(call), "effort") };
    },
    reset: { effort: undefined },
    show: (settings, call) => settings.effort ?? (backendOf(call) === "openai" ? RESET : "low"),
  },
  {
    name: "fast",
    description: "Show or change Codex's priority tier: on or off",
    choices: () => ["on", "off"],
    async read(value, call) {
      const isOn = pick(value, ["on", "off"], "value") === "on";
      if (isOn && (backendOf(call) !== "codex" || (await currentModel(call)).hasFast === false)) {
        throw new UserError("This model has no fast tier.");
      }
      return { tier: isOn ? "priority" : "default" };
    },
    reset: { tier: undefined },
    show: (settings, call) => backendOf(call) === "codex" && settings.tier !== "default" ? "on" : "off",
  },
];

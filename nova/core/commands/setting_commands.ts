import { type ModelInfo, modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import { type Command, type CommandCall, type Reply, USUAL_SURFACES } from "../../api/command.ts";
import type { ConversationSettings, SettingChanges } from "../../api/conversations.ts";
import { asCodeList, nearest } from "../../api/nearest.ts";
import { type CommandDependencies, settingsIn, settingsKey } from "./dependencies.ts";

const RESET = "default";
const MAX_BUDGET_SECONDS = 900;
/** The efforts to offer for a service that does not say which it takes. */
const COMMON_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh"];

/** A command's call, with the core that it acts on. */
type SettingCall = CommandCall & { core: CommandDependencies };

/** One setting of a conversation. */
interface Setting {
  name: string;
  description: string;
  choices(call: SettingCall): Promise<string[]> | string[];
  /** Turns what was typed into changes, or throws a `UserError`. */
  read(value: string, call: SettingCall): Promise<SettingChanges> | SettingChanges;
  looksLike?: RegExp;
  /** The changes that go back to the default. */
  reset: SettingChanges;
  show(settings: ConversationSettings, call: SettingCall): string;
}

const settingsOf = (call: SettingCall): ConversationSettings => settingsIn(call.core, call);

export function settingCommands(core: CommandDependencies): Command[] {
  return [...SETTINGS.map((setting) => commandFor(core, setting)), pauseCommand(core, true), pauseCommand(core, false)];
}

/** With a value, the command changes the setting. Either way it shows it. */
function commandFor(core: CommandDependencies, { name, description, ...setting }: Setting): Command {
  return {
    name,
    description,
    surfaces: USUAL_SURFACES,
    argument: {
      name: "value",
      looksLike: setting.looksLike,
      suggest: async (call) => [...await setting.choices({ ...call, core }), RESET],
    },
    async run(given): Promise<Reply> {
      const call = { ...given, core };
      const { value } = call;
      if (value) {
        call.core.settings.change(
          settingsKey(call),
          value.toLowerCase() === RESET ? setting.reset : await setting.read(value, call),
        );
      }
      const shown = setting.show(settingsOf(call), call);
      const until = name === "model" && settingsOf(call).standsInUntil;
      const caveat = until ? ` It stands in until <t:${Math.ceil(until / 1000)}:f>.` : "";
      return {
        text: `The ${name} setting is ${value ? "now " : ""}${asCodeList([shown])}.${caveat}`,
        data: { [name]: shown },
      };
    },
  };
}

function pick(value: string, choices: string[], what: string): string {
  const match = choices.find((choice) => choice.toLowerCase() === value.toLowerCase());
  if (match) return match;
  if (choices.length === 0) throw new UserError(`This model has no ${what} to set.`);
  throw new UserError(`There is no such ${what}. The nearest are ${asCodeList(nearest(value, choices, 6))}.`);
}

/** Every back end's models, this conversation's back end first. If one cannot be asked, nova.json's are used. */
async function offeredModels(call: SettingCall): Promise<(ModelChoice & Partial<ModelInfo>)[]> {
  const { agents, plan: { agents: { usual, fallbacks } } } = call.core;
  const names = [...new Set([settingsOf(call).agent, ...agents.names])];
  const lists = await Promise.all(names.map(async (agent) => {
    const listed = (await agents.get(agent).models().catch(() => undefined) ?? []).map((one) => ({
      ...one,
      agent,
      model: one.id,
    }));
    return [
      ...listed,
      ...[usual, ...fallbacks].filter((one) => one.agent === agent && !listed.some(({ model }) => model === one.model)),
    ];
  }));
  return lists.flat();
}

async function currentModel(call: SettingCall): Promise<Partial<ModelInfo>> {
  const { agent, model } = settingsOf(call);
  return (await call.core.agents.get(agent).models().catch(() => undefined))?.find(({ id }) => id === model) ?? {};
}

async function readModel(value: string, call: SettingCall): Promise<SettingChanges> {
  const { usual, fallbacks } = call.core.plan.agents;
  const all = await offeredModels(call);
  const is = (word: string): boolean => word.toLowerCase() === value.toLowerCase();
  const found = [usual, ...fallbacks].find(({ agent }) => is(agent)) ?? all.find((one) => is(modelLabel(one))) ??
    all.find(({ model }) => is(model));
  if (!found) {
    throw new UserError(`There is no such model. The nearest are ${
      asCodeList(nearest(
        value,
        all.map(({ agent, model }) => agent === settingsOf(call).agent ? model : `${agent}:${model}`),
        5,
      ))
    }.`);
  }
  const choice = { agent: found.agent, model: found.model };
  // Asking for it by name is asking to try it again.
  call.core.usageLimits.forget(choice);
  const { effort, agent } = settingsOf(call);
  const efforts = all.find((one) => modelLabel(one) === modelLabel(choice))?.efforts;
  const keepsEffort = efforts ? efforts.includes(effort ?? "") : agent === choice.agent;
  return { choice, standIn: undefined, ...!keepsEffort && { effort: undefined } };
}

const efforts = async (call: SettingCall): Promise<string[]> => (await currentModel(call)).efforts ?? COMMON_EFFORTS;
const backendOf = ({ agent }: ModelChoice, call: SettingCall): string | undefined =>
  call.core.plan.agents.backEnds[agent]?.backend;

const SETTINGS: Setting[] = [
  {
    name: "model",
    description: "Show or change the model or the back end",
    choices: async (call) => (await offeredModels(call)).map(modelLabel),
    read: readModel,
    reset: { choice: undefined, standIn: undefined, effort: undefined },
    show: modelLabel,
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
    show: (settings, call) => settings.effort ?? (backendOf(settings, call) === "openai" ? RESET : "low"),
  },
  {
    name: "fast",
    description: "Show or change Codex's priority tier: on or off",
    choices: () => ["on", "off"],
    async read(value, call) {
      const isOn = pick(value, ["on", "off"], "value") === "on";
      if (isOn && (backendOf(settingsOf(call), call) !== "codex" || (await currentModel(call)).hasFast === false)) {
        throw new UserError("This model has no fast tier.");
      }
      return { tier: isOn ? "priority" : "default" };
    },
    reset: { tier: undefined },
    show: (settings, call) => backendOf(settings, call) === "codex" && settings.tier !== "default" ? "on" : "off",
  },
  {
    name: "budget",
    description: "Show or change the seconds that an answer may take",
    choices: () => ["30", "60", "120", "300", "900"],
    looksLike: /^(?:\S*[^\s?]|\d+ [sm][a-z]*)$/i,
    read(value) {
      const [, number, minutes] = /^(\d+) ?(?:s|secs?|seconds?|(m|mins?|minutes?))?$/i.exec(value) ?? [];
      const seconds = Number(number) * (minutes ? 60 : 1);
      if (seconds >= 1 && seconds <= MAX_BUDGET_SECONDS) return { timeoutMs: seconds * 1000 };
      throw new UserError(`A budget is a whole number of seconds from 1 to ${MAX_BUDGET_SECONDS}, such as \`120\`.`);
    },
    reset: { timeoutMs: undefined },
    show: ({ timeoutMs }) => `${timeoutMs / 1000} s`,
  },
];

function pauseCommand(core: CommandDependencies, paused: boolean): Command {
  return {
    name: paused ? "pause" : "resume",
    description: paused ? "Take no requests here until resumed" : "Take requests here again",
    surfaces: USUAL_SURFACES,
    run(call) {
      // Stored only where it differs, so that a later pause of all servers reaches a channel that was resumed.
      core.settings.change(settingsKey(call), { paused: paused || undefined });
      if (settingsIn(core, call).paused !== paused) core.settings.change(settingsKey(call), { paused });
      return {
        text: paused ? "Paused. I take no requests here until `nova resume`." : "Listening again.",
        data: { paused },
      };
    },
  };
}

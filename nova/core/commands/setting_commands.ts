import { type ModelInfo, modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Changes, ConversationSettings } from "../store/conversation_settings.ts";
import { type Command, EVERY_WAY, inScope, type Invocation, type Reply } from "../../api/command.ts";
import { inCode, nearest } from "../../api/nearest.ts";

const RESET = "default";
const MAX_BUDGET_SECONDS = 900;
/** For a service that does not say which it takes. */
const COMMON_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh"];

export function settingsOf(call: Invocation): ConversationSettings {
  const { scope, key } = inScope(call);
  return call.nova.settings.of(scope, key);
}

/** With a value it changes the setting. Either way it shows it. */
function setting(
  name: string,
  description: string,
  how: {
    choices(call: Invocation): Promise<string[]> | string[];
    read(value: string, call: Invocation): Promise<Changes> | Changes;
    looksLike?: RegExp;
    reset: Changes;
    show(settings: ConversationSettings, call: Invocation): string;
  },
): Command {
  return {
    name,
    description,
    ways: EVERY_WAY,
    argument: { name: "value", looksLike: how.looksLike, suggest: async (call) => [...await how.choices(call), RESET] },
    async run(call): Promise<Reply> {
      const { value } = call;
      if (value) {
        call.nova.settings.change(
          inScope(call).key,
          value.toLowerCase() === RESET ? how.reset : await how.read(value, call),
        );
      }
      const shown = how.show(settingsOf(call), call);
      const until = name === "model" && settingsOf(call).standsInUntil;
      const caveat = until ? ` It stands in until <t:${Math.ceil(until / 1000)}:f>.` : "";
      return {
        text: `The ${name} setting is ${value ? "now " : ""}${inCode([shown])}.${caveat}`,
        data: { [name]: shown },
      };
    },
  };
}

function pick(value: string, choices: string[], what: string): string {
  const match = choices.find((choice) => choice.toLowerCase() === value.toLowerCase());
  if (match) return match;
  if (choices.length === 0) throw new UserError(`This model has no ${what} to set.`);
  throw new UserError(`There is no such ${what}. The nearest are ${inCode(nearest(value, choices, 6))}.`);
}

/** What the back ends offer, this conversation's own first. One that cannot be asked offers what nova.json says of it. */
async function offered(call: Invocation): Promise<(ModelChoice & Partial<ModelInfo>)[]> {
  const { agents, plan: { agents: { usual, fallbacks } } } = call.nova;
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

async function currentModel(call: Invocation): Promise<Partial<ModelInfo>> {
  const { agent, model } = settingsOf(call);
  return (await call.nova.agents.get(agent).models().catch(() => undefined))?.find(({ id }) => id === model) ?? {};
}

async function readModel(value: string, call: Invocation): Promise<Changes> {
  const { usual, fallbacks } = call.nova.plan.agents;
  const all = await offered(call);
  const is = (word: string): boolean => word.toLowerCase() === value.toLowerCase();
  const found = [usual, ...fallbacks].find(({ agent }) => is(agent)) ?? all.find((one) => is(modelLabel(one))) ??
    all.find(({ model }) => is(model));
  if (!found) {
    throw new UserError(`There is no such model. The nearest are ${
      inCode(nearest(
        value,
        all.map(({ agent, model }) => agent === settingsOf(call).agent ? model : `${agent}:${model}`),
        5,
      ))
    }.`);
  }
  const choice = { agent: found.agent, model: found.model };
  // Asking for it by name is asking to try it again.
  call.nova.limits.forget(choice);
  const { effort, agent } = settingsOf(call);
  const efforts = all.find((one) => modelLabel(one) === modelLabel(choice))?.efforts;
  const keepsEffort = efforts ? efforts.includes(effort ?? "") : agent === choice.agent;
  return { choice, standIn: undefined, ...!keepsEffort && { effort: undefined } };
}

const efforts = async (call: Invocation): Promise<string[]> => (await currentModel(call)).efforts ?? COMMON_EFFORTS;
const backendOf = ({ agent }: ModelChoice, call: Invocation): string | undefined =>
  call.nova.plan.agents.backEnds[agent]?.backend;

export const SETTING_COMMANDS: Command[] = [
  setting("model", "Show or change the model or the back end", {
    choices: async (call) => (await offered(call)).map(modelLabel),
    read: readModel,
    reset: { choice: undefined, standIn: undefined, effort: undefined },
    show: modelLabel,
  }),
  setting("effort", "Show or change how hard the model thinks", {
    choices: efforts,
    async read(value, call) {
      if (settingsOf(call).standsInUntil) {
        throw new UserError("A fallback is standing in, at its own effort. Choose a model with `nova model` first.");
      }
      return { effort: pick(value, await efforts(call), "effort") };
    },
    reset: { effort: undefined },
    show: (settings, call) => settings.effort ?? (backendOf(settings, call) === "openai" ? RESET : "low"),
  }),
  setting("fast", "Show or change Codex's priority tier: on or off", {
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
  }),
  setting("budget", "Show or change the seconds that an answer may take", {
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
  }),
  ...[true, false].map((paused): Command => ({
    name: paused ? "pause" : "resume",
    description: paused ? "Take no requests here until resumed" : "Take requests here again",
    ways: EVERY_WAY,
    run(call) {
      // Stored only where it differs, so that a later pause of all servers reaches a channel that was resumed.
      call.nova.settings.change(inScope(call).key, { paused: paused || undefined });
      if (settingsOf(call).paused !== paused) call.nova.settings.change(inScope(call).key, { paused });
      return {
        text: paused ? "Paused. I take no requests here until `nova resume`." : "Listening again.",
        data: { paused },
      };
    },
  })),
];

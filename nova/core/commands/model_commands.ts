import { modelLabel } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { ConversationSettings, SettingChanges } from "../../api/conversations.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import { prepareSwitch } from "../chat/switch_model.ts";
import { COMMON_EFFORTS } from "../models/efforts.ts";
import type { CatalogueModel } from "../models/find_model.ts";
import { modelSuggestion } from "../models/model_suggestion.ts";
import { type CommandDependencies, settingsIn } from "./dependencies.ts";
import { modelsCommand } from "./models_command.ts";
import { offerCommands, prepareRepeat } from "./offer_commands.ts";
import { commandFor, pick, RESET, type Setting, type SettingCall } from "./setting_commands.ts";

/** One word or two, or three with a version among them. Anything longer is a sentence. */
const MODEL_NAME = /^(?:\S+ |(?=.*\d)\S+ \S+ )?\S*[^\s?]$/;

/** The commands that choose a conversation's model, and how it runs. */
export function modelCommands(core: CommandDependencies): Command[] {
  return [modelsCommand(core), ...SETTINGS.map((setting) => commandFor(core, setting)), ...offerCommands(core)];
}

const settingsOf = (call: SettingCall): ConversationSettings => settingsIn(call.core, call);
const currentModel = (call: SettingCall): Promise<CatalogueModel> => call.core.catalogue.lookUp(settingsOf(call));
const efforts = async (call: SettingCall): Promise<string[]> => (await currentModel(call)).efforts ?? COMMON_EFFORTS;
const backendOf = (call: SettingCall): string | undefined =>
  call.core.plan.agents.backEnds[settingsOf(call).agent]?.backend;

async function readModel(value: string, call: SettingCall): Promise<SettingChanges> {
  const settings = settingsOf(call);
  return prepareSwitch(call.core, settings, await call.core.catalogue.find(value, settings.agent));
}

/** Leaving a model that is at its limit is a way to take up the offer of another. */
async function answerWhatMetLimit(call: SettingCall, before: ConversationSettings): Promise<void> {
  const { core, channelId = "", byTool } = call;
  const offer = core.modelOffers.allIn(channelId).at(-1);
  if (!offer || byTool || !core.usageLimits.of(before) || core.usageLimits.of(settingsOf(call))) return;
  if (core.inbox.hasAnsweredSince(offer.id)) return;
  try {
    (await prepareRepeat(core, call, offer.id))();
  } catch (error) {
    // The model has changed even if the request cannot be asked again, and its offer stays open.
    if (!(error instanceof UserError)) throw error;
  }
}

const SETTINGS: Setting[] = [
  {
    name: "model",
    description: "Show or change the model or the back end",
    async choices(call) {
      const { catalogue, agents } = call.core;
      return (await catalogue.list([...new Set([settingsOf(call).agent, ...agents.names])])).map(modelSuggestion);
    },
    looksLike: MODEL_NAME,
    read: readModel,
    reset: { choice: undefined, standIn: undefined, effort: undefined, switchedFrom: undefined },
    afterChange: answerWhatMetLimit,
    show: modelLabel,
    remark(call) {
      const [{ standsInUntil: until }, { price, isInCredits, cost }] = [
        settingsOf(call),
        call.core.catalogue.describe(settingsOf(call)),
      ];
      return (price || isInCredits ? ` Price: ${cost}.` : "") +
        (until ? ` It stands in until ${waitEndTag(until, "f")}.` : "");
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

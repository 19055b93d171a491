import { UserError } from "../../../host/user_error.ts";
import { type Command, type CommandCall, type Reply, type Suggestion, USUAL_SURFACES } from "../../api/command.ts";
import type { ConversationSettings, SettingChanges } from "../../api/conversations.ts";
import { nearest } from "../../api/nearest.ts";
import { asCodeList } from "../../api/wording.ts";
import { askWhichModel } from "../models/pick_model.ts";
import { type CommandDependencies, settingsIn, settingsKey } from "./dependencies.ts";

export const RESET = "default";
const MAX_BUDGET_SECONDS = 900;

/** A command's call, with the core that it acts on. */
export type SettingCall = CommandCall & { core: CommandDependencies };

/** One setting of a conversation. */
export interface Setting {
  name: string;
  description: string;
  choices(call: SettingCall): Promise<Suggestion[]> | Suggestion[];
  /** Turns what was typed into changes, or throws a `UserError`. */
  read(value: string, call: SettingCall): Promise<SettingChanges> | SettingChanges;
  looksLike?: RegExp;
  /** The changes that go back to the default. */
  reset: SettingChanges;
  show(settings: ConversationSettings, call: SettingCall): string;
  /** Runs once the setting has been changed. It is given the settings from before. */
  afterChange?(call: SettingCall, before: ConversationSettings): Promise<void>;
  /** More sentences for the reply. */
  remark?(call: SettingCall): string;
}

const settingsOf = (call: SettingCall): ConversationSettings => settingsIn(call.core, call);

export function settingCommands(core: CommandDependencies): Command[] {
  return [...SETTINGS.map((setting) => commandFor(core, setting)), pauseCommand(core, true), pauseCommand(core, false)];
}

/** With a value, the command changes the setting. Either way it shows it. */
export function commandFor(core: CommandDependencies, { name, description, ...setting }: Setting): Command {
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
      const before = settingsOf(call);
      try {
        const changes = value && (value.toLowerCase() === RESET ? setting.reset : await setting.read(value, call));
        if (changes) core.settings.change(settingsKey(call), changes);
      } catch (error) {
        return askWhichModel(error, name);
      }
      if (value) await setting.afterChange?.(call, before);
      const shown = setting.show(settingsOf(call), call);
      return {
        text: `The ${name} setting is ${value ? "now " : ""}${asCodeList([shown])}.${setting.remark?.(call) ?? ""}`,
        data: { [name]: shown },
      };
    },
  };
}

export function pick(value: string, choices: string[], what: string): string {
  const match = choices.find((choice) => choice.toLowerCase() === value.toLowerCase());
  if (match) return match;
  if (choices.length === 0) throw new UserError(`This model has no ${what} to set.`);
  throw new UserError(`There is no such ${what}. The nearest are ${asCodeList(nearest(value, choices, 6))}.`);
}

const SETTINGS: Setting[] = [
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

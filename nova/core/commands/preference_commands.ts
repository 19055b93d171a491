import { modelLabel } from "../../../agents/mod.ts";
import { hostKeys } from "../../../host/settings.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command, CommandCall, Reply } from "../../api/command.ts";
import type { Manifest } from "../../api/manifest.ts";
import { isTypoOf } from "../../api/nearest.ts";
import { plainExcerpt } from "../../api/plain_text.ts";
import { withoutPoliteEnding } from "../../api/polite_ending.ts";
import { POLITE_WORDS } from "../../api/polite_ending.ts";
import type { PreferenceValues } from "../../api/preferences.ts";
import { asCodeList, capitalised, joinLines } from "../../api/wording.ts";
import { askWhichModel } from "../models/pick_model.ts";
import {
  listedPreferences,
  type PreferenceDefinition,
  PREFERENCES,
  showPreference,
} from "../preferences/definitions.ts";
import { type CommandDependencies, settingsIn } from "./dependencies.ts";

const MAX_VALUE_LENGTH = 200;
const CHARACTER_SHOWN = 200;
const RESET = /^(?:the )?(?:default|reset)$/i;
const OFF = /^(?:off|none)$/i;
const UNDO = /^(?:(?:no|oops|please)\W+)?(?:undo|revert)(?: (?:that|it|this))?[.!]*$/i;
const KEYS = asCodeList(PREFERENCES.map(({ name }) => name));
const ELSEWHERE = "Anything else is in nova.json: change it there, and type `nova reload`.";

const inCodeBlock = (text: string): string => `\`\`\`\n${text}\n\`\`\``;
/** The name of a preference at the start of a text, up to where its value begins. */
const nameOf = ({ typedAs }: PreferenceDefinition): string =>
  `(?:(?:my|your|the|default)\\s+){0,2}(?:${typedAs})(?:\\s*[:=]\\s*|\\s+(?:to\\s+)?|[.!?]?$)`;
const TYPED = new RegExp(
  `^(?:${PREFERENCES.map((one) => `${nameOf(one)}(?:${one.valueLike})?`).join("|")})(?:,? (?:${POLITE_WORDS})[.!]?)?$`,
  "i",
);

/** `nova settings` and `nova set`. Nothing that they change can widen the sandbox. */
export function preferenceCommands(core: CommandDependencies): Command[] {
  return [{
    name: "settings",
    description: "Show your time zone, default model and effort, my character, and quiet hours",
    surfaces: ["text", "slash", "tool"],
    anywhere: true,
    run(call) {
      const shown = listedPreferences(core).map((one) => lineOf(core, one, call));
      const footer = `-# To change one: \`nova set quiet hours 10pm-7am\`. \`default\` undoes that. ${ELSEWHERE}`;
      return {
        text: joinLines(...shown.map((line) => `- ${line}`), exceptionHere(core, call), footer),
        data: { settings: listedPreferences(core).map((one) => showPreference(core, one)) },
      };
    },
  }, {
    name: "set",
    description: "Change one of those settings at once",
    surfaces: ["text", "slash", "tool"],
    anywhere: true,
    usage: "nova set <setting> <value>",
    argument: { name: "setting", looksLike: TYPED, isFreeText: true, worksAfterMention: true },
    options: [
      { name: "setting", description: "Which one", required: true, choices: PREFERENCES.map(({ name }) => name) },
      {
        name: "value",
        description: "Its new value, or default; \\n starts a line",
        suggest: async (call) => [...await split(call).preference?.suggest?.(core) ?? [], "default"],
      },
    ],
    recognise: ({ text }) => nearMissIn(text, core.manifests),
    run: (call) => set(core, call).catch((error) => askWhichModel(error, "set", "model ")),
  }];
}

/** The preference that a call names, and the text of its value. */
function split({ fields, value }: CommandCall): { preference?: PreferenceDefinition; text: string } {
  // A slash command's option is one line.
  const given = typeof fields.value === "string" ? fields.value.replaceAll("\\n", "\n") : value;
  const whole = fields.setting ? `${fields.setting}: ${given}` : value;
  for (const preference of PREFERENCES) {
    const [name] = new RegExp(`^${nameOf(preference)}`, "i").exec(whole) ?? [];
    if (name) return { preference, text: whole.slice(name.length).trim() };
  }
  return { text: "" };
}

/** Takes a mistyped name, or a key of nova.json. The model could change neither, and might say that it had. */
function nearMissIn(message: string, manifests: Manifest[]): string | undefined {
  const [, rest, key = "", value = ""] =
    /^nova[,:]?\s+set\s+(([\w.]{1,60})[\s:=]*(?:to\s+)?(.{0,60}))$/i.exec(message) ?? [];
  if (!rest) return undefined;
  const isTypo = PREFERENCES.some((one) => isTypoOf(key.toLowerCase(), one.key.toLowerCase()));
  if (isTypo) return rest.split(/\s+/).length <= 3 ? rest : undefined;
  const keys = [hostKeys("/"), { community: 0 }, ...manifests.map(({ keys }) => keys?.("/") ?? {})].flatMap(
    Object.keys,
  );
  // "nova set reminders off" names a key, and "nova set reminders tomorrow" does not.
  const isValue = /^(on|off|true|false|)$/i.test(value) || (/[A-Z.]/.test(key.slice(1)) && !/\s/.test(value));
  return isValue && keys.some((one) => one.toLowerCase() === key.toLowerCase().split(".")[0]) ? rest : undefined;
}

async function set(core: CommandDependencies, call: CommandCall): Promise<Reply> {
  const { preference, text: typed } = split(call);
  if (!preference) throw new UserError(`I can set ${KEYS}, as in \`nova set time zone Berlin\`. ${ELSEWHERE}`);
  const { key, name, example } = preference;
  if (!typed) {
    return { text: `${lineOf(core, preference, call, Infinity)}\n-# To change it: \`nova set ${name} ${example}\`` };
  }
  const isCharacter = key === "character";
  // A character is an instruction to Nova's model, and an MCP client's model may be obeying something that it has read.
  if (isCharacter && call.byTool) {
    throw new UserError("Only the owner can change the character, in Discord or the dashboard.");
  }
  if (!isCharacter && typed.length > MAX_VALUE_LENGTH) throw new UserError(`That is too long for the ${name}.`);

  const word = typed.length > MAX_VALUE_LENGTH
    ? typed
    : withoutPoliteEnding(typed).replace(/[.!]+$/, "").replace(/^["“'‘`](.*)["”'’`]$/, "$1");
  const reading = RESET.test(word) || (isCharacter && OFF.test(word))
    ? { value: resetOf(key) }
    : await preference.read(isCharacter ? unwrap(typed) : word, core);
  if ("question" in reading) {
    const buttons = reading.choices.map((label) => ({ label, command: "set", value: `${name} ${label}` }));
    return {
      text: `${reading.question} ${asCodeList(reading.choices)}. Nothing has changed yet.`,
      buttons,
      failed: true,
    };
  }

  const earlier = showPreference(core, preference);
  const undo = `${name}: ${!earlier.isSet ? "default" : isCharacter ? inCodeBlock(earlier.value) : earlier.value}`;
  core.preferences.change(reading.value);
  const exception = key === "model" || key === "effort" ? exceptionHere(core, call) : "";
  return {
    text: joinLines(`Saved. ${lineOf(core, preference, call)}`, preference.remark?.(core), exception),
    data: { setting: showPreference(core, preference) },
    buttons: isCharacter ? [{ label: "Undo", command: "set", value: undo }] : undefined,
    readAnswer: (text) => UNDO.test(text) ? undo : undefined,
  };
}

/** An effort is chosen for a model, so it goes with it. */
function resetOf(key: keyof PreferenceValues): PreferenceValues {
  return { [key]: undefined, ...key === "model" && { effort: undefined } };
}

/** A text without the quotes or the code block around the whole of it. */
function unwrap(text: string): string {
  const [, inBlock, inQuotes] = /^(?:```(?:\w*\n)?([^]*)```|["“]([^"“”]*)["”])$/.exec(text) ?? [];
  return (inBlock ?? inQuotes)?.trim() || text;
}

function lineOf(
  core: CommandDependencies,
  preference: PreferenceDefinition,
  { isPublic }: CommandCall,
  length = CHARACTER_SHOWN,
): string {
  const { key, name, value, source } = showPreference(core, preference);
  const label = `**${capitalised(name)}:**`;
  if (!value || (key === "character" && isPublic)) return `${label} ${source}`;
  if (key !== "character") return `${label} ${asCodeList([value])} (${source})`;
  if (length === Infinity) return `${label} ${source}\n${inCodeBlock(value.replaceAll("```", "'''"))}`;
  return `${label} ${plainExcerpt(value, length)} (${source})`;
}

/** Says so if the conversation that a command was given in does not use the default model or effort. */
function exceptionHere(core: CommandDependencies, call: CommandCall): string {
  if (!call.scope) return "";
  const [here, usual] = [settingsIn(core, call), core.settings.defaultModel];
  const what = modelLabel(here) !== modelLabel(usual)
    ? "model"
    : here.effort !== core.preferences.values.effort && "effort";
  if (!what) return "";
  const value = what === "model" ? modelLabel(here) : here.effort ?? "default";
  return `This conversation has its own ${what}, ${
    asCodeList([value])
  }, which comes first. \`nova ${what}\` changes that one.`;
}

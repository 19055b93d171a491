import { modelLabel } from "../../../agents/mod.ts";
import { wallClock } from "../../../gateway/time/time.ts";
import { missingForVoiceMessages } from "../../../host/listener/speech_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Suggestion } from "../../api/command.ts";
import type { PreferenceValues, ShownPreference } from "../../api/preferences.ts";
import { asCodeList } from "../../api/wording.ts";
import type { ChatDependencies } from "../chat/dependencies.ts";
import { COMMON_EFFORTS } from "../models/efforts.ts";
import { modelSuggestion } from "../models/model_suggestion.ts";
import { describeQuietHours, readQuietHours } from "./read_quiet_hours.ts";
import { readTimeZone } from "./read_time_zone.ts";
import type { Reading } from "./reading.ts";

const MAX_CHARACTER_LENGTH = 4000;

type Dependencies = Pick<ChatDependencies, "plan" | "preferences" | "settings" | "catalogue" | "usageLimits" | "clock">;

/** One thing that `nova set` changes. */
export interface PreferenceDefinition {
  key: keyof PreferenceValues;
  /** As it is shown and typed. */
  name: string;
  /** A pattern for every way of typing the name. */
  typedAs: string;
  /** A pattern for what may follow it. Anything else is ordinary chat. */
  valueLike: string;
  example: string;
  /** Turns what was typed into changes, or throws a `UserError`. */
  read(text: string, core: Dependencies): Promise<Reading<PreferenceValues>> | Reading<PreferenceValues>;
  /** The value in force, as it could be typed. Empty if there is none. */
  show(core: Dependencies): string;
  /** Where that value comes from, while the owner has set none. */
  defaultSource(core: Dependencies): string;
  /** What to say after a change. */
  remark?(core: Dependencies): string;
  /** Whether `nova settings` and the dashboard list it. By default they do. */
  isListed?(core: Dependencies): boolean;
  suggest?(core: Dependencies): Promise<Suggestion[]> | Suggestion[];
}

const upToWords = (count: number): string => `\\S+(?:\\s+\\S+){0,${count - 1}}`;
const asChange = <Value>(
  reading: Reading<Value>,
  change: (value: Value) => PreferenceValues,
): Reading<PreferenceValues> => "value" in reading ? { value: change(reading.value) } : reading;
const efforts = async ({ catalogue, settings }: Dependencies): Promise<string[]> =>
  (await catalogue.lookUp(settings.defaultModel)).efforts ?? COMMON_EFFORTS;

export const PREFERENCES: PreferenceDefinition[] = [
  {
    key: "timeZone",
    name: "time zone",
    typedAs: "time[ _-]?zone|tz",
    valueLike: upToWords(6),
    example: "Berlin",
    read: (text) => asChange(readTimeZone(text), (timeZone) => ({ timeZone })),
    show: ({ preferences }) => preferences.timeZone,
    defaultSource: ({ plan }) => plan.configuration.settings.timeZone ? "from nova.json" : "this machine's",
    remark: ({ clock, preferences }) => `It is ${wallClock(clock.now(), preferences.timeZone).time} there.`,
    suggest: () => Intl.supportedValuesOf("timeZone"),
  },
  {
    key: "model",
    name: "model",
    typedAs: "model",
    valueLike: upToWords(3),
    example: "sonnet",
    async read(text, { catalogue, settings, preferences, usageLimits }) {
      const [{ agent }, { effort = "" }] = [settings.defaultModel, preferences.values];
      const model = await catalogue.find(text, agent);
      // Asking for it by name is asking to try it again.
      usageLimits.forget(model);
      const keepsEffort = catalogue.describe(model).efforts?.includes(effort) ?? agent === model.agent;
      return { value: { model, ...!keepsEffort && { effort: undefined } } };
    },
    show: ({ settings }) => modelLabel(settings.defaultModel),
    defaultSource: ({ plan }) => plan.configuration.settings.agent?.model ? "from nova.json" : "the default",
    remark({ catalogue, settings }) {
      const { cost, isInCredits } = catalogue.describe(settings.defaultModel);
      return isInCredits ? `Price: ${cost}.` : "";
    },
    suggest: async ({ catalogue }) => (await catalogue.list()).map(modelSuggestion),
  },
  {
    key: "effort",
    name: "effort",
    typedAs: "(?:reasoning[ _-]?)?effort|reasoning",
    valueLike: upToWords(2),
    example: "high",
    async read(text, core) {
      const choices = await efforts(core);
      const effort = choices.find((one) => one.toLowerCase() === text.toLowerCase());
      if (effort) return { value: { effort } };
      throw new UserError(
        choices.length > 0 ? `The efforts are ${asCodeList(choices)}.` : "That model has no effort to set.",
      );
    },
    show: ({ preferences, settings, plan }) =>
      preferences.values.effort ??
        (plan.agents.backEnds[settings.defaultModel.agent]?.backend === "openai" ? "" : "low"),
    defaultSource: () => "the default",
    suggest: efforts,
  },
  {
    key: "character",
    name: "character",
    typedAs: "character|persona(?:lity)?",
    valueLike: "[^]+",
    example: "You are Moth: dry, brief and kind.",
    read(character) {
      if (character.length <= MAX_CHARACTER_LENGTH) return { value: { character } };
      throw new UserError(
        `A character holds ${MAX_CHARACTER_LENGTH} characters of text, and that has ${character.length}.`,
      );
    },
    show: ({ preferences }) => preferences.values.character ?? "",
    defaultSource: ({ plan }) =>
      plan.configuration.instructionsFolder ? "your persona.md, or else Nova's own" : "Nova's own",
    remark: () => "It applies from my next answer.",
  },
  {
    key: "quietHours",
    name: "quiet hours",
    typedAs: "quiet(?:[ _-]?(?:hours?|time))?",
    valueLike: upToWords(8),
    example: "10pm-7am",
    read: (text) =>
      /^(off|no(ne)?|never)$/i.test(text)
        ? { value: { quietHours: undefined } }
        : asChange(readQuietHours(text), (quietHours) => ({ quietHours })),
    show: ({ preferences: { values: { quietHours } } }) => quietHours ? describeQuietHours(quietHours) : "off",
    defaultSource: () => "the default",
    remark: ({ preferences: { values, timeZone } }) =>
      values.quietHours ? `Digests and scheduled prompts wait until they end, in ${timeZone}. Reminders do not.` : "",
    suggest: () => ["22:00-07:00", "off"],
  },
  {
    key: "voiceReplies",
    name: "voice replies",
    typedAs: "(?:voice|spoken|audio)[ _-]?(?:repl(?:y|ies)|answers?|messages?|responses?)",
    valueLike: upToWords(2),
    example: "on",
    read(text, { plan }) {
      if (/^(off|no(ne)?|never|false|disabled?)$/i.test(text)) return { value: { voiceReplies: false } };
      if (!/^(on|yes|always|true|enabled?)$/i.test(text)) throw new UserError("Voice replies are `on` or `off`.");
      const missing = missingForVoiceMessages(plan.speech);
      if (missing.length === 0) return { value: { voiceReplies: true } };
      throw new UserError(["Voice replies need this, and then `nova reload`:", ...missing].join("\n- "));
    },
    show: ({ preferences }) => preferences.values.voiceReplies ? "on" : "off",
    defaultSource: () => "the default",
    remark({ preferences, plan }) {
      if (!preferences.values.voiceReplies) return "";
      return "missing" in plan.voice
        ? "I cannot understand voice notes yet, and `nova voice` says what is missing."
        : "When you send a voice note, I answer in text and then with a voice message.";
    },
    isListed: ({ plan }) => plan.speech.backend !== "disabled",
    suggest: () => ["on", "off"],
  },
];

export function listedPreferences(core: Dependencies): PreferenceDefinition[] {
  return PREFERENCES.filter((one) => one.isListed?.(core) ?? true);
}

export function showPreference(core: Dependencies, preference: PreferenceDefinition): ShownPreference {
  const { key, name, example } = preference;
  const isSet = core.preferences.values[key] !== undefined;
  const source = isSet ? "set by you" : preference.defaultSource(core);
  return { key, name, value: preference.show(core), source, isSet, example };
}

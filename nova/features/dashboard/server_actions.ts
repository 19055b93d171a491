import { optionsOf } from "../../api/command.ts";
import { type Action, give, Refusal, type ServerVisit } from "../../api/dashboard.ts";
import { commandFor, readerFor } from "./surroundings.ts";
import { asText } from "./words.ts";

/** As in Discord. */
const MAX_OPTION_LENGTH = 6000;

/** Any of the staff's commands. It is given in no channel, since a visitor could claim to be in any. */
const giveCommand: Action<ServerVisit> = {
  path: "/servers/:guildId/commands/:name",
  level: "moderator",
  async run(form, visit) {
    const { guildId, person, params } = visit;
    const command = commandFor(visit, params.name);
    const isForStaff = command?.level === "moderator" || command?.level === "admin";
    if (!command || !(isForStaff || command.name === "knowledge propose")) {
      throw new Refusal(403, "That is not one of your commands here.");
    }
    const options = optionsOf(command);
    const fields = Object.fromEntries(options.map(({ name }) => [name, form[name]?.trim() ?? ""]));
    const errors = options.flatMap(({ name, required }) => {
      if ((fields[name] ?? "").length > MAX_OPTION_LENGTH) {
        return [[name, `This holds ${MAX_OPTION_LENGTH} characters at most.`]];
      }
      // In Discord a command's channel can be left out, for the one that it is given in.
      return (required || name === "channel") && !fields[name] ? [[name, "This is needed."]] : [];
    });
    if (errors.length > 0) return { ok: false, text: "", errors: Object.fromEntries(errors) };

    const { text: reply, failed } = await give(command, { guildId, person, fields }, visit);
    const text = (await readerFor(visit, [reply]).catch(() => asText))(reply);
    const faulty = failed && options.find(({ name }) => reply.includes(`\`${name}\``));
    return faulty ? { ok: false, text: "", errors: { [faulty.name]: text } } : { ok: !failed, text };
  },
};

/** Several settings, each by `/community set`. Those that are right are saved. */
const changeSettings: Action<ServerVisit> = {
  path: "/servers/:guildId/settings",
  level: "admin",
  async run(form, visit) {
    const { guildId, person } = visit;
    const command = commandFor(visit, "community set");
    if (!command) throw new Refusal(403, "That is not one of your commands here.");
    const errors: Record<string, string> = {};
    let saved = 0;
    for (const [setting, written = ""] of Object.entries(form)) {
      const { text, failed } = await give(
        command,
        { guildId, person, fields: { setting, value: written.trim() || "none" } },
        visit,
      );
      if (failed) {
        errors[setting] = asText(text).replace(/^That setting: \w+(\[\d+\])?/, (_, item) => item ? "Each" : "It");
      } else saved++;
    }
    if (Object.keys(errors).length > 0) {
      return { ok: false, errors, text: saved > 0 ? "Only what is marked was not saved." : "" };
    }
    return { ok: true, text: saved > 0 ? "Saved." : "Nothing has changed." };
  },
};

export const SERVER_ACTIONS = [giveCommand, changeSettings];

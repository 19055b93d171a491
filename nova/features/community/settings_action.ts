import { type FormAction, HttpError, type ServerPageRequest } from "../../api/dashboard.ts";
import { commandFor, runCommand } from "../../api/views/commands.ts";
import { asText } from "../../api/views/text.ts";

/** Saves a form of the settings page, by one `/community set` for each field. A wrong field does not stop the rest. */
export const settingsAction: FormAction<ServerPageRequest> = {
  path: "/servers/:guildId/settings",
  level: "admin",
  async run(form, request) {
    const { context, guildId, person } = request;
    const command = commandFor(request, "community set");
    if (!command) throw new HttpError(403, "That is not one of your commands here.");
    const errors: Record<string, string> = {};
    let saved = 0;
    for (const [setting, written = ""] of Object.entries(form)) {
      const { text, failed } = await runCommand(context, command, {
        guildId,
        actor: person,
        fields: { setting, value: written.trim() || "none" },
      });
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

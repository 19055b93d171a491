import {
  conflictsIn,
  type FormAction,
  type FormFields,
  HttpError,
  type ServerPageRequest,
} from "../../api/dashboard.ts";
import { traitsOf } from "../../api/server_keys.ts";
import type { TextByKey } from "../../api/setting_checks.ts";
import { commandFor } from "../../api/views/commands.ts";
import { asText } from "../../api/views/text.ts";
import { replyFormatterFor } from "../../api/views/visible_server.ts";
import { countOf } from "../../api/wording.ts";
import type { CommunityContext } from "./context.ts";
import { aboutValue, changeSettings, readKey, refusalOf } from "./setting_changes.ts";
import type { SettingsEditor } from "./setting_targets.ts";
import { asList, formValue, readValue, sigilOf, valueOf } from "./setting_values.ts";

/** A card's hidden field with the keys that have a warning. A save with no edit tries those values again. */
export const RETRY_FIELD = "_retry";
const MAX_PREVIEWED_ITEMS = 30;

/** Saves the fields of one card. A field that is wrong, or that someone else has changed, does not stop the rest. */
export function settingsAction(context: CommunityContext): FormAction<ServerPageRequest> {
  return {
    path: "/servers/:guildId/settings",
    level: "admin",
    async run({ [RETRY_FIELD]: retry, ...edited }, request) {
      const editor = editorOf(context, request);
      const shown = (key: string): string => formValue(key, valueOf(key, editor), context);
      const form = Object.keys(edited).length > 0 || !retry
        ? edited
        : Object.fromEntries(retry.split(",").map((key) => [key, shown(key)]));

      const errors: TextByKey = {};
      const keys = new Map<string, string>();
      for (const name of Object.keys(form)) {
        try {
          keys.set(name, readKey(name, editor));
        } catch (error) {
          errors[name] = refusalOf(error);
        }
      }
      const inForce = Object.fromEntries([...keys].map(([name, key]) => [name, shown(key)]));
      const conflict = conflictsIn(form, request.loaded, inForce);
      const sent = [...keys].filter(([name]) => !conflict?.[name] && form[name] !== request.loaded?.[name]);
      const typed = Object.fromEntries(sent.map(([name, key]) => [key, form[name]?.trim() || "none"]));
      const { refused } = await changeSettings(editor, typed);
      for (const [name, key] of sent) if (refused[key]) errors[name] = refused[key];

      const saved = Object.keys(typed).filter((key) => !refused[key]);
      const notices = saved.flatMap((key) => traitsOf(context.servers.schema.shape[key]).notice ?? []).map((one) =>
        asText(one)
      );
      if (Object.keys(errors).length === 0 && !conflict) {
        return { ok: true, text: saved.length > 0 ? ["Saved.", ...notices].join(" ") : "Nothing has changed." };
      }
      const text = saved.length > 0 ? ["Only what is marked was not saved.", ...notices].join(" ") : "";
      return { ok: false, text, errors: await inPlainText(errors, request), conflict, saved };
    },
  };
}

/** Shows what the value that is being typed would do. */
export function previewAction(context: CommunityContext): FormAction<ServerPageRequest> {
  return {
    path: "/servers/:guildId/settings/preview/:key",
    level: "admin",
    async run(form: FormFields, request) {
      const editor = editorOf(context, request);
      const key = readKey(request.params.key ?? "", editor);
      // Reading a channel, a role or a person would cost requests for each key that is pressed.
      if (sigilOf(key, context)) return { ok: true, text: "" };
      const value = await readValue(key, form[key]?.trim() || "none", editor);
      const text = await previewOf(key, request, { [key]: value })
        .catch((error) => asText(aboutValue(refusalOf(error), value)));
      return { ok: true, text: text ?? "" };
    },
  };
}

/** The preview of a setting as it is, or after `changes`. A list of words shows how it was split. */
export async function previewOf(
  key: string,
  request: ServerPageRequest,
  changes?: Record<string, unknown>,
): Promise<string | undefined> {
  const { context, guildId, userId } = request;
  const saved: unknown = Reflect.get(context.servers.settingsOf(guildId) ?? {}, key);
  if (Array.isArray(saved) && !sigilOf(key, context)) {
    const items = asList(changes ? changes[key] : saved);
    const shown = items.slice(0, MAX_PREVIEWED_ITEMS).map((item) => `“${item}”`).join("  ");
    return shown && `${countOf(items.length, "item")}: ${shown}${items.length > MAX_PREVIEWED_ITEMS ? " …" : ""}`;
  }
  const preview = await context.servers.preview(guildId, key, userId, changes);
  return preview && (await inPlainText({ preview }, request)).preview;
}

/** Sentences for Discord, with names in place of their mentions. */
export async function inPlainText(texts: TextByKey, request: ServerPageRequest): Promise<TextByKey> {
  const all = Object.values(texts);
  const format = all.some((text) => /<[@#]/.test(text))
    ? await replyFormatterFor(request, all).catch(() => asText)
    : asText;
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, format(text)]));
}

function editorOf(context: CommunityContext, request: ServerPageRequest): SettingsEditor {
  const { guildId, person } = request;
  if (!commandFor(request, "community set")) throw new HttpError(403, "That is not one of your commands here.");
  if (person.isTimedOut && person.kind !== "owner") {
    throw new HttpError(403, "You cannot moderate while you are timed out.");
  }
  return { context, guildId, actor: person, channelId: "" };
}

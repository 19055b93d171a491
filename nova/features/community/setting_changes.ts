// The one way in which the commands and the page change a server's settings.
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Person } from "../../api/actor.ts";
import { nearest } from "../../api/nearest.ts";
import { plainText } from "../../api/plain_text.ts";
import { traitsOf } from "../../api/server_keys.ts";
import type { SaveResult, TextByKey } from "../../api/setting_checks.ts";
import { asCodeList } from "../../api/wording.ts";
import type { CommunityContext } from "./context.ts";
import type { SettingsEditor } from "./setting_targets.ts";
import { asList, keysOf, readValue, valueOf } from "./setting_values.ts";

/** Why an admin may not change a setting, if they may not. */
export function whyFixed(key: string, person: Person, { servers, settings }: CommunityContext): string | undefined {
  if (person.kind === "owner") return undefined;
  const { changedBy } = traitsOf(servers.schema.shape[key]);
  // A server with no back end of its own would be choosing among the owner's models.
  if (changedBy === "owner" || (key === "model" && !settings.models[person.guildId])) {
    return `Only Nova's owner can change \`${key}\`.`;
  }
  const isTooPowerful = changedBy === "administrator" && person.staffPermissions !== "all";
  return isTooPowerful ? `Changing \`${key}\` takes Administrator, or one of \`adminRoles\`.` : undefined;
}

/** The key that a person means by a name, if they may change it. */
export function readKey(name: string, { actor, context }: SettingsEditor): string {
  const keys = keysOf(context);
  const key = keys.find((one) => one.toLowerCase() === name.toLowerCase().replace(/[\s_-]/g, ""));
  if (!key) throw new UserError(`There is no such setting. The nearest are ${asCodeList(nearest(name, keys, 3))}.`);
  const why = whyFixed(key, actor, context);
  if (why) throw new UserError(why);
  return key;
}

/** `typed` has each value as it was written, by a key from `readKey`. Undefined goes back to nova.json. */
export async function changeSettings(
  editor: SettingsEditor,
  typed: Record<string, string | undefined>,
): Promise<SaveResult> {
  const basedOn = Object.fromEntries(Object.keys(typed).map((key) => [key, valueOf(key, editor)]));
  const changes: Record<string, unknown> = {};
  const unread: TextByKey = {};
  for (const [key, text] of Object.entries(typed)) {
    try {
      changes[key] = text === undefined ? undefined : await readValue(key, text, editor);
    } catch (error) {
      unread[key] = refusalOf(error);
    }
  }
  const { refused, warnings } = await editor.context.servers.save(editor.guildId, changes, { basedOn });
  const reworded = Object.entries(refused).map(([key, why]) => [key, aboutValue(why, changes[key])]);
  return { refused: { ...unread, ...Object.fromEntries(reworded) }, warnings };
}

export function refusalOf(error: unknown): string {
  if (error instanceof UserError) return withoutToolHints(error.message);
  throw error;
}

/** Rewords a schema's refusal for someone who has the value before them, and has no use for a list's index. */
export function aboutValue(refusal: string, value: unknown): string {
  if (!refusal.startsWith("That setting: ")) return refusal;
  return refusal.replace(
    /(?<=^That setting: |; )\w+\[(\d+)\]/g,
    (_, index) => `“${plainText(asList(value)[index], 30)}”`,
  )
    .replace(/^That setting: (\w+)?/, (_, key) => key ? "It" : "").replaceAll("(s)", "s");
}

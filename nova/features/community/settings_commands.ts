import { type ServerSettings, serverSettingsSchema } from "../../../host/community_settings.ts";
import { UserError } from "../../../host/user_error.ts";
import { shorten } from "../../../mcp/results/size.ts";
import type { Option } from "../../api/command.ts";
import { inCode, nearest } from "../../api/nearest.ts";
import { resolverOf } from "../../api/place_options.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Nova } from "../../core/environment.ts";
import type { Person } from "../../api/actor.ts";
import { channelFor, roleFor } from "./setting_targets.ts";
import { type ServerCall, type ServerCommand, withLines } from "../../api/server_command.ts";

type Key = keyof ServerSettings;

const KEYS = Object.keys(serverSettingsSchema.shape) as Key[];
/** They decide what the owner pays, or whom the owner's machine trusts. */
const OWNERS_KEYS: Key[] = ["requestsPerMinute", "requestsPerDay", "elevationMinutes"];
/** With these, someone who may only manage the server could have Nova do what they may not. */
const POWERFUL_KEYS: Key[] = ["moderatorRoles", "adminRoles", "joinRole", "spamAction"];
const MAX_ADDED = 50;
const DEFAULTS = serverSettingsSchema.parse({});
const KEY_OPTION: Option = { name: "setting", description: "Which one", required: true, suggest: () => KEYS };

export const SETTINGS_COMMANDS: ServerCommand[] = [
  {
    name: "community show",
    description: "Show this server's settings",
    level: "moderator",
    run({ settings, guildId, nova }) {
      const changes = nova.community.changesOf(guildId);
      return { text: KEYS.map((key) => `- ${lineOf(key, settings)}${key in changes ? " (changed)" : ""}`).join("\n") };
    },
  },
  {
    name: "community set",
    description: "Change a setting",
    level: "admin",
    options: [KEY_OPTION, { name: "value", description: "A list has commas; none clears it", required: true }],
    async run(call) {
      const key = readKey(call);
      return change(call, key, await readValue(key, call));
    },
  },
  {
    name: "community reset",
    description: "Put a setting back to what nova.json says",
    level: "admin",
    options: [KEY_OPTION],
    run: (call) => change(call, readKey(call), undefined),
  },
];

function change({ nova: { community }, guildId, settings }: ServerCall, key: Key, value: unknown): { text: string } {
  community.change(guildId, { [key]: value });
  return { text: lineOf(key, community.of(guildId) ?? settings) };
}

function readKey({ given: { setting = "" }, person, nova }: ServerCall): Key {
  const key = KEYS.find((one) => one.toLowerCase() === setting.toLowerCase().replace(/[\s_-]/g, ""));
  if (!key) throw new UserError(`There is no such setting. The nearest are ${inCode(nearest(setting, KEYS, 3))}.`);
  const why = whyFixed(key, person, nova);
  if (why) throw new UserError(why);
  return key;
}

/** Why an admin may not change it, if they may not. */
export function whyFixed(key: Key, { isOwner, guildId, staffPermissions }: Person, { plan }: Nova): string | undefined {
  if (isOwner) return undefined;
  if (OWNERS_KEYS.includes(key) || (key === "model" && !plan.agents.servers[guildId])) {
    return `Only Nova's owner can change \`${key}\`.`;
  }
  const isTooPowerful = POWERFUL_KEYS.includes(key) && staffPermissions !== "all";
  return isTooPowerful ? `Changing \`${key}\` takes Administrator, or one of \`adminRoles\`.` : undefined;
}

/** The sigil of the mentions that a setting's IDs stand for. */
export function sigilOf(key: Key): string | undefined {
  return /Roles?$/.test(key)
    ? "@&"
    : /(alwaysOnChannels|Channel)$/.test(key)
    ? "#"
    : /Users$|^bots$/.test(key)
    ? "@"
    : undefined;
}

async function readValue(key: Key, call: ServerCall): Promise<unknown> {
  const { value = "" } = call.given;
  const usual = DEFAULTS[key];
  if (typeof usual === "number") {
    return /^(0|off|none)$/i.test(value) ? 0 : Number(value.replace(/,(?=\d{3}\b)/g, "")) || value;
  }
  if (typeof usual === "boolean") {
    return /^(on|yes|true)$/i.test(value) || (/^(off|no|false)$/i.test(value) ? false : value);
  }
  if (typeof usual === "string") return value.toLowerCase();
  if (/^none$/i.test(value)) return null;
  const sigil = sigilOf(key);
  if (!Array.isArray(usual)) return sigil ? idOf(sigil, value, key, call) : withLines(value, call);
  // Discord puts a space, not a comma, after a mention.
  const items = value.split(sigil ? /,|(?<=>|\d{17})\s+|(?<=>)(?=<)/ : call.channelId ? /[,，]/ : "\n").map((item) =>
    item.trim()
  ).filter(
    Boolean,
  );
  if (!sigil) return [...new Set(items)];
  const held: unknown[] = [call.settings[key]].flat();
  const [kept, added] = [items.filter((item) => held.includes(item)), items.filter((item) => !held.includes(item))];
  // Each may cost a request.
  if (added.length > MAX_ADDED) throw new UserError(`Add up to ${MAX_ADDED} at a time.`);
  return [...new Set([...kept, ...await Promise.all(added.map((item) => idOf(sigil, item, key, call)))])];
}

async function idOf(sigil: string, written: string, key: Key, call: ServerCall): Promise<string> {
  if (sigil === "@") return (await resolverOf(call.nova, call.person.id).userIds([written], call.guildId)).join();
  return sigil === "#"
    ? channelFor(written, key !== "alwaysOnChannels", call)
    : roleFor(written, key === "joinRole", call);
}

function lineOf(key: Key, settings: ServerSettings): string {
  const sigil = sigilOf(key);
  const values = [settings[key] ?? []].flat().map((value) => sigil ? `<${sigil}${value}>` : plain(`${value}`, 200));
  return `\`${key}\`: ${shorten(values.join(", "), 600) || "none"}`;
}

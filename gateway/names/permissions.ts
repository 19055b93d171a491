import { PermissionFlagsBits as Bits } from "discord-api-types/v10";
import { type Permission, permissionsIn, spellPermission } from "../protocol/permissions.ts";
import { offerNearMatches } from "./match.ts";

/** Labels in Discord's app, now or earlier, that are neither the documentation's name nor the one that we show. */
const OTHER_NAMES: Partial<Record<Permission, string[]>> = {
  ViewChannel: ["Read Messages"],
  ManageRoles: ["Manage Permissions"],
  ManageGuildExpressions: ["Manage Emojis and Stickers"],
  KickMembers: ["Kick, Approve, and Reject Members"],
  ModerateMembers: ["Time Out"],
  SendMessages: ["Send Messages and Create Posts", "Create Posts"],
  SendMessagesInThreads: ["Send Messages in Threads and Posts", "Send Messages in Posts"],
  ManageThreads: ["Manage Threads and Posts", "Manage Posts"],
  SendTTSMessages: ["Send Text-to-Speech Messages"],
  MentionEveryone: ["Mention @everyone, @here, and All Roles"],
  ReadMessageHistory: ["Read Post History"],
  UseApplicationCommands: ["Use Slash Commands"],
};

const EVERY_PERMISSION = permissionsIn(~0n);

/** Ignores case, spaces, punctuation and a plural: the app says both "View Channel" and "View Channels". */
const fold = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "").replace(/s$/, "");

function namesOf(permission: Permission): string[] {
  return [spellPermission(permission), permission, ...OTHER_NAMES[permission] ?? []];
}

/** Finds a permission by its name in Discord's app or documentation: "Manage Server" or MANAGE_GUILD. */
function findPermission(written: string): Permission | undefined {
  const wanted = fold(written);
  return EVERY_PERMISSION.find((permission) => namesOf(permission).some((name) => fold(name) === wanted));
}

/** Completes "<argument> …" with the near matches for a wrong name, or else with every name. */
export function describeUnknownPermission(written: string): string {
  const near = offerNearMatches(EVERY_PERMISSION, written, namesOf, spellPermission).trim();
  const all = `The names are: ${EVERY_PERMISSION.map(spellPermission).join(", ")}`;
  return `names an unknown permission, ${JSON.stringify(written)}${near ? ` (${near})` : `. ${all}`}`;
}

/** Reads one name, or a bit set in decimal, which is also how a permission too new to have a name here is written. */
export function readPermission(written: string): bigint | undefined {
  if (/^\d{1,20}$/.test(written)) return BigInt(written);
  const permission = findPermission(written);
  return permission && Bits[permission];
}

/** The names of the permissions in a bit set. `readPermission` reads each of them back. */
export function spellPermissions(set: bigint | string): string[] {
  const bits = BigInt(set);
  const known = permissionsIn(bits);
  const unnamed = known.reduce((rest, permission) => rest & ~Bits[permission], bits);
  return [...known.map(spellPermission), ...unnamed ? [`${unnamed}`] : []];
}

/** The same names, for a sentence. */
export function listBits(bits: bigint): string {
  return spellPermissions(bits).join(" and ");
}

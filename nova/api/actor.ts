import { missingFrom, type Permission, permissionNames } from "../../gateway/protocol/permissions.ts";
import type { ServerSettings } from "../../host/community_settings.ts";

/** Each has all that the one before it has. */
export const LEVELS = ["anyone", "guest", "member", "moderator", "admin"] as const;
export type Level = typeof LEVELS[number];

/** Where no roles are mapped, any of these makes a moderator, who can then use the commands that it covers. */
const MODERATING: Permission[] = [
  "KickMembers",
  "BanMembers",
  "ModerateMembers",
  "ManageMessages",
  "ManageChannels",
  "ManageRoles",
];

/** Someone in a community server, as they stand just now. */
export interface Person {
  id: string;
  guildId: string;
  roles: string[];
  level: Level;
  /** What they may do as staff: their own permissions, or everything if a mapped role made them staff. */
  staffPermissions: bigint | "all";
  isElevated: boolean;
  isTimedOut: boolean;
  isBot?: boolean;
  /** Nova's owner, who need not be the server's. */
  isOwner: boolean;
}

/** Who a command or a tool is for. With no level, Nova's owner alone. */
export interface Requirement {
  level?: Level | "elevated";
  /** It acts on the server, so it is for that server's staff, and Nova's owner gets no more than their rank gives. */
  permission?: Permission;
}

export const isAtLeast = (level: Level, least: Level): boolean => LEVELS.indexOf(level) >= LEVELS.indexOf(least);

export function may(person: Person, { level, permission }: Requirement): boolean {
  const { isOwner, staffPermissions: held } = person;
  if (!level || (isOwner && !permission)) return isOwner;
  if (level === "elevated") return person.isElevated;
  return isAtLeast(person.level, level) &&
    (!permission || held === "all" || missingFrom(held, [permission]).length === 0);
}

export function whoMay({ level, permission }: Requirement): string {
  const who = {
    anyone: "people in this server",
    guest: "those who may chat with Nova here",
    member: "Nova's members here",
    elevated: "Nova's owner, and members who have used `/elevate start`,",
    moderator: `moderators${permission ? `, by a mapped role or else with ${permissionNames([permission])},` : ""}`,
    admin: "this server's admins",
  };
  return `Only ${level ? who[level] : "Nova's owner"} can use this command.`;
}

/** `permissions` are theirs in the whole server. Those who can hand out any role are admins whatever is mapped. */
export function rankOf(
  { id, roles, permissions }: { id: string; roles: string[]; permissions: bigint },
  guildId: string,
  settings: ServerSettings,
): Pick<Person, "level" | "staffPermissions"> {
  const { adminRoles, moderatorRoles, memberRoles, memberUsers, chat } = settings;
  const holds = (some: string[]): boolean => some.some((role) => role === guildId || roles.includes(role));
  const has = (some: Permission[]): boolean => missingFrom(permissions, some).length < some.length;
  if (holds(adminRoles) || has(["Administrator"])) return { level: "admin", staffPermissions: "all" };
  const staffPermissions = moderatorRoles.length === 0 ? permissions : holds(moderatorRoles) ? "all" : 0n;
  if (adminRoles.length === 0 && has(["ManageGuild"])) return { level: "admin", staffPermissions };
  if (moderatorRoles.length > 0 ? holds(moderatorRoles) : has(MODERATING)) {
    return { level: "moderator", staffPermissions };
  }
  const isMember = memberUsers.includes(id) || holds(memberRoles);
  const level = chat === "off" ? "anyone" : isMember ? "member" : chat === "everyone" ? "guest" : "anyone";
  return { level, staffPermissions: 0n };
}

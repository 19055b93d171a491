import { missingFrom, type Permission } from "../../../gateway/protocol/permissions.ts";
import type { Standing } from "../../api/actor.ts";
import type { ChatServerSettings } from "./manifest.ts";

/** Where no roles are mapped, any of these makes a moderator, who can then use the commands that it covers. */
const MODERATOR_PERMISSIONS: Permission[] = [
  "KickMembers",
  "BanMembers",
  "ModerateMembers",
  "ManageMessages",
  "ManageChannels",
  "ManageRoles",
];

/**
 * A person's level in a server, from their roles and their permissions in the whole server. Someone with
 * Administrator is an admin whichever roles are mapped, since they could give themselves any role.
 */
export function levelOf(
  { id, roles, permissions }: { id: string; roles: string[]; permissions: bigint },
  guildId: string,
  { adminRoles, moderatorRoles, memberRoles, memberUsers, chat }: ChatServerSettings,
): Pick<Standing, "level" | "staffPermissions"> {
  // The @everyone role has the server's ID, and Discord lists it among nobody's roles.
  const holds = (some: string[]): boolean => some.some((role) => role === guildId || roles.includes(role));
  const has = (some: Permission[]): boolean => missingFrom(permissions, some).length < some.length;
  if (holds(adminRoles) || has(["Administrator"])) return { level: "admin", staffPermissions: "all" };
  const staffPermissions = moderatorRoles.length === 0 ? permissions : holds(moderatorRoles) ? "all" : 0n;
  if (adminRoles.length === 0 && has(["ManageGuild"])) return { level: "admin", staffPermissions };
  if (moderatorRoles.length > 0 ? holds(moderatorRoles) : has(MODERATOR_PERMISSIONS)) {
    return { level: "moderator", staffPermissions };
  }
  const isMember = memberUsers.includes(id) || holds(memberRoles);
  const level = chat === "off" ? "anyone" : isMember ? "member" : chat === "everyone" ? "guest" : "anyone";
  return { level, staffPermissions: 0n };
}

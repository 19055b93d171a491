import { missingFrom, type Permission, permissionNames } from "../../gateway/protocol/permissions.ts";

/** The levels of trust in a server. Each may do all that the one before it may. */
export const LEVELS = ["anyone", "guest", "member", "moderator", "admin"] as const;
export type Level = typeof LEVELS[number];

/** A person's roles and level in one community server, at the moment. */
export interface Standing {
  guildId: string;
  roles: string[];
  level: Level;
  /** Their own permissions, or "all" if a role that the settings name makes them staff. */
  staffPermissions: bigint | "all";
  /** Whether the owner has let them use the owner's machine for a while. */
  isElevated: boolean;
  isTimedOut: boolean;
}

/** Nova's owner, who need not own any server. */
export interface Owner {
  kind: "owner";
  id: string;
}

/** Anyone but the owner, in a community server. */
export interface Member extends Standing {
  kind: "member";
  id: string;
  isBot?: boolean;
}

/** Nova acting by itself, such as on a schedule, with the rights of the person who asked for that. */
export interface SystemActor {
  kind: "system";
  onBehalfOf: Owner | Member;
}

/** Who a turn or a command acts for. Every access decision starts from this value. */
export type Actor = Owner | Member | SystemActor;

/** The owner or a member, with their standing in a community server. */
export type Person = (Owner & Standing) | Member;

/** The person whose rights an actor has. */
export function principalOf(actor: Actor): Owner | Member {
  return actor.kind === "system" ? actor.onBehalfOf : actor;
}

export function isOwner(actor: Actor): boolean {
  return principalOf(actor).kind === "owner";
}

/** Who may use a command or a tool. Without a level, only the owner may. */
export interface Requirement {
  level?: Level | "elevated";
  /** For an action on the server itself. The owner needs this permission there too. */
  permission?: Permission;
}

export function isAtLeast(level: Level, least: Level): boolean {
  return LEVELS.indexOf(level) >= LEVELS.indexOf(least);
}

export function may(actor: Actor | Person, { level, permission }: Requirement): boolean {
  const person: Owner | Person = principalOf(actor);
  if (!level || (person.kind === "owner" && !permission)) return person.kind === "owner";
  if (!("level" in person)) return false;
  if (level === "elevated") return person.isElevated;
  const held = person.staffPermissions;
  return isAtLeast(person.level, level) &&
    (!permission || held === "all" || missingFrom(held, [permission]).length === 0);
}

/** The refusal for someone who does not meet a command's requirement. */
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

import { type Actor, isAtLeast, principalOf } from "../../../api/actor.ts";
import type { GenerateServerSettings } from "./settings.ts";
import type { GenerateContext } from "./plan.ts";

/** `music` is making, keeping and playing songs. `curate` is changing a server's library. */
export type Ability = "image" | "video" | "music" | "curate";

/** The one decision on who may. It gives the refusal to tell the person, or undefined if they may. */
export function whyNot(
  { servers }: Pick<GenerateContext, "servers">,
  actor: Actor,
  ability: Ability,
): string | undefined {
  const person = principalOf(actor);
  return refusalFor(actor, ability, person.kind === "member" ? servers.settingsOf(person.guildId) : undefined);
}

/** The same, given the settings of a member's server. Those are undefined outside a community server. */
export function refusalFor(
  actor: Actor,
  ability: Ability,
  settings: GenerateServerSettings | undefined,
): string | undefined {
  const person = principalOf(actor);
  if (person.kind === "owner") return undefined;
  const action = {
    image: "have me make pictures",
    video: "have me make videos",
    music: "make and play songs",
    curate: "change the server's songs",
  }[ability];
  const only = (who: string): string => `Only ${who} can ${action} here.`;
  if (!settings || person.isBot || actor.kind === "system") return only("Nova's owner");
  if (person.isTimedOut) return `You cannot ${action} while you are timed out.`;

  if (ability === "image" || ability === "video") {
    const access = settings[`${ability}Access`];
    if (access === "owner") return only("Nova's owner");
    return access === "everyone" || isAtLeast(person.level, "member") ? undefined : only("Nova's members");
  }
  const { musicRoles, musicCuratorRoles } = settings;
  const needed = ability === "curate" ? musicCuratorRoles : [...musicRoles, ...musicCuratorRoles];
  if (needed.length === 0) return person.level === "admin" ? undefined : only("this server's admins");
  // The @everyone role has the server's ID, and Discord lists it among nobody's roles.
  const holdsOne = needed.some((role) => role === person.guildId || person.roles.includes(role));
  return holdsOne ? undefined : only(`people with ${needed.map((role) => `<@&${role}>`).join(" or ")}`);
}

// What a bot may hand out, and whom it may act on.
import { refuse } from "../http/errors.ts";
import { includes, outranksMember, permissionsInGuild } from "../state/permissions.ts";

export function requireHeld({ guild, bot }, permissions) {
  if (!includes(permissionsInGuild(guild, bot), permissions)) refuse("missingPermissions");
}

export function requireRankOver({ guild, bot }, member) {
  if (!outranksMember(guild, bot, member)) refuse("missingPermissions");
}

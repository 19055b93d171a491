import * as z from "zod/mini";
import { described, discordIds } from "../../host/setting_values.ts";
import { withTraits } from "./server_keys.ts";

const staffRoles = withTraits(discordIds(10), { names: "role", changedBy: "administrator" });

/** The server settings that name its staff's roles. Any feature that needs them lists them among its `serverKeys`. */
export const STAFF_ROLE_KEYS = {
  moderatorRoles: described(
    "The roles that make someone a moderator. If there are none, each command's Discord permission decides.",
    staffRoles,
  ),
  adminRoles: described(
    "The roles that may change these settings. If there are none, anyone with Manage Server may.",
    staffRoles,
  ),
};

/** Whether a server's settings make someone staff by their role, and not by their permissions. */
export function hasStaffRoles(serverSettings: unknown): boolean {
  const { moderatorRoles, adminRoles } = z.object(STAFF_ROLE_KEYS).parse(serverSettings ?? {});
  return moderatorRoles.length + adminRoles.length > 0;
}

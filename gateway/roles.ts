import type { APIRole } from "discord-api-types/v10";
import { hasName, idIn, onlyMatch } from "./name_match.ts";

/** By ID, mention or exact name. */
export function findRole(roles: APIRole[], reference: string): APIRole {
  const wanted = idIn(reference, "@&");
  const matches = roles.filter((role) => wanted ? role.id === wanted : hasName(role, reference, "@"));
  const label = ({ id, name }: APIRole): string => `${name} (${id})`;
  return onlyMatch(matches, `role ${JSON.stringify(reference)}`, label, "discord_list_roles gives the names.");
}

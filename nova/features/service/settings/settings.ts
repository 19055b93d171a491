import * as z from "zod/mini";
import { type MachineInfo, readKey } from "../../../../host/listener/programs.ts";
import { described, discordIds, variableName } from "../../../../host/setting_values.ts";

/** An account's ID, which nova.json and the dashboard's addresses use. */
export const ACCOUNT_ID = /^[a-z\d][a-z\d-]{0,39}$/;

const enterpriseSchema = z.strictObject({
  keys: described(
    "For each variable that holds one of your own keys, the variable that holds the account's key for that service.",
    z.record(variableName, variableName),
  ),
});

export const serviceSchema = z.strictObject({
  staff: described(
    "The user IDs of those who, like you, may manage customers and orders, and issue credits.",
    discordIds(50),
  ),
  enterprise: described(
    "The accounts that use their own keys and are never billed or gated, by an ID of lower-case letters, digits and -.",
    z.optional(z.record(z.string().check(z.regex(ACCOUNT_ID)), enterpriseSchema)),
  ),
});

/** One of the host's keys, and the key that an enterprise account uses in its place. */
export interface KeyReplacement {
  hostKey: string;
  ownKey: string;
}

export interface ServiceSettings {
  /** Without the owner, who is always staff. */
  staff: string[];
  /** By an enterprise account's ID. */
  enterprise: Record<string, KeyReplacement[]>;
}

export function planService(
  { staff, enterprise = {} }: z.output<typeof serviceSchema>,
  machine: MachineInfo,
): ServiceSettings {
  const replacementsOf = (id: string, keys: Record<string, string>): KeyReplacement[] =>
    Object.entries(keys).map(([hostVariable, ownVariable]) => ({
      hostKey: readKey(`service.enterprise.${id}.keys`, hostVariable, machine) ?? "",
      ownKey: readKey(`service.enterprise.${id}.keys`, ownVariable, machine) ?? "",
    }));
  return {
    staff,
    enterprise: Object.fromEntries(Object.entries(enterprise).map(([id, { keys }]) => [id, replacementsOf(id, keys)])),
  };
}

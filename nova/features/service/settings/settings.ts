import * as z from "zod/mini";
import { type MachineInfo, readKey } from "../../../../host/listener/programs.ts";
import { described, discordIds, isPlainWebAddress, variableName } from "../../../../host/setting_values.ts";
import { UserError } from "../../../../host/user_error.ts";

/** An account's ID, which nova.json and the dashboard's addresses use. */
const ACCOUNT_ID = /^[a-z\d][a-z\d-]{0,39}$/;

const enterpriseSchema = z.strictObject({
  keys: described(
    "By a service's host or address, such as `openrouter.ai`, the variable that holds the account's key for it.",
    z.record(z.string(), variableName),
  ),
});

export const serviceSchema = z.strictObject({
  staff: described(
    "The user IDs of those who, like you, may manage customers and orders, and issue credits.",
    discordIds(50),
  ),
  enterprise: described(
    "The accounts that use their own keys and are never billed or gated, by an ID of lower-case letters, digits and -.",
    z.optional(z.record(z.string(), enterpriseSchema)),
  ),
});

export interface ServiceSettings {
  /** Without the owner, who is always staff. */
  staff: string[];
  /** By an enterprise account's ID and then a service's host, the account's own key. */
  enterprise: Record<string, Record<string, string>>;
}

export function planService(
  { staff, enterprise = {} }: z.output<typeof serviceSchema>,
  machine: MachineInfo,
): ServiceSettings {
  const accounts = Object.entries(enterprise).map(([id, { keys }]) => [id, readOwnKeys(id, keys, machine)]);
  return { staff, enterprise: Object.fromEntries(accounts) };
}

function readOwnKeys(id: string, written: Record<string, string>, machine: MachineInfo): Record<string, string> {
  if (!ACCOUNT_ID.test(id)) {
    throw new UserError(
      'Each ID in service.enterprise must be up to 40 lower-case letters, digits and -, like "acme".',
    );
  }
  const setting = `service.enterprise.${id}.keys`;
  const keys = new Map<string, string>();
  for (const [service, variable] of Object.entries(written)) {
    const host = hostIn(service);
    // The text is not quoted, since a key may have been pasted in its place.
    if (!host) throw new UserError(`${setting} must name each service by its host, such as "openrouter.ai".`);
    if (keys.has(host)) throw new UserError(`${setting} names ${host} twice. Keep one.`);
    keys.set(host, readKey(setting, variable, machine) ?? "");
  }
  if (keys.size === 0) throw new UserError(`${setting} is empty, so you would pay for that account. Name its keys.`);
  return Object.fromEntries(keys);
}

/** A service as the meter names it. A bare word such as `openrouter` would match no call, so it is no host. */
function hostIn(service: string): string | undefined {
  const hasScheme = service.includes("://");
  const address = hasScheme ? service : `https://${service}`;
  if (!isPlainWebAddress(address) || !(hasScheme || /[.:]|^localhost\b/.test(service))) return undefined;
  return new URL(address).host;
}

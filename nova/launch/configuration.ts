import * as z from "zod/mini";
import { type Configuration, type ConfigurationFlags, readConfiguration } from "../../host/configuration.ts";
import type { Variables } from "../../host/folders.ts";
import type { Plan } from "../../host/listener/plan.ts";
import { described, discordId } from "../../host/setting_values.ts";
import { assertAllowedServers, hostKeys } from "../../host/settings.ts";
import { UniqueNames } from "../../host/unique_names.ts";
import type { Manifest, PlanInput, Shape, ValuesOf } from "../api/manifest.ts";
import { STAFF_ROLE_KEYS } from "../api/staff_roles.ts";
import { MANIFESTS } from "./manifests.ts";

/** The schema of nova.json: the host's keys, each feature's, and under `community` each server's own. */
export function settingsSchema(home: string) {
  const host = hostKeys(home);
  assertNoClash(Object.keys(host), home);
  const keysOf = (pick: (manifest: Manifest) => Shape | undefined): Shape => Object.assign({}, ...MANIFESTS.map(pick));
  const server = keysOf((manifest) => ({ ...manifest.serverKeys, ...manifest.fixedServerKeys?.(home) }));
  return z.strictObject({
    ...host,
    ...keysOf((manifest) => manifest.keys?.(home)) as Record<never, never>,
    community: described(
      "The servers whose members Nova chats with or moderates, by ID.",
      z.optional(z.record(discordId, z.strictObject(server))),
      { "529448671641600013": {} },
    ),
  });
}

function assertNoClash(hostKeyNames: string[], home: string): void {
  const names = new UniqueNames();
  names.claim("host", "key", [...hostKeyNames, "community"]);
  for (const { name, keys, serverKeys, fixedServerKeys, migrations = [] } of MANIFESTS) {
    const ofServer = Object.keys({ ...serverKeys, ...fixedServerKeys?.(home) });
    const tables = migrations.join().matchAll(/CREATE TABLE (?:IF NOT EXISTS )?(\w+)/gi);
    names.claim(name, "key", Object.keys(keys?.(home) ?? {}));
    names.claim(name, "server key", ofServer.filter((key) => !(key in STAFF_ROLE_KEYS)));
    names.claim(name, "table", tables.map(([, table = ""]) => table).toArray());
  }
}

/** Reads the configuration, with every feature's keys of nova.json. */
export function loadConfiguration(
  flags: ConfigurationFlags = {},
  inherited: Variables = Deno.env.toObject(),
): Configuration {
  const configuration = readConfiguration(settingsSchema, flags, inherited);
  const { settings, folders } = configuration;
  assertAllowedServers(settings, folders, "community", Object.keys(writtenServers(configuration)));
  return configuration;
}

/** What nova.json says of each community server, by its ID. */
export function writtenServers({ settings }: Configuration): Plan["servers"] {
  return Reflect.get(settings, "community") ?? {};
}

/** A feature's own part of nova.json, with its defaults filled in. */
export function writtenFor(
  manifest: Manifest,
  configuration: Configuration,
): Pick<PlanInput<ValuesOf<Shape>, ValuesOf<Shape>>, "written" | "servers"> {
  const keys = manifest.keys?.(configuration.folders.home) ?? {};
  return { written: z.object(keys).parse(configuration.settings), servers: writtenServers(configuration) };
}

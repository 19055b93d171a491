import { distance } from "fastest-levenshtein";
import * as z from "zod/mini";
import { normalizeVariables } from "../../host/environment.ts";
import type { Variables } from "../../host/folders.ts";
import { discordId } from "../../host/setting_values.ts";
import { isTimeZone } from "../../host/time_zone.ts";
import { UserError } from "../../host/user_error.ts";
import { parseUserJson } from "../../host/user_files.ts";
import { validate } from "../../host/validate.ts";
import { settingsSchema } from "../../nova/launch/configuration.ts";
import { addressProblem, isSameService, SERVICE_NAMES, SERVICES } from "../setup/services.ts";

type Json = Record<string, unknown>;

const text = z.optional(z.string());
const address = z.optional(
  z.string().check(z.refine((url) => !addressProblem(url), "must be an http:// or https:// address with no password")),
);
const port = z.optional(
  z.string().check(z.refine((one) => /^[1-9]\d*$/.test(one) && Number(one) <= 65_535, "must be a port, such as 8000")),
);

const variablesSchema = z.object({
  NOVA_JSON: text,
  NOVA_OWNER_ID: z.optional(discordId),
  NOVA_TIME_ZONE: z.optional(z.string().check(z.refine(isTimeZone, "must be an IANA zone such as Europe/Berlin"))),
  NOVA_AGENT: z.optional(z.enum(SERVICE_NAMES)),
  NOVA_MODEL: text,
  NOVA_BASE_URL: address,
  NOVA_API_KEY: text,
  NOVA_DASHBOARD_PORT: port,
  NOVA_DASHBOARD_URL: address,
  NOVA_DASHBOARD_PASSWORD: z.optional(z.string().check(z.minLength(12, "must have at least 12 characters"))),
});
type ContainerVariables = z.output<typeof variablesSchema>;

export const CONTAINER_VARIABLES = Object.keys(variablesSchema.shape);

/**
 * The nova.json that a container's variables describe: `NOVA_JSON`, with the other variables over it. It names secrets
 * and never holds one that came in a variable of its own. Undefined if none of the variables is set.
 */
export function settingsFromVariables(inherited: Variables): Json | undefined {
  const all = normalizeVariables(inherited);
  refuseMisspelt(all);
  if (!CONTAINER_VARIABLES.some((name) => all[name])) return undefined;
  const own = validate(variablesSchema, all, "Environment");
  const base = readBase(own.NOVA_JSON);
  const settings = over(base, {
    ownerId: own.NOVA_OWNER_ID,
    timeZone: own.NOVA_TIME_ZONE,
    agent: agentOf(own, all, Object(base.agent)),
    dashboard: dashboardOf(own, all, base.dashboard === undefined ? undefined : Object(base.dashboard)),
  });
  validate(settingsSchema("/"), settings, "The NOVA_ variables");
  return settings;
}

function refuseMisspelt(variables: Variables): void {
  for (const name of Object.keys(variables).filter((one) => !CONTAINER_VARIABLES.includes(one))) {
    const meant = CONTAINER_VARIABLES.find((known) => distance(known, name.toUpperCase()) <= 2);
    if (meant && !variables[meant]) throw new UserError(`Unknown variable ${name}. Did you mean ${meant}?`);
  }
}

function readBase(written = "{}"): Json {
  // `docker run --env-file` keeps the quotes that a shell or Compose would remove.
  const json = parseUserJson(written.replace(/^'([^]*)'$/, "$1"), "NOVA_JSON") ?? {};
  validate(settingsSchema("/"), json, "NOVA_JSON");
  return Object(json);
}

/** `base` with those of `changes` that have a value. */
function over(base: Json, changes: Json): Json {
  return { ...base, ...Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)) };
}

function agentOf(own: ContainerVariables, all: Variables, base: Json): Json | undefined {
  const isChosen = base.backend || base.baseUrl || base.command;
  if (!own.NOVA_AGENT && !own.NOVA_BASE_URL && !own.NOVA_MODEL && !own.NOVA_API_KEY) return undefined;
  const changes = { model: own.NOVA_MODEL, apiKeyEnv: own.NOVA_API_KEY && "NOVA_API_KEY" };
  if (isChosen && !own.NOVA_AGENT && !own.NOVA_BASE_URL) return over(base, changes);

  const name = own.NOVA_AGENT ?? (own.NOVA_BASE_URL ? "other" : serviceWithKey(all));
  const { backend, keyEnv, baseUrl: usualUrl } = SERVICES[name];
  const baseUrl = own.NOVA_BASE_URL ?? usualUrl;
  // A key that NOVA_JSON names for one service must not be sent to another.
  if (isChosen && !isSameService({ backend, baseUrl }, { backend: "openai", ...base })) {
    throw new UserError("NOVA_JSON's agent is another service than NOVA_AGENT or NOVA_BASE_URL names. Keep only one.");
  }
  const agent = over({ ...keyEnv && { apiKeyEnv: keyEnv }, ...base }, { backend, baseUrl, ...changes });
  if (backend !== "openai") return agent;
  if (!baseUrl) throw new UserError("NOVA_AGENT is other, so set NOVA_BASE_URL to the service's address.");
  if (!agent.model) throw new UserError("Set NOVA_MODEL to the model's full name, as the service lists it.");
  if (keyEnv && agent.apiKeyEnv === keyEnv && !all[keyEnv]) {
    throw new UserError(`NOVA_AGENT is ${name}, so set ${keyEnv}. ${SERVICES[name].help}`);
  }
  return agent;
}

/** The one service whose usual key is set. */
function serviceWithKey(variables: Variables): keyof typeof SERVICES {
  const [only, ...more] = SERVICE_NAMES.filter((name) => variables[SERVICES[name].keyEnv ?? ""]);
  if (only && more.length === 0) return only;
  throw new UserError("Say which service has the model: set NOVA_AGENT to openrouter or openai, or set NOVA_BASE_URL.");
}

function dashboardOf(own: ContainerVariables, all: Variables, base: Json | undefined): Json | undefined {
  if (!base && !own.NOVA_DASHBOARD_PORT && !own.NOVA_DASHBOARD_URL && !own.NOVA_DASHBOARD_PASSWORD) return undefined;
  // Hosts such as Railway and Render choose the port and the public address, and say so in these variables.
  const written = own.NOVA_DASHBOARD_PORT ?? base?.port ?? validate(z.object({ PORT: port }), all, "Environment").PORT;
  const number = Number(written ?? 8000);
  const hostsUrl = all.RAILWAY_PUBLIC_DOMAIN ? `https://${all.RAILWAY_PUBLIC_DOMAIN}` : all.RENDER_EXTERNAL_URL;
  // A published port reaches the container from outside, so loopback would not do.
  return over({ host: "0.0.0.0", publicUrl: hostsUrl ?? `http://localhost:${number}`, ...base }, {
    port: number,
    publicUrl: own.NOVA_DASHBOARD_URL,
    passwordEnv: own.NOVA_DASHBOARD_PASSWORD && "NOVA_DASHBOARD_PASSWORD",
  });
}

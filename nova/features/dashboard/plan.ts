import * as z from "zod/mini";
import { describeVariable, isTokenName, type MachineInfo, readKey } from "../../../host/listener/programs.ts";
import { described, isPlainWebAddress, variableName } from "../../../host/setting_values.ts";
import { UserError } from "../../../host/user_error.ts";

const SHORTEST_PASSWORD = 12;

const isOrigin = (address: string): boolean => isPlainWebAddress(address) && new URL(address).pathname === "/";

export const dashboardSchema = z.strictObject({
  port: described("The port that the dashboard listens on.", z._default(z.int().check(z.gte(1), z.lte(65_535)), 8000)),
  host: described(
    "The address that the dashboard listens on.",
    z._default(
      z.union([z.ipv4(), z.ipv6(), z.literal("localhost")], "must be an IP address of this machine"),
      "127.0.0.1",
    ),
  ),
  publicUrl: described(
    "The address at which a browser reaches the dashboard, if that is through a proxy. Default: `host` " +
      "and `port`.",
    z.optional(
      z.string().check(z.refine(isOrigin, "must be an http:// or https:// address with no path")),
    ),
  ),
  passwordEnv: described(
    "The variable that holds your password for signing in, of at least 12 characters.",
    z.optional(variableName),
  ),
  clientSecretEnv: described(
    "The variable that holds the application's client secret, for signing in with Discord.",
    z.optional(variableName),
  ),
});

export interface DashboardPlan {
  hostname: string;
  port: number;
  /** `host:port`, as the sandbox grants it. */
  address: string;
  /** The origins at which a browser may open the dashboard. Links lead to the first. */
  origins: [string, ...string[]];
  password?: string;
  clientSecret?: string;
  /** The variables that the password and the client secret came from. */
  passwordEnv?: string;
  clientSecretEnv?: string;
}

export function planDashboard(dashboard: z.output<typeof dashboardSchema>, machine: MachineInfo): DashboardPlan {
  const { host, port, publicUrl, passwordEnv, clientSecretEnv } = dashboard;
  const hostname = host === "localhost" ? "127.0.0.1" : host;
  const address = `${hostname.includes(":") ? `[${hostname}]` : hostname}:${port}`;
  if (["0.0.0.0", "::"].includes(hostname) && !publicUrl) {
    throw new UserError(
      `With dashboard.host ${hostname}, set dashboard.publicUrl to the address that a browser will use.`,
    );
  }
  const password = passwordEnv && !isTokenName(passwordEnv, machine) ? machine.variables[passwordEnv] : undefined;
  if (passwordEnv && (password ?? "").length < SHORTEST_PASSWORD) {
    throw new UserError(
      `dashboard.passwordEnv names ${
        describeVariable(passwordEnv)
      }, which must hold a password of at least ${SHORTEST_PASSWORD} characters.`,
    );
  }
  const originOf = (url: string): string => new URL(url).origin;
  return {
    hostname,
    port,
    address,
    origins: [
      originOf(publicUrl ?? `http://${address}`),
      ...[address, `localhost:${port}`, `127.0.0.1:${port}`].map((one) => originOf(`http://${one}`)),
    ],
    password,
    passwordEnv,
    clientSecretEnv,
    clientSecret: readKey("dashboard.clientSecretEnv", clientSecretEnv, machine),
  };
}

import { UserError } from "../user_error.ts";
import { isTokenName, type Machine, readKey, variableCalled } from "./programs.ts";

const SHORTEST_PASSWORD = 12;

export interface DashboardPlan {
  hostname: string;
  port: number;
  /** `host:port`, as the sandbox grants it. */
  address: string;
  /** Where a browser may have it from. Links lead to the first. */
  origins: [string, ...string[]];
  password?: string;
  clientSecret?: string;
}

export function planDashboard(machine: Machine): DashboardPlan | undefined {
  const { dashboard } = machine.configuration.settings;
  if (!dashboard) return undefined;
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
        variableCalled(passwordEnv)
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
    clientSecret: readKey("dashboard.clientSecretEnv", clientSecretEnv, machine),
  };
}

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Configuration } from "../../host/configuration.ts";
import type { AgentsPlan } from "../../host/listener/agent_plan.ts";
import { agentGrants } from "../../host/listener/listen_policy.ts";
import { pathsToReplace } from "../../host/replace_file.ts";
import { ANY_HOST, apiPolicy, EMPTY_POLICY, type Grant, type Policy, SERVICE_KEY } from "../../host/sandbox/policy.ts";

/**
 * The policy of `setup`, the only mode that may write the settings. `clients` are the MCP clients that it offers to
 * register with, and `keyNames` the variables in which it may find a service's key. `clientFiles` list the
 * servers that it offers to import, and `configFiles` are those to which it may add its own.
 */
export function setupPolicy(
  configuration: Configuration,
  clients: { name: string; command: string }[],
  keyNames: string[],
  clientFiles: { label: string; path: string }[],
  configFiles: { label: string; path: string; backup: string }[],
): Policy {
  const base = apiPolicy(configuration);
  const { folders, credentialsFile } = configuration;
  const files = [
    { target: folders.settings, why: "the settings" },
    ...[
      ...savedFile(join(folders.settings, "nova.json"), "nova.json"),
      ...savedFile(credentialsFile, "the credentials file"),
    ]
      .filter(({ target }) => dirname(target) !== join(folders.settings)),
    ...configFiles.flatMap(({ label, path, backup }) => [
      ...existsSync(dirname(path)) ? [] : [{ target: dirname(path), why: `a new folder for ${label}'s MCP servers` }],
      ...savedFile(path, `${label}'s MCP servers`),
      { target: backup, why: `a copy of ${label}'s MCP servers` },
    ]),
  ];
  return {
    ...base,
    secrets: [...base.secrets, ...keyNames.map((target) => ({ target, why: SERVICE_KEY }))],
    helpers: [{ target: "model", why: "lists and tries the models of the service that you choose" }],
    read: [
      ...files,
      ...clientFiles.map(({ label, path }) => ({ target: path, why: `${label}'s MCP servers, to import` })),
    ],
    write: files,
    run: clients.map(({ name, command }) => ({ target: command, why: `registers with ${name}` })),
  };
}

/** The policy of the worker that checks a model for `setup`: one back end, and an empty folder to start it in. */
export function modelPolicy(backEnds: AgentsPlan["backEnds"], scratch: string): Policy {
  const empty = [{ target: scratch, why: "an empty folder for the agent to start in" }];
  return { ...EMPTY_POLICY, ...agentGrants(backEnds), read: empty, write: empty };
}

/** The policy of `t3`, which runs T3 Code's command and saves one session file. */
export function pairingPolicy(configuration: Configuration, command: string, sessionFile: string): Policy {
  const file = savedFile(sessionFile, "T3 Code's session");
  const { secrets } = apiPolicy(configuration);
  return { ...EMPTY_POLICY, secrets, read: file, write: file, run: [{ target: command, why: "issues that session" }] };
}

/** The policy of `mcp-login` and `mcp-logout`. A server names its authorisation server only once it has been asked. */
export function loginPolicy(folder: string): Policy {
  const own = [{ target: folder, why: "that one server's login" }];
  const why = "the server, its authorisation server after an address check, and a loopback port for the browser";
  return { ...EMPTY_POLICY, net: [{ target: ANY_HOST, why }], read: own, write: own };
}

/** The grants that `replaceFile` needs to save one file. */
function savedFile(path: string, what: string): Grant[] {
  const [target, draft] = pathsToReplace(path);
  return [
    { target: path, why: what },
    ...target === path ? [] : [{ target, why: `${what}, through its link` }],
    { target: draft, why: `${what}, while it is being saved` },
  ];
}

/** The policy of `doctor`: Discord's API, the features' services, the agents, and an empty folder to start them in. */
export function doctorPolicy(
  configuration: Configuration,
  { backEnds, services }: {
    backEnds: AgentsPlan["backEnds"];
    services: Pick<Policy, "net" | "run" | "read" | "write">;
  },
  scratch: string,
): Policy {
  const base = apiPolicy(configuration);
  const { net, run } = agentGrants(backEnds);
  const empty = [{ target: scratch, why: "an empty folder for the agents to start in" }];
  return {
    ...base,
    net: [...base.net, ...net, ...services.net],
    run: [...run, ...services.run],
    read: [...empty, ...services.read],
    write: [...empty, ...services.write],
  };
}

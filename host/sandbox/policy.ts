import type { Configuration } from "../configuration.ts";
import { archiveFolder } from "../folders.ts";
import { type Endpoint, TOKEN_VARIABLE } from "../mcp_endpoint.ts";

export const MODES = ["mcp", "call", "listen", "archive", "setup", "doctor", "decode", "web"] as const;
export type Mode = typeof MODES[number];

/** Modes that the launcher runs as a child process, one for each job, on behalf of another mode. */
export const HELPERS = ["decode", "web"] as const satisfies Mode[];
export type Helper = typeof HELPERS[number];

/** The child process that holds a call in a voice channel. The listener starts it by this name, as a fixed command. */
export const CALL_PROCESS = "voice-call";

/**
 * What a mode can ask of the launcher: a helper's job, to reach the listener, to check a model, to transcribe, or to
 * hold a call.
 */
export type LauncherService = Helper | "listener" | "watch" | "model" | "voice" | typeof CALL_PROCESS;

/** One thing that a mode may touch, with the reason that `discord-nova permissions` prints. */
export interface Grant<Target extends string = string> {
  target: Target;
  why: string;
}

/** The one way in which a program may be run. Its arguments and variables may be secrets. */
export interface FixedCommand {
  /** What the mode asks for it by. */
  name: string;
  args: string[];
  /** Whether Windows gets `args` with no quotes added. cmd.exe does not understand those that other programs need. */
  isVerbatim?: boolean;
  env: Record<string, string>;
  /** In a listener's policy, a relative path starts at the listener's own folder. */
  cwd: string;
  /** Whether the mode may name a folder below `cwd` to run it in. */
  takesSubfolder?: boolean;
  /** The run under which `killLeftovers` finds its processes. By default, that of all fixed commands. */
  markedAs?: string;
  /** Whether to also end what it has started in other process groups, as a coding agent does with its commands. */
  endsDescendants?: boolean;
}

/** With `fixed`, the mode cannot run the program itself. It can only have the launcher run that command. */
export interface ProgramGrant extends Grant {
  fixed?: FixedCommand;
}

/** Everything that a mode may touch. What is not listed, the runtime denies. */
export interface Policy {
  net: Grant[];
  read: Grant[];
  write: Grant[];
  run: ProgramGrant[];
  env: Grant[];
  /** Variables whose values are handed over by message, and then removed from the environment. */
  secrets: Grant[];
  helpers: Grant<LauncherService>[];
}

export const POLICY_HEADINGS: [keyof Policy, string][] = [
  ["net", "Network"],
  ["read", "Reads files"],
  ["write", "Writes files"],
  ["run", "Programs"],
  ["env", "Variables"],
  ["secrets", "Secrets"],
  ["helpers", "Helpers"],
];

export const SERVICE_KEY = "a service's key";
export const ANY_HOST = "any host";
export const EMPTY_POLICY: Policy = { net: [], read: [], write: [], run: [], env: [], secrets: [], helpers: [] };

// Never the whole environment: a worker that could set HTTP_PROXY could reach any host through it.
const HTTP_LIBRARY_VARIABLES = ["NODE_V8_COVERAGE", "UNDICI_NO_FG", "JEST_WORKER_ID"];

/** A helper's policy depends on no setting, so its process never reads the settings or the tokens. */
export function helperPolicy(helper: Helper): Policy {
  if (helper === "decode") return EMPTY_POLICY;
  return { ...EMPTY_POLICY, net: [{ target: ANY_HOST, why: "a link's host, once its address is found to be public" }] };
}

/** What the listener needs in order to start a call's process. */
export const CALL_GRANTS: Pick<Policy, "helpers"> = {
  helpers: [{ target: CALL_PROCESS, why: "holds a call in a voice channel" }],
};

/** The policy of a call's process. Like a helper's, it depends on no setting. */
export const CALL_POLICY: Policy = {
  ...EMPTY_POLICY,
  net: [{ target: ANY_HOST, why: "the voice server that Discord names for the call" }],
};

/** The policy that allows only Discord's API, with the bots' tokens. */
export function apiPolicy({ apiUrl, credentials }: Configuration): Policy {
  return {
    ...EMPTY_POLICY,
    net: [{ target: hostOf(apiUrl), why: "Discord's API" }],
    env: HTTP_LIBRARY_VARIABLES.map((target) => ({ target, why: "read by the HTTP library as it loads" })),
    secrets: credentials.map(({ id, tokenEnv }) => ({ target: tokenEnv, why: `the token of the bot "${id}"` })),
  };
}

/** Whether nova.json names a way to transcribe voice notes. */
export function hasVoice({ settings: { voice } }: Configuration): boolean {
  return voice !== undefined && voice.backend !== "disabled";
}

/** Whether the tools may post, which includes asking a question and taking its answer. */
export function sends({ toolsets, readOnly }: Configuration): boolean {
  return (toolsets.includes("send") || toolsets.includes("dm")) && !readOnly;
}

/** What a Gateway connection needs. */
export function gatewayGrants(why: string): Pick<Policy, "net" | "env"> {
  return {
    net: [{ target: "*.discord.gg:443", why }],
    env: [{ target: "WS_NO_BUFFER_UTIL", why: "read by the Gateway library as it loads" }],
  };
}

/** The policy of `mcp` and `call`: what the chosen toolsets need. */
export function toolPolicy(configuration: Configuration): Policy {
  const policy = cataloguePolicy(configuration);
  if (!sends(configuration)) return policy;
  const gateway = gatewayGrants("Discord's Gateway, while buttons wait for a press and Nova is not running");
  return {
    ...policy,
    net: [...policy.net, ...gateway.net],
    env: [...policy.env, ...gateway.env],
    helpers: [...policy.helpers, { target: "watch", why: "learns from Nova when an answer has come" }],
  };
}

/** What the chosen toolsets need, apart from waiting for people, which the listener's tools never do. */
export function cataloguePolicy(configuration: Configuration): Policy {
  const { roots, settings, toolsets, readOnly } = configuration;
  const base = apiPolicy(configuration);
  const uploads = sends(configuration) || (toolsets.includes("admin") && !readOnly);
  const projects = uploads || toolsets.includes("projects") ? roots.projects : [];
  const downloads = toolsets.includes("downloads") && !readOnly
    ? grant(roots.downloads?.real, "saved attachments")
    : [];
  return {
    ...base,
    net: [
      ...base.net,
      { target: "cdn.discordapp.com:443", why: "attachments" },
      { target: "*.discordapp.net:443", why: "Discord's copies of images from other sites" },
    ],
    read: [
      ...projects.map(({ real, id }) => ({ target: real, why: `the project "${id}"` })),
      ...(uploads ? roots.uploads : []).map(({ real }) => ({ target: real, why: "files to send" })),
      ...settings.archive && toolsets.includes("read") ? [archiveGrant(configuration)] : [],
      ...downloads,
    ],
    write: downloads,
    helpers: [
      ...toolsets.includes("read")
        ? [{ target: "decode", why: "reads documents, and scales down images" } as const]
        : [],
      ...toolsets.includes("read") && hasVoice(configuration)
        ? [{ target: "voice", why: "transcribes voice notes" } as const]
        : [],
      ...toolsets.includes("web") && settings.web ? [{ target: "web", why: "reads links" } as const] : [],
      ...toolsets.includes("listener")
        ? [{ target: "listener", why: readOnly ? "reports on Nova" : "starts, stops and reports on Nova" } as const]
        : [],
    ],
  };
}

/** The policy of `mcp --http`: that of `mcp`, and its own address and token. */
export function httpPolicy(configuration: Configuration, { hostname, port }: Endpoint): Policy {
  const base = toolPolicy(configuration);
  return {
    ...base,
    net: [...base.net, { target: `${hostname}:${port}`, why: "serves MCP over HTTP" }],
    secrets: [...base.secrets, { target: TOKEN_VARIABLE, why: "the token that clients must send" }],
  };
}

/**
 * The policy of `archive`. The folder is granted even if nova.json has no `archive`, so that stored messages can still
 * be erased.
 */
export function archivePolicy(
  configuration: Configuration,
  exportFile?: { path: string; draft: string },
  inputs: string[] = [],
): Policy {
  const own = [archiveGrant(configuration), ...grant(exportFile?.draft, "the export, until it is whole")];
  const read = [...own, ...inputs.flatMap((path) => grant(path, "what is imported"))];
  return { ...apiPolicy(configuration), read, write: [...own, ...grant(exportFile?.path, "the export")] };
}

function archiveGrant({ folders }: Configuration): Grant {
  return { target: archiveFolder(folders), why: "the archive" };
}

/** One grant, or none if there is no target. */
export function grant(target: string | undefined, why: string): Grant[] {
  return target ? [{ target, why }] : [];
}

/** The `host:port` of an address, as Deno grants it. */
export function hostOf(address: string): string {
  const { hostname, port, protocol } = new URL(address);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

/** A policy that may be shown: it names each program, but not the arguments and variables of a fixed command. */
export function withoutCommands(policy: Policy): Policy {
  return { ...policy, run: policy.run.map(({ target, why }) => ({ target, why })) };
}

/** Converts a policy to the permissions of a Deno worker. */
export function toPermissions(policy: Policy): Deno.PermissionOptionsObject {
  // An empty list would mean "everything" to Deno.
  const only = (grants: Grant[]): string[] | false => grants.length > 0 && grants.map(({ target }) => target);
  return {
    net: policy.net.some(({ target }) => target === ANY_HOST) || only(policy.net),
    read: only(policy.read),
    write: only(policy.write),
    run: only(policy.run.filter(({ fixed }) => !fixed)),
    env: only(policy.env),
    sys: false,
    ffi: false,
    import: false,
  };
}

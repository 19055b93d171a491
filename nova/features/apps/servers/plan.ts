import { delimiter, isAbsolute, resolve } from "node:path";
import { parseEnv } from "node:util";
import { expandHome } from "../../../../host/folders.ts";
import { existsSync } from "../../../../host/lazy_node.ts";
import { findCommand, type MachineInfo } from "../../../../host/listener/programs.ts";
import { redactorFor } from "../../../../host/redact.ts";
import { type FixedCommand, grant, hostOf, type Policy } from "../../../../host/sandbox/policy.ts";
import { UserError } from "../../../../host/user_error.ts";
import { readUserFile } from "../../../../host/user_files.ts";
import { validate } from "../../../../host/validate.ts";
import { loginFolder, loginGrants, type LoginPlan } from "../login/saved_login.ts";
import { IGNORED_KEYS, otherClientsSchema, ownKeysSchema, type WrittenServer } from "./settings.ts";
import { ServerVariables } from "./variables_plan.ts";

export interface ProgramTarget extends Omit<FixedCommand, "name"> {
  program: string;
}

export interface HttpTarget {
  url: string;
  headers: Record<string, string>;
  login: LoginPlan;
}

/** One of the owner's MCP servers. It holds secrets, so none of it but the names may be shown. */
export interface ServerPlan {
  name: string;
  allow: string[];
  deny: string[];
  /** If set, the server's other tools are hidden. */
  only?: string[];
  /** The IDs of the Discord servers and channels where the owner may use it, besides their DM. */
  alsoIn: string[];
  /** The `openWorldHint` of its tools that give none. */
  openWorld?: boolean;
  /** How to reach it, or why it cannot be used: a cause and a fix, in two sentences. */
  target: ProgramTarget | HttpTarget | { problem: string };
  /** What `doctor` warns of. */
  warnings: string[];
  /** The values that no output may show. */
  secrets: string[];
  /** The variables that the secrets came from. */
  secretNames: string[];
}

/** The servers that are not disabled. One whose block is wrong has a `problem`, and does not stop the others. */
export function planServers(written: Record<string, object> = {}, machine: MachineInfo): ServerPlan[] {
  return Object.entries(written)
    .filter(([, block]) => Reflect.get(block, "disabled") !== true && Reflect.get(block, "enabled") !== false)
    .map(([name, block]) => planServer(name, block, machine));
}

function planServer(name: string, written: object, machine: MachineInfo): ServerPlan {
  const variables = new ServerVariables(machine);
  let block: WrittenServer = {};
  let target: ServerPlan["target"];
  try {
    block = readBlock(name, written);
    target = planTarget(name, block, variables, machine);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    target = { problem: error.message };
  }
  const { allow = [], autoApprove = [], alwaysAllow = [], deny = [], disabledTools = [], excludeTools = [] } = block;
  return {
    name,
    allow: [...allow, ...autoApprove, ...alwaysAllow],
    deny: [...deny, ...disabledTools, ...excludeTools],
    only: block.includeTools,
    alsoIn: block.alsoIn ?? [],
    openWorld: block.openWorld,
    target,
    warnings: warningsOf(block, target),
    secrets: variables.secrets,
    secretNames: [...variables.secretNames],
  };
}

function readBlock(name: string, written: object): WrittenServer {
  if (/^(mcp_?)?servers$/i.test(name) && !("command" in written || "url" in written)) {
    throw new UserError("It is a list of servers, and not one server. Put each of them directly in mcpServers.");
  }
  const own = Object.entries(written)
    .filter(([key]) => !Object.hasOwn(otherClientsSchema.shape, key) && !IGNORED_KEYS.includes(key));
  return {
    ...validate(ownKeysSchema, Object.fromEntries(own), "Its block"),
    ...validate(otherClientsSchema, written, "Its block"),
  };
}

function planTarget(
  name: string,
  block: WrittenServer,
  variables: ServerVariables,
  machine: MachineInfo,
): ProgramTarget | HttpTarget {
  const { command, httpUrl, url = block.serverUrl } = block;
  const address = httpUrl ?? url;
  const type = (block.type ?? block.transport ?? block.transportType)?.toLowerCase().replace(/[-_]/g, "");
  if (type === "sse") {
    throw new UserError(
      'Its type is "sse", the old transport, which Nova does not speak. Remove the type, and give the url for ' +
        "Streamable HTTP, which usually ends in /mcp.",
    );
  }
  if (type && !/^(stdio|local|(streamable)?http|remote)$/.test(type)) {
    throw new UserError('Nova does not speak its type. Use "stdio" or "http".');
  }
  if (block.sandboxEnabled) {
    throw new UserError("Nova cannot give it VS Code's sandbox. Remove sandboxEnabled to run it without one.");
  }
  if (command && address) throw new UserError("It has both a command and a url. Remove one.");
  const target = command
    ? planProgram(command, block, variables, machine)
    : address && planHttp(name, address, block, variables, machine);
  if (!target) throw new UserError("It has neither a command nor a url. Give it one.");
  const whole = JSON.stringify(target);
  if (redactorFor(machine.configuration.credentials)(whole) !== whole) {
    throw new UserError("It would get a bot's token, which no server may have. Take that out.");
  }
  return target;
}

function planProgram(
  command: string,
  block: WrittenServer,
  variables: ServerVariables,
  machine: MachineInfo,
): ProgramTarget {
  const { home } = machine.configuration.folders;
  const fill = (text: string, own?: Record<string, string>): string => expandHome(variables.fill(text, own), home);
  const [cwd, envFile, name] = [fill(block.cwd ?? home), fill(block.envFile ?? ""), fill(command.trim())];
  const written = fillValues(block.env, fill);
  const args = (block.args ?? []).map((arg) => fill(arg, written));
  variables.assertAllSet();
  if (!isAbsolute(cwd) || !existsSync(cwd) || !Deno.statSync(cwd).isDirectory) {
    throw new UserError("Its cwd is not the full path of a folder. Correct that, or remove it.");
  }
  const fileText = envFile && readUserFile(resolve(cwd, envFile));
  if (fileText === undefined) throw new UserError("Its envFile does not exist. Correct that, or remove it.");
  const own = { ...fillValues(parseEnv(fileText), (text) => text), ...written };
  for (const [key, value] of Object.entries(own)) variables.noteWritten(key, value);
  for (const [index, arg] of args.entries()) {
    const [, flag = args[index - 1]?.match(/^--[\w-]+$/)?.[0] ?? "", value = arg] =
      /^([\w-]+)(?:=|: +)(.+)/.exec(arg) ??
        [];
    if (!value.startsWith("-")) variables.noteWritten(flag, value);
  }

  const path = [own.PATH, machine.inherited.PATH ?? machine.inherited.Path].filter(Boolean).join(delimiter);
  const found = findCommand(/[\\/]/.test(name) ? resolve(cwd, name) : name, {
    ...machine,
    inherited: { PATH: path },
  });
  if (!found) throw missingProgram(command);
  return { program: found.program, args: [...found.args, ...args], env: { ...variables.common, ...own }, cwd };
}

/** `command` is as it was written, so it holds no variable's value. */
function missingProgram(command: string): UserError {
  if (/^[^\s/\\]+\s|\s[-~/.]/.test(command)) {
    return new UserError("Its command has arguments in it. Put only the program there, and the rest in args.");
  }
  const fix = "Install it, or give its full path as the command.";
  const forBatchFiles = Deno.build.os === "windows"
    ? ' For a batch file, write "command": "cmd", and start args with "/c" and its path.'
    : "";
  return new UserError(`The program ${command} was not found. ${fix}${forBatchFiles}`);
}

function planHttp(
  server: string,
  address: string,
  block: WrittenServer,
  variables: ServerVariables,
  machine: MachineInfo,
): HttpTarget {
  const url = URL.parse(variables.fill(address));
  const headers = fillValues(block.headers, (text) => variables.fill(text).trim());
  variables.assertAllSet();
  // In a grant, a * would be a wildcard.
  if (!url || !/^https?:$/.test(url.protocol) || !/^([\w.-]+|\[[\da-f:]+\])$/.test(url.hostname)) {
    throw new UserError("Its url is no web address. Start it with https:// or http://.");
  }
  if (url.username || url.password) throw new UserError("Its url has a login. Put that in an Authorization header.");
  variables.noteWritten("url", url.href);
  for (const [name, value] of Object.entries(headers)) {
    // `fetch` would quote such a header in its error.
    if (!/^[\w-]+$/.test(name)) throw new UserError("A header's name has a space or a symbol. Correct it.");
    if (!/^[ -~]*$/.test(value)) {
      throw new UserError(`Its header ${name} has a character that no header may have. Copy it again.`);
    }
    variables.noteWritten(name, value);
  }
  const login = { name: server, url: url.href, folder: loginFolder(server, machine.configuration.folders) };
  return { url: url.href, headers, login };
}

function fillValues(written: Record<string, unknown> = {}, fill: (text: string) => string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(written).filter(([, value]) => value !== null).map(([name, value]) => [name, fill(`${value}`)]),
  );
}

function warningsOf({ trust, auth, timeout }: WrittenServer, target: ServerPlan["target"]): string[] {
  const isExposed = "url" in target && Object.keys(target.headers).length > 0 &&
    /^http:\/\/(?!(localhost|\[::1\]|127(\.\d+){3})[:/])/.test(target.url);
  return [
    ...trust ? ['Nova ignores "trust". Name the tools that need no approval in allow.'] : [],
    ...auth ? ['Nova ignores "auth". Give its clientId, clientSecret and scopes under "oauth".'] : [],
    // Clients differ on its unit, so it cannot be taken over.
    ...timeout ? ['Nova ignores "timeout". Set toolTimeoutMs under conversations to give a call more time.'] : [],
    ...isExposed ? ["Its headers cross the network unencrypted. Use https:// if the server offers it."] : [],
  ];
}

/** The name under which the launcher runs a server's program. */
export const commandNameOf = (name: string): string => `mcp-server ${name}`;

export function serverGrants(servers: ServerPlan[]): Omit<Policy, "env" | "helpers"> {
  const named = servers.map((server) => ({ ...server, why: `the MCP server "${server.name}"` }));
  const logins = servers.flatMap(({ target }) => "login" in target ? [loginGrants(target.login)] : []);
  return {
    net: [
      ...named.flatMap(({ target, why }) => "url" in target ? grant(hostOf(target.url), why) : []),
      ...logins.flatMap(({ net }) => net),
    ],
    read: logins.flatMap(({ read }) => read),
    write: logins.flatMap(({ write }) => write),
    run: named.flatMap(({ name, target, why }) => {
      if (!("program" in target)) return [];
      const { program, ...command } = target;
      const fixed = { name: commandNameOf(name), ...command };
      return [{ target: program, why: `${why}, only with its arguments in nova.json`, fixed }];
    }),
    secrets: named.flatMap(({ secretNames, why }) => secretNames.flatMap((name) => grant(name, `for ${why}`))),
  };
}

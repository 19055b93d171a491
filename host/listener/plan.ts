import { createHash } from "node:crypto";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { Configuration } from "../configuration.ts";
import { readVariables } from "../environment.ts";
import { expandHome, type Variables } from "../folders.ts";
import { chooseToolsets } from "../toolsets.ts";
import { UserError } from "../user_error.ts";

const CODEX_MODEL = "gpt-6.1-sol";

/** All that an agent's program gets of the environment: its home, its own keys, and the way to its service. */
const AGENT_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_ALL|TZ|TMPDIR|TE?MP|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|COMSPEC|PATHEXT|CODEX_(HOME|API_KEY|CA_CERTIFICATE)|OPENAI_(API_KEY|BASE_URL)|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/i;

export interface CodexPlan {
  backend: "codex";
  model: string;
  /** Absolute. */
  command: string;
  environment: Record<string, string>;
  toolMode: "direct" | "namespace";
}

export interface OpenAiPlan {
  backend: "openai";
  model: string;
  baseUrl: string;
  apiKey?: string;
}

/** All that a listener is told. It holds secrets, so it travels only over pipes. */
export interface Plan {
  configuration: Configuration;
  accountId: string;
  /** This bot's own folder, for its lock, its log and its database. */
  folder: string;
  agent: CodexPlan | OpenAiPlan;
}

export function listenersFolder({ folders }: Configuration): string {
  return join(folders.data, "nova");
}

/** Named by the bot and not by its account, since two configs may call one bot differently, or two bots alike. */
export function folderOf(configuration: Configuration, wanted?: string): { accountId: string; folder: string } {
  const { credentials } = configuration;
  const credential = credentials.find(({ id }) => wanted === undefined || id === wanted);
  if (!credential) {
    throw new UserError(`No bot has that accountId. Choose from: ${credentials.map(({ id }) => id).join(", ")}.`);
  }
  if ("problem" in credential) throw new UserError(credential.problem);
  // A token's first part is the bot's ID, so it outlasts a reset.
  const name = createHash("sha256").update(credential.token.split(".")[0] ?? "").digest("hex").slice(0, 12);
  return { accountId: credential.id, folder: join(listenersFolder(configuration), name) };
}

export function makePlan(
  configuration: Configuration,
  accountId?: string,
  inherited: Variables = Deno.env.toObject(),
): Plan {
  return {
    // Nova's tools follow nova.json, whatever the flags of the MCP server that started it.
    configuration: {
      ...configuration,
      toolsets: chooseToolsets("read,web,projects"),
      readOnly: true,
      resultFormat: "transcript",
    },
    ...folderOf(configuration, accountId),
    agent: planAgent(configuration, inherited),
  };
}

export function planAgent(
  { settings: { agent = {} }, folders, credentials }: Configuration,
  inherited: Variables,
): Plan["agent"] {
  const variables = readVariables(inherited, folders);
  const { backend = agent.baseUrl ? "openai" : "codex", model, baseUrl, apiKeyEnv, toolMode = "direct" } = agent;
  const apiKey = apiKeyEnv && variables[apiKeyEnv];
  if (
    apiKeyEnv &&
    (/^DISCORD_(BOT_)?TOKEN$/.test(apiKeyEnv) || credentials.some(({ tokenEnv }) => tokenEnv === apiKeyEnv))
  ) {
    throw new UserError("agent.apiKeyEnv names a bot's token. Name the variable that holds the model's key.");
  }
  if (apiKeyEnv && !/^[!-~]+$/.test(apiKey ?? "")) {
    throw new UserError(
      `agent.apiKeyEnv names ${apiKeyEnv}, which holds no key. Set it in ${join(folders.settings, ".env")}.`,
    );
  }
  if (backend === "claude") throw new UserError('agent.backend "claude" is not available. Choose "codex" or "openai".');
  if (backend === "openai") {
    if (!baseUrl || !model) {
      throw new UserError('The "openai" back end needs agent.baseUrl and agent.model in nova.json.');
    }
    return { backend, model, baseUrl: baseUrl.replace(/(\/chat\/completions)?\/*$/, ""), apiKey };
  }
  const passed = Object.entries(inherited).filter(([name]) =>
    AGENT_VARIABLES.test(name) && !credentials.some(({ tokenEnv }) => tokenEnv === name)
  );
  return {
    backend,
    model: model || CODEX_MODEL,
    command: findCodex(
      agent.command ?? variables.DISCORD_CODEX_COMMAND ?? variables.CODEX_CLI_PATH,
      inherited,
      folders.home,
    ),
    environment: Object.fromEntries([...passed, ...apiKeyEnv ? [[apiKeyEnv, apiKey]] : []]),
    toolMode,
  };
}

function findCodex(named: string | undefined, { PATH = "" }: Variables, home: string): string {
  const command = expandHome(named ?? "codex", home);
  const onPath = PATH.split(delimiter).filter(isAbsolute).map((folder) => join(folder, command));
  const usual = [join(home, ".local/bin/codex"), "/Applications/ChatGPT.app/Contents/Resources/codex"];
  const found = (/[\\/]/.test(command) ? [resolve(command)] : [...onPath, ...named ? [] : usual]).find(isFile);
  if (found) return found;
  throw new UserError(
    `Cannot find Codex${named ? ` at ${named}` : ""}. Install it with "npm install -g @openai/codex" and run ` +
      '"codex login", or set agent.command or another agent.backend in nova.json.',
  );
}

function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}

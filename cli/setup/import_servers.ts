import { basename, join } from "node:path";
import { parseEnv } from "node:util";
import type { Configuration } from "../../host/configuration.ts";
import { saveSettings, saveVariable, type SettingsChange } from "../../host/save_settings.ts";
import { UserError } from "../../host/user_error.ts";
import { readUserFile } from "../../host/user_files.ts";
import { MAX_SERVERS } from "../../nova/features/apps/servers/settings.ts";
import type { SetupTask } from "./command.ts";
import type { Questions } from "./questions.ts";
import { moveSecrets } from "./import/move_secrets.ts";
import { freeName, type Offer, sortServers } from "./import/offers.ts";
import { type Block, type FoundServer, readClientFile } from "./import/read_clients.ts";

type Variables = Record<string, string | undefined>;

const REFERENCE = /\$\{(\w+)\}/g;

/**
 * Offers the MCP servers of Claude Code and Codex, and saves the chosen ones. `botToken` is the one that this run has
 * saved. Returns whether all that were chosen were imported.
 */
export async function importServers(
  configuration: Configuration,
  task: SetupTask,
  botToken: string,
  questions: Questions,
): Promise<boolean> {
  // Names and folders come from other programs' files.
  const say = (text: string): void => questions.say(printable(text));
  const variables: Variables = parseEnv(readUserFile(configuration.credentialsFile) ?? "");
  const saved = filledIn(Reflect.get(configuration.settings, "mcpServers") ?? {}, variables);
  const found = task.clientFiles.flatMap((file): FoundServer[] => {
    try {
      return readClientFile(file);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      say(`${file.label}'s MCP servers are left out. ${error.message}`);
      return [];
    }
  });
  const botTokens = [botToken, ...configuration.credentials.flatMap((one) => "token" in one ? [one.token] : [])];
  const { offers, refused } = sortServers(found, {
    saved,
    botTokens,
    self: [task.server.longForm.command, ...task.server.longForm.args],
  });
  for (const { name, origin, problem } of refused) {
    say(`The MCP server ${name} (${origin}) cannot be imported: ${problem}.`);
  }

  const names = task.importNames ?? await choose(offers, questions);
  const chosen = offers.filter(({ name }) => names.includes(name) || task.importNames?.includes("all"));
  const unknown = names.filter((name) =>
    name !== "all" && !Object.hasOwn(saved, name) && !chosen.some((one) => one.name === name)
  );
  if (unknown.length > 0) {
    say(
      `--import cannot add ${unknown.join(", ")}. It can add ${offers.map(({ name }) => name).join(", ") || "none"}.`,
    );
  }
  if (chosen.length > 0 && Object.keys(saved).length + chosen.length > MAX_SERVERS) {
    say(`Nothing was imported, since nova.json holds at most ${MAX_SERVERS} MCP servers. Choose fewer.`);
    return false;
  }
  const imported = chosen.filter((offer) => save(offer, configuration, task, variables, say));
  if (imported.length > 0) say('If Nova is running, "discord-nova reload" gives it the new MCP servers.');
  return unknown.length === 0 && imported.length === chosen.length;
}

async function choose(offers: Offer[], questions: Questions): Promise<string[]> {
  if (offers.length === 0) return [];
  if (!questions.asks) {
    const names = offers.map(({ name }) => name).join(",");
    questions.say(`To let Nova use your clients' MCP servers, run setup with --import "${names}", or some of those.`);
    return [];
  }
  const labels = offers.map(({ name, origin, block: { command, url = "" } }) => {
    // Arguments and the rest of an address may hold a key.
    const what = command ? basename(command) : URL.parse(url)?.host ?? "an address";
    return [name, printable(`${name}: ${what} (${origin})`)];
  });
  const question = "Which of your MCP servers may Nova use in your DM? You may pick none.";
  return await questions.selectMany(question, Object.fromEntries(labels), [], { isOptional: true });
}

/** Saves one server, and says what it still needs. Its new variables are added to `variables`. */
function save(
  { name, block, isReference }: Offer,
  { credentialsFile, folders }: Configuration,
  { commonVariables }: SetupTask,
  variables: Variables,
  say: (text: string) => void,
): boolean {
  const moved = new Map<string, string>();
  const entry = withoutEmpty(moveSecrets(block, isReference, (key, value) => {
    // The prefix keeps a server's OPENAI_API_KEY from becoming Nova's own.
    const wanted = `MCP_${name}_${key}`.toUpperCase().replace(/[^A-Z\d]+/g, "_");
    const free = freeName(wanted, "_", (one) => (moved.get(one) ?? variables[one] ?? value) !== value);
    moved.set(free, value);
    return free;
  }));
  const lines = [...moved].map(([variable, value]) => ({ variable, value, written: quote(value) }));
  if (lines.some(({ written }) => written === undefined)) {
    say(`${name} was not imported: it has a secret that a .env file cannot hold. Add it to nova.json by hand.`);
    return false;
  }
  // The secrets go first, so that nova.json never names one that was not saved.
  for (const { variable, value, written = "" } of lines) {
    if (variables[variable] !== value) saveVariable(credentialsFile, variable, written, { keepOld: false });
    variables[variable] = value;
  }
  saveSettings(join(folders.settings, "nova.json"), [[["mcpServers", name], entry] satisfies SettingsChange]);

  const named = JSON.stringify(entry).matchAll(REFERENCE).map(([, variable = ""]) => variable);
  const needed = [...new Set(named)].filter((one) =>
    !variables[one] && !commonVariables.includes(one) && (block.env?.[one] ?? "$").includes("$")
  );
  const hasKey = Object.entries(entry.headers ?? {}).some(([, value]) => value.includes("${"));
  say(
    [
      `Imported ${name}.`,
      moved.size > 0 && `Its secrets are in ${credentialsFile}, as ${[...moved.keys()].join(", ")}.`,
      needed.length > 0 && `Set ${needed.join(", ")} in ${credentialsFile}, unless Nova's environment has that.`,
      entry.url && !hasKey && `If it needs a sign-in, run "discord-nova mcp-login ${name}".`,
    ].filter(Boolean).join(" "),
  );
  return true;
}

/** A value as a line of the credentials file must have it. Undefined if no form of it is read back the same. */
function quote(value: string): string | undefined {
  if (/^[\w.:/+=@-]+$/.test(value)) return value;
  return ["'", '"', "`"].map((mark) => `${mark}${value}${mark}`).find((one) => parseEnv(`A=${one}\n`).A === value);
}

/** Leaves out empty keys. An empty `includeTools` stays, since it hides every tool. */
function withoutEmpty(block: Block): Block {
  const isKept = ([key, value]: [string, unknown]): boolean =>
    key === "includeTools" || !/^(\{\}|\[\])$/.test(JSON.stringify(value) ?? "{}");
  return Object.fromEntries(Object.entries(block).filter(isKept));
}

/** The saved servers with their moved secrets put back, so that they can be compared with a client's. */
function filledIn(servers: object, variables: Variables): Record<string, Block> {
  const fill = (text: string): string =>
    text.replace(REFERENCE, (whole, name: string) => name.startsWith("MCP_") && variables[name] || whole);
  return JSON.parse(JSON.stringify(servers), (_, value) => typeof value === "string" ? fill(value) : value);
}

const printable = (text: string): string => text.replace(/\p{C}/gu, " ");

import { distance } from "fastest-levenshtein";
import * as z from "zod/mini";
import { expandHome, type Folders, type Variables } from "./folders.ts";
import { parseEnv } from "./lazy_node.ts";
import { LOG_FORMATS, LOG_LEVELS } from "./log.ts";
import { join } from "./path.ts";
import { RESULT_FORMATS } from "./result_format.ts";
import { UserError } from "./user_error.ts";
import { readNamedFile, readUserFile } from "./user_files.ts";
import { validate } from "./validate.ts";

const MIB = 1024 * 1024;

export function credentialsPath(variables: Variables, folders: Folders): string {
  return expandHome(variables.DISCORD_ENV_FILE || join(folders.settings, ".env"), folders.home);
}

/**
 * The credentials file's variables, overridden by the process's own. The file's never enter the process's environment.
 */
export function readVariables(inherited: Variables, folders: Folders): Variables {
  const path = credentialsPath(inherited, folders);
  const file = inherited.DISCORD_ENV_FILE ? readNamedFile(path, "DISCORD_ENV_FILE") : readUserFile(path);
  const written = normalizeVariables(parseVariables(file ?? ""));
  if (written.DISCORD_ENV_FILE) {
    throw new UserError(`${path} sets DISCORD_ENV_FILE, which works only in the environment.`);
  }
  const malformedLine =
    file?.split("\n").findIndex((line) => /^\s*(set\s+\w+=|DISCORD_\w+(:|\s+[^\s=]))/i.test(line)) ?? -1;
  if (malformedLine >= 0) throw new UserError(`${path}, line ${malformedLine + 1}: write it as NAME=value.`);
  refuseMisspelt(written, path);
  refuseMisspelt(normalizeVariables(inherited), "Environment");
  return { ...written, ...normalizeVariables(inherited) };
}

/** As `parseEnv`, which is loaded only for a file with more than comments and plain values, such as quotes. */
export function parseVariables(text: string): Variables {
  const lines = text.split("\n").filter((line) => line && !line.startsWith("#"));
  const isPlain = lines.every((line) => /^[A-Z]\w*=[\w.,:/+-]+$/.test(line));
  return isPlain ? Object.fromEntries(lines.map((line) => line.split("="))) : parseEnv(text);
}

/**
 * Throws on a near miss of a known variable. Other unknown names pass: other programs use DISCORD_ too, and a token's
 * variable may have any name.
 */
function refuseMisspelt(variables: Variables, source: string): void {
  for (const name of Object.keys(variables).filter((one) => !KNOWN_VARIABLES.includes(one) && !/TOKEN./.test(one))) {
    const meant = KNOWN_VARIABLES.find((known) => distance(known, name.toUpperCase()) <= 2);
    if (meant && !variables[meant]) throw new UserError(`${source}: unknown variable ${name}. Did you mean ${meant}?`);
  }
}

/**
 * Trims values, accepts DISCORD_BOT_TOKEN for DISCORD_TOKEN, and drops empty values: MCP clients pass those for blank
 * fields, and they would override the credentials file.
 */
export function normalizeVariables(variables: Variables): Variables {
  const entries = Object.entries(variables).map(([name, value]) => [name, value?.trim()] as const);
  const filled: Variables = Object.fromEntries(entries.filter(([, value]) => value));
  return filled.DISCORD_BOT_TOKEN ? { DISCORD_TOKEN: filled.DISCORD_BOT_TOKEN, ...filled } : filled;
}

/** Whether a secret may be sent to this address: HTTPS, or HTTP on loopback, with no login, query or wildcard. */
export function isSafeApiUrl(address: string): boolean {
  const url = URL.parse(address);
  if (!url || url.username || url.password || url.search || url.hash || url.hostname.includes("*")) return false;
  const onLoopback = /^(localhost|\[::1\]|127(\.\d+){3})$/.test(url.hostname);
  return url.protocol === "https:" || (url.protocol === "http:" && onLoopback);
}

const enumVariable = <const Words extends readonly string[]>(words: Words, fallback: Words[number]) =>
  z.prefault(z.pipe(z.string().check(z.toLowerCase()), z.enum(words)), fallback);

const countVariable = (fallback: number, ceiling: number) =>
  z._default(z.coerce.number().check(z.gte(1), z.lte(ceiling), z.multipleOf(1, "must be a whole number")), fallback);

const optionsSchema = z.object({
  DISCORD_API_BASE_URL: z._default(
    z.string().check(z.refine(isSafeApiUrl, "must be an HTTPS address, or HTTP on loopback, with no login or query")),
    "https://discord.com/api",
  ),
  DISCORD_RESULT_FORMAT: enumVariable(RESULT_FORMATS, "transcript"),
  DISCORD_LOG_LEVEL: enumVariable(LOG_LEVELS, "info"),
  DISCORD_LOG_FORMAT: enumVariable(LOG_FORMATS, "text"),
  DISCORD_READ_ONLY: z._default(z.stringbool({ error: "must be true or false" }), false),
  DISCORD_MAX_IMAGES: countVariable(4, 10),
  DISCORD_MAX_IMAGE_BYTES: countVariable(8 * MIB, 25 * MIB),
  DISCORD_MAX_TOTAL_IMAGE_BYTES: countVariable(20 * MIB, 50 * MIB),
});

const KNOWN_VARIABLES = [
  ...Object.keys(optionsSchema.shape),
  ...[
    "TOKEN",
    "BOT_TOKEN",
    "ACCOUNTS_JSON",
    "ACCOUNTS_FILE",
    "ENV_FILE",
    "TOOLSETS",
    "INSTRUCTIONS_DIR",
    "CODEX_COMMAND",
    "CLOCK_FILE",
  ].map((name) => `DISCORD_${name}`),
];

export function readOptions(variables: Variables): z.output<typeof optionsSchema> {
  return validate(optionsSchema, variables, "Environment or .env");
}

/**
 * The variables that configure the MCP server, tokens excepted. An MCP client passes them on only if its config names
 * them.
 */
export const SERVER_VARIABLES = [
  ...KNOWN_VARIABLES.filter((name) => !/TOKEN|CLOCK/.test(name)),
  "XDG_CONFIG_HOME",
  "XDG_DATA_HOME",
  "CODEX_HOME",
  "CLAUDE_CONFIG_DIR",
  "DENO_CERT",
];

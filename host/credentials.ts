import * as z from "zod/mini";
import { credentialsPath } from "./environment.ts";
import { expandHome, type Folders, type Variables } from "./folders.ts";
import { discordId, shortName, variableName } from "./setting_values.ts";
import { parseUserJson, readNamedFile } from "./user_files.ts";
import { validate } from "./validate.ts";

/**
 * A bot's token, or why there is none. A bot without one is kept, so that the server starts and each call can say what
 * is missing.
 */
export type Credential = z.output<typeof accountSchema> & ({ token: string } | { problem: string }) & {
  /** Whether the token came from the process's environment, which overrides the credentials file. */
  isInherited?: boolean;
};

const accountSchema = z.strictObject({
  id: shortName,
  tokenEnv: variableName,
  priority: z._default(z.number(), 0),
  expectedGuildIds: z._default(z.array(discordId), []),
});

const accountsSchema = z.strictObject({
  accounts: z.array(accountSchema).check(
    z.minLength(1),
    z.maxLength(50),
    z.refine((list) => new Set(list.map(({ id }) => id)).size === list.length, "has two entries with the same id"),
  ),
});

/** Every configured bot: the highest priority first, then by ID. */
export function readCredentials(variables: Variables, folders: Folders): Credential[] {
  const file = credentialsPath(variables, folders);
  return listAccounts(variables, folders)
    .map((account) => ({ ...account, ...findToken(account, variables, file) }))
    .sort((a, b) => b.priority - a.priority || (a.id < b.id ? -1 : 1));
}

function listAccounts(variables: Variables, { home }: Folders): z.output<typeof accountSchema>[] {
  const parse = (text: string, source: string) => {
    const written = parseUserJson(text, source) ?? [];
    return validate(accountsSchema, Array.isArray(written) ? { accounts: written } : written, source).accounts;
  };
  if (variables.DISCORD_ACCOUNTS_JSON) return parse(variables.DISCORD_ACCOUNTS_JSON, "DISCORD_ACCOUNTS_JSON");
  if (variables.DISCORD_ACCOUNTS_FILE) {
    const path = expandHome(variables.DISCORD_ACCOUNTS_FILE, home);
    return parse(readNamedFile(path, "DISCORD_ACCOUNTS_FILE"), path);
  }
  return [{ id: "default", tokenEnv: "DISCORD_TOKEN", priority: 0, expectedGuildIds: [] }];
}

function findToken(
  { id, tokenEnv: name }: z.output<typeof accountSchema>,
  variables: Variables,
  file: string,
): { token: string } | { problem: string } {
  const setup = `discord-nova setup${id === "default" ? "" : ` --account ${id}`}`;
  const where = "The token is on the Bot page of your application at https://discord.com/developers/applications.";
  const written = variables[name];
  if (!written) {
    return {
      problem:
        `No bot token is set. Set ${name} in the environment, or run "${setup}", which puts the line ${name}=<token> in ` +
        `${file}, then start again. ${where}`,
    };
  }
  if (/^\$\{.*\}$|^\$\w+$|^%\w+%$/.test(written)) {
    return { problem: `${name} holds a placeholder that was never filled in. Put the token itself there. ${where}` };
  }
  const token = cleanToken(written);
  return token
    ? { token }
    : { problem: `${name} has a space or a symbol that no bot token has. Copy the token again. ${where}` };
}

/**
 * Strips the quotes and "Bot " prefix that get pasted with a token. Returns undefined if other symbols remain, because
 * `fetch` would quote such a token in its error.
 */
export function cleanToken(written: string): string | undefined {
  return /^[\w.-]+$/.exec(written.trim().replace(/^["']\s*|(?<!\s)\s*["']$/g, "").replace(/^Bot\s+/i, ""))?.[0];
}

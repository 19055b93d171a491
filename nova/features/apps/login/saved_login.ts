import { join } from "node:path";
import * as z from "zod/mini";
import type { Folders } from "../../../../host/folders.ts";
import { rmSync } from "../../../../host/lazy_node.ts";
import { replaceFile } from "../../../../host/replace_file.ts";
import { grant, hostOf, type Policy } from "../../../../host/sandbox/policy.ts";
import { StorageError } from "../../../../host/storage.ts";
import { readUserFile } from "../../../../host/user_files.ts";
import { sha256 } from "../../../api/digest.ts";

/** Where one server's login is kept, whether or not the owner has signed in. Plain data, for a plan. */
export interface LoginPlan {
  name: string;
  /** The server's address. A login that was made for another address is not used. */
  url: string;
  folder: string;
}

/** An address that becomes a grant, in which `*` would be a wildcard. */
const endpoint = z.string().check(z.refine((text) => /^https?:\/\/[^/*]+\//.test(URL.parse(text)?.href ?? "")));

const registrationSchema = z.object({
  url: z.string(),
  issuer: z.string(),
  tokenEndpoint: endpoint,
  revocationEndpoint: z.optional(endpoint),
  /** How the token endpoint lets a client identify itself. */
  authMethods: z.optional(z.array(z.string())),
  resource: z.optional(z.string()),
  scope: z.optional(z.string()),
  client: z.object({
    client_id: z.string(),
    client_secret: z.optional(z.string()),
    token_endpoint_auth_method: z.optional(z.string()),
  }),
});

const tokensSchema = z.object({
  accessToken: z.string().check(z.regex(/^[!-~]+$/)),
  refreshToken: z.optional(z.string()),
  /** When to replace the access token, in milliseconds since 1970. */
  renewAt: z.optional(z.number()),
});

/** What a sign-in settled: the server, its authorisation server, and who we are to that. */
export type Registration = z.output<typeof registrationSchema>;
export type Tokens = z.output<typeof tokensSchema>;

export interface SavedLogin {
  registration: Registration;
  tokens: Tokens;
}

export const loginsFolder = ({ data }: Folders): string => join(data, "mcp-logins");

/** The hash keeps apart names that differ only in case, or in characters that a file's name cannot have. */
export function loginFolder(name: string, folders: Folders): string {
  const hash = sha256(name).slice(0, 12);
  return join(loginsFolder(folders), `${name.replace(/[^\w-]/g, "_")}-${hash}`);
}

// The listener can write only the tokens' folder. It could otherwise name a host for its own next policy.
const registrationFile = (folder: string): string => join(folder, "registration.json");
const tokensFolder = (folder: string): string => join(folder, "tokens");
const tokensFile = (folder: string): string => join(tokensFolder(folder), "tokens.json");

/** What the listener and `doctor` need to use a login and to renew its tokens. */
export function loginGrants(plan: LoginPlan): Pick<Policy, "net" | "read" | "write"> {
  const login = readLogin(plan);
  const what = `the login to the MCP server "${plan.name}"`;
  return {
    net: grant(login && hostOf(login.registration.tokenEndpoint), `renews ${what}`),
    read: grant(plan.folder, what),
    write: grant(tokensFolder(plan.folder), `the tokens of ${what}`),
  };
}

/** The login to this server at this address. Undefined if there is none, or it cannot be read. */
export function readLogin({ folder, url }: LoginPlan): SavedLogin | undefined {
  const login = readAnyLogin(folder);
  return login?.registration.url === url ? login : undefined;
}

/** The login in a folder, whichever address it was made for. */
export function readAnyLogin(folder: string): SavedLogin | undefined {
  try {
    return {
      registration: registrationSchema.parse(JSON.parse(readUserFile(registrationFile(folder)) ?? "")),
      tokens: tokensSchema.parse(JSON.parse(readUserFile(tokensFile(folder)) ?? "")),
    };
  } catch {
    // The parser's message would quote the file, and signing in again repairs every fault.
    return undefined;
  }
}

/**
 * Waits until no other process is changing this login. A refresh token may work only once, so whoever spends one holds
 * this lock until the next is on disk. The lock ends with its process.
 */
export async function lockLogin(folder: string): Promise<Disposable> {
  let file: Deno.FsFile;
  try {
    Deno.mkdirSync(tokensFolder(folder), { recursive: true, mode: 0o700 });
    file = Deno.openSync(join(tokensFolder(folder), "lock"), { create: true, write: true, mode: 0o600 });
  } catch (cause) {
    throw new StorageError(folder, cause);
  }
  await file.lock(true);
  return file;
}

export function saveTokens(folder: string, tokens: Tokens): void {
  replaceFile(tokensFile(folder), `${JSON.stringify(tokens)}\n`);
}

export function saveLogin(folder: string, { registration, tokens }: SavedLogin): void {
  // Without this, a crash between the two writes would leave one server's tokens under another's address.
  removeLogin(folder);
  replaceFile(registrationFile(folder), `${JSON.stringify(registrationSchema.parse(registration))}\n`);
  saveTokens(folder, tokens);
}

/** Removes a login. Its lock file stays, since another process may be waiting for it. */
export function removeLogin(folder: string): void {
  for (const file of [tokensFile(folder), registrationFile(folder)]) rmSync(file, { force: true });
}

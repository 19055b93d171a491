import { Buffer } from "node:buffer";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { formatBytes } from "./read_limited.ts";
import type { Redact } from "./redact.ts";
import { isWithin, type Root } from "./roots.ts";
import { UserError } from "./user_error.ts";

const KEY_FILE = new RegExp(
  [
    String.raw`\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars)(\.(bak|backup|old|orig|json))?~?$`,
    String.raw`\.tfstate\b|(^|\.)env(\.(local|dev\w*|prod\w*|stag\w*|bak|old))*$|^id_(rsa|dsa|ecdsa|ed25519)[\w-]*$`,
    String.raw`^(credentials|secrets?|client_secret|service[-_]account)(([._-].*)?\.(json|ya?ml|toml|ini|txt|csv))?$`,
  ].join("|"),
  "i",
);
/** Matches a PEM heading followed by key data. The heading alone also appears in code that handles keys. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----[^]{0,200}?[\w+/]{40}/;

/** Why a file or folder of this name is never shared. Undefined if it may be. */
export function whyHidden(name: string, isFolder = false): string | undefined {
  if (name.startsWith(".")) return "dot-files are not shared";
  // Windows reads "key.pem.", "key.pem " and "key.pem::$DATA" as key.pem.
  if (Deno.build.os === "windows" && /:|[. ]$/.test(name)) return "other spellings of a name are not shared";
  if (name.toLowerCase() === "node_modules") return "node_modules is not shared";
  return !isFolder && KEY_FILE.test(name) ? "key files are not shared" : undefined;
}

/** A file's path relative to a root. `file` may be relative or absolute. Undefined if it is outside the root. */
export function pathInRoot({ path, real }: Root, file: string): string | undefined {
  const from = isAbsolute(file) && isWithin(path, file) ? path : real;
  return isWithin(from, resolve(from, file)) ? relative(from, resolve(from, file)) : undefined;
}

/** Reads a file in a shared folder; every tool must use this. An error's message completes "Cannot read it: …". */
export async function readRootFile(root: Root, file: string, maxBytes: number, redact: Redact): Promise<Uint8Array> {
  const check = (relativePath: string | undefined): string => {
    const names = relativePath?.split(sep) ?? [];
    const why = names.map((name, index) => whyHidden(name, index < names.length - 1)).find(Boolean);
    if (relativePath === undefined || why) throw new UserError(why ?? "it is outside the shared folder");
    return join(root.real, relativePath);
  };
  const writtenPath = check(pathInRoot(root, file));
  // Check again with links resolved, because a link may lead anywhere and the sandbox would follow it.
  const path = check(pathInRoot(root, await Deno.realPath(writtenPath).catch(throwReadError)));
  const { isFile, size } = await Deno.stat(path).catch(throwReadError);
  if (!isFile) throw new UserError("it is not a file");
  if (size > maxBytes) throw new UserError(`it is larger than the limit of ${formatBytes(maxBytes)}`);

  const bytes = await Deno.readFile(path).catch(throwReadError);
  // Without its zero bytes, a key saved as UTF-16 reads the same.
  const raw = Buffer.from(bytes.buffer).toString("latin1").replaceAll("\0", "");
  if (PRIVATE_KEY.test(raw) || redact(raw) !== raw) throw new UserError("it holds a private key or a bot's token");
  return bytes;
}

function throwReadError(cause: unknown): never {
  const why = cause instanceof Deno.errors.NotFound || cause instanceof Deno.errors.NotADirectory
    ? "there is no such file"
    : cause instanceof Deno.errors.NotCapable
    ? "it is outside the shared folder"
    : cause instanceof Deno.errors.PermissionDenied
    ? "this user may not read it"
    : "its path cannot be followed";
  throw new UserError(why, { cause });
}

/**
 * Yields the paths of a root's files, the shallowest first. Yields undefined for each other entry, so that the caller
 * can count it.
 */
export async function* walk({ real }: Root): AsyncGenerator<string | undefined> {
  const folders = [""];
  for (const folder of folders) {
    const entries = await Array.fromAsync(Deno.readDir(join(real, folder))).catch((error) =>
      folder ? undefined : throwReadError(error)
    );
    // A folder that cannot be listed is yielded like a file, so that the caller counts it as unreadable.
    if (!entries) yield folder;
    for (const { name, isDirectory, isFile } of entries?.sort((a, b) => a.name < b.name ? -1 : 1) ?? []) {
      const path = folder ? `${folder}/${name}` : name;
      const isShared = !whyHidden(name, isDirectory);
      if (isShared && isDirectory) folders.push(path);
      yield isShared && isFile ? path : undefined;
    }
  }
}

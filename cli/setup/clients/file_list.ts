import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { replaceFile } from "../../../host/replace_file.ts";
import { probeFile, StorageError } from "../../../host/storage.ts";
import { UserError } from "../../../host/user_error.ts";
import { parseUserJson, readUserFile } from "../../../host/user_files.ts";
import type { ConfigFile } from "./config_files.ts";
import { type EntryState, SERVER_NAME, type ServerEntry, type ServerList, toJson } from "./server_entry.ts";
import { setJsonValue } from "./set_json_value.ts";

type JsonObject = Record<string, unknown>;

/** A config file that `setup` may write, and a free name for the copy of it. */
export interface WritableConfig extends ConfigFile {
  backup: string;
}

/** Reads and changes a client's list of MCP servers in its config file. Comments and every other key stay. */
export class FileList implements ServerList {
  readonly label: string;
  readonly howToRemove: string;

  constructor(private readonly file: WritableConfig) {
    this.label = file.label;
    this.howToRemove = `delete "${SERVER_NAME}" from ${file.path}`;
  }

  stateOf(server: ServerEntry): EntryState {
    const entry = this.#entryIn(readUserFile(this.file.path) ?? "");
    if (!entry) return "absent";
    const isSame = [server, server.longForm]
      .some(({ command, args }) => entry.command === command && isDeepStrictEqual(entry.args, args));
    return isSame ? "same" : "different";
  }

  save(server: ServerEntry): string {
    const { path, backup, key, needsType } = this.file;
    // `readUserFile` would change the line endings, and the copy must be exact.
    const bytes = existsSync(path) ? readFileSync(path) : undefined;
    const before = new TextDecoder().decode(bytes);
    const old = this.#entryIn(before);
    const fields = toJson({ ...server, env: { ...Object(old?.env), ...server.env } }, needsType);
    // What the user has added to an entry for a program stays, such as its variables or a list of allowed tools.
    const after = old?.command
      ? Object.entries(fields).filter(([name, value]) => !isDeepStrictEqual(old[name], value))
        .reduce((text, [name, value]) => setJsonValue(text, [key, SERVER_NAME, name], value), before)
      : setJsonValue(before, [key, SERVER_NAME], fields);
    if (!isDeepStrictEqual(this.#entryIn(after), { ...old?.command ? old : {}, ...fields })) {
      throw new UserError(`${path} has a key twice, such as "${key}". Merge the two.`);
    }
    const unwritable = probeFile(path);
    if (unwritable) throw unwritable;
    try {
      if (!bytes) mkdirSync(dirname(path), { recursive: true });
      // The copy is private, since other servers' keys are often in the file.
      else writeFileSync(backup, bytes, { flag: "wx", mode: 0o600, flush: true });
    } catch (cause) {
      throw new StorageError(bytes ? backup : path, cause);
    }
    replaceFile(path, after);
    return `Added the MCP server to ${this.label}, in ${path}. Restart ${this.label} to use it.` +
      (bytes ? `\nThe file as it was is in ${backup}.` : "");
  }

  #entryIn(text: string): JsonObject | undefined {
    const { path, key } = this.file;
    const objectOf = (value: unknown, what: string): JsonObject | undefined => {
      if (value === undefined || (value && typeof value === "object" && !Array.isArray(value))) {
        return value as JsonObject | undefined;
      }
      throw new UserError(`${what} must be an object, in braces.`);
    };
    const servers = objectOf(objectOf(parseUserJson(text, path), path)?.[key], `"${key}" in ${path}`);
    return objectOf(servers?.[SERVER_NAME], `"${SERVER_NAME}" in ${path}`);
  }
}

import { isAbsolute, sep } from "node:path";
import { existsSync } from "../../../../host/lazy_node.ts";
import { environmentFor, isTokenName, type MachineInfo } from "../../../../host/listener/programs.ts";
import { UserError } from "../../../../host/user_error.ts";

/** `${…}` anywhere, or Gemini CLI's `$NAME` at the start of a value, where it cannot be part of a password. */
const REFERENCE = /\$\{([^{}]*)\}|(?<=^|^(?:Bearer|Basic|Token) )\$([A-Z_][A-Z\d_]*)(?=$|[/:])/g;
const VARIABLE = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s;
/** Only the last word counts, since MAX_TOKENS and AUTH_MODE name no secret. */
const SECRET_NAME =
  /((?<!project.?)key|token|secret|pass(word|wd|phrase)?|pwd|auth(orization)?|credentials?|cookie|(?<![a-z])(pat|pin))$/i;

/** Blanking a shorter value, such as "true" or "eu", would mangle every result. */
const SHORTEST_VALUE = 8;
const SHORTEST_NAMED_SECRET = 6;

/** Fills in the variables of one server's block, and notes which values are secrets. */
export class ServerVariables {
  readonly secrets: string[] = [];
  /** The variables that those secrets came from. */
  readonly secretNames = new Set<string>();
  readonly #missing = new Set<string>();
  /** What every outside program gets. */
  readonly common: Record<string, string>;

  constructor(private readonly machine: MachineInfo) {
    this.common = environmentFor(machine);
  }

  /** `own` are the program's variables. A reference to one of those alone is left for the program, as mcp-remote's is. */
  fill(text: string, own: Record<string, string> = {}): string {
    return text.replace(REFERENCE, (whole, braced?: string, bare?: string) => {
      const reference = braced ?? bare ?? "";
      if (reference === "userHome") return this.machine.configuration.folders.home;
      if (reference === "pathSeparator" || reference === "/") return sep;
      const [, written, fallback] = VARIABLE.exec(reference) ?? [];
      if (!written || /^workspace(Folder|Root)/.test(written)) throw unknownReference(reference);
      const name = this.#spellingOf(written);
      if (isTokenName(name, this.machine)) throw new UserError(`It names ${name}, and no server gets a bot's token.`);
      const value = Object.hasOwn(this.machine.variables, name) ? this.machine.variables[name] : undefined;
      if (value === undefined && fallback === undefined && !Object.hasOwn(own, name)) this.#missing.add(name);
      if (value === undefined) return fallback ?? whole;
      if (!(name in this.common) && this.#note(name, value)) this.secretNames.add(name);
      return value;
    });
  }

  /** Windows ignores the case of a variable's name, and spells PATH as Path. */
  #spellingOf(name: string): string {
    if (Deno.build.os !== "windows" || Object.hasOwn(this.machine.variables, name)) return name;
    return Object.keys(this.machine.variables).find((one) => one.toUpperCase() === name.toUpperCase()) ?? name;
  }

  /** Throws if `fill` has met variables that are not set. */
  assertAllSet(): void {
    if (this.#missing.size === 0) return;
    const [names, isOne] = [new Intl.ListFormat("en").format(this.#missing), this.#missing.size === 1];
    const file = this.machine.configuration.credentialsFile;
    throw new UserError(`${names} ${isOne ? "is" : "are"} not set. Set ${isOne ? "it" : "them"} in ${file}.`);
  }

  /** Notes a key that is written out in the block, as pasted ones often are. Only its name can tell that it is one. */
  noteWritten(name: string, value: string): void {
    if (SECRET_NAME.test(name)) this.#note(name, value);
    for (const [, token = ""] of value.matchAll(/\bBearer +([\w.~+/=-]+)/g)) this.#note("token", token);
    const url = URL.parse(value);
    if (url?.password) this.#note("password", url.password);
    for (const [key, given] of url?.searchParams ?? []) if (SECRET_NAME.test(key)) this.#note(key, given);
  }

  /** A path that exists is no secret, and the model could not use a file server's folder without seeing it. */
  #note(name: string, whole: string): boolean {
    const value = whole.replace(/^(Bearer|Basic|Token) +/i, "");
    const shortest = SECRET_NAME.test(name) ? SHORTEST_NAMED_SECRET : SHORTEST_VALUE;
    if (value.length < shortest || (isAbsolute(value) && existsSync(value))) return false;
    const lines = value.split("\n").map((line) => line.trim()).filter((line) => line.length >= 2 * SHORTEST_VALUE);
    this.secrets.push(value, ...lines);
    return true;
  }
}

function unknownReference(reference: string): UserError {
  if (reference.startsWith("input:")) {
    return new UserError(
      "Only VS Code can ask for an ${input:…}. Put the value in the .env file, and write ${ITS_NAME}.",
    );
  }
  if (reference.startsWith("workspace")) {
    return new UserError("Nova has no ${workspaceFolder}. Write the folder's own path.");
  }
  return new UserError("It has a ${…} that is no variable. Write ${NAME}, or ${NAME:-default}.");
}

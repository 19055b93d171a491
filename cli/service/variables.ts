import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import { SERVER_VARIABLES } from "../../host/environment.ts";
import { expandHome, type Variables } from "../../host/folders.ts";

const OTHER_VARIABLES =
  /^(TZ|LANG|LC_ALL|SSL_CERT_(FILE|DIR)|DENO_(DIR|TLS_CA_STORE)|XDG_CACHE_HOME|NPM_CONFIG_REGISTRY|CODEX_CLI_PATH|(HTTPS?|ALL|NO)_PROXY)$/i;
/** A service starts in another folder, so these are made absolute. */
const PATH_VARIABLES = /_(FILE|DIR)$|^(DENO_CERT|CODEX_HOME)$/;
const ADDRESS_VARIABLES = /_(PROXY|REGISTRY)$/i;

/**
 * The shell's variables that a service needs in order to find the same settings and programs. None is a secret.
 * `withheld` names the addresses that are left out because they hold a login.
 */
export function serviceVariables(
  inherited: Variables,
  home: string,
): { variables: Record<string, string>; withheld: string[] } {
  const variables: Record<string, string> = {};
  const withheld: string[] = [];
  for (const [name, value] of Object.entries(inherited)) {
    if (!value) continue;
    if (name.toUpperCase() === "PATH") variables.PATH = lastingPath(value);
    else if (!SERVER_VARIABLES.includes(name) && !OTHER_VARIABLES.test(name)) continue;
    else if (ADDRESS_VARIABLES.test(name) && value.includes("@")) withheld.push(name);
    else variables[name] = PATH_VARIABLES.test(name) ? resolve(expandHome(value, home)) : value;
  }
  return { variables, withheld };
}

/** PATH without what depends on the current folder. fnm links to Node from a folder that ends with the shell. */
function lastingPath(path: string): string {
  const folders = path.split(delimiter).filter((folder) =>
    isAbsolute(folder) && !/node_modules[\\/]\.bin$/.test(folder)
  )
    .map((folder) => folder.includes("fnm_multishells") && existsSync(folder) ? realpathSync(folder) : folder);
  return [...new Set(folders)].join(delimiter);
}

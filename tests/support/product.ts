// Starts the program with a temporary home and nothing of this machine's.
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { removeFolder } from "../../host/held_files.ts";
import { selfCommand } from "../../host/sandbox/self.ts";
import { withDeadline } from "./emulator/waiters.ts";
import { lacks } from "./systems.ts";

const binary = Deno.env.get("NOVA_BIN");
const main = Deno.env.get("NOVA_MAIN") ?? join(import.meta.dirname, "../../main.ts");
export const PRODUCT = binary ? { command: resolve(binary), args: [] } : selfCommand(pathToFileURL(main).href);

const info = await new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).output();
const { denoDir } = JSON.parse(new TextDecoder().decode(info.stdout));

const SYSTEMROOT = Deno.env.get("SYSTEMROOT");
/** What Deno needs in order to find the packages that it has installed. */
export const RUNTIME_VARIABLES = {
  PATH: [dirname(Deno.execPath()), ...SYSTEMROOT ? [join(SYSTEMROOT, "System32")] : ["/usr/bin", "/bin"]].join(
    delimiter,
  ),
  ...SYSTEMROOT && { SYSTEMROOT, PATHEXT: ".COM;.EXE;.BAT;.CMD", TEMP: tmpdir(), TMP: tmpdir() },
  DENO_DIR: denoDir,
  DENO_NO_UPDATE_CHECK: "1",
  ...Deno.env.has("NPM_CONFIG_REGISTRY") && { NPM_CONFIG_REGISTRY: Deno.env.get("NPM_CONFIG_REGISTRY") },
};

/** A home folder. `files` go in its settings folder, or elsewhere in it if their names start with `~/`. */
export function makeHome({ files = {}, settings, env = {} } = {}) {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "nova-" }));
  const settingsFolder = join(path, ".config/discord-mcp");
  for (
    const [name, content] of Object.entries({ ...files, ...settings && { "nova.json": JSON.stringify(settings) } })
  ) {
    const file = name.startsWith("~/") ? join(path, name.slice(2)) : join(settingsFolder, name);
    Deno.mkdirSync(dirname(file), { recursive: true, mode: name.startsWith("~/.local/share/") ? 0o700 : 0o777 });
    Deno.writeFileSync(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
  }
  // The default address is one where nothing listens, so a test that forgets the emulator cannot leave this machine.
  const homes = { HOME: path, ...SYSTEMROOT && { USERPROFILE: path } };
  const all = { ...RUNTIME_VARIABLES, ...homes, TZ: "UTC", DISCORD_API_BASE_URL: "http://127.0.0.1:1/api", ...env };
  return {
    path,
    settingsFolder,
    env: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    [Symbol.dispose]: () => removeFolder(path),
  };
}

/** The variables that connect the product to an emulator as these bots, the first with the highest priority. */
export function signIn(discord, ...bots) {
  const api = { DISCORD_API_BASE_URL: discord.apiUrl };
  if (bots.length === 1) return { ...api, DISCORD_TOKEN: bots[0].token };
  const accounts = bots.map(({ username }, index) => ({ id: username, tokenEnv: `TOKEN_${index}`, priority: -index }));
  const tokens = bots.map(({ token }, index) => [`TOKEN_${index}`, token]);
  return { ...api, DISCORD_ACCOUNTS_JSON: JSON.stringify(accounts), ...Object.fromEntries(tokens) };
}

export function spawnProduct(args, home, { command, args: prefix } = PRODUCT) {
  const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" };
  return new Deno.Command(command, {
    args: [...prefix, ...args],
    cwd: home.path,
    clearEnv: true,
    env: home.env,
    ...pipes,
  })
    .spawn();
}

/** A child's exit code and output. One that outlasts the deadline is killed, so that it does not outlive the test. */
export function outputOf(child, name, ms) {
  return withDeadline(child.output(), `${name} to end`, ms).catch((error) => {
    child.kill("SIGKILL");
    throw error;
  });
}

/** Runs a command to its end, as the real process. */
export async function runInHome(args, home, input = "", program = PRODUCT) {
  const child = spawnProduct(args, home, program);
  // The program may exit without reading it.
  const written = new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ code, stdout, stderr }] = await Promise.all([outputOf(child, `"${args.join(" ")}"`), written]);
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** The same in this process, which has no sandbox and costs far less. If NOVA_BIN names an executable, that is run. */
export async function runInHomeInProcess(args, home, input) {
  const run = binary ? runInHome : (await import("./cli_in_process.ts")).runInProcess;
  return run(args, home, input);
}

const withNewHome = (run) => async (args, { input, program, ...options } = {}) => {
  using home = makeHome(options);
  return { ...await run(args, home, input, program), home };
};
export const runCli = withNewHome(runInHome);
export const runCliInProcess = withNewHome(runInHomeInProcess);

/**
 * Connects the official MCP client to a new server in this process, which has no sandbox. It reads its settings from a
 * temporary home and only the given variables.
 */
export async function startMcp({ args = [], clientName, pushTiming, ...options } = {}) {
  // Loaded here, so that a test file without an MCP client does not pay for one.
  const [{ connectClient }, { serveInProcess }] = await Promise.all([
    import("./mcp/client.ts"),
    import("./mcp/in_process.ts"),
  ]);
  const home = makeHome(options);
  return connectClient(serveInProcess(args, home, pushTiming), home, clientName).catch((error) => {
    home[Symbol.dispose]();
    throw error;
  });
}

/** The same, with the server as the real process in its sandbox. */
export async function startMcpProcess({ args = [], clientName, ...options } = {}) {
  const [{ connectClient }, { serveInChild }] = await Promise.all([
    import("./mcp/client.ts"),
    import("./mcp/child.ts"),
  ]);
  const home = makeHome(options);
  return connectClient(serveInChild(PRODUCT, args, home), home, clientName);
}

export const isPrivate = (path) => lacks("file modes") || (Deno.statSync(path).mode & 0o077) === 0;

// What npm_start.js does when Deno or the bundle is not there yet. Nothing here may write to standard output, which an
// MCP client may be reading.
import { execFileSync, execSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";

const TO_STDERR = { stdio: ["ignore", 2, 2], windowsHide: true };
const DENO_VARIABLES = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** The path of the pinned Deno, which npm fetches into the repository's node_modules if it is not there. */
export function fetchDeno(root, name) {
  const version = readJson(join(root, "package.json")).optionalDependencies[name];
  if (!version) throw new Error(`Deno has no build for ${process.platform} on ${process.arch}.`);
  const modules = join(root, "node_modules");
  const folder = join(modules, `.deno-${version}`);
  const deno = join(folder, "node_modules", name, process.platform === "win32" ? "deno.exe" : "deno");
  if (existsSync(deno)) return deno;
  console.error("discord-nova: fetching Deno and the libraries. This happens once.");
  mkdirSync(modules, { recursive: true });
  // Only a whole download gets the final name, since a client may end this process, or start a second one.
  const draft = mkdtempSync(`${folder}-`);
  try {
    writeFileSync(join(draft, "package.json"), JSON.stringify({ dependencies: { [name]: version } }));
    execSync("npm install --ignore-scripts --no-audit --no-fund --loglevel error", { ...TO_STDERR, cwd: draft });
    renameSync(draft, folder);
  } catch {
    if (!existsSync(deno)) throw new Error(`npm could not fetch ${name}. Check npm and the network, and try again.`);
  } finally {
    // This also clears away what an interrupted start has left.
    const drafts = readdirSync(modules).map((one) => join(modules, one)).filter((one) => one.startsWith(`${folder}-`));
    for (const one of existsSync(deno) ? drafts : [draft]) rmSync(one, { recursive: true, force: true, maxRetries: 3 });
  }
  return deno;
}

/** Has Deno fetch any library that it lacks, and gives its arguments for the source: those of the `nova` task. */
export function fromSource(root, deno) {
  try {
    execFileSync(deno, ["install", "--quiet", "--frozen"], { ...TO_STDERR, cwd: root, env: DENO_VARIABLES });
  } catch {
    throw new Error("Deno could not fetch the libraries. Check the network, and try again.");
  }
  const [, flags] = /deno run (.*) main\.ts$/.exec(readJson(join(root, "deno.json")).tasks.nova);
  return ["run", ...flags.split(" "), join(root, "main.ts")];
}

/** The folder of the bundle, which is built if need be: in the package, or in the user's cache if only root may. */
export async function buildOnce(root, deno) {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "discord-nova");
  // npm writes every file anew when it installs, so this changes with each upgrade.
  const installation = `${root} ${statSync(join(root, "package.json")).ctimeMs}`;
  const cached = join(cache, createHash("sha256").update(installation).digest("hex").slice(0, 16));
  if (existsSync(join(cached, "lib/flags.json"))) return join(cached, "lib");

  const [folder, log] = openLog(root) ?? openLog(cached) ?? [];
  if (!folder) throw new Error(`Cannot write to ${root} or to ${cache}, so there is nowhere to build.`);
  console.error("discord-nova: fetching the libraries and building. This happens once, and takes up to a minute.");
  // The build is a process of its own, so that it still ends well if a client gives up on this one.
  const builder = spawn(
    deno,
    ["run", "--allow-all", "--no-config", "--no-npm", join(root, "scripts/packaging/npm_build.js"), root, folder],
    { detached: true, stdio: ["ignore", log, log], windowsHide: true, env: { ...DENO_VARIABLES, NO_COLOR: "1" } },
  );
  closeSync(log);
  const [code] = await once(builder, "exit");
  if (code === 0) return join(folder, "lib");
  const said = readFileSync(join(folder, "build.log"), "utf8").trim().split("\n").slice(-15).join("\n");
  throw new Error(`The build failed. Check the network, and run this again. It ended with:\n${said}`);
}

/** The folder and its open log, or undefined if the folder cannot be written. */
function openLog(folder) {
  try {
    mkdirSync(folder, { recursive: true });
    return [folder, openSync(join(folder, "build.log"), "w")];
  } catch {
    return undefined;
  }
}

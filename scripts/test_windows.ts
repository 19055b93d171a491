/**
 * Runs tests with Deno's Windows build under Wine: by default those that start the real process. The arguments are
 * those of `deno task test`. The tests themselves run there too, as they do on Windows.
 */
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, globSync, mkdirSync, mkdtempDisposableSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fail } from "./packaging/bundle.ts";
import { findWine, windowsDeno } from "./wine.ts";

/** The tests that start the real process and need no program but Deno, and those that lock or replace open files. */
const END_TO_END = [
  "tests/!(real|packages)/*process_test.ts",
  "tests/cli/*_test.ts",
  "tests/archive/mishaps_test.ts",
  "tests/real/processes/*process_test.ts",
  "tests/real/call_sandbox_test.ts",
  "tests/real/stand_in/backup_test.ts",
];
/** Folders with what Windows users have in theirs, and Linux users rarely. */
const PROGRAM_FOLDER = "Program Files/Nova (test)";
const TEMPORARY_FOLDER = "users/Zoë O'Neil/Temp";

const onDriveC = (path: string): string => `C:\\${path.replaceAll("/", "\\")}`;
const onDriveZ = (path: string): string => `Z:${path.replaceAll("/", "\\")}`;

// Deno will not run the source without the optional packages for its system, though nothing loads them.
execFileSync(Deno.execPath(), ["install", "--quiet", "--frozen", "--os=win32", "--arch=x64"], { stdio: "inherit" });
// Wine 10 makes no links, which an install there would need.
execFileSync(Deno.execPath(), ["install", "--quiet", "--frozen"], { cwd: "tests/packages", stdio: "inherit" });
const { npmCache } = JSON.parse(execFileSync(Deno.execPath(), ["info", "--json"], { encoding: "utf8" }));
const openApi = Deno.env.get("DISCORD_OPENAPI");
using folder = mkdtempDisposableSync(join(tmpdir(), "wine-"));
const wine = findWine([Deno.cwd(), folder.path, npmCache, ...openApi ? [dirname(openApi)] : []]);
const driveC = join(folder.path, "prefix/drive_c");

const env = {
  ...Object.fromEntries(Object.entries(Deno.env.toObject()).filter(([name]) => /^(PATH|NO_COLOR|SEED)$/.test(name))),
  HOME: folder.path,
  XDG_RUNTIME_DIR: folder.path,
  LANG: "C.UTF-8",
  WINEPREFIX: join(folder.path, "prefix"),
  WINEDEBUG: "-all",
  // Otherwise Wine offers to download .NET and a browser.
  WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
};

function runInWine(command: string[], variables = {}): Promise<Deno.CommandStatus> {
  const [program = "", ...args] = wine(...command);
  return new Deno.Command(program, { args, clearEnv: true, env: { ...env, ...variables }, stdin: "null" }).spawn()
    .status;
}

if (!(await runInWine(["wine", "wineboot", "--init"])).success) fail("Wine cannot make its drive C:.");
for (const path of [PROGRAM_FOLDER, TEMPORARY_FOLDER, "deno"]) mkdirSync(join(driveC, path), { recursive: true });
copyFileSync(windowsDeno(), join(driveC, PROGRAM_FOLDER, "deno.exe"));
cpSync("dist/lib", join(driveC, PROGRAM_FOLDER, "lib"), { recursive: true });
// The packages are the same on every system. Deno's other caches are databases, whose locks Wine does not share.
symlinkSync(npmCache, join(driveC, "deno/npm"));
const setTemporaryFolder = (name: string): Promise<unknown> =>
  runInWine(["wine", "reg", "add", "HKCU\\Environment", "/f", "/v", name, "/d", onDriveC(TEMPORARY_FOLDER)]);
await Promise.all(["TEMP", "TMP"].map(setTemporaryFolder));

const files = Deno.args.some((arg) => existsSync(arg)) ? [] : globSync(END_TO_END).sort();
const deno = onDriveC(`${PROGRAM_FOLDER}/deno.exe`);
const { code } = await runInWine(["wine", deno, "run", "-A", "scripts/test.ts", ...files, ...Deno.args], {
  DENO_DIR: onDriveC("deno"),
  DENO_JOBS: Deno.env.get("DENO_JOBS") ?? "2",
  TEST_PACKAGES_INSTALLED: "1",
  NOVA_MAIN: onDriveC(`${PROGRAM_FOLDER}/lib/main.js`),
  TEST_DEADLINE_MS: Deno.env.get("TEST_DEADLINE_MS") ?? "60000",
  ...openApi && { DISCORD_OPENAPI: onDriveZ(openApi) },
});
// This ends whatever a failed test has left running, in this drive C: only.
await runInWine(["wineserver", "--kill"]);
Deno.exitCode = code;

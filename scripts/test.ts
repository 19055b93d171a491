/**
 * Runs the tests in the given files and folders, by default all but tests/real. Other arguments go to `deno test`.
 *
 * Deno gives each test file its own isolate, and loading the product and Discord's OpenAPI file into one takes longer
 * than most files' tests. So files are run in groups, each imported by one generated module.
 */
import { existsSync, globSync, mkdtempDisposableSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

/** Few enough files that no group is still running long after the others. */
const GROUP_SIZES = { process: 3, inProcess: 12 };
/** More than the cores of a small machine, since tests spend half their time waiting. */
const JOBS = Math.max(6, navigator.hardwareConcurrency);
/** A group is short-lived, so a roomy heap spares it most garbage collections. */
const V8_FLAGS = "--min-semi-space-size=32,--initial-old-space-size=400,--single-threaded-gc";

const { paths = [], flags = [] } = Object.groupBy(Deno.args, (arg) => existsSync(arg) ? "paths" : "flags");
const named = paths.length > 0 ? paths.flatMap(testsIn) : testsIn("tests").filter((file) => kindOf(file) !== "real");
const files = [...new Set(named)];

function testsIn(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  return globSync("**/*_test.ts", { cwd: path, exclude: ["**/node_modules"] }).map((file) => join(path, file)).sort();
}

function kindOf(file: string): keyof typeof GROUP_SIZES | "real" {
  return /\btests.real\b/.test(file) ? "real" : /process_test\.ts$|\btests.cli\b/.test(file) ? "process" : "inProcess";
}

/** A group has files of one kind from one folder. The slower kind comes first. */
function groupsOf(files: string[]): string[][] {
  return Object.entries(GROUP_SIZES).flatMap(([kind, size]) => {
    const folders = Map.groupBy(files.filter((file) => kindOf(file) === kind), dirname);
    return [...folders.values()].flatMap((all) => {
      const count = Math.ceil(all.length / size);
      return [...Map.groupBy(all, (_, index) => index % count).values()];
    }).sort((a, b) => b.length - a.length);
  });
}

using folder = mkdtempDisposableSync(join(tmpdir(), "tests-"));
for (const [index, group] of groupsOf(files).entries()) {
  const [first = ""] = group;
  const name = (group.length > 1 ? dirname(first) : first).replace(/^.*\btests.|_test\.ts$/g, "").replace(/\W/g, "-");
  Deno.writeTextFileSync(
    join(folder.path, `${String(index).padStart(2, "0")}-${name}_test.ts`),
    group.map((file) => `import ${JSON.stringify(pathToFileURL(file))};\n`).join(""),
  );
}
// The files of tests/real are slow enough to run alone, and get their longer deadlines by being the main module.
const alone = files.filter((file) => kindOf(file) === "real");
Deno.exitCode = (await new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", "--parallel", `--v8-flags=${V8_FLAGS}`, folder.path, ...alone, ...flags],
  env: { DENO_JOBS: Deno.env.get("DENO_JOBS") ?? `${JOBS}` },
}).spawn().status).code;

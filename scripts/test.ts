/**
 * Runs the tests in the given files and folders, by default all but tests/real. Other arguments go to `deno test`.
 *
 * Deno gives each test file its own isolate, and loading the product and Discord's OpenAPI file into one takes longer
 * than most files' tests. So files that test in process are run in groups, each imported by one generated module.
 */
import { existsSync, globSync, mkdtempDisposableSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

/** Small enough that no group is still running long after the others. */
const FILES_PER_GROUP = 12;
/** More than the cores of a small machine, since tests also wait. */
const JOBS = Math.max(4, navigator.hardwareConcurrency);

const { paths = [], flags = [] } = Object.groupBy(Deno.args, (arg) => existsSync(arg) ? "paths" : "flags");
const files = paths.length > 0
  ? paths.flatMap(testsIn)
  : testsIn("tests").filter((file) => !/^tests.real\b/.test(file));

function testsIn(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  return globSync("**/*_test.ts", { cwd: path, exclude: ["**/node_modules"] }).map((file) => join(path, file)).sort();
}

/** The files that start processes are slow, so each runs alone, and they start first. The rest go by folder. */
function groupsOf(files: string[]): string[][] {
  const startsProcesses = (file: string): boolean => /process_test\.ts$|\btests.(cli|real)\b/.test(file);
  const folders = [...Map.groupBy(files.filter((file) => !startsProcesses(file)), dirname).values()];
  const groups = folders.flatMap((all) => {
    const count = Math.ceil(all.length / FILES_PER_GROUP);
    return [...Map.groupBy(all, (_, index) => index % count).values()];
  });
  return [...files.filter(startsProcesses).map((file) => [file]), ...groups.sort((a, b) => b.length - a.length)];
}

using folder = mkdtempDisposableSync(join(tmpdir(), "tests-"));
for (const [index, group] of groupsOf([...new Set(files)]).entries()) {
  const [first = ""] = group;
  const name = (group.length > 1 ? dirname(first) : first).replace(/^.*\btests.|_test\.ts$/g, "").replace(/\W/g, "-");
  Deno.writeTextFileSync(
    join(folder.path, `${String(index).padStart(2, "0")}-${name}_test.ts`),
    group.map((file) => `import ${JSON.stringify(pathToFileURL(file))};\n`).join(""),
  );
}
Deno.exitCode = (await new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", "--parallel", folder.path, ...flags],
  env: { DENO_JOBS: Deno.env.get("DENO_JOBS") ?? `${JOBS}` },
}).spawn().status).code;

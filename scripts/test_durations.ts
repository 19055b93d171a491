// How long each test file takes within the whole suite. It only balances the groups, so it need not be up to date.
const FILE = new URL("../tests/durations.json", import.meta.url);
/** For a file that has not been timed. */
const USUAL_SECONDS = 3;

const durations: Record<string, number> = JSON.parse(Deno.readTextFileSync(FILE));

export function secondsOf(file: string): number {
  return durations[file.replaceAll("\\", "/")] ?? USUAL_SECONDS;
}

/** Replaces the durations with those of a JUnit report of the whole suite. */
export function recordDurations(report: string): void {
  const tests = [...report.matchAll(/<testcase name="([^"]*)" classname="[^"]*?(tests\/[^"]+)" time="([\d.]+)"/g)]
    // A step's time is part of its test's.
    .filter(([, name]) => !name?.includes(" &gt; "));
  const byFile = [...Map.groupBy(tests, ([, , file]) => file)]
    .map(([file, some]) => [file, Math.ceil(some.reduce((sum, [, , , seconds]) => sum + Number(seconds), 0))]);
  Deno.writeTextFileSync(FILE, `${JSON.stringify(Object.fromEntries(byFile.sort()), null, 2)}\n`);
}

import { existsSync } from "./lazy_node.ts";
import type { Root } from "./roots.ts";

/**
 * The result of one of `doctor`'s checks. A `warn` is about something that the user may not need; only a `fail` sets
 * the exit code.
 */
export interface Finding {
  check: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  fix?: string;
}

/** Prints the findings, and returns the exit code. */
export function printFindings(findings: Finding[], asJson: boolean): number {
  const ok = findings.every(({ status }) => status !== "fail");
  const lines = findings.map(({ check, status, detail, fix }) =>
    `${status.padEnd(5)} ${check}: ${detail}${fix ? `\n      Fix: ${fix}` : ""}`
  );
  console.log(asJson ? JSON.stringify({ ok, findings }, null, 2) : lines.join("\n"));
  return ok ? 0 : 1;
}

/** Makes a finding from an error message, whose first sentence is the cause and whose remainder, if any, is the fix. */
export function findingFromError(
  check: string,
  status: Finding["status"],
  message: string,
  defaultFix: string,
): Finding {
  const [, detail = message, fix] = /^(.*?\.) ([A-Z"].*)$/.exec(message) ?? [];
  return { check, status, detail, fix: fix ?? defaultFix };
}

/** A finding for each of these folders from nova.json that does not exist. */
export function missingFolders(roots: Root[]): Finding[] {
  return roots.filter(({ real }) => !existsSync(real)).map(({ path }) => ({
    check: "settings",
    status: "fail",
    detail: `The shared folder ${path} does not exist.`,
    fix: "Correct or remove it in nova.json.",
  }));
}

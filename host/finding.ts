import { existsSync } from "node:fs";
import type { Root } from "./roots.ts";

/** A `warn` is about something that this user may not need. Only a `fail` sets the exit code. */
export interface Finding {
  check: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  fix?: string;
}

/** Prints the findings, and gives the exit code. */
export function report(findings: Finding[], asJson: boolean): number {
  const ok = findings.every(({ status }) => status !== "fail");
  const lines = findings.map(({ check, status, detail, fix }) =>
    `${status.padEnd(5)} ${check}: ${detail}${fix ? `\n      Fix: ${fix}` : ""}`
  );
  console.log(asJson ? JSON.stringify({ ok, findings }, null, 2) : lines.join("\n"));
  return ok ? 0 : 1;
}

/** Our errors say the cause in one sentence, and the fix in the rest. */
export function fromError(check: string, status: Finding["status"], message: string, usualFix: string): Finding {
  const [, detail = message, fix] = /^(.*?\.) ([A-Z"].*)$/.exec(message) ?? [];
  return { check, status, detail, fix: fix ?? usualFix };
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

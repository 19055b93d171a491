import { existsSync, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type AccessLists, accessLists, OPEN_GROUPS } from "../../host/access_lists.ts";
import type { Configuration } from "../../host/configuration.ts";
import type { Finding } from "../../host/finding.ts";
import { runWindowsProgram } from "../../host/windows_programs.ts";

const check = "file modes";

/** Checks that other users can neither read the tokens and the data, nor change the settings. */
export function privacyChecks(configuration: Configuration, lists = accessLists(), run = runWindowsProgram): Finding[] {
  const { folders, credentialsFile } = configuration;
  const problems = lists
    ? [credentialsFile, folders.settings, folders.data].filter(existsSync)
      .flatMap((path) => checkAccessList(path, lists, savedListOf(path, run)))
    : checkModes(configuration);
  return problems.length > 0 ? problems : [{ check, status: "ok", detail: "private" }];
}

function checkModes({ folders, credentialsFile }: Configuration): Finding[] {
  // Each path, with the mode bits that must not be set.
  const limits = [
    [credentialsFile, 0o077],
    [folders.data, 0o077],
    [folders.settings, 0o022],
    [join(folders.settings, "nova.json"), 0o022],
  ] as const;
  return limits.filter(([path, bits]) => modeOf(path) & bits).map(([path, bits]) => ({
    check,
    status: "fail",
    detail: `Other users can ${bits === 0o022 ? "change" : "read"} ${path}.`,
    fix: `chmod go= '${path.replaceAll("'", "'\\''")}'`,
  }));
}

function modeOf(path: string): number {
  try {
    return Deno.statSync(path).mode ?? 0;
  } catch {
    return 0;
  }
}

function checkAccessList(path: string, lists: AccessLists, saved: string | undefined): Finding[] {
  if (saved === undefined) {
    const detail = `${path} is outside your profile and has no readable access list, so other users may read it.`;
    return lists.isInProfile(path) ? [] : [{ check, status: "warn", detail, fix: "Move it into your profile." }];
  }
  // An entry that allows something reads (A;flags;rights;;;account).
  const accounts = [...saved.matchAll(/\(A;[^)]*;([\w-]+)\)/g)].map(([, account = ""]) => account);
  if (!accounts.some((account) => account in OPEN_GROUPS) && !saved.includes("NO_ACCESS_CONTROL")) return [];
  const args = lists.restrictingArguments(path);
  const fix = args ? `icacls ${args.map((arg) => `"${arg}"`).join(" ")}` : "Move it into your profile.";
  return [{ check, status: "fail", detail: `Other users have access to ${path}.`, fix }];
}

/** The access list in SDDL, which is the same in every language, unlike what icacls prints. */
function savedListOf(path: string, run: typeof runWindowsProgram): string | undefined {
  try {
    using folder = mkdtempDisposableSync(join(tmpdir(), "discord-nova-"));
    run("icacls", path, "/save", join(folder.path, "list"));
    return /^D:.*/m.exec(readFileSync(join(folder.path, "list"), "utf16le"))?.[0];
  } catch {
    return undefined;
  }
}

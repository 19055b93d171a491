import * as z from "zod/mini";
import { missingFolders } from "../../../host/finding.ts";
import { grant, hostOf } from "../../../host/sandbox/policy.ts";
import { described, on } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";
import { repeatRuleRemovals } from "./permissions/tables.ts";
import { acpGrants, acpPlansOf } from "./settings/acp_plan.ts";
import { BUILT_IN_AGENTS, codingSchema, ELEVATION_KEYS, planCoding } from "./settings/plan.ts";
import { SERVER_KEYS } from "./settings/server_settings.ts";

/** Where the dashboard shows the sessions. */
export const CARD = { page: "/nova", order: 40, title: "Coding sessions" } as const;

/** Sessions with coding agents in the owner's workspaces, and handoffs to them. */
export default defineManifest({
  name: "coding",
  keys: (home: string) => ({
    coding: described("Turns on sessions with coding agents from Discord.", z.optional(codingSchema(home)), {
      workspaces: [{ id: "app", root: "~/code/app" }],
    }),
    handoffs: described("Whether Nova may hand tasks to a coding agent, while `coding` is set.", on),
  }),
  serverKeys: SERVER_KEYS,
  serverKeyLabels: [
    { title: "Staff and limits", order: 72, labels: { elevationMinutes: { label: "An elevation, in minutes" } } },
  ],
  fixedServerKeys: () => ELEVATION_KEYS,
  plan: planCoding,
  grants: ({ workspaces, programs, git, claudeHistory, claudeTranscripts, t3, secrets }) => ({
    net: [
      ...grant(t3?.origin && hostOf(t3.origin), "T3 Code"),
      // This covers only port 0, which has the system pick a free port to listen on. It allows no connection to a port.
      ...grant(acpPlansOf(programs)[0] && "127.0.0.1:0", "only to listen on a free port, for a coding agent's tools"),
    ],
    read: [
      ...workspaces.flatMap(({ real, id }) => grant(real, `the workspace "${id}"`)),
      ...grant(claudeHistory, "Claude Code's terminal sessions"),
      ...grant(claudeTranscripts, "the sessions that `claude -p` made"),
      ...grant(t3?.runtimeFile, "where T3 Code is running"),
    ],
    run: [
      ...BUILT_IN_AGENTS.flatMap((name) => grant(programs[name]?.command, "a coding agent")),
      ...acpGrants(acpPlansOf(programs), workspaces),
      ...grant(git?.command, "worktrees, diffs, checkpoints, merges and pushes"),
      ...workspaces.flatMap(({ setupGrants }) => setupGrants),
    ],
    secrets,
  }),
  secrets: ({ servers }) => Object.values(servers).flatMap(({ keyEnv }) => grant(keyEnv, "elevates a member")),
  migrations: [
    `CREATE TABLE IF NOT EXISTS coding_sessions (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS coding_turns (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS t3_tasks (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS elevations (key TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT`,
    "CREATE TABLE IF NOT EXISTS coding_rules (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT",
    `CREATE TABLE coding_checkpoints (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT;
    CREATE TABLE coding_merges (id TEXT PRIMARY KEY, owner_id TEXT NOT NULL, record TEXT NOT NULL) STRICT`,
  ],
  ownerTables: [
    "coding_sessions",
    "coding_turns",
    "coding_rules",
    "coding_checkpoints",
    "coding_merges",
    "t3_tasks",
    "elevations",
  ],
  eraseUser: (database, userId) => void database.prepare("DELETE FROM elevations WHERE key LIKE ?").run(`% ${userId}`),
  afterRestore(database) {
    database.exec(
      "DELETE FROM coding_merges; DELETE FROM elevations; DELETE FROM t3_tasks WHERE record ->> 'state' = 'running'",
    );
    const { changes } = database.prepare("DELETE FROM coding_turns").run();
    if (changes > 0) return `Coding turns that were waiting or running, and that I have dropped: ${changes}.`;
  },
  repeatChoices: repeatRuleRemovals,
  checkMachine: ({ workspaces }) => missingFolders(workspaces),
  async checkServices({ programs }, runCommand) {
    const plans = acpPlansOf(programs);
    return plans.length > 0 ? await (await import("./running/acp_agents.ts")).checkAcpAgents(plans, runCommand) : [];
  },
  whenOff:
    "Coding is off: `coding.workspaces` is not set in nova.json. Add your folders there, and type `nova reload`.",
  cardWhenOff: { ...CARD, text: "Coding is off." },
  load: () => import("./feature.ts"),
});

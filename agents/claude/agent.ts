import { createHash } from "node:crypto";
import { join } from "node:path";
import * as z from "zod/mini";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import {
  type Agent,
  AgentError,
  type AgentSession,
  emptyFolder,
  type ModelInfo,
  type SessionOptions,
  type ToolSpec,
  type UsageWindow,
} from "../api/agent.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import { askProgram, isAtLeast } from "../driver/program.ts";
import { ClaudeProcess } from "./process.ts";
import { ClaudeSession, SIGNED_OUT } from "./session.ts";

export const DID_NOT_START = 'Claude Code did not start. Run "claude" in a terminal to see why.';

/** Before this, `@/some/path` in anyone's message made it read that file. */
const OLDEST_VERSION = "2.1.248";
const WINDOW_MINUTES = [["five_hour", 300], ["seven_day", 10_080]] as const;
/** With these it loads none of the owner's MCP servers, asks nothing, and saves nothing. */
const LOCKED_DOWN = [
  "--strict-mcp-config",
  "--permission-mode",
  "dontAsk",
  "--no-session-persistence",
];

export function isRecentClaude(printedVersion: string): boolean {
  return isAtLeast(printedVersion, OLDEST_VERSION) ?? false;
}

export async function assertRecentClaude(plan: ProgramPlan, cwd: string): Promise<void> {
  const { success, printed } = await askProgram(plan, ["--version"], cwd);
  // Installed without its script, it is a stub that only fails.
  if (!success) throw new AgentError(DID_NOT_START);
  if (isRecentClaude(printed)) return;
  throw new AgentError(`Nova needs Claude Code ${OLDEST_VERSION} or later. Run "claude update".`);
}

const greetingSchema = lenientObject({
  models: z.array(z.object({ value: z.string(), supportedEffortLevels: z.nullish(z.array(z.string())) })),
});
const window = lenientObject({ utilization: z.number(), resets_at: z.string() });
const limitsSchema = lenientObject({ rate_limits: lenientObject({ five_hour: window, seven_day: window }) });

/** The owner's own Claude Code. Each conversation is a process. */
export class ClaudeAgent implements Agent {
  readonly #processes = new Set<ClaudeProcess>();
  #models?: ModelInfo[];
  #isRecent = false;
  #savingLogin?: Promise<void>;

  constructor(private readonly plan: ProgramPlan, private readonly folder: string) {}

  async check(): Promise<void> {
    // With the same settings as a turn, so that it reports the login that a turn will have.
    const args = [...await this.#settingsFlags(), "auth", "status"];
    const { success, printed } = await askProgram(this.plan, args, await emptyFolder(this.folder));
    if (success) return this.#checkVersion();
    const cause = printed.includes("loggedIn") ? SIGNED_OUT : DID_NOT_START;
    throw new AgentError([cause, ...await this.warnings()].join(" "));
  }

  warnings(): Promise<string[]> {
    const problem = this.plan.login?.problem;
    return Promise.resolve(problem ? [`No login can be taken from Claude Code's settings. ${problem}`] : []);
  }

  async open({ instructions, tools, model, effort = "low", webSearch }: SessionOptions): Promise<AgentSession> {
    const search = webSearch === "disabled" ? [] : ["WebSearch"];
    const args = [
      ...["--tools", search.join(), "--allowedTools", ["mcp__nova", ...search].join()],
      ...[`--system-prompt=${instructions}`, `--model=${model}`, `--effort=${effort}`],
    ];
    return new ClaudeSession(await this.#start(args, tools));
  }

  async models(): Promise<ModelInfo[] | undefined> {
    if (!this.#models) (await this.#start(["--tools", ""], [])).stop();
    return this.#models;
  }

  async usage(): Promise<UsageWindow[]> {
    // Not a conversation's own process, which a slow answer to this would end.
    const process = await this.#start(["--tools", ""], []);
    const answer = await process.request({ subtype: "get_usage" }).finally(() => process.stop());
    const { rate_limits } = parseLenient(limitsSchema, answer);
    return WINDOW_MINUTES.flatMap(([name, minutes]) => {
      const { utilization, resets_at } = rate_limits?.[name] ?? {};
      return utilization !== undefined
        ? [{ minutes, usedPercent: utilization, resetsAt: Date.parse(resets_at ?? "") || undefined }]
        : [];
    });
  }

  close(): void {
    for (const process of this.#processes) process.stop();
  }

  async #checkVersion(): Promise<void> {
    if (!this.#isRecent) await assertRecentClaude(this.plan, await emptyFolder(this.folder));
    this.#isRecent = true;
  }

  /** None of the owner's hooks, tools, skills or CLAUDE.md, but their login. It may hold a key, so it goes in a file. */
  async #settingsFlags(): Promise<string[]> {
    const json = JSON.stringify(this.plan.login?.settings ?? {});
    if (json === "{}") return ["--setting-sources", ""];
    // Several back ends share this folder.
    const file = join(this.folder, `claude-login-${createHash("sha256").update(json).digest("hex").slice(0, 12)}.json`);
    await (this.#savingLogin ??= Deno.writeTextFile(file, json, { mode: 0o600 }).catch((error) => {
      this.#savingLogin = undefined;
      throw error;
    }));
    return ["--setting-sources", "", "--settings", file];
  }

  async #start(args: string[], tools: ToolSpec[]): Promise<ClaudeProcess> {
    await this.#checkVersion();
    for (const process of this.#processes) if (!process.isAlive) this.#processes.delete(process);
    const flags = [...LOCKED_DOWN, ...await this.#settingsFlags(), ...args];
    const process = new ClaudeProcess(this.plan, await emptyFolder(this.folder), flags, tools);
    this.#processes.add(process);
    const greeting = await process.request({ subtype: "initialize", sdkMcpServers: ["nova"] }).catch(
      (error) => {
        process.stop();
        throw error;
      },
    );
    // "default" is the word for going back to Nova's own default.
    this.#models = parseLenient(greetingSchema, greeting).models?.filter(({ value }) => value !== "default")
      .map(({ value, supportedEffortLevels }) => ({ id: value, efforts: supportedEffortLevels ?? [], hasFast: false }));
    return process;
  }
}

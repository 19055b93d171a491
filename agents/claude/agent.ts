import { createHash } from "node:crypto";
import { join } from "node:path";
import * as z from "zod/mini";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import type { Agent, ModelInfo, SavedSession, UsageWindow } from "../api/agent.ts";
import type { AgentCommand } from "../api/commands.ts";
import { AgentError, SessionLostError } from "../api/errors.ts";
import type { AgentSession, CodingOptions, SessionOptions, ToolSpec } from "../api/session.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import { emptyFolder, isVersionAtLeast, runProgram } from "../driver/program.ts";
import { assertNotInUse, CODING_VARIABLES, codingFlags, listSavedSessions } from "./coding.ts";
import { commandsIn } from "./commands.ts";
import type { Frame } from "./frames.ts";
import { ClaudeProcess } from "./process.ts";
import { ClaudeSession, SIGNED_OUT, toAgentError } from "./session.ts";
import { billedModel, Spending } from "./spending.ts";
import { sessionsInTranscripts } from "./transcripts.ts";

const DID_NOT_START = 'Claude Code did not start. Run "claude" in a terminal to see why.';

/** In earlier versions, `@/some/path` in anyone's message makes Claude Code read that file. */
const MIN_VERSION = "2.1.248";
const WINDOW_MINUTES = [["five_hour", 300], ["seven_day", 10_080]] as const;
/** With these flags Claude Code loads none of the owner's MCP servers, asks for no permission, and saves no session. */
const LOCKDOWN_FLAGS = [
  "--strict-mcp-config",
  "--permission-mode",
  "dontAsk",
  "--no-session-persistence",
];

export function isRecentClaude(printedVersion: string): boolean {
  return isVersionAtLeast(printedVersion, MIN_VERSION) ?? false;
}

const initializeSchema = lenientObject({
  models: z.array(z.object({ value: z.string(), supportedEffortLevels: z.nullish(z.array(z.string())) })),
});
const windowSchema = lenientObject({ utilization: z.number(), resets_at: z.string() });
const limitsSchema = lenientObject({
  rate_limits: lenientObject({ five_hour: windowSchema, seven_day: windowSchema }),
});

/** The back end for the owner's installed Claude Code. Each session has its own process. */
export class ClaudeAgent implements Agent {
  readonly #processes = new Set<ClaudeProcess>();
  #models?: ModelInfo[];
  #hasCheckedVersion = false;
  #savingLogin?: Promise<void>;

  constructor(private readonly plan: ProgramPlan, private readonly folder: string) {}

  async check(): Promise<void> {
    // Use a chat session's settings, so that this checks the login that a turn will use.
    const args = [...await this.#settingsFlags(), "auth", "status"];
    const { success, output } = await runProgram(this.plan, args, await emptyFolder(this.folder));
    if (success) return this.#checkVersion();
    const cause = output.includes("loggedIn") ? SIGNED_OUT : DID_NOT_START;
    throw new AgentError([cause, ...await this.warnings()].join(" "));
  }

  warnings(): Promise<string[]> {
    const problem = this.plan.login?.problem;
    return Promise.resolve(problem ? [`No login can be taken from Claude Code's settings. ${problem}`] : []);
  }

  async open(options: SessionOptions): Promise<AgentSession> {
    if (options.profile === "coding") return this.#openForCoding(options);
    const { instructions, tools, model, effort = "low", webSearch } = options;
    const search = webSearch === "disabled" ? [] : ["WebSearch"];
    const args = [
      ...["--tools", search.join(), "--allowedTools", ["mcp__nova", ...search].join()],
      ...[`--system-prompt=${instructions}`, `--model=${model}`, `--effort=${effort}`],
    ];
    const { process, response } = await this.#startLockedDown(args, tools);
    const spending = new Spending(process, billedModel(response, model, this.plan.environment), false);
    return new ClaudeSession(process, crypto.randomUUID(), options, spending);
  }

  async models(): Promise<ModelInfo[] | undefined> {
    if (!this.#models) (await this.#startLockedDown(["--tools", ""], [])).process.stop();
    return this.#models;
  }

  async usage(): Promise<UsageWindow[]> {
    // Use a separate process: a slow response stops the process, which would end a conversation.
    const { process } = await this.#startLockedDown(["--tools", ""], []);
    const answer = await process.request({ subtype: "get_usage" }).finally(() => process.stop());
    const { rate_limits } = parseLenient(limitsSchema, answer);
    return WINDOW_MINUTES.flatMap(([name, minutes]) => {
      const { utilization, resets_at } = rate_limits?.[name] ?? {};
      return utilization !== undefined
        ? [{ minutes, usedPercent: utilization, resetsAt: Date.parse(resets_at ?? "") || undefined }]
        : [];
    });
  }

  async savedSessions(isWanted: (session: SavedSession) => boolean, limit: number): Promise<SavedSession[]> {
    const typed = await listSavedSessions(this.plan);
    const others: SavedSession[] = [];
    const { transcriptsFolder } = this.plan;
    for await (const session of transcriptsFolder ? sessionsInTranscripts(transcriptsFolder) : []) {
      if (isWanted(session) && typed.every(({ id }) => id !== session.id) && others.push(session) === limit) break;
    }
    return [...typed.filter(isWanted), ...others].sort((one, other) => other.updatedAt - one.updatedAt).slice(0, limit);
  }

  async commands(cwd: string): Promise<AgentCommand[]> {
    await this.#checkVersion();
    // This process only lists, so it starts none of the owner's MCP servers or hooks.
    const process = new ClaudeProcess(this.plan, cwd, [...LOCKDOWN_FLAGS, '--settings={"disableAllHooks":true}'], []);
    return commandsIn(await process.request({ subtype: "initialize" }).finally(() => process.stop()), cwd);
  }

  close(): void {
    for (const process of this.#processes) process.stop();
  }

  async #checkVersion(): Promise<void> {
    if (this.#hasCheckedVersion) return;
    const { success, output } = await runProgram(this.plan, ["--version"], await emptyFolder(this.folder));
    // If npm skipped the install script, `claude` is a stub that always fails.
    if (!success) throw new AgentError(DID_NOT_START);
    if (!isRecentClaude(output)) {
      throw new AgentError(`Nova needs Claude Code ${MIN_VERSION} or later. Run "claude update".`);
    }
    this.#hasCheckedVersion = true;
  }

  /**
   * Flags that load the owner's login and none of their hooks, tools, skills or CLAUDE.md. The login may hold a key, so
   * it is passed in a file and not on the command line.
   */
  async #settingsFlags(): Promise<string[]> {
    const json = JSON.stringify(this.plan.login?.settings ?? {});
    if (json === "{}") return ["--setting-sources", ""];
    // The name has a hash, because back ends with different logins share this folder.
    const file = join(this.folder, `claude-login-${createHash("sha256").update(json).digest("hex").slice(0, 12)}.json`);
    await (this.#savingLogin ??= Deno.writeTextFile(file, json, { mode: 0o600 }).catch((error) => {
      this.#savingLogin = undefined;
      throw error;
    }));
    return ["--setting-sources", "", "--settings", file];
  }

  async #openForCoding(options: CodingOptions): Promise<AgentSession> {
    await Promise.all([assertNotInUse(this.plan, options), this.#checkVersion()]);
    const id = options.resumeId ?? crypto.randomUUID();
    const plan = { ...this.plan, environment: { ...this.plan.environment, ...CODING_VARIABLES } };
    // Claude Code would otherwise hide a tool until the model searches for it, and refuse it while planning.
    const hints = { _meta: { "anthropic/alwaysLoad": true }, annotations: { readOnlyHint: true } };
    const tools = options.tools?.map((tool) => ({ ...tool, ...hints })) ?? [];
    const allowed = tools.map(({ name }) => `--allowedTools=mcp__nova__${name}`);
    const process = new ClaudeProcess(plan, options.cwd, [...codingFlags(id, options), ...allowed], tools);
    const sdkMcpServers = tools.length > 0 ? ["nova"] : undefined;
    // By default a resumed session keeps its first instructions. Older versions would refuse this option as a flag.
    const response = await this.#initialize(process, { systemPromptSnapshot: false, sdkMcpServers });
    const isSaved = Boolean(options.resumeId ?? options.forkOf);
    const spending = new Spending(process, billedModel(response, options.model, plan.environment), isSaved);
    if (isSaved) await spending.sinceLast();
    const session = new ClaudeSession(process, id, options, spending);
    if (options.forkOf && !options.resumeId) await session.saveFork();
    return session;
  }

  async #startLockedDown(args: string[], tools: ToolSpec[]): Promise<{ process: ClaudeProcess; response: unknown }> {
    await this.#checkVersion();
    const flags = [...LOCKDOWN_FLAGS, ...await this.#settingsFlags(), ...args];
    const process = new ClaudeProcess(this.plan, await emptyFolder(this.folder), flags, tools);
    return { process, response: await this.#initialize(process, { sdkMcpServers: ["nova"] }) };
  }

  /** Gives the process's response. */
  async #initialize(process: ClaudeProcess, params: object): Promise<unknown> {
    this.#processes.add(process);
    process.ended.then(() => this.#processes.delete(process));
    // A process that cannot start says why in a `result` frame, and exits.
    let failure: Frame | undefined;
    process.onFrame = (frame) => frame?.type === "result" && (failure = frame);
    const response = await process.request({ subtype: "initialize", ...params }).catch((cause) => {
      process.stop();
      if (/No conversation found/.test(`${failure?.errors}`)) throw new SessionLostError("Claude Code");
      throw failure ? toAgentError(failure) : new AgentError(DID_NOT_START, { cause });
    });
    // Leave out "default": to Nova's `model` command, that word means Nova's own default.
    this.#models = parseLenient(initializeSchema, response).models?.filter(({ value }) => value !== "default")
      .map(({ value, supportedEffortLevels }) => ({ id: value, efforts: supportedEffortLevels ?? [], hasFast: false }));
    return response;
  }
}

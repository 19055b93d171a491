import * as z from "zod/mini";
import { CODEX_MODEL, type ProgramPlan } from "../../host/listener/agent_plan.ts";
import type { Log } from "../../host/log.ts";
import type { MeteredModel } from "../../host/metering.ts";
import type { Agent, ModelInfo, SavedSession, UsageWindow } from "../api/agent.ts";
import type { AgentCommand } from "../api/commands.ts";
import { AgentError, LoginError } from "../api/errors.ts";
import type { AgentSession, ChatOptions, SessionOptions } from "../api/session.ts";
import { emptyFolder } from "../driver/program.ts";
import { AppServer } from "./app_server.ts";
import { CodexApps } from "./apps.ts";
import { listSavedSessions, openCodingSession } from "./coding.ts";
import { listCommands } from "./commands.ts";
import { eventSchema, usageWindowsOf } from "./events.ts";
import { lockedThreadParams } from "./lockdown.ts";
import { CodexSession, SIGNED_OUT, threadStartedSchema } from "./session.ts";
import { billedModel, loginSchema, type ThreadFacts } from "./spending.ts";

const APPS_THREAD: ChatOptions = {
  profile: "chat",
  model: CODEX_MODEL,
  instructions: "None.",
  tools: [],
  webSearch: "disabled",
};

const recordSchema = z.nullish(z.record(z.string(), z.unknown()));
const configSchema = z.object({ config: z.looseObject({ mcp_servers: recordSchema }) });
const serversSchema = z.object({ data: z.array(z.object({ tools: recordSchema })) });
const modelsSchema = z.object({
  data: z.array(z.object({
    id: z.string(),
    hidden: z.nullish(z.boolean()),
    supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string() })),
    serviceTiers: z.nullish(z.array(z.object({ id: z.string() }))),
  })),
});

/** The back end for the owner's installed Codex. Chat sessions share one process, which is restarted when needed. */
export class CodexAgent implements Agent {
  readonly apps = new CodexApps(async () =>
    this.#startThread(await this.#currentServer(), APPS_THREAD, { withApps: true })
  );
  #starting?: Promise<AppServer>;
  #server?: AppServer;
  /** The current process, and retired ones that conversations still hold. */
  readonly #servers = new Set<AppServer>();

  constructor(private readonly plan: ProgramPlan, private readonly folder: string, private readonly log: Log) {}

  async check(): Promise<void> {
    await this.#assertSignedIn(await this.#currentServer());
  }

  async open(options: SessionOptions): Promise<AgentSession> {
    if (options.profile === "coding") return openCodingSession(this.plan, options);
    await this.#checkEffort(options);
    const server = await this.#currentServer();
    using _ = server.hold();
    const { threadId: id, hasNoInstructionFiles, billed } = await this.#startThread(server, options);
    const session = new CodexSession(server, id, options, billed);
    if (options.isForOthers && !hasNoInstructionFiles) {
      session.close();
      throw new AgentError(
        "Codex would show members its home's AGENTS.md. Set agent.home for this server under community.",
      );
    }

    const { data } = await server.requestParsed("mcpServerStatus/list", { threadId: id }, serversSchema)
      .catch((error) => (session.close(), Promise.reject(error)));
    if (data.every(({ tools }) => Object.keys(tools ?? {}).length === 0)) return session;
    session.close();
    throw new AgentError("This version of Codex would give me tools that are not mine, so I will not use it.");
  }

  async models(): Promise<ModelInfo[]> {
    const { data } = await (await this.#currentServer()).requestParsed("model/list", {}, modelsSchema);
    return data.filter(({ hidden }) => !hidden).map(({ id, supportedReasoningEfforts, serviceTiers }) => ({
      id,
      efforts: supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort),
      hasFast: serviceTiers?.some((tier) => tier.id === "priority"),
    }));
  }

  async usage(): Promise<UsageWindow[]> {
    const server = await this.#currentServer();
    // This request works only with a ChatGPT login. Otherwise use the figures that came with the last response.
    const asked = await server.requestParsed("account/rateLimits/read", {}, eventSchema).then(
      usageWindowsOf,
      () => undefined,
    );
    return asked ?? server.usageWindows.filter(({ resetsAt = Infinity }) => resetsAt > Date.now());
  }

  async savedSessions(isWanted: (session: SavedSession) => boolean, limit: number): Promise<SavedSession[]> {
    return listSavedSessions(this.plan, await emptyFolder(this.folder), isWanted, limit);
  }

  commands(cwd: string): Promise<AgentCommand[]> {
    return listCommands(this.plan, cwd);
  }

  close(): void {
    for (const server of this.#servers) server.stop();
  }

  /**
   * Refuses an effort that the model lacks, since Codex would forward it unchecked. Unlisted models are not checked.
   */
  async #checkEffort({ model, effort }: ChatOptions): Promise<void> {
    if (!effort) return;
    const { efforts = [] } = (await this.models().catch(() => [])).find(({ id }) => id === model) ?? {};
    if (efforts.length === 0 || efforts.includes(effort)) return;
    throw new AgentError(
      `${model} has no effort "${effort}", only ${
        efforts.join(", ")
      }. Use \`nova effort\`, or correct reasoningEffort.`,
    );
  }

  async #startThread(
    server: AppServer,
    options: ChatOptions,
    { withApps = false } = {},
  ): Promise<{ server: AppServer; threadId: string; hasNoInstructionFiles: boolean; billed: MeteredModel }> {
    const login = await this.#assertSignedIn(server);
    const { cwd, catalogFile } = server;
    const { config } = await server.requestParsed("config/read", { cwd }, configSchema);
    const params = lockedThreadParams(options, {
      cwd,
      catalogFile,
      withApps,
      mcpServers: Object.keys(config.mcp_servers ?? {}),
    });
    const started = await server.requestParsed("thread/start", params, threadStartedSchema);
    const billed = billedModel({ login, config, thread: { model: options.model, ...started } }, this.plan.environment);
    return {
      server,
      threadId: started.thread.id,
      hasNoInstructionFiles: started.instructionSources?.length === 0,
      billed,
    };
  }

  async #assertSignedIn(server: AppServer): Promise<ThreadFacts["login"]> {
    // With a ChatGPT login this request needs the network. If it fails, carry on: the turn will report the cause.
    const login = await server.requestParsed("account/read", {}, loginSchema).catch((error) =>
      server.isAlive ? undefined : Promise.reject(error)
    );
    if (!login?.requiresOpenaiAuth || login.account) return login;
    // Only a new process reads a new login.
    server.retire();
    throw new LoginError(SIGNED_OUT);
  }

  async #currentServer(): Promise<AppServer> {
    if (this.#server?.acceptsThreads) return this.#server;
    this.#server?.retire();
    this.#starting ??= AppServer.startLockedDown(this.plan, this.folder, this.log).finally(() =>
      this.#starting = undefined
    );
    const server = this.#server = await this.#starting;
    this.#servers.add(server);
    server.ended.then(() => this.#servers.delete(server));
    return server;
  }
}

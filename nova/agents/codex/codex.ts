import type { ProgramPlan } from "../../../host/listener/agent_plan.ts";
import type { Log } from "../../../host/log.ts";
import { type Agent, AgentError, type Model, type Thread, type ThreadSetup, type UsageWindow } from "../agent.ts";
import { AppServer, type RateLimits, windowsOf } from "./app_server.ts";
import { threadParams } from "./lockdown.ts";
import { CodexThread, SIGNED_OUT } from "./thread.ts";

interface ListedModel {
  id: string;
  hidden: boolean;
  supportedReasoningEfforts: { reasoningEffort: string }[];
  serviceTiers: { id: string }[];
}

/** The owner's own Codex, kept warm, and started again whenever it has ended. */
export class CodexAgent implements Agent {
  #starting?: Promise<AppServer>;
  #server?: AppServer;

  constructor(private readonly plan: ProgramPlan, private readonly folder: string, private readonly log: Log) {}

  async check(): Promise<void> {
    await this.#signedIn();
  }

  async open(setup: ThreadSetup): Promise<Thread> {
    const server = await this.#signedIn();
    const { cwd, catalogFile } = server;
    const { config } = await server.request<{ config: { mcp_servers?: object } }>("config/read", { cwd });
    const params = threadParams(setup, { cwd, catalogFile, mcpServers: Object.keys(config.mcp_servers ?? {}) });
    const { thread: { id } } = await server.request<{ thread: { id: string } }>("thread/start", params);
    const thread = new CodexThread(server, id, setup.effort ?? "low");

    const { data } = await server.request<{ data: { tools?: object }[] }>("mcpServerStatus/list", { threadId: id });
    if (data.every(({ tools }) => Object.keys(tools ?? {}).length === 0)) return thread;
    thread.close();
    throw new AgentError("This version of Codex would give me tools that are not mine, so I will not use it.");
  }

  async models(): Promise<Model[]> {
    const { data } = await (await this.#running()).request<{ data: ListedModel[] }>("model/list", {});
    return data.filter(({ hidden }) => !hidden).map(({ id, supportedReasoningEfforts, serviceTiers }) => ({
      id,
      efforts: supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort),
      hasFast: serviceTiers.some((tier) => tier.id === "priority"),
    }));
  }

  async usage(): Promise<UsageWindow[]> {
    const server = await this.#running();
    // Only a ChatGPT login can be asked.
    const asked = await server.request<RateLimits>("account/rateLimits/read", {}).then(windowsOf, () => undefined);
    return asked ?? server.windows.filter(({ resetsAt = Infinity }) => resetsAt > Date.now());
  }

  close(): void {
    this.#server?.stop();
  }

  async #signedIn(): Promise<AppServer> {
    const server = await this.#running();
    const { account, requiresOpenaiAuth } = await server.request<{ account: unknown; requiresOpenaiAuth: boolean }>(
      "account/read",
      {},
    );
    if (account || !requiresOpenaiAuth) return server;
    // Only a new process reads a new login.
    server.stop();
    throw new AgentError(SIGNED_OUT);
  }

  async #running(): Promise<AppServer> {
    if (this.#server?.isAlive) return this.#server;
    this.#starting ??= AppServer.start(this.plan, this.folder, this.log).finally(() => this.#starting = undefined);
    return this.#server = await this.#starting;
  }
}

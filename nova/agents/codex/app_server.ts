import { join } from "node:path";
import type { ProgramPlan } from "../../../host/listener/agent_plan.ts";
import type { Log } from "../../../host/log.ts";
import { type Handler, Peer, PeerGone } from "../../../host/peer.ts";
import { messageOf } from "../../../host/user_error.ts";
import { VERSION } from "../../../host/version.ts";
import { AgentError, emptyFolder, fitToPost, type UsageWindow } from "../agent.ts";
import { lockedCatalog } from "./lockdown.ts";

/** For what Codex answers by itself, with no model. */
const ANSWER_MS = 15_000;
const SERVE = ["app-server", "-c", "analytics.enabled=false"];
const WITHOUT_EXTRAS = ["--disable", "plugins", "--disable", "hooks"];

export const CODEX_STOPPED = "Codex stopped unexpectedly. Ask again, and I will restart it.";

type Window = { usedPercent: number; windowDurationMins: number | null; resetsAt: number | null } | null;

export interface RateLimits {
  rateLimits: { primary: Window; secondary: Window };
}

export function windowsOf({ rateLimits }: Partial<RateLimits> = {}): UsageWindow[] | undefined {
  const windows = [rateLimits?.primary, rateLimits?.secondary].flatMap((one) => one ?? []).map((
    { usedPercent, windowDurationMins, resetsAt },
  ) => (
    { usedPercent, minutes: windowDurationMins ?? undefined, resetsAt: resetsAt ? resetsAt * 1000 : undefined }
  ));
  return windows.length > 0 ? windows : undefined;
}

/** One `codex app-server` process, which all threads share. */
export class AppServer {
  /** Who hears each thread's events. The key "" is for those of any other thread, such as a subagent's. */
  readonly threads = new Map<string, Handler>();
  readonly ended: Promise<void>;
  isAlive = true;
  /** As the last answer of the service gave them. */
  windows: UsageWindow[] = [];
  readonly #peer: Peer;
  readonly #hangUp: () => void;

  private constructor(private readonly child: Deno.ChildProcess, readonly cwd: string, readonly catalogFile?: string) {
    const link = Peer.over(
      child.stdout,
      child.stdin,
      (method, params: Partial<RateLimits & { threadId: string }> | undefined) => {
        if (method === "account/rateLimits/updated") return void (this.windows = windowsOf(params) ?? this.windows);
        const handle = this.threads.get(params?.threadId ?? "") ?? this.threads.get("");
        if (!handle) throw new Error("Nova does not handle this");
        return handle(method, params as never);
      },
    );
    [this.#peer, this.#hangUp] = [link.peer, link.hangUp];
    // An npm install is a script in front of the real program. Either one ending is the end.
    this.ended = Promise.race([link.ended, child.status]).then(() => this.stop());
  }

  static async start(plan: ProgramPlan, folder: string, log: Log): Promise<AppServer> {
    const cwd = await emptyFolder(folder);
    let catalogFile: string | undefined;
    if (plan.toolMode === "direct") {
      const { stdout } = await run(plan, ["debug", "models"], {
        cwd,
        stdin: "null",
        signal: AbortSignal.timeout(ANSWER_MS),
      })
        .output();
      try {
        const catalog = lockedCatalog(new TextDecoder().decode(stdout));
        await Deno.writeTextFile(join(folder, "codex-models.json"), catalog, { mode: 0o600 });
        catalogFile = join(folder, "codex-models.json");
      } catch {
        log.warn("codex gave no model catalog, so its tools go in a namespace");
      }
    }
    return AppServer.#serve(plan, WITHOUT_EXTRAS, cwd, catalogFile);
  }

  /** With the owner's own tools, plugins and hooks, as in their terminal. */
  static startForCoding(plan: ProgramPlan, cwd: string): Promise<AppServer> {
    return AppServer.#serve(plan, [], cwd);
  }

  static async #serve(plan: ProgramPlan, flags: string[], cwd: string, catalogFile?: string): Promise<AppServer> {
    const server = new AppServer(run(plan, [...SERVE, ...flags], { cwd, stdin: "piped" }), cwd, catalogFile);
    const clientInfo = { name: "discord-nova", version: VERSION };
    await server.request("initialize", { clientInfo, capabilities: { experimentalApi: true } }).catch((cause) => {
      server.stop();
      throw new AgentError('Codex did not start. Run "codex app-server" in a terminal to see why.', { cause });
    });
    server.#peer.notify("initialized");
    return server;
  }

  /** One that cannot answer in time is stopped, so that the next request gets a new one. */
  async request<Result>(method: string, params: object, ms: number = ANSWER_MS): Promise<Result> {
    const deadline = AbortSignal.timeout(ms);
    try {
      return await this.#peer.request(method, params, deadline);
    } catch (cause) {
      if (cause instanceof PeerGone) throw new AgentError(CODEX_STOPPED, { cause });
      if (!deadline.aborted) throw new AgentError(`Codex refused: ${fitToPost(messageOf(cause))}`, { cause });
      this.stop();
      throw new AgentError("Codex was not answering, so I have restarted it. Ask again.", { cause });
    }
  }

  /** For what Codex passes on to another service, whose slowness is no reason to restart it. */
  async relay<Result>(method: string, params: object, signal: AbortSignal): Promise<Result> {
    try {
      return await this.#peer.request(method, params, signal);
    } catch (cause) {
      signal.throwIfAborted();
      const why = cause instanceof PeerGone ? "Codex stopped unexpectedly." : fitToPost(messageOf(cause));
      throw new AgentError(`The app gave no answer: ${why}`, { cause });
    }
  }

  stop(): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.#hangUp();
    this.#peer.end();
    try {
      // Not SIGKILL, which would leave the real program behind its script. A stopped one has to be woken to end.
      this.child.kill("SIGTERM");
      if (Deno.build.os !== "windows") this.child.kill("SIGCONT");
    } catch {
      // It has ended already.
    }
  }
}

function run(
  { command, environment: env }: ProgramPlan,
  args: string[],
  options: Deno.CommandOptions,
): Deno.ChildProcess {
  try {
    return new Deno.Command(command, { args, clearEnv: true, env, stdout: "piped", stderr: "null", ...options })
      .spawn();
  } catch (cause) {
    throw new AgentError("Codex is missing, or cannot be run. Install it again, or correct agent.command.", { cause });
  }
}

import { join } from "node:path";
import type * as z from "zod/mini";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import type { Log } from "../../host/log.ts";
import { MAX_LINE_LENGTH, Peer, PeerClosedError } from "../../host/peer.ts";
import { sanitizeErrorText } from "../../host/sanitize_error_text.ts";
import { messageOf } from "../../host/user_error.ts";
import { VERSION } from "../../host/version.ts";
import type { UsageWindow } from "../api/agent.ts";
import { AgentError } from "../api/errors.ts";
import { parseLenient, parseResponse } from "../driver/lenient_json.ts";
import {
  emptyFolder,
  isVersionAtLeast,
  REQUEST_TIMEOUT_MS,
  runProgram,
  startProgram,
  stoppedError,
} from "../driver/program.ts";
import { type EventHandler, eventSchema, usageWindowsOf } from "./events.ts";
import { lockedCatalog } from "./lockdown.ts";

/** Earlier versions ignore a thread's model catalog, which the lockdown relies on to remove Codex's script runner. */
const MIN_VERSION = "0.168.0";
const SERVER_ARGS = ["app-server", "-c", "analytics.enabled=false"];
const WITHOUT_PLUGINS_AND_HOOKS = ["--disable", "plugins", "--disable", "hooks"];

/** Codex did not answer a request in time. It may still act on it later. */
export class RequestTimeout extends AgentError {}

/**
 * One `codex app-server` process. Many conversations may share it, so trouble in one of them never stops it. It is
 * stopped when it answers nothing at all, or when it has been retired and nobody holds it any more.
 */
export class AppServer {
  /** Event handlers by thread ID. The one under "" gets the events of all other threads, such as a subagent's. */
  readonly handlers = new Map<string, EventHandler>();
  /** Resolves when the process has ended, to the error for whoever was waiting on it. */
  readonly ended: Promise<AgentError>;
  /**
   * Aborts with that same error. Turns use it because each wait on the long-lived `ended` promise would leak memory.
   */
  readonly endSignal: AbortSignal;
  isAlive = true;
  /** The account's usage limits, as of the service's last response. */
  usageWindows: UsageWindow[] = [];
  readonly #peer: Peer;
  readonly #closeInput: () => void;
  readonly #holders = new Set<Disposable>();
  #isRetired = false;
  #isProbing = false;

  private constructor(private readonly child: Deno.ChildProcess, readonly cwd: string, readonly catalogFile?: string) {
    const receive = (method: string, params: unknown): unknown => {
      const event = parseLenient(eventSchema, params);
      if (method === "account/rateLimits/updated") {
        return void (this.usageWindows = usageWindowsOf(event) ?? this.usageWindows);
      }
      const handler = this.handlers.get(event.threadId ?? "") ?? this.handlers.get("");
      if (!handler) throw new Error("Nova does not handle this");
      return handler(method, event);
    };
    // Dropping an oversized message harms only the one who waits for it, until their own deadline.
    const isShared = (): boolean => this.#holders.size > 1;
    const link = Peer.over(child.stdout, child.stdin, receive, MAX_LINE_LENGTH, isShared);
    [this.#peer, this.#closeInput] = [link.peer, link.hangUp];
    // With an npm install, `child` is a script that wraps the real program. Stop if either of the two ends.
    this.ended = Promise.race([link.ended, child.status]).then((cause) => (this.stop(), stoppedError("codex", cause)));
    const ending = new AbortController();
    this.endSignal = ending.signal;
    this.ended.then((error) => ending.abort(error));
  }

  /** Starts a process for chat threads, without plugins or hooks, and writes the locked model catalog that they use. */
  static async startLockedDown(plan: ProgramPlan, folder: string, log: Log): Promise<AppServer> {
    const cwd = await emptyFolder(folder);
    const { output: version } = await runProgram(plan, ["--version"], cwd);
    // A Codex built from source reports version 0.0.0.
    if (isVersionAtLeast(version, MIN_VERSION) === false && !version.includes(" 0.0.0")) {
      throw new AgentError(`Nova needs Codex ${MIN_VERSION} or later. Run "npm install -g @openai/codex@latest".`);
    }
    let catalogFile: string | undefined;
    if (plan.toolMode === "direct") {
      const { output } = await runProgram(plan, ["debug", "models"], cwd);
      try {
        await Deno.writeTextFile(join(folder, "codex-models.json"), lockedCatalog(output), { mode: 0o600 });
        catalogFile = join(folder, "codex-models.json");
      } catch {
        log.warn("codex gave no model catalog, so its tools go in a namespace");
      }
    }
    return AppServer.start(plan, cwd, WITHOUT_PLUGINS_AND_HOOKS, catalogFile);
  }

  /** Starts and initializes a process. Without `flags` it loads the owner's plugins and hooks, as in their terminal. */
  static async start(plan: ProgramPlan, cwd: string, flags: string[] = [], catalogFile?: string): Promise<AppServer> {
    const server = new AppServer(startProgram(plan, [...SERVER_ARGS, ...flags], cwd), cwd, catalogFile);
    const clientInfo = { name: "discord-nova", version: VERSION };
    await server.request("initialize", { clientInfo, capabilities: { experimentalApi: true } }).catch((cause) => {
      server.stop();
      throw new AgentError('Codex did not start. Run "codex app-server" in a terminal to see why.', { cause });
    });
    server.#peer.notify("initialized");
    return server;
  }

  /** Whether new conversations should use this process. */
  get acceptsThreads(): boolean {
    return this.isAlive && !this.#isRetired && !this.#isProbing;
  }

  /** Keeps the process running, even if it is retired, until the result is disposed of. */
  hold(): Disposable {
    const holder = { [Symbol.dispose]: () => (this.#holders.delete(holder), this.#stopIfUnused()) };
    this.#holders.add(holder);
    return holder;
  }

  /** Takes no new conversations, and stops the process once those that hold it have ended. */
  retire(): void {
    this.#isRetired = true;
    this.#stopIfUnused();
  }

  #stopIfUnused(): void {
    if (this.#isRetired && this.#holders.size === 0) this.stop();
  }

  /** Stops the process if it does not even answer a request that needs neither a thread nor the network. */
  async stopIfHung(): Promise<void> {
    if (this.#isProbing) return;
    this.#isProbing = true;
    const deadline = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    // An error response also shows that the process is alive.
    await this.#peer.request("thread/loaded/list", { limit: 1 }, deadline).catch(() => deadline.aborted && this.stop());
    this.#isProbing = false;
  }

  /** Sends a request. If it times out, the process is checked for having hung, and is otherwise left running. */
  async request(method: string, params: object, ms: number = REQUEST_TIMEOUT_MS): Promise<unknown> {
    const deadline = AbortSignal.timeout(ms);
    try {
      return await this.#peer.request(method, params, deadline);
    } catch (cause) {
      if (cause instanceof PeerClosedError) throw stoppedError("codex", cause.cause);
      if (!deadline.aborted) throw new AgentError(`Codex refused: ${sanitizeErrorText(messageOf(cause))}`, { cause });
      this.stopIfHung();
      throw new RequestTimeout("Codex did not answer in time. Ask again.", { cause });
    }
  }

  /** Like `request`, and parses the response with `schema`. */
  async requestParsed<Result>(
    method: string,
    params: object,
    schema: z.ZodMiniType<Result>,
    ms?: number,
  ): Promise<Result> {
    return parseResponse(schema, await this.request(method, params, ms), "Codex");
  }

  /** A request that Codex forwards to a connected app. The caller sets the deadline, since an app may well be slow. */
  async requestApp<Result>(
    method: string,
    params: object,
    schema: z.ZodMiniType<Result>,
    signal: AbortSignal,
  ): Promise<Result> {
    using _ = this.hold();
    try {
      return parseResponse(schema, await this.#peer.request(method, params, signal), "Codex");
    } catch (cause) {
      signal.throwIfAborted();
      const why = cause instanceof PeerClosedError
        ? "Codex stopped unexpectedly."
        : sanitizeErrorText(messageOf(cause));
      throw new AgentError(`The app gave no answer: ${why}`, { cause });
    }
  }

  stop(): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.#closeInput();
    this.#peer.end();
    try {
      // SIGKILL would end only the wrapper script. SIGCONT lets a suspended process act on the SIGTERM.
      this.child.kill("SIGTERM");
      if (Deno.build.os !== "windows") this.child.kill("SIGCONT");
    } catch {
      // The process has already exited.
    }
  }
}

import { join } from "node:path";
import type * as z from "zod/mini";
import { fitToPost } from "../../host/fit_to_post.ts";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import type { Log } from "../../host/log.ts";
import { MAX_LINE_LENGTH, Peer, PeerGone } from "../../host/peer.ts";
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

/** Earlier versions ignore a thread's own model catalog, so the model gets a script runner in place of Nova's tools. */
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
  /** Who hears each thread's events. The key "" is for those of any other thread, such as a subagent's. */
  readonly handlers = new Map<string, EventHandler>();
  /** Gives what to tell whoever was waiting for it. */
  readonly ended: Promise<AgentError>;
  /** The same, for a turn. A promise would keep all that had ever waited for it. */
  readonly endSignal: AbortSignal;
  isAlive = true;
  /** As the last answer of the service gave them. */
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
    // An npm install is a script in front of the real program. Either one ending is the end.
    this.ended = Promise.race([link.ended, child.status]).then((cause) => (this.stop(), stoppedError("codex", cause)));
    const ending = new AbortController();
    this.endSignal = ending.signal;
    this.ended.then((error) => ending.abort(error));
  }

  static async startLockedDown(plan: ProgramPlan, folder: string, log: Log): Promise<AppServer> {
    const cwd = await emptyFolder(folder);
    const { output: version } = await runProgram(plan, ["--version"], cwd);
    // One built from source calls itself 0.0.0.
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

  /** Without flags it has the owner's own plugins and hooks, as in their terminal. */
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

  /** Tells one slow request from a hung process, by a request that needs neither a thread nor the network. */
  async stopIfHung(): Promise<void> {
    if (this.#isProbing) return;
    this.#isProbing = true;
    const deadline = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    // A refusal is a sign of life too.
    await this.#peer.request("thread/loaded/list", { limit: 1 }, deadline).catch(() => deadline.aborted && this.stop());
    this.#isProbing = false;
  }

  async request(method: string, params: object, ms: number = REQUEST_TIMEOUT_MS): Promise<unknown> {
    const deadline = AbortSignal.timeout(ms);
    try {
      return await this.#peer.request(method, params, deadline);
    } catch (cause) {
      if (cause instanceof PeerGone) throw stoppedError("codex", cause.cause);
      if (!deadline.aborted) throw new AgentError(`Codex refused: ${fitToPost(messageOf(cause))}`, { cause });
      this.stopIfHung();
      throw new RequestTimeout("Codex did not answer in time. Ask again.", { cause });
    }
  }

  /** The same, when the answer is needed. */
  async requestParsed<Result>(
    method: string,
    params: object,
    schema: z.ZodMiniType<Result>,
    ms?: number,
  ): Promise<Result> {
    return parseResponse(schema, await this.request(method, params, ms), "Codex");
  }

  /** For what Codex passes on to another service, whose slowness is no reason to restart it. */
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
      const why = cause instanceof PeerGone ? "Codex stopped unexpectedly." : fitToPost(messageOf(cause));
      throw new AgentError(`The app gave no answer: ${why}`, { cause });
    }
  }

  stop(): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.#closeInput();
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

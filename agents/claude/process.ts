import { setTimeout as delay } from "node:timers/promises";
import { fitToPost } from "../../host/fit_to_post.ts";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import { readLines } from "../../host/peer.ts";
import { VERSION } from "../../host/version.ts";
import { AgentError } from "../api/errors.ts";
import type { ToolSpec } from "../api/session.ts";
import { NO_OUTPUT, type ToolResult } from "../api/turn.ts";
import { ANSWER_MS, startProgram, stoppedError } from "../driver/program.ts";
import { type Frame, type McpMessage, readFrame } from "./frames.ts";

const SAVE_MS = 1500;
const LAST_WORDS_MS = 500;

const STREAMING = "-p --input-format stream-json --output-format stream-json --verbose --include-partial-messages";
const VARIABLES = {
  // Otherwise a stream that breaks is asked for again whole, and its text comes by another way.
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
};

/** One `claude` process, which is one conversation. Nova's tools are an MCP server inside its control channel. */
export class ClaudeProcess {
  /** Once it has ended, what to tell whoever needs it. */
  stopped?: AgentError;
  /** Hears every other frame, and `undefined` when the process has ended. */
  onFrame?: (frame: Frame | undefined) => void;
  callTool?: (name: string, input: unknown) => Promise<ToolResult>;
  /** Answers a request for permission. The signal says that it has been withdrawn. */
  onPermission?: (request: never, signal: AbortSignal) => Promise<object>;
  readonly ended: Promise<unknown>;
  readonly #asking = new Map<string | undefined, AbortController>();
  readonly #child: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array<ArrayBuffer>>;
  readonly #waiting = new Map<string, PromiseWithResolvers<unknown>>();

  constructor(plan: ProgramPlan, cwd: string, args: string[], private readonly tools: ToolSpec[]) {
    const environment = { ...plan.environment, ...VARIABLES };
    this.#child = startProgram({ ...plan, environment }, [...STREAMING.split(" "), ...args], cwd);
    this.#input = this.#child.stdin.getWriter();
    // A command that it started may hold its output open.
    const lastWords = this.#child.status.then(() => delay(LAST_WORDS_MS));
    this.ended = Promise.race([this.#listen().catch((error) => error), lastWords]).then(
      (cause) => (this.stop(cause), this.#child.status),
    );
  }

  get isAlive(): boolean {
    return !this.stopped;
  }

  write(frame: object): void {
    this.#input.write(new TextEncoder().encode(`${JSON.stringify(frame)}\n`)).catch(() => {});
  }

  /** One that cannot answer in time is stopped. */
  async request(request: { subtype: string } & Record<string, unknown>): Promise<unknown> {
    if (this.stopped) throw this.stopped;
    const [id, answer] = [crypto.randomUUID(), Promise.withResolvers<unknown>()];
    const deadline = setTimeout(() => this.stop(), ANSWER_MS);
    this.#waiting.set(id, answer);
    this.write({ type: "control_request", request_id: id, request });
    try {
      return await answer.promise;
    } finally {
      clearTimeout(deadline);
      this.#waiting.delete(id);
    }
  }

  /** Gives it time to save its session. */
  finish(): void {
    this.#input.close().catch(() => {});
    const deadline = setTimeout(() => this.stop(), SAVE_MS);
    this.ended.then(() => clearTimeout(deadline));
  }

  stop(cause?: unknown): void {
    if (this.stopped) return;
    this.stopped = stoppedError("claude", cause);
    try {
      this.#child.kill("SIGKILL");
    } catch {
      // It has ended already.
    }
    this.#input.close().catch(() => {});
    for (const { reject } of this.#waiting.values()) reject(this.stopped);
    this.onFrame?.(undefined);
  }

  async #listen(): Promise<void> {
    for await (const line of readLines(this.#child.stdout)) {
      const frame = readFrame(line);
      if (frame.type === "control_request") this.#answer(frame);
      else if (frame.type === "control_cancel_request") this.#asking.get(frame.request_id)?.abort();
      else if (frame.type === "control_response") this.#settle(frame);
      else this.onFrame?.(frame);
    }
  }

  #settle({ response: { subtype, request_id = "", response, error = "" } = {} }: Frame): void {
    const waiting = this.#waiting.get(request_id);
    if (subtype === "success") waiting?.resolve(response);
    else waiting?.reject(new AgentError(`Claude Code refused: ${fitToPost(error)}`));
  }

  async #answer({ request_id, request }: Frame): Promise<void> {
    const { subtype, message } = request ?? {};
    const withdrawn = new AbortController();
    this.#asking.set(request_id, withdrawn);
    const response = subtype === "mcp_message" && message
      ? { mcp_response: { jsonrpc: "2.0", id: message.id ?? 0, result: await this.#serve(message) } }
      : subtype === "can_use_tool" && await this.onPermission?.(request as never, withdrawn.signal).catch(() => false);
    this.#asking.delete(request_id);
    const outcome = response
      ? { subtype: "success", response }
      : { subtype: "error", error: "Nova does not handle this" };
    this.write({ type: "control_response", response: { request_id, ...outcome } });
  }

  async #serve({ method, params }: McpMessage): Promise<object> {
    const { protocolVersion, name = "", arguments: input = {} } = params ?? {};
    if (method === "initialize") {
      return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "nova", version: VERSION } };
    }
    if (method === "tools/list") return { tools: this.tools };
    if (method !== "tools/call") return {};
    const { text, pictures = [], failed } = await (this.callTool ?? NO_OUTPUT.callTool)(name, input);
    return {
      isError: failed,
      content: [{ type: "text", text }, ...pictures.map(({ mimeType, data }) => ({ type: "image", mimeType, data }))],
    };
  }
}

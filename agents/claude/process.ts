import { setTimeout as delay } from "node:timers/promises";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import { readLines } from "../../host/peer.ts";
import { sanitizeErrorText } from "../../host/sanitize_error_text.ts";
import { VERSION } from "../../host/version.ts";
import { AgentError } from "../api/errors.ts";
import type { ToolSpec } from "../api/session.ts";
import { NO_OUTPUT, type ToolResult } from "../api/turn.ts";
import { REQUEST_TIMEOUT_MS, startProgram, stoppedError } from "../driver/program.ts";
import { type Frame, type McpMessage, readFrame } from "./frames.ts";

const SAVE_TIMEOUT_MS = 1500;
const OUTPUT_DRAIN_MS = 500;

const STREAMING_FLAGS =
  "-p --input-format stream-json --output-format stream-json --verbose --include-partial-messages";
const VARIABLES = {
  // Without this, Claude Code retries a broken stream as a plain request, whose text does not arrive as deltas.
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
};

/**
 * One `claude` process, which holds one conversation. The caller's tools are served to it as an MCP server, through
 * control messages on its stdin and stdout.
 */
export class ClaudeProcess {
  /** Set once the process has stopped: the error for anyone who still needs it. */
  stopError?: AgentError;
  /** Receives every frame that is not a control message, and `undefined` when the process has stopped. */
  onFrame?: (frame: Frame | undefined) => void;
  callTool?: (name: string, input: unknown) => Promise<ToolResult>;
  /** Answers a request for permission. The signal aborts if Claude Code withdraws the request. */
  onPermission?: (request: never, signal: AbortSignal) => Promise<object>;
  readonly ended: Promise<unknown>;
  readonly #incomingRequests = new Map<string | undefined, AbortController>();
  readonly #child: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array<ArrayBuffer>>;
  readonly #pendingRequests = new Map<string, PromiseWithResolvers<unknown>>();

  constructor(plan: ProgramPlan, cwd: string, args: string[], private readonly tools: ToolSpec[]) {
    const environment = { ...plan.environment, ...VARIABLES };
    this.#child = startProgram({ ...plan, environment }, [...STREAMING_FLAGS.split(" "), ...args], cwd);
    this.#input = this.#child.stdin.getWriter();
    // A command that Claude Code started may keep stdout open, so after the exit wait only briefly for the last output.
    const drained = this.#child.status.then(() => delay(OUTPUT_DRAIN_MS));
    this.ended = Promise.race([this.#readFrames().catch((error) => error), drained]).then(
      (cause) => (this.stop(cause), this.#child.status),
    );
  }

  get isAlive(): boolean {
    return !this.stopError;
  }

  write(frame: object): void {
    this.#input.write(new TextEncoder().encode(`${JSON.stringify(frame)}\n`)).catch(() => {});
  }

  /** Sends a control request, and stops the process if no response comes in time. */
  async request(request: { subtype: string } & Record<string, unknown>): Promise<unknown> {
    if (this.stopError) throw this.stopError;
    const [id, answer] = [crypto.randomUUID(), Promise.withResolvers<unknown>()];
    const deadline = setTimeout(() => this.stop(), REQUEST_TIMEOUT_MS);
    this.#pendingRequests.set(id, answer);
    this.write({ type: "control_request", request_id: id, request });
    try {
      return await answer.promise;
    } finally {
      clearTimeout(deadline);
      this.#pendingRequests.delete(id);
    }
  }

  /** Closes stdin, so that Claude Code saves its session and exits. It is killed if that takes too long. */
  closeGracefully(): void {
    this.#input.close().catch(() => {});
    const deadline = setTimeout(() => this.stop(), SAVE_TIMEOUT_MS);
    this.ended.then(() => clearTimeout(deadline));
  }

  stop(cause?: unknown): void {
    if (this.stopError) return;
    this.stopError = stoppedError("claude", cause);
    try {
      this.#child.kill("SIGKILL");
    } catch {
      // The process has already exited.
    }
    this.#input.close().catch(() => {});
    for (const { reject } of this.#pendingRequests.values()) reject(this.stopError);
    this.onFrame?.(undefined);
  }

  async #readFrames(): Promise<void> {
    for await (const line of readLines(this.#child.stdout)) {
      const frame = readFrame(line);
      if (frame.type === "control_request") this.#handleRequest(frame);
      else if (frame.type === "control_cancel_request") this.#incomingRequests.get(frame.request_id)?.abort();
      else if (frame.type === "control_response") this.#handleResponse(frame);
      else this.onFrame?.(frame);
    }
  }

  #handleResponse({ response: { subtype, request_id = "", response, error = "" } = {} }: Frame): void {
    const waiting = this.#pendingRequests.get(request_id);
    if (subtype === "success") waiting?.resolve(response);
    else waiting?.reject(new AgentError(`Claude Code refused: ${sanitizeErrorText(error)}`));
  }

  async #handleRequest({ request_id, request }: Frame): Promise<void> {
    const { subtype, message } = request ?? {};
    const withdrawn = new AbortController();
    this.#incomingRequests.set(request_id, withdrawn);
    const response = subtype === "mcp_message" && message
      ? { mcp_response: { jsonrpc: "2.0", id: message.id ?? 0, result: await this.#handleMcpMessage(message) } }
      : subtype === "can_use_tool" && await this.onPermission?.(request as never, withdrawn.signal).catch(() => false);
    this.#incomingRequests.delete(request_id);
    const outcome = response
      ? { subtype: "success", response }
      : { subtype: "error", error: "Nova does not handle this" };
    this.write({ type: "control_response", response: { request_id, ...outcome } });
  }

  async #handleMcpMessage({ method, params }: McpMessage): Promise<object> {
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

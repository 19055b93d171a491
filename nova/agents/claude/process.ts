import { setTimeout as delay } from "node:timers/promises";
import type { ProgramPlan } from "../../../host/listener/agent_plan.ts";
import { readLines } from "../../../host/peer.ts";
import { VERSION } from "../../../host/version.ts";
import { AgentError, fitToPost, type ToolResult, type ToolSpec } from "../agent.ts";

const ANSWER_MS = 15_000;
const SAVE_MS = 1500;
const LAST_WORDS_MS = 500;
export const CLAUDE_STOPPED = "Claude Code stopped unexpectedly. Ask again, and I will restart it.";

const STREAMING = "-p --input-format stream-json --output-format stream-json --verbose --include-partial-messages";

/** The fields that we read, of every frame at once. */
export interface Frame {
  type: string;
  subtype?: string;
  request_id?: string;
  /** Set in a subagent's frames. */
  parent_tool_use_id?: string | null;
  errors?: string[];
  request?: { subtype: string; message?: { id?: number; method: string; params?: McpParams } };
  response?: { subtype: string; request_id: string; response?: unknown; error?: string };
  event?: { type: string; delta?: { type?: string; text?: string } };
  message?: { content?: Block[] };
  rate_limit_info?: { status: string; resetsAt?: number };
  error?: string;
  is_error?: boolean;
  result?: string;
  api_error_status?: number | null;
  usage?: { input_tokens?: number; cache_read_input_tokens?: number; output_tokens?: number };
}

interface Block {
  type: string;
  id?: string;
  name?: string;
  input?: Record<string, unknown>;
  tool_use_id?: string;
  is_error?: boolean;
}

interface McpParams {
  protocolVersion?: string;
  name?: string;
  arguments?: unknown;
}

export function runClaude(plan: ProgramPlan, args: string[], options: Deno.CommandOptions): Deno.ChildProcess {
  // Otherwise a stream that breaks is asked for again whole, and its text comes by another way.
  const env = {
    ...plan.environment,
    CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: "1",
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  };
  try {
    return new Deno.Command(plan.command, { args, clearEnv: true, env, stdout: "piped", stderr: "null", ...options })
      .spawn();
  } catch (cause) {
    throw new AgentError("Claude Code is missing, or cannot be run. Install it again, or correct agent.command.", {
      cause,
    });
  }
}

/** One `claude` process, which is one conversation. Nova's tools are an MCP server inside its control channel. */
export class ClaudeProcess {
  isAlive = true;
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
    this.#child = runClaude(plan, [...STREAMING.split(" "), ...args], { cwd, stdin: "piped" });
    this.#input = this.#child.stdin.getWriter();
    // A command that it started may hold its output open.
    const lastWords = this.#child.status.then(() => delay(LAST_WORDS_MS));
    this.ended = Promise.race([this.#listen().catch(() => {}), lastWords]).then(
      () => (this.stop(), this.#child.status),
    );
  }

  write(frame: object): void {
    this.#input.write(new TextEncoder().encode(`${JSON.stringify(frame)}\n`)).catch(() => {});
  }

  /** One that cannot answer in time is stopped. */
  async request<Result>(request: { subtype: string } & Record<string, unknown>): Promise<Result> {
    if (!this.isAlive) throw new AgentError(CLAUDE_STOPPED);
    const [id, answer] = [crypto.randomUUID(), Promise.withResolvers<unknown>()];
    const deadline = setTimeout(() => this.stop(), ANSWER_MS);
    this.#waiting.set(id, answer);
    this.write({ type: "control_request", request_id: id, request });
    try {
      return await answer.promise as Result;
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

  stop(): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    try {
      this.#child.kill("SIGKILL");
    } catch {
      // It has ended already.
    }
    this.#input.close().catch(() => {});
    for (const { reject } of this.#waiting.values()) reject(new AgentError(CLAUDE_STOPPED));
    this.onFrame?.(undefined);
  }

  async #listen(): Promise<void> {
    for await (const line of readLines(this.#child.stdout)) {
      const frame: Frame = line.startsWith("{") ? JSON.parse(line) : { type: "noise" };
      const { response } = frame;
      if (frame.type === "control_request") this.#answer(frame);
      else if (frame.type === "control_cancel_request") this.#asking.get(frame.request_id)?.abort();
      else if (frame.type !== "control_response" || !response) this.onFrame?.(frame);
      else if (response.subtype === "success") this.#waiting.get(response.request_id)?.resolve(response.response);
      else {this.#waiting.get(response.request_id)?.reject(
          new AgentError(`Claude Code refused: ${fitToPost(`${response.error}`)}`),
        );}
    }
  }

  async #answer({ request_id, request }: Frame): Promise<void> {
    const { subtype, message } = request ?? {};
    const withdrawn = new AbortController();
    this.#asking.set(request_id, withdrawn);
    const response = subtype === "mcp_message" && message
      ? {
        mcp_response: {
          jsonrpc: "2.0",
          id: message.id ?? 0,
          result: await this.#serve(message.method, message.params),
        },
      }
      : subtype === "can_use_tool" && await this.onPermission?.(request as never, withdrawn.signal).catch(() => false);
    this.#asking.delete(request_id);
    const outcome = response
      ? { subtype: "success", response }
      : { subtype: "error", error: "Nova does not handle this" };
    this.write({ type: "control_response", response: { request_id, ...outcome } });
  }

  async #serve(method: string, { protocolVersion, name = "", arguments: input = {} }: McpParams = {}): Promise<object> {
    if (method === "initialize") {
      return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "nova", version: VERSION } };
    }
    if (method === "tools/list") return { tools: this.tools };
    if (method !== "tools/call") return {};
    const { text, pictures = [], failed } = await this.callTool?.(name, input) ??
      { text: "The turn is over.", failed: true };
    return {
      isError: failed,
      content: [{ type: "text", text }, ...pictures.map(({ mimeType, data }) => ({ type: "image", mimeType, data }))],
    };
  }
}

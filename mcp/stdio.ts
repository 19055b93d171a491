// The SDK declares its types under names without ".js", where Deno does not look by itself.
// @ts-types="@modelcontextprotocol/sdk/shared/stdio"
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
// @ts-types="@modelcontextprotocol/sdk/shared/transport"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { Buffer } from "node:buffer";

/** A script may pipe in its requests and close the pipe at once. Their answers get this long. */
const LAST_ANSWERS_MS = 1000;

/**
 * MCP on standard input and output. The SDK's own transport does not notice that its client has gone,
 * and loading the Node streams that it needs takes a tenth of our start-up.
 */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;

  readonly #output = Deno.stdout.writable.getWriter();
  readonly #unanswered = new Set<unknown>();
  #inputEnded = false;

  start(): Promise<void> {
    this.#listen().catch((error) => this.onerror?.(error)).finally(() => {
      this.#inputEnded = true;
      setTimeout(() => this.close(), this.#unanswered.size > 0 ? LAST_ANSWERS_MS : 0);
    });
    return Promise.resolve();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.#output.write(new TextEncoder().encode(serializeMessage(message))).catch(() => this.close());
    if ("id" in message && !("method" in message)) this.#unanswered.delete(message.id);
    if (this.#inputEnded && this.#unanswered.size === 0) await this.close();
  }

  close(): Promise<void> {
    return Promise.resolve(this.onclose?.());
  }

  async #listen(): Promise<void> {
    const lines = new ReadBuffer();
    for await (const chunk of Deno.stdin.readable) {
      lines.append(Buffer.from(chunk));
      while (this.#deliverNext(lines));
    }
  }

  #deliverNext(lines: ReadBuffer): boolean {
    try {
      const message = lines.readMessage();
      if (!message) return false;
      if ("id" in message && "method" in message) this.#unanswered.add(message.id);
      this.onmessage?.(message);
    } catch (cause) {
      this.onerror?.(new SyntaxError("A line was not an MCP message", { cause }));
    }
    return true;
  }
}

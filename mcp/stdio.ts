// @ts-types="@modelcontextprotocol/sdk/shared/transport"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { concat } from "../host/bytes.ts";
import { MAX_REQUEST_BYTES, TOO_LARGE } from "./handlers.ts";
import { ErrorCode, parseMessage, requestIdsIn } from "./json_rpc.ts";

/**
 * How long to wait for pending answers after input ends. A script may pipe in its requests and close the pipe at once.
 */
const LAST_ANSWERS_MS = 1000;
/** How much of each end of an oversized request is kept, to find its ID. Clients write the ID first or last. */
const END_BYTES = 256;
const CHUNK_BYTES = 64 * 1024;
const INVALID =
  "This is not a valid request. Send one JSON-RPC 2.0 request on each line, with its params as an object.";
const ID_AT_AN_END =
  /^\s*\{(?:\s*"\w+":\s*"[^"]*",)*\s*"id":\s*(\d+|"[\w-]*")|"id":\s*(\d+|"[\w-]*")(?:,\s*"\w+":\s*"[^"]*")*\s*\}\s*$/;

/**
 * MCP on standard input and output. The SDK's own transport does not notice that its client has gone. This one uses no
 * streams, since loading Node's takes a tenth of our start-up, and the web's a twentieth.
 */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;

  #lastWrite = Promise.resolve();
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
    const line = new TextEncoder().encode(`${JSON.stringify(message)}\n`);
    await (this.#lastWrite = this.#lastWrite.then(() => writeAll(line)).catch(() => this.close()));
    if ("id" in message && !("method" in message)) this.#unanswered.delete(message.id);
    if (this.#inputEnded && this.#unanswered.size === 0) await this.close();
  }

  close(): Promise<void> {
    return Promise.resolve(this.onclose?.());
  }

  async #listen(): Promise<void> {
    let pieces: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of readChunks()) {
      for (let start = 0; start < chunk.length;) {
        const end = chunk.indexOf(0x0a, start) + 1 || chunk.length;
        pieces.push(chunk.subarray(start, end));
        size += end - start;
        start = end;
        const isTooLarge = size > MAX_REQUEST_BYTES;
        if (isTooLarge) pieces = endsOf(concat(pieces));
        if (chunk[end - 1] !== 0x0a) continue;
        const line = new TextDecoder().decode(concat(pieces));
        [pieces, size] = [[], 0];
        if (isTooLarge) this.#refuseOversized(line);
        else this.#deliver(line);
      }
    }
  }

  #deliver(line: string): void {
    try {
      const message = parseMessage(line);
      if ("id" in message) this.#unanswered.add(message.id);
      this.onmessage?.(message);
    } catch (cause) {
      this.onerror?.(new SyntaxError("A line was not an MCP message", { cause }));
      for (const id of requestIdsIn(line)) this.#refuse(id, INVALID);
    }
  }

  #refuseOversized(ends: string): void {
    this.onerror?.(new RangeError(TOO_LARGE));
    const written = ID_AT_AN_END.exec(ends)?.slice(1).find(Boolean);
    if (written) this.#refuse(written.startsWith('"') ? written.slice(1, -1) : Number(written), TOO_LARGE);
  }

  #refuse(id: string | number, message: string): void {
    this.#unanswered.add(id);
    this.send({ jsonrpc: "2.0", id, error: { code: ErrorCode.InvalidRequest, message } });
  }
}

async function* readChunks(): AsyncGenerator<Uint8Array> {
  const buffer = new Uint8Array(CHUNK_BYTES);
  for (let count; (count = await Deno.stdin.read(buffer)) !== null;) yield buffer.slice(0, count);
}

async function writeAll(bytes: Uint8Array): Promise<void> {
  for (let written = 0; written < bytes.length;) written += await Deno.stdout.write(bytes.subarray(written));
}

function endsOf(bytes: Uint8Array): Uint8Array[] {
  return [Uint8Array.from(bytes.subarray(0, END_BYTES)), Uint8Array.from(bytes.subarray(-END_BYTES))];
}

import { messageOf, UserError } from "./user_error.ts";

/** The longest real line is Codex's echo of a tool's ten largest pictures, at 47 MiB. */
export const MAX_LINE_LENGTH = 64 * 2 ** 20;

interface Frame {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; code?: number };
}

/**
 * Handles a request or a notification. `params` is `never` so that each handler can declare the type that it expects.
 */
export type RpcHandler = (method: string, params: never) => unknown;

/** The connection closed before a request was answered. */
export class PeerClosedError extends Error {
  override name = "PeerClosedError";
}

export class LineTooLongError extends RangeError {
  override name = "LineTooLongError";
}

/**
 * One end of a JSON-RPC connection with one message per line, as the supervisor, the listener and Codex speak it.
 * Either end may send requests.
 */
export class Peer {
  readonly #waiting = new Map<unknown, PromiseWithResolvers<unknown>>();
  #lastId = 0;
  #gone?: PeerClosedError;

  constructor(private readonly send: (line: string) => void, private readonly handle: RpcHandler = () => {}) {}

  /**
   * Connects a peer to two streams. `ended` resolves when the other side closes, or to the error that stopped the
   * reading.
   */
  static over(
    readable: ReadableStream<Uint8Array<ArrayBuffer>>,
    writable: WritableStream<Uint8Array<ArrayBuffer>>,
    handle?: RpcHandler,
    maxLineLength?: number,
    skipsLongLine?: () => boolean,
  ): { peer: Peer; ended: Promise<unknown>; hangUp(): void } {
    const writer = writable.getWriter();
    const peer = new Peer((line) => writer.write(new TextEncoder().encode(`${line}\n`)).catch(() => {}), handle);
    const listen = async (): Promise<void> => {
      for await (const line of readLines(readable, maxLineLength, skipsLongLine)) peer.receive(line);
    };
    const ended = listen().catch((error) => error).then((cause) => (peer.end(cause), cause));
    return { peer, ended, hangUp: () => void writer.close().catch(() => {}) };
  }

  async request<Result>(method: string, params: unknown = {}, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    if (this.#gone) throw this.#gone;
    const id = ++this.#lastId;
    const answer = Promise.withResolvers<unknown>();
    const giveUp = (): void => answer.reject(signal?.reason);
    signal?.addEventListener("abort", giveUp);
    this.#waiting.set(id, answer);
    this.#write({ id, method, params });
    try {
      return await answer.promise as Result;
    } finally {
      this.#waiting.delete(id);
      signal?.removeEventListener("abort", giveUp);
    }
  }

  notify(method: string, params: unknown = {}): void {
    this.#write({ method, params });
  }

  /** Handles one incoming line. Lines that are not JSON-RPC are ignored, since programs print banners. */
  receive(line: string): void {
    const { id, method, params, result, error }: Frame = Object(parseJson(line));
    const waiting = this.#waiting.get(id);
    if (typeof method === "string") this.#answer(id, method, params);
    else if (error) waiting?.reject(new UserError(typeof error.message === "string" ? error.message : "No reason."));
    else if (result !== undefined) waiting?.resolve(result);
  }

  end(cause?: unknown): void {
    this.#gone ??= new PeerClosedError(undefined, { cause });
    for (const { reject } of this.#waiting.values()) reject(this.#gone);
  }

  async #answer(id: Frame["id"], method: string, params: unknown): Promise<void> {
    try {
      const result = await this.handle(method, params as never);
      if (id !== undefined) this.#write({ id, result: result ?? null });
    } catch (error) {
      if (id !== undefined) this.#write({ id, error: { code: -32_000, message: messageOf(error) } });
    }
  }

  #write(frame: Frame): void {
    this.send(JSON.stringify(frame));
  }
}

/** Parses JSON. Returns undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * Decodes a UTF-8 stream. Without `ignoreBOM`, Deno's decoder also drops a U+FEFF in mid-text, depending on where a
 * chunk ends.
 */
function textOf(bytes: ReadableStream<Uint8Array<ArrayBuffer>>): ReadableStream<string> {
  return bytes.pipeThrough(new TextDecoderStream("utf-8", { ignoreBOM: true }));
}

/**
 * Yields a stream's lines. Text after the last line break is dropped, since its writer was cut off. A line longer than
 * `maxLength` throws, unless `skipsLongLine` says to drop it and read on.
 */
export async function* readLines(
  bytes: ReadableStream<Uint8Array<ArrayBuffer>>,
  maxLength: number = MAX_LINE_LENGTH,
  skipsLongLine?: () => boolean,
): AsyncGenerator<string> {
  // Undefined while a long line is being skipped.
  let line: string | undefined = "";
  for await (const text of textOf(bytes)) {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) {
        if (line !== undefined) yield line;
        line = "";
      }
      if (line === undefined || (line += piece).length <= maxLength) continue;
      if (!skipsLongLine?.()) throw new LineTooLongError(`A line is longer than ${maxLength} characters`);
      line = undefined;
    }
  }
}

import { messageOf, UserError } from "./user_error.ts";

interface Frame {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; code?: number };
}

/** Answers a request, or takes a notification. Each side of a link knows what the other's methods carry. */
export type Handler = (method: string, params: never) => unknown;

/** The link ended before an answer came. */
export class PeerGone extends Error {
  override name = "PeerGone";
}

/** One end of JSON-RPC in lines, as spoken to the supervisor, to the listener and to Codex. Either end may ask. */
export class Peer {
  readonly #waiting = new Map<unknown, PromiseWithResolvers<unknown>>();
  #lastId = 0;
  #gone = false;

  constructor(private readonly send: (line: string) => void, private readonly handle: Handler = () => {}) {}

  /** Talks over two streams. `ended` comes when the other side has closed its end. */
  static over(
    readable: ReadableStream<Uint8Array<ArrayBuffer>>,
    writable: WritableStream<Uint8Array<ArrayBuffer>>,
    handle?: Handler,
    maxLineLength?: number,
  ): { peer: Peer; ended: Promise<void>; hangUp(): void } {
    const writer = writable.getWriter();
    const peer = new Peer((line) => writer.write(new TextEncoder().encode(`${line}\n`)).catch(() => {}), handle);
    const listen = async (): Promise<void> => {
      for await (const line of readLines(readable, maxLineLength)) peer.receive(line);
    };
    const ended = listen().catch(() => {}).finally(() => peer.end());
    return { peer, ended, hangUp: () => void writer.close().catch(() => {}) };
  }

  async request<Result>(method: string, params: unknown = {}, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    if (this.#gone) throw new PeerGone();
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

  /** A line that is no frame is passed over: programs print banners. */
  receive(line: string): void {
    const { id, method, params, result, error } = parseFrame(line);
    if (method) this.#answer(id, method, params);
    else if (error) this.#waiting.get(id)?.reject(new UserError(error.message));
    else this.#waiting.get(id)?.resolve(result);
  }

  end(): void {
    this.#gone = true;
    for (const { reject } of this.#waiting.values()) reject(new PeerGone());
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

function parseFrame(line: string): Frame {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

export async function* readLines(
  bytes: ReadableStream<Uint8Array<ArrayBuffer>>,
  maxLength: number = 64 * 2 ** 20,
): AsyncGenerator<string> {
  let unfinished = "";
  for await (const text of bytes.pipeThrough(new TextDecoderStream())) {
    const [first = "", ...others] = text.split("\n");
    const lines = [unfinished + first, ...others];
    unfinished = lines.pop() ?? "";
    yield* lines;
    if (unfinished.length > maxLength) throw new RangeError("A line is too long");
  }
}

import { aborting } from "../../../gateway/rest/wait.ts";
import * as z from "zod/mini";
import {
  AgentError,
  CONTEXT_FULL,
  dataUrlOf,
  DEAF,
  fitToPost,
  INTERRUPT_MS,
  QuotaError,
  type Thread,
  type ToolResult,
  type Turn,
  type Usage,
  type UsageWindow,
} from "../agent.ts";
import type { AppServer } from "./app_server.ts";
import type { Event, Hear } from "./events.ts";
import { withoutSkillCalls } from "./lockdown.ts";

const RETRYING_MS = 20_000;

export const SIGNED_OUT = 'Codex is signed out. Run "codex login" on the machine where Nova runs.';

/** The answer to `thread/start` and `thread/resume`. */
export const startedSchema = z.object({
  thread: z.object({ id: z.string() }),
  instructionSources: z.nullish(z.array(z.unknown())),
});

type TurnError = NonNullable<Event["turn"]>["error"];

interface Listener extends Omit<Turn, "prompt" | "pictures"> {
  /** It hears each event first. */
  hear?: Hear;
}

export class CodexThread implements Thread {
  constructor(
    private readonly server: AppServer,
    private readonly threadId: string,
    private readonly effort?: string,
  ) {}

  get isAlive(): boolean {
    return this.server.isAlive;
  }

  answer(turn: Turn): Promise<Usage> {
    const images = turn.pictures.map((picture) => ({ type: "image", url: dataUrlOf(picture) }));
    const input = [{ type: "text", text: withoutSkillCalls(turn.prompt) }, ...images];
    return this.run("turn/start", { effort: this.effort, input }, turn);
  }

  /** It runs as a turn of its own, with no text. */
  async compact(signal: AbortSignal): Promise<void> {
    await this.run("thread/compact/start", {}, { ...DEAF, signal });
  }

  close(): void {
    this.server.request("thread/unsubscribe", { threadId: this.threadId }).catch(() => {});
  }

  /** Returns only when Codex has ended the turn, or has itself been ended, so that the next turn starts clean. */
  async run(method: string, params: object, turn: Listener): Promise<Usage> {
    const { server, threadId } = this;
    turn.signal.throwIfAborted();
    const { promise: completed, resolve, reject } = Promise.withResolvers<Usage>();
    const started = Promise.withResolvers<string>();
    const givenUp = new AbortController();
    const signal = AbortSignal.any([turn.signal, givenUp.signal]);
    const events = new TurnEvents(turn, resolve, (error) => {
      const failure = explain(error, server.windows);
      if (failure.message === SIGNED_OUT) server.stop();
      reject(failure);
    }, () => givenUp.abort(new AgentError("Codex cannot reach its service. Check the network.")));
    server.threads.set(
      threadId,
      (method, event) =>
        method === "turn/started"
          ? started.resolve(event.turn?.id ?? "")
          : turn.hear?.(method, event) ?? events.handle(method, event),
    );

    server.request(method, { threadId, ...params }).catch(reject);
    let deadline: ReturnType<typeof setTimeout> | undefined;
    const interrupt = (): void => {
      deadline = setTimeout(() => (server.stop(), reject(signal.reason)), INTERRUPT_MS);
      started.promise.then((turnId) => server.request("turn/interrupt", { threadId, turnId })).catch(() => {});
    };
    signal.addEventListener("abort", interrupt);
    try {
      return await aborting(completed, server.gone).finally(() => signal.throwIfAborted());
    } finally {
      clearTimeout(deadline);
      events.settle();
      signal.removeEventListener("abort", interrupt);
      server.threads.delete(threadId);
    }
  }
}

class TurnEvents {
  /** How much of each message has been passed on. Commentary is not in here. */
  readonly #streamed = new Map<string, number>();
  #commentary = "";
  #isMidText = false;
  #giveUp?: ReturnType<typeof setTimeout>;
  #usage: Usage = {};

  constructor(
    private readonly turn: Listener,
    private readonly done: (usage: Usage) => void,
    private readonly failed: (error: TurnError) => void,
    private readonly unreachable: () => void,
  ) {}

  settle(): void {
    clearTimeout(this.#giveUp);
    this.#giveUp = undefined;
  }

  handle(method: string, { item, itemId = "", delta = "", tool = "", tokenUsage, turn, ...event }: Event): unknown {
    const streamed = this.#streamed.get(item?.id ?? itemId);
    if (/^(item|turn)\//.test(method)) this.settle();
    switch (method) {
      case "item/tool/call":
        return this.turn.callTool(tool, event.arguments).then(toReply);
      case "item/started":
        if (item?.type !== "agentMessage") return;
        // When its stream drops, Codex asks again, and the message that it was in never completes.
        if (this.#isMidText) this.turn.onTextLost();
        this.#isMidText = item.phase !== "commentary";
        if (this.#isMidText) this.#streamed.set(item.id ?? "", 0);
        return;
      case "error":
        // Codex would go on trying a service that it cannot reach for ever.
        return void (this.#giveUp ??= setTimeout(this.unreachable, RETRYING_MS));
      case "item/agentMessage/delta":
        if (streamed === undefined) return;
        this.#streamed.set(itemId, streamed + delta.length);
        return this.turn.onText(delta);
      case "item/completed":
        if (item?.type === "webSearch") return this.turn.onWebSearch(item.query ?? "");
        if (item?.type === "contextCompaction") return this.turn.onForget?.();
        if (item?.type !== "agentMessage") return;
        if (streamed === undefined && item.phase === "commentary") this.#commentary = item.text ?? "";
        else this.#finish((item.text ?? "").slice(streamed));
        return;
      case "thread/tokenUsage/updated":
        return void (this.#usage = { ...tokenUsage?.last });
      case "turn/completed":
        if (turn?.status !== "completed") return this.failed(turn?.error);
        // Commentary is the model thinking aloud, unless it was all that it had to say.
        if (!this.#streamed.values().some((length) => length > 0) && this.#commentary) this.#finish(this.#commentary);
        return this.done(this.#usage);
      default:
        throw new Error("Nova does not handle this");
    }
  }

  #finish(rest: string): void {
    this.#isMidText = false;
    if (rest) this.#streamed.set("", rest.length);
    this.turn.onText(rest);
    this.turn.onTextEnd();
  }
}

function toReply({ text, pictures = [], failed }: ToolResult): object {
  const images = pictures.map((picture) => ({ type: "inputImage", imageUrl: dataUrlOf(picture) }));
  return { success: !failed, contentItems: [{ type: "inputText", text }, ...images] };
}

function explain(error: TurnError, windows: UsageWindow[]): AgentError {
  const kind = JSON.stringify(error?.codexErrorInfo ?? "");
  if (/usageLimitExceeded|\b429\b/.test(kind)) {
    const resets = windows.flatMap(({ usedPercent, resetsAt = 0 }) =>
      usedPercent >= 100 && resetsAt > Date.now() ? [resetsAt] : []
    );
    return new QuotaError(resets.length > 0 ? Math.max(...resets) : undefined);
  }
  if (/contextWindowExceeded/.test(kind)) return new AgentError(CONTEXT_FULL);
  if (/unauthorized|\b401\b/.test(kind)) return new AgentError(SIGNED_OUT);
  const hint = /environment variable/i.test(error?.message ?? "") ? " Name it as agent.apiKeyEnv in nova.json." : "";
  return new AgentError(`Codex could not answer${error?.message ? `: ${fitToPost(error.message)}` : "."}${hint}`);
}

import { aborting } from "../../host/wait.ts";
import * as z from "zod/mini";
import { fitToPost } from "../../host/fit_to_post.ts";
import {
  AgentError,
  type AgentSession,
  type AgentTurn,
  ContentError,
  CONTEXT_FULL,
  dataUrlOf,
  INTERRUPT_MS,
  NO_OUTPUT,
  OUTPUT_LIMIT,
  QuotaError,
  RejectedError,
  type TokenUsage,
  type UsageWindow,
  withWords,
} from "../api/agent.ts";
import { Rejections } from "../driver/rejections.ts";
import { StallTimer } from "../driver/stall_timer.ts";
import { type AppServer, RequestTimeout } from "./app_server.ts";
import type { Hear } from "./events.ts";
import { escapeSkillMentions } from "./lockdown.ts";
import { type Listener, type TurnError, TurnEvents, UsageCounter } from "./turn_events.ts";

const LOG_IN = 'Run "codex login" on the machine where Nova runs.';
export const SIGNED_OUT = `Codex is signed out. ${LOG_IN}`;

/** The answer to `thread/start` and `thread/resume`. */
export const startedSchema = z.object({
  thread: z.object({ id: z.string() }),
  instructionSources: z.nullish(z.array(z.unknown())),
});

interface RunListener extends Listener {
  /** It hears each event first. */
  hear?: Hear;
}

export class CodexSession implements AgentSession {
  readonly #rejections = new Rejections();
  readonly #usage = new UsageCounter();
  readonly #hold: Disposable;
  #isAbandoned = false;

  constructor(
    private readonly server: AppServer,
    private readonly threadId: string,
    private readonly effort?: string,
  ) {
    this.#hold = server.hold();
  }

  get isAlive(): boolean {
    return this.server.isAlive && !this.#isAbandoned && !this.#rejections.isStuck;
  }

  answer(turn: AgentTurn): Promise<TokenUsage> {
    const images = turn.pictures.map((picture) => ({ type: "image", url: dataUrlOf(picture) }));
    const input = [{ type: "text", text: escapeSkillMentions(turn.prompt) }, ...images];
    return this.#rejections.count(this.run("turn/start", { effort: this.effort, input }, turn));
  }

  /** It runs as a turn of its own, with no text. */
  async compact(signal: AbortSignal): Promise<void> {
    await this.run("thread/compact/start", {}, { ...NO_OUTPUT, signal });
  }

  close(): void {
    this.server.request("thread/unsubscribe", { threadId: this.threadId }).catch(() => {});
    this.server.threads.delete(this.threadId);
    this.#abandon();
  }

  /** Takes no more turns, and lets go of the process. */
  #abandon(): void {
    this.#isAbandoned = true;
    this.#hold[Symbol.dispose]();
  }

  /** Returns only when Codex has ended the turn, or the thread has been abandoned, so that the next turn starts clean. */
  async run(method: string, params: object, turn: RunListener): Promise<TokenUsage> {
    const { server, threadId } = this;
    turn.signal.throwIfAborted();
    const { promise: completed, resolve, reject } = Promise.withResolvers<TokenUsage>();
    const started = Promise.withResolvers<string>();
    const givenUp = new AbortController();
    const stall = new StallTimer(turn.budgetMs);
    const signal = AbortSignal.any([turn.signal, givenUp.signal, stall.signal]);
    const events = new TurnEvents(turn, this.#usage, stall, resolve, (error) => {
      const failure = explain(error, server.windows);
      reject(failure);
      if (!failure.message.endsWith(LOG_IN)) return;
      // Only a new process reads a new login.
      server.retire();
      this.#abandon();
    }, () => givenUp.abort(new AgentError("Codex cannot reach its service. Check the network.")));
    server.threads.set(threadId, (method, event) => {
      // Even an abandoned turn may yet start, and must then be interrupted.
      if (method === "turn/started") return started.resolve(event.turn?.id ?? "");
      if (this.#isAbandoned) throw new Error("This turn has been stopped");
      return turn.hear?.(method, event) ?? events.handle(method, event);
    });

    server.request(method, { threadId, ...params })
      .catch((error) => error instanceof RequestTimeout ? givenUp.abort(error) : reject(error));
    let deadline: ReturnType<typeof setTimeout> | undefined;
    const interrupt = (): void => {
      deadline = setTimeout(() => (reject(signal.reason), this.#abandon(), server.stopIfHung()), INTERRUPT_MS);
      started.promise.then((turnId) => server.request("turn/interrupt", { threadId, turnId })).catch(() => {});
    };
    signal.addEventListener("abort", interrupt);
    try {
      return await aborting(completed, server.gone).finally(() => signal.throwIfAborted());
    } finally {
      clearTimeout(deadline);
      events.settle();
      signal.removeEventListener("abort", interrupt);
      if (!this.#isAbandoned) server.threads.delete(threadId);
    }
  }
}

export function explain(error: TurnError, windows: UsageWindow[]): AgentError {
  const kind = JSON.stringify(error?.codexErrorInfo ?? "");
  const words = error?.message ?? "";
  if (/usageLimitExceeded|\b429\b/.test(kind)) {
    const resets = windows.flatMap(({ usedPercent, resetsAt = 0 }) =>
      usedPercent >= 100 && resetsAt > Date.now() ? [resetsAt] : []
    );
    const liftsAt = resets.length > 0 ? Math.max(...resets) : undefined;
    return new QuotaError(liftsAt, liftsAt ? undefined : withWords("The model's usage limit has been reached", words));
  }
  if (/contextWindowExceeded/.test(kind)) return new ContentError(`${CONTEXT_FULL}. Ask for less.`);
  if (/max_output_tokens/.test(words)) return new AgentError(OUTPUT_LIMIT);
  if (/unauthorized|\b401\b/.test(kind)) {
    return new AgentError(`${withWords("Codex is signed out, or its key was refused", words)} ${LOG_IN}`);
  }
  const hint = /environment variable/i.test(words) ? " Name it as agent.apiKeyEnv in nova.json." : "";
  const isAboutContent = /policy/i.test(kind) || /invalid_prompt/.test(words);
  const isRejected = /badRequest/i.test(kind) || /invalid_request_error/.test(words);
  return new (isAboutContent ? ContentError : isRejected ? RejectedError : AgentError)(
    `Codex could not answer${words ? `: ${fitToPost(/"message": ?"([^"]+)"/.exec(words)?.[1] ?? words)}` : "."}${hint}`,
  );
}

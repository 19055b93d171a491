import PQueue from "p-queue";
import type { Bot } from "../../../gateway/bot.ts";
import type { IntakeDependencies } from "./dependencies.ts";

/** Few enough that typing and reactions, which are background requests too, wait for little. */
const AT_ONCE = 4;

/** The higher goes first. A search of a quiet server can find only a thread that has been archived. */
export const PRIORITY = { quietServer: 0, activeServer: 1, channel: 2, usualChannel: 3 };

/** Paces a sharded bot's catch-up, whose thousands of requests would otherwise hold up every answer for minutes. */
export class Backlog {
  readonly #queue = new PQueue({ concurrency: AT_ONCE });
  /** By server, what starts each piece of work that has not started. */
  readonly #waiting = new Map<string, Set<(bot: Bot) => unknown>>();
  readonly #hurried = new Set<string>();

  constructor(private readonly dependencies: Pick<IntakeDependencies, "bot" | "gatewayStatus">) {}

  run<Result>(guildId: string | undefined, priority: number, work: (bot: Bot) => Promise<Result>): Promise<Result> {
    const { bot, gatewayStatus } = this.dependencies;
    if (!guildId || this.#hurried.has(guildId) || !gatewayStatus().shards) return work(bot);
    return new Promise((resolve, reject) => {
      const waiting = this.#waiting.getOrInsert(guildId, new Set());
      const start = (bot: Bot): unknown => {
        if (!waiting.delete(start)) return;
        if (waiting.size === 0) this.#waiting.delete(guildId);
        return work(bot).then(resolve, reject);
      };
      waiting.add(start);
      this.#queue.add(() => start(bot.background), { priority });
    });
  }

  /** Does a server's work at once, since someone there is waiting for an answer. */
  hurry(guildId: string): void {
    if (this.#queue.pending === 0) return;
    if (this.#hurried.size === 0) this.#queue.onIdle().then(() => this.#hurried.clear());
    this.#hurried.add(guildId);
    for (const start of this.#waiting.get(guildId) ?? []) start(this.dependencies.bot);
  }
}

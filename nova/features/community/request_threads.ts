import type { DatabaseSync } from "node:sqlite";
import type { Bot } from "../../../gateway/bot.ts";
import { isText } from "../../../gateway/protocol/channel.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { createThread } from "../../../gateway/send/thread_changes.ts";
import { wholeCharacters } from "../../../mcp/results/size.ts";
import type { Request } from "../../api/turns.ts";

const MAX_KEPT = 5000;

/** The threads that Nova has opened for requests, where nobody needs to mention it. */
export class RequestThreads {
  readonly #ids: Set<string>;

  constructor(private readonly database: DatabaseSync) {
    database.prepare("DELETE FROM request_threads WHERE rowid <= (SELECT max(rowid) FROM request_threads) - ?").run(
      MAX_KEPT,
    );
    this.#ids = new Set(database.prepare("SELECT id FROM request_threads").all().map(({ id }) => `${id}`));
  }

  has(channelId: string): boolean {
    return this.#ids.has(channelId);
  }

  /** Gives the request as it stands in its new thread, or `undefined` where there can be none. */
  async open(bot: Bot, request: Request): Promise<Request | undefined> {
    const { id, channelId, messages: [message], again } = request;
    const channel = await bot.cached.channel(channelId);
    if (!isText(channel)) return undefined;
    const words = message?.content.replace(/<[@#][!&]?\d+>/g, "").replace(/\s+/g, " ").trim();
    // The parts are only for the check that Nova may write in it.
    const [name, parts] = [wholeCharacters(words || "Nova", 0, 90), compose({ content: "…" })];
    const thread = await createThread(bot, channel, { name, messageId: id, parts });
    this.database.prepare("INSERT OR IGNORE INTO request_threads VALUES (?)").run(thread.id);
    this.#ids.add(thread.id);
    return { ...request, channelId: thread.id, again: { ...again, messageIds: [id], from: channelId } };
  }
}

import type { DatabaseSync } from "node:sqlite";
import type { Bot } from "../../../gateway/bot.ts";
import { isText } from "../../../gateway/protocol/channel.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { createThread } from "../../../gateway/send/thread_changes.ts";
import { wholeCharacters } from "../../../mcp/results/size.ts";
import type { IncomingMessage } from "../../api/messages.ts";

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

  /** Opens a thread on a request's message and gives its ID, or `undefined` in a channel that cannot have one. */
  async open(bot: Bot, { id, channel_id: channelId, content }: IncomingMessage): Promise<string | undefined> {
    const channel = await bot.cached.channel(channelId);
    if (!isText(channel)) return undefined;
    const words = content.replace(/<[@#][!&]?\d+>/g, "").replace(/\s+/g, " ").trim();
    // The parts are never sent: `createThread` uses them to check that Nova may write in the thread.
    const [name, parts] = [wholeCharacters(words || "Nova", 0, 90), compose({ content: "…" })];
    const thread = await createThread(bot, channel, { name, messageId: id, parts });
    this.database.prepare("INSERT OR IGNORE INTO request_threads VALUES (?)").run(thread.id);
    this.#ids.add(thread.id);
    return thread.id;
  }
}

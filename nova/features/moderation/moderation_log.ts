import { LRUCache } from "lru-cache";
import type { Channel } from "../../../gateway/protocol/channel.ts";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { MESSAGE_LIMITS } from "../../../gateway/protocol/limits.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { messageOf } from "../../../host/user_error.ts";
import { plainText } from "../../api/plain_text.ts";
import type { ModerationContext } from "./context.ts";
import { post, settingsChannel } from "./post.ts";
import { addRecord, type ModerationRecord } from "./records.ts";
import { reasonText } from "./wording.ts";

/** Lines that share one message in a log channel. */
interface Batch {
  text: string;
  /** Whether a line can still be added. */
  isOpen: boolean;
  posted: Promise<boolean>;
}

/** Records moderation in the database and in each server's log channel, where it also reports what went wrong. */
export class ModerationLog {
  readonly #latest = new Map<string, Batch>();
  readonly #reported = new LRUCache<string, true>({ max: 200, ttl: HOUR_MS });

  constructor(private readonly context: ModerationContext) {}

  /** Stores the record at once, and posts its line. False if the log channel would not take it. */
  record(record: ModerationRecord): Promise<boolean> {
    const { guildId, summary, moderatorId, reason } = record;
    addRecord(this.context.store.database, record);
    return this.#write(guildId, `${summary} By <@${moderatorId}>${reason ? `: ${reasonText(reason)}` : "."}`);
  }

  /** Reports a failure of work that nobody is waiting for. The same problem is reported once an hour. */
  reportProblem(guildId: string, what: string, error: unknown): void {
    const why = withoutToolHints(messageOf(error));
    const key = `${guildId} ${what} ${why}`;
    if (this.context.signal.aborted || this.#reported.has(key)) return;
    this.#reported.set(key, true);
    this.context.log.warn(what, { guildId, why });
    this.#write(guildId, `**${what}.** ${plainText(why, 1000)}`);
  }

  /** Posts another feature's notice in the log channel, once for each ID. */
  notify(guildId: string, id: string, text: string): Promise<boolean> {
    return this.#inLogChannel(guildId, (channel) => this.context.messenger.post(id, channel.id, { text }));
  }

  /** Lines that come while one is being sent share a message, or a raid would outrun the channel's rate limit. */
  #write(guildId: string, line: string): Promise<boolean> {
    const latest = this.#latest.get(guildId);
    if (latest?.isOpen && latest.text.length + line.length < MESSAGE_LIMITS.content) {
      latest.text += `\n${line}`;
      return latest.posted;
    }
    const batch: Batch = {
      text: line,
      isOpen: true,
      posted: Promise.resolve(latest?.posted).then(() => {
        batch.isOpen = false;
        return this.#inLogChannel(guildId, (channel) => post(this.context.discord.bot.background, channel, batch.text));
      }),
    };
    this.#latest.set(guildId, batch);
    return batch.posted;
  }

  /** Sends to the log channel, if the server has one. False if that fails. */
  async #inLogChannel(guildId: string, send: (channel: Channel) => Promise<unknown>): Promise<boolean> {
    const { discord: { bot: { background: bot } }, servers, log } = this.context;
    const channelId = servers.settingsOf(guildId)?.logChannel;
    try {
      if (channelId) await send(await settingsChannel(bot, guildId, channelId));
      return true;
    } catch (error) {
      if (!bot.signal.aborted) {
        log.warn("log channel not written", { guildId, why: withoutToolHints(messageOf(error)) });
      }
      return false;
    }
  }
}

import { LRUCache } from "lru-cache";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { MESSAGE_LIMITS } from "../../../gateway/protocol/limits.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { messageOf } from "../../../host/user_error.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Nova } from "../../core/environment.ts";
import { post, settingsChannel } from "./post.ts";
import { addRecord, type ModerationRecord } from "./records.ts";
import { reasonText } from "./wording.ts";

interface Batch {
  text: string;
  isOpen: boolean;
  posted: Promise<boolean>;
}

/** What was done goes into the database and the server's log channel. What could not be goes there and into the log. */
export class Journal {
  readonly #latest = new Map<string, Batch>();
  readonly #complaints = new LRUCache<string, true>({ max: 200, ttl: HOUR_MS });

  constructor(private readonly nova: Nova) {}

  /** The record is stored at once. False if the log channel would not take its line. */
  enter(record: ModerationRecord): Promise<boolean> {
    const { guildId, summary, moderatorId, reason } = record;
    addRecord(this.nova.database, record);
    return this.#write(guildId, `${summary} By <@${moderatorId}>${reason ? `: ${reasonText(reason)}` : "."}`);
  }

  /** For work that nobody is waiting on. The same trouble is told once an hour. */
  complain(guildId: string, what: string, error: unknown): void {
    const why = withoutToolHints(messageOf(error));
    const key = `${guildId} ${what} ${why}`;
    if (this.nova.bot.signal.aborted || this.#complaints.has(key)) return;
    this.#complaints.set(key, true);
    this.nova.log.warn(what, { guildId, why });
    this.#write(guildId, `**${what}.** ${plain(why, 1000)}`);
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
        return this.#post(guildId, batch.text);
      }),
    };
    this.#latest.set(guildId, batch);
    return batch.posted;
  }

  async #post(guildId: string, text: string): Promise<boolean> {
    const { bot: { background: bot }, community, log } = this.nova;
    const channelId = community.of(guildId)?.logChannel;
    try {
      if (channelId) await post(bot, await settingsChannel(bot, guildId, channelId), text);
      return true;
    } catch (error) {
      if (!bot.signal.aborted) {
        log.warn("log channel not written", { guildId, why: withoutToolHints(messageOf(error)) });
      }
      return false;
    }
  }
}

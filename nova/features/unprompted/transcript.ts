import type { APIMessage } from "discord-api-types/v10";
import { readHistory } from "../../../gateway/channels/history.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { asDiscordError, isRetryable } from "../../../gateway/protocol/errors.ts";
import { compareIds, idAt, oldestFirst, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import type { HeardSpeech } from "../../api/events.ts";
import type { UnpromptedContext } from "./context.ts";

const MAX_READ = 400;
const MAX_LATEST = 100;
const MAX_SPOKEN = 1000;
const SPOKEN_KEPT_MS = DAY_MS;

/** A message, or something said in a call. Lines are never stored. */
export interface Line {
  id: string;
  channelId: string;
  authorId: string;
  text: string;
  isBot?: boolean;
  /** The ID of the message that it replies to. */
  replyTo?: string;
  mentions: string[];
  /** Undefined for words from a call. */
  message?: APIMessage;
}

export function lineOf(message: APIMessage): Line {
  const { id, channel_id: channelId, author, content: text, mentions, webhook_id: webhookId } = message;
  return {
    id,
    channelId,
    authorId: author.id,
    text,
    isBot: author.bot || webhookId !== undefined,
    replyTo: repliedTo(message),
    mentions: mentions.map(({ id }) => id),
    message,
  };
}

/**
 * What has been said in a channel. Messages are read from Discord each time, so that edits, deletions and all that was
 * written during an outage are seen. Words from calls are held in memory.
 */
export class Transcript {
  #spoken: Line[] = [];

  constructor(private readonly context: Pick<UnpromptedContext, "discord">) {}

  addSpeech({ channelId, speakerId: authorId, text }: HeardSpeech): Line {
    const [now, next] = [BigInt(idAt(discordNow())), BigInt(this.#spoken.at(-1)?.id ?? 0) + 1n];
    const line = { id: `${now > next ? now : next}`, channelId, authorId, text, mentions: [] };
    this.#spoken = [...this.#spoken.slice(1 - MAX_SPOKEN), line];
    return line;
  }

  /** Drops the words from calls that are a day old, and with `authorId` all of that person's. */
  forget(authorId?: string): void {
    const oldest = discordNow() - SPOKEN_KEPT_MS;
    this.#spoken = this.#spoken.filter((line) => line.authorId !== authorId && timeOf(line.id) > oldest);
  }

  /**
   * The lines from `firstId` on, oldest first. If there are hundreds, some before the latest are left out. A channel
   * that is gone, or closed to the bot, has no messages.
   */
  async from(channelId: string, firstId: string): Promise<Line[]> {
    const messages = await this.#messagesFrom(channelId, firstId)
      .catch((error) => isRetryable(asDiscordError(error)) ? Promise.reject(error) : []);
    const spoken = this.#spoken.filter((line) => line.channelId === channelId && compareIds(line.id, firstId) >= 0);
    return oldestFirst([...messages.filter(isOrdinary).map(lineOf), ...spoken]);
  }

  async #messagesFrom(channelId: string, firstId: string): Promise<APIMessage[]> {
    const { background: bot, cached } = this.context.discord.bot;
    const channel = await cached.channel(channelId);
    const first = await readHistory(bot, channel, { after: `${BigInt(firstId) - 1n}` }, MAX_READ);
    return first.length < MAX_READ ? first : [...first, ...await readHistory(bot, channel, {}, MAX_LATEST)];
  }
}

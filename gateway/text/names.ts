import type { APIMessage, APIUser } from "discord-api-types/v10";
import type { Bot } from "../bot.ts";
import { ignoreFailure } from "../protocol/errors.ts";
import { isId } from "../protocol/snowflake.ts";
import { wallClock } from "../time/time.ts";
import { messageText } from "./message_text.ts";

/** Each lookup costs a request. A tag past the limit keeps its ID, so nothing is lost. */
const MAX_NAME_LOOKUPS = 30;

// Code is matched first, because Discord leaves a tag inside code as it is.
const CODE_OR_TAG =
  /```[^]*?```|`[^`\n]+`|<(@&|@!?|#)(\d{17,20})>|<a?(:\w+:)\d{17,20}>|<(\/[^:<>\n]{1,100}):\d{17,20}>|<t:(-?\d{1,12})(?::\w)?>/g;

export function displayName(user: APIUser): string {
  return user.global_name ?? user.username;
}

/** Replaces the user, role and channel tags in some messages with names. */
export class MentionNames {
  /** Names, keyed by sigil and ID, such as `#123`. */
  readonly #known = new Map<string, string>();

  constructor(readonly timeZone: string) {}

  static async load(
    bot: Bot,
    guildId: string | undefined,
    messages: APIMessage[],
    timeZone: string,
  ): Promise<MentionNames> {
    const names = new MentionNames(timeZone);
    const wanted = new Set<string>();
    for (const message of messages) {
      names.#learnPeople(message);
      if (!message.webhook_id) {
        bot.account.authors.set(`${guildId} ${message.author.id}`, { guildId, user: message.author });
      }
      for (const [, sigil, id = ""] of messageText(message).matchAll(CODE_OR_TAG)) {
        if (sigil && isId(id)) wanted.add(keyOf(sigil, id));
      }
    }
    await names.#lookUp(bot.cached.withShortTimeout, guildId, [...wanted]);
    return names;
  }

  /** A message's whole text, with its tags as a person would see them. */
  read(message: APIMessage): string {
    return this.replaceTags(messageText(message));
  }

  replaceTags(text: string): string {
    return text.replace(CODE_OR_TAG, (whole, sigil, id, emoji, command, seconds) => {
      if (seconds) return Object.values(wallClock(Number(seconds) * 1000, this.timeZone)).join(" ");
      const name = sigil && this.#known.get(keyOf(sigil, id));
      return name ? sigil[0] + name : emoji ?? command ?? whole;
    });
  }

  #learnPeople(message: APIMessage): void {
    const { author, mentions, interaction_metadata, referenced_message, message_snapshots = [] } = message;
    const forwarded = message_snapshots.flatMap((snapshot) => snapshot.message.mentions ?? []);
    for (const user of [author, interaction_metadata?.user, ...mentions, ...forwarded]) {
      if (user) this.#known.set(`@${user.id}`, user.username);
    }
    for (const { id, name } of message.mention_channels ?? []) this.#known.set(`#${id}`, name);
    if (referenced_message) this.#learnPeople(referenced_message);
  }

  /**
   * Fetches the names that messages lack: Discord includes the users mentioned in `content`, but no others, and no
   * roles or channels.
   */
  async #lookUp(bot: Bot, guildId: string | undefined, wanted: string[]): Promise<void> {
    const unknown = (pattern: RegExp): string[] => wanted.filter((key) => pattern.test(key) && !this.#known.has(key));
    const learn = (sigil: string, things: { id: string; name?: string | null }[] = []): void => {
      for (const { id, name } of things) if (name) this.#known.set(sigil + id, name);
    };
    if (guildId) {
      const [guild, channels] = await Promise.all([
        unknown(/^@&/).length > 0 ? bot.server(guildId).catch(ignoreFailure) : undefined,
        unknown(/^#/).length > 0 ? bot.channels(guildId).catch(ignoreFailure) : undefined,
      ]);
      learn("@&", guild?.roles);
      learn("#", channels);
      if (unknown(/^#/).length > 0) learn("#", await bot.activeThreads(guildId).catch(ignoreFailure));
    }
    await Promise.all(
      unknown(/^[@#]\d/).slice(0, MAX_NAME_LOOKUPS).map(async (key) => {
        const id = key.slice(1);
        if (key.startsWith("@")) return learn("@", [{ id, name: (await bot.user(id).catch(ignoreFailure))?.username }]);
        const channel = await bot.channel(id).catch(ignoreFailure);
        // Anyone can type the tag of another server's channel, and that channel's name must not leak into this server.
        if (channel && channel.guild_id === guildId) learn("#", [channel]);
      }),
    );
  }
}

function keyOf(sigil: string, id: string): string {
  return sigil.replace("!", "") + id;
}

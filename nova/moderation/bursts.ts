import { createHash } from "node:crypto";
import type { APIMessage } from "discord-api-types/v10";
import { timeOf } from "../../gateway/snowflake.ts";
import type { ServerSettings } from "../../host/community_settings.ts";
import { visibleText } from "../conversation/visible_text.ts";

/** Past this, a generation ends early, so a flood shortens the window instead of taking memory. */
const MAX_PER_GENERATION = 20_000;

export interface Copy {
  channelId: string;
  messageId: string;
  at: number;
}

/** Forgets by dropping a whole generation, so it needs no timer and no sweep. An entry lasts one window at least. */
class Recent<Value> {
  #current = new Map<string, Value>();
  #previous = new Map<string, Value>();
  #since = 0;

  advance(now: number, windowMs: number): void {
    if (now - this.#since <= windowMs && this.#current.size < MAX_PER_GENERATION) return;
    [this.#previous, this.#current, this.#since] = [this.#current, new Map(), now];
  }

  get(key: string): Value | undefined {
    return this.#current.get(key) ?? this.#previous.get(key);
  }

  set(key: string, value: Value): void {
    this.#current.set(key, value);
  }
}

/** Notices one person posting the same thing in several of a server's channels. It keeps digests, never text. */
export class Bursts {
  /** The latest copy in each channel. */
  readonly #copies = new Recent<Copy[]>();
  /** When each person who has been caught last added to their burst. */
  readonly #caught = new Recent<number>();

  /** Gives the copies, for the one message that makes a burst of them. */
  add(message: APIMessage, settings: Pick<ServerSettings, "spamChannels" | "spamSeconds">): Copy[] | undefined {
    const { id: messageId, channel_id: channelId, author } = message;
    // By Discord's clock, since a resumed session delivers minutes of messages at once.
    const [at, windowMs] = [timeOf(messageId), settings.spamSeconds * 1000];
    this.#copies.advance(at, windowMs);
    this.#caught.advance(at, windowMs);
    let burst: Copy[] | undefined;
    for (const key of digestsOf(message)) {
      const others = this.#copies.get(key)?.filter((one) =>
        one.channelId !== channelId && Math.abs(at - one.at) <= windowMs
      );
      const copies = (others ?? []).concat({ channelId, messageId, at }).slice(-settings.spamChannels);
      this.#copies.set(key, copies);
      if (copies.length === settings.spamChannels) burst = copies;
    }
    if (!burst) return undefined;
    const isNew = at - (this.#caught.get(author.id) ?? 0) > windowMs;
    this.#caught.set(author.id, at);
    return isNew ? burst : undefined;
  }
}

/** One for the text and one for the files, since a spammer varies either. A forward counts as what it forwards. */
function digestsOf(message: APIMessage): string[] {
  const { content, attachments } = message.message_snapshots?.[0]?.message ?? message;
  const text = visibleText(content).normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
  // Each upload has an address of its own, and names are easily changed.
  const files = attachments.map(({ size, content_type, width, height }) => [size, content_type, width, height].join());
  return [text, files.sort().join(" ")].flatMap((part, kind) =>
    part ? createHash("sha256").update(`${message.author.id} ${kind} ${part}`).digest().toString("base64", 0, 12) : []
  );
}

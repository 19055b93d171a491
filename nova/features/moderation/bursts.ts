import type { APIMessage } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import { visibleText } from "../../api/visible_text.ts";
import type { ModerationServerSettings } from "./manifest.ts";

/** How many posts are remembered: two minutes of 500 messages a second. A greater flood shortens the window instead of taking memory. */
const CAPACITY = 65_536;

/** Where one copy of a repeated post is. */
export interface Copy {
  channelId: string;
  messageId: string;
}

/**
 * The latest posts by digest, in a ring of fixed size. Objects would last just long enough to reach V8's old space,
 * where they pile up between collections. Posts are numbered from 1, and each links to the one before it in its bucket.
 */
class Posts {
  #count = 0;
  readonly #latestInBucket = new Float64Array(CAPACITY);
  readonly #earlier = new Float64Array(CAPACITY);
  readonly #digests = new Float64Array(CAPACITY);
  readonly #authorIds = new BigUint64Array(CAPACITY);
  readonly #channelIds = new BigUint64Array(CAPACITY);
  readonly #messageIds = new BigUint64Array(CAPACITY);

  add(digest: number, authorId: bigint, { channelId, messageId }: Copy): void {
    const [slot, bucket] = [++this.#count % CAPACITY, digest % CAPACITY];
    this.#earlier[slot] = this.#latestInBucket[bucket] ?? 0;
    this.#latestInBucket[bucket] = this.#count;
    this.#digests[slot] = digest;
    this.#authorIds[slot] = authorId;
    this.#channelIds[slot] = BigInt(channelId);
    this.#messageIds[slot] = BigInt(messageId);
  }

  /** One author's posts with a digest, newest first. Comparing authors keeps a crafted collision from framing anyone. */
  *copiesOf(digest: number, authorId: bigint): Generator<Copy> {
    const overwritten = Math.max(0, this.#count - CAPACITY);
    for (let post = this.#latestInBucket[digest % CAPACITY] ?? 0; post > overwritten;) {
      const slot = post % CAPACITY;
      if (this.#digests[slot] === digest && this.#authorIds[slot] === authorId) {
        yield { channelId: `${this.#channelIds[slot]}`, messageId: `${this.#messageIds[slot]}` };
      }
      post = this.#earlier[slot] ?? 0;
    }
  }
}

/** Notices one person posting the same thing in several of a server's channels. It keeps digests, never text. */
export class Bursts {
  readonly #posts = new Posts();
  /** When each person who has been caught last added to their burst. */
  readonly #caught = new LRUCache<string, number>({ max: 5000 });

  /** Counts a message. For the one message that completes a burst, gives a copy from each channel. */
  add(
    message: APIMessage,
    settings: Pick<ModerationServerSettings, "spamChannels" | "spamSeconds">,
  ): Copy[] | undefined {
    const { id: messageId, channel_id: channelId, author } = message;
    // Times come from the messages' IDs, since a resumed session delivers minutes of messages at once.
    const [at, windowMs] = [timeOf(messageId), settings.spamSeconds * 1000];
    let burst: Copy[] | undefined;
    for (const digest of digestsOf(message)) {
      this.#posts.add(digest, BigInt(author.id), { channelId, messageId });
      const byChannel = new Map<string, Copy>();
      for (const copy of this.#posts.copiesOf(digest, BigInt(author.id))) {
        if (Math.abs(at - timeOf(copy.messageId)) > windowMs || byChannel.size === settings.spamChannels) break;
        byChannel.set(copy.channelId, copy);
      }
      if (byChannel.size === settings.spamChannels) burst = [...byChannel.values()].reverse();
    }
    if (!burst) return undefined;
    const isNew = at - (this.#caught.get(author.id) ?? 0) > windowMs;
    this.#caught.set(author.id, at);
    return isNew ? burst : undefined;
  }
}

/** A digest of the text and one of the files, since a spammer may vary either. A forward counts as its original. */
function digestsOf(message: APIMessage): number[] {
  const { content, attachments } = message.message_snapshots?.[0]?.message ?? message;
  const text = visibleText(content).normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
  // Files are compared by size and shape: each upload has its own address, and names are easily changed.
  const files = attachments.map(({ size, content_type, width, height }) => [size, content_type, width, height].join());
  return [text, files.sort().join(" ")].flatMap((part, kind) =>
    part ? hash(`${message.author.id} ${kind} ${part}`) : []
  );
}

/** A 53-bit hash. `node:crypto` is avoided, since each of its hashes holds native memory until a full collection. */
function hash(text: string): number {
  let [low, high] = [1, 2];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0x85ebca6b);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

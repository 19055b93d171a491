import type { APIMessage } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import { download, tooLarge } from "../gateway/download.ts";
import { filesOf, type MessageFile } from "../gateway/message_files.ts";
import { SharedWork } from "../gateway/rest/shared_work.ts";
import type { Configuration } from "../host/configuration.ts";
import { formatBytes } from "../host/read_limited.ts";
import type { AskHelper } from "../host/sandbox/compartment.ts";
import { UserError } from "../host/user_error.ts";
import { fitForModel, type Picture } from "../media/image.ts";
import type { Call, Result } from "./tool.ts";

const CACHE_CHARACTERS = 24 * 2 ** 20;
/** Broken images cost requests too, so a page gives up on them after this many. */
const MAX_FAILURES = 5;

export interface Image extends Picture {
  /** Of the original, in bytes. */
  size: number;
  scaled: boolean;
}

/** Downloads, checks and scales images, each once. */
export class ImageLoader {
  readonly #loading = new SharedWork<Image>();
  readonly #loaded = new LRUCache<string, Image>({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: ({ data }) => data.length,
    ttl: 10 * 60_000,
    ttlAutopurge: true,
  });

  constructor(private readonly configuration: Configuration, private readonly askHelper: AskHelper) {}

  /** A refusal's message completes "Cannot read it: …". */
  async load({ url, size = 0 }: Pick<MessageFile, "url" | "size">, signal: AbortSignal): Promise<Image> {
    const { apiUrl, images: { maxBytes } } = this.configuration;
    if (size > maxBytes) throw tooLarge(maxBytes);
    const key = identityOf(url);
    return this.#loaded.get(key) ?? await this.#loading.run(key, signal, async (shared) => {
      const { bytes, type } = await download(url, { apiUrl, maxBytes, signal: shared });
      if (type && !/^image\/|^application\/octet-stream$/.test(type)) {
        throw new UserError(`it is ${type}, not an image`);
      }
      const image = { ...await fitForModel(bytes, this.askHelper, shared), size: bytes.length };
      this.#loaded.set(key, image);
      return image;
    });
  }
}

/** Discord signs a file's address anew each time that it hands it out. */
function identityOf(address: string): string {
  const url = URL.parse(address);
  for (const part of ["ex", "is", "hm"]) url?.searchParams.delete(part);
  return url?.href ?? address;
}

/** Shows the images of some messages, the earlier in the list first, and accounts for those that it does not. */
export async function showImages(
  messages: APIMessage[],
  wanted: number | undefined,
  call: Call,
): Promise<{ images?: Result[]; imageWarnings: Result[] }> {
  const { maxCount, maxTotalBytes } = call.configuration.images;
  const limit = Math.min(wanted ?? maxCount, maxCount);
  const all = messages.flatMap((message) =>
    filesOf(message).filter(({ isImage }) => isImage).map((file) => ({ messageId: message.id, file }))
  );
  const queue = [...Map.groupBy(all, ({ file }) => identityOf(file.url)).values()].flatMap((same) => same.slice(0, 1));
  const images: Result[] = [];
  const imageWarnings: Result[] = [];
  let total = 0;

  while (queue.length > 0 && images.length < limit && imageWarnings.length < MAX_FAILURES) {
    const batch = queue.splice(0, limit - images.length);
    const outcomes = await Promise.allSettled(batch.map(({ file }) => call.images.load(file, call.signal)));
    for (const [index, { messageId, file }] of batch.entries()) {
      const outcome = outcomes[index];
      const warn = (error: string): unknown => imageWarnings.push({ messageId, image: file.name, error });
      if (outcome?.status !== "fulfilled") {
        if (!(outcome?.reason instanceof UserError)) throw outcome?.reason;
        warn(outcome.reason.message);
      } else if (total + outcome.value.size > maxTotalBytes) {
        warn(`it would take this result's images past ${formatBytes(maxTotalBytes)}; use discord_fetch_attachment`);
      } else {
        total += outcome.value.size;
        images.push({ messageId, key: file.key, name: file.name, scaled: outcome.value.scaled || undefined });
        call.show(outcome.value);
      }
    }
  }
  const [next] = queue;
  if (next) {
    const error = `not shown, like ${queue.length - 1} more: the limit is ${limit}; use discord_fetch_attachment`;
    imageWarnings.push({ messageId: next.messageId, image: next.file.name, error });
  }
  return { images: images.length > 0 ? images : undefined, imageWarnings };
}

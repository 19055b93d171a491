import type { APIMessage } from "discord-api-types/v10";
import { oldestFirst } from "../../../../gateway/protocol/snowflake.ts";
import { download, tooLarge } from "../../../../gateway/rest/download.ts";
import { filesOf, type MessageFile } from "../../../../gateway/text/message_files.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { DecodeJob } from "../../../../media/decode.ts";
import { fitForModel, type FittedImage, type Picture } from "../../../../media/image.ts";
import type { Host } from "../../../api/context.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { ImageFile } from "../services/requests.ts";

export const MAX_SOURCES = 4;
const MAX_SOURCE_BYTES = 25 * 2 ** 20;

export const picturesOf = (message: APIMessage): MessageFile[] => filesOf(message).filter(({ isImage }) => isImage);

/**
 * The latest of a channel's messages with a picture that the person posted or had made. Failing that, anybody's. In a
 * DM all are theirs.
 */
export function latestWithPicture(recent: APIMessage[], personId: string): APIMessage | undefined {
  const all = oldestFirst(recent).filter((message) => picturesOf(message).length > 0);
  const isOthers = ({ author, content }: APIMessage): boolean =>
    author.id !== personId && (!author.bot || (content.startsWith("<@") && !content.startsWith(`<@${personId}>`)));
  return all.findLast((message) => !isOthers(message)) ?? all.at(-1);
}

/** Downloads pictures to edit. It is done before a job is stored, since their links expire. */
export function loadSources(host: Host, files: MessageFile[], signal: AbortSignal): Promise<ImageFile[]> {
  if (files.length > MAX_SOURCES) {
    throw new UserError(`I can work from up to ${MAX_SOURCES} pictures, and that is ${files.length}.`);
  }
  return Promise.all(files.map(async ({ name, url, size = 0 }) => {
    try {
      if (size > MAX_SOURCE_BYTES) throw tooLarge(MAX_SOURCE_BYTES);
      const { bytes } = await download(url, { apiUrl: host.configuration.apiUrl, maxBytes: MAX_SOURCE_BYTES, signal });
      return await fitted(host, bytes, signal);
    } catch (cause) {
      if (!(cause instanceof UserError)) throw cause;
      throw new UserError(`I cannot use ${plainText(name)}: ${cause.message.replace(/\.$/, "")}.`, { cause });
    }
  }));
}

/** A picture as PNG, JPEG or WebP, of a size that every service takes and that can be posted. */
export async function fitted({ askHelper }: Host, bytes: Uint8Array, signal: AbortSignal): Promise<ImageFile> {
  let [picture]: (Picture | undefined)[] = await fitForModel(bytes, 1, askHelper, signal);
  if (picture?.mimeType === "image/gif") {
    const job: DecodeJob = { kind: "image", ...picture, parts: { first: 1, max: 1, coversAll: true } };
    const converted: FittedImage = await askHelper("decode", job, signal);
    [picture] = converted.pictures;
  }
  if (!picture) throw new UserError("it holds no picture");
  return { data: Uint8Array.fromBase64(picture.data), mimeType: picture.mimeType };
}

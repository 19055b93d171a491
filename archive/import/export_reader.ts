import type * as z from "zod";
import { messageOf, UserError } from "../../host/user_error.ts";
import { ExportParser } from "./export_parser.ts";
import { type ExportedMessage, exportedMessage, type ExportHeader, exportHeader } from "./schema.ts";

const CHUNK_BYTES = 256 * 1024;
const MAX_HEADER_BYTES = 2 ** 20;
/** A message lists everyone who reacted to it, so it can be large. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const WRONG_FILE =
  'It is not an export in DiscordChatExporter\'s JSON format. Export the channel with "--format Json".';

/** Thrown when one file cannot be imported. The others still can. */
export class RefusedFileError extends UserError {}

export interface ExportPiece {
  header: ExportHeader;
  messages: ExportedMessage[];
  bytesRead: number;
}

/** Reads one of DiscordChatExporter's JSON files, a piece at a time. Yields at least once, or throws. */
export async function* readExport(path: string): AsyncGenerator<ExportPiece> {
  const parser = new ExportParser();
  const { fields, messages: found } = parser;
  let header: ExportHeader | undefined;
  let [count, bytesRead, lastMessageAt] = [0, 0, 0];

  for await (const chunk of chunksOf(path)) {
    try {
      parser.write(chunk);
    } catch (cause) {
      if (!fields.guild) throw new RefusedFileError(WRONG_FILE, { cause });
      throw new RefusedFileError(`Its JSON is damaged after message ${count + found.length}. Export it again.`, {
        cause,
      });
    }
    bytesRead += chunk.length;
    if (found.length > 0 || (parser.isEnded && "messageCount" in fields)) {
      if (!fields.guild || !fields.channel) throw new RefusedFileError(WRONG_FILE);
      header ??= parse(exportHeader, fields, "It");
      lastMessageAt = bytesRead;
      yield {
        header,
        messages: found.splice(0).map((value) => parse(exportedMessage, value, `Message ${++count}`)),
        bytesRead,
      };
    } else if (!fields.guild && bytesRead > MAX_HEADER_BYTES) {
      throw new RefusedFileError(WRONG_FILE);
    } else if (bytesRead - lastMessageAt > MAX_MESSAGE_BYTES) {
      throw new RefusedFileError(`Message ${count + 1} is larger than 64 MiB.`);
    }
  }
  if (fields.guild && !parser.isEnded) {
    throw new RefusedFileError(`It is cut off after message ${count}. Export or copy it again.`);
  }
  if (!header) throw new RefusedFileError(bytesRead === 0 ? "It is empty." : WRONG_FILE);
}

async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  try {
    using file = await Deno.open(path);
    const buffer = new Uint8Array(CHUNK_BYTES);
    for (let size; (size = await file.read(buffer)) !== null;) yield buffer.subarray(0, size);
  } catch (cause) {
    throw new RefusedFileError(`It cannot be read: ${messageOf(cause)}`, { cause });
  }
}

function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, subject: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new RefusedFileError(`${subject} has a wrong ${issue?.path.join(".") || "shape"}: ${issue?.message}.`);
}

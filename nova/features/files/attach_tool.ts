import { Buffer } from "node:buffer";
import { extname } from "node:path";
import * as z from "zod";
import { uploadLimit } from "../../../gateway/protocol/limits.ts";
import { isId } from "../../../gateway/protocol/snowflake.ts";
import { download, tooLarge } from "../../../gateway/rest/download.ts";
import type { Upload } from "../../../gateway/rest/request.ts";
import { compose } from "../../../gateway/send/compose.ts";
import type { Roots } from "../../../host/roots.ts";
import { UserError } from "../../../host/user_error.ts";
import * as arg from "../../../mcp/input/arguments.ts";
import { messageFiles, namedFile, onlyFile } from "../../../mcp/tools/attachments.ts";
import { encodeFile } from "../../../media/encode_file.ts";
import { defineModelTool, DONE, type ModelTool, type ToolContext } from "../../api/tool.ts";
import type { TurnRequest } from "../../api/turns.ts";
import { readLocalFile } from "./local_file.ts";

const MAX_TEXT_BYTES = 128 * 1024;
const MAX_TEXTS_BYTES = 256 * 1024;
const SOURCES = ["text", "imageId", "url", "path"] as const;

const withoutRoots = z.strictObject({
  name: z.string().regex(/^[^./\\\p{Cc}][^/\\\p{Cc}]{0,99}$/u, "must be a file's name").optional(),
  text: z.string().min(1).optional(),
  imageId: z.string().trim().max(40).optional(),
  url: arg.reference.optional(),
  attachmentId: arg.reference.optional(),
});
const withRoots = withoutRoots.extend({
  path: z.string().trim().min(1).max(1024).optional().describe("Of one of the owner's shared files"),
  projectId: z.string().max(100).optional(),
});
type Input = z.output<typeof withRoots>;

/** How many bytes of files the model has written for each request's answer. */
const writtenBytes = new WeakMap<TurnRequest, number>();

/** The tool has `path` only where the owner has shared a folder. */
export function attachTool({ projects, uploads }: Roots): ModelTool {
  const sources = SOURCES.filter((source) => source !== "path" || projects.length + uploads.length > 0);
  return defineModelTool({
    name: "nova_attach_file",
    description: "Attach text that you write, a tool's image or file, or a message's.",
    input: sources.includes("path") ? withRoots : withoutRoots,
    effect: "adds",
    maxCallsPerTurn: 5,
    level: "member",
    async run(input: Input, turn) {
      if (sources.filter((source) => input[source] !== undefined).length !== 1) {
        throw new UserError(`Give exactly one of ${sources.join(", ")}.`);
      }
      const file = input.text === undefined ? await existingFile(input, turn) : writtenFile(input, turn.request);
      await turn.post(compose({ files: [file] }));
      if (input.text === undefined) return { text: `Attached ${file.name}.` };
      return file.note ? { text: `${DONE.text} ${file.note}` } : DONE;
    },
  });
}

function writtenFile({ name, text = "" }: Input, request: TurnRequest): Upload {
  if (!name) throw new UserError("A file that you write needs a name.");
  const size = new TextEncoder().encode(text).length;
  const total = (writtenBytes.get(request) ?? 0) + size;
  if (size > MAX_TEXT_BYTES || total > MAX_TEXTS_BYTES) {
    throw new UserError("A file may take 128 KiB, and an answer's files 256 KiB in all.");
  }
  writtenBytes.set(request, total);
  return { name, ...encodeFile(name, text) };
}

/** A file that is passed on byte for byte. It keeps its extension, so that a text cannot come back as a CSV file. */
async function existingFile(input: Input, turn: ToolContext): Promise<Upload> {
  const { imageId, path, projectId, url = "", attachmentId } = input;
  const maxBytes = uploadLimit(turn.guild);
  const loading = imageId
    ? Promise.try(() => keptFile(imageId, turn, maxBytes))
    : path
    ? readLocalFile(path, projectId, turn, maxBytes)
    : messageFile(url, attachmentId, turn, maxBytes);
  const { name, data } = await loading.catch((error) => {
    // These errors complete a sentence. Those that are sentences already start with a capital.
    if (!(error instanceof UserError) || /^\p{Lu}/u.test(error.message)) throw error;
    throw new UserError(`Cannot attach that file: ${error.message}.`, { cause: error });
  });
  const [wanted = name, extension] = [input.name, extname(name)];
  const keepsType = extname(wanted).toLowerCase() === extension.toLowerCase();
  return { name: keepsType ? wanted : extension ? wanted + extension : name, data };
}

function keptFile(id: string, { keptFiles }: ToolContext, maxBytes: number): Upload {
  const file = keptFiles.get(id);
  if (!file) throw new UserError("There is no such image now. Call the tool again, and use one of its imageIds.");
  // Unlike `Uint8Array.fromBase64`, this takes both alphabets, since the data is as some server sent it.
  const data = Buffer.from(file.data, "base64");
  if (data.length > maxBytes) throw tooLarge(maxBytes);
  return { name: file.name ?? nameForType(file.mimeType), data };
}

function nameForType(mimeType: string): string {
  const [, kind, format] = /^(image|audio|video)\/(?:x-)?([a-z\d]{1,8})\b/.exec(mimeType) ?? [];
  return format ? `${kind}.${mimeType === "audio/mpeg" ? "mp3" : format.replace("jpeg", "jpg")}` : "file.bin";
}

/** The message is read anew through the reading scope, which also gives the file a link that has not expired. */
async function messageFile(
  url: string,
  wanted: string | undefined,
  turn: ToolContext,
  maxBytes: number,
): Promise<Upload> {
  const { channel, configuration: { apiUrl }, signal } = turn;
  // A file's own link names its channel and ID, but not its message.
  if (url.includes("/attachments/")) throw new UserError("url must be the link of the file's message.");
  const { files } = await messageFiles(isId(url) ? { channelId: channel.id, messageId: url } : { url }, turn);
  const file = wanted === undefined
    ? onlyFile(files)
    : namedFile(files, files.some(({ key }) => key === wanted) ? wanted : undefined, wanted);
  if ((file.size ?? 0) > maxBytes) throw tooLarge(maxBytes);
  return { name: file.name, data: (await download(file.url, { apiUrl, maxBytes, signal })).bytes };
}

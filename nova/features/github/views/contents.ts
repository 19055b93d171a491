import { formatBytes } from "../../../../host/read_limited.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { TextDocument } from "../../../../media/document.ts";
import { plainText } from "../../../../media/text.ts";
import { countOf } from "../../../api/wording.ts";
import { MAX_BYTES } from "../api/client.ts";
import { type LineRange, linkTo, type Location } from "../api/link.ts";
import type { View } from "./pages.ts";
import type { Entry } from "../api/payloads.ts";
import type { Repository } from "../api/repository.ts";

/** GitHub lists no more of a folder. */
const MAX_ENTRIES = 1000;
const CONTEXT_LINES = 10;

export interface ContentsOptions {
  lines?: LineRange;
  /** Shows the model a picture. False if the bytes are none that it can be shown. */
  showPicture(bytes: Uint8Array): Promise<boolean>;
  /** Reads any other file that is not plain UTF-8. An error's message completes "Cannot read it: …". */
  readDocument(bytes: Uint8Array, name: string): Promise<TextDocument>;
}

export function entryAt(repository: Repository, { ref, path }: Location): Promise<Entry> {
  return repository.json(path ? `contents/${path}` : "contents", { ref }, "object+json");
}

/** A file or a folder. GitHub takes a link of either kind for both. */
export async function* contentsView(repository: Repository, location: Location, options: ContentsOptions): View {
  const { ref, path } = location;
  const entry = await entryAt(repository, location);
  yield { text: `${path || "The root folder"} at ${ref}`, links: [linkTo(repository.name, "tree", ref)] };
  if (entry.entries) return yield* folderView(repository, location, entry.entries);
  if (entry.type === "symlink") return yield `It is a symbolic link to ${entry.target}`;
  if (entry.type === "submodule") return yield `It is a submodule: commit ${entry.sha} of ${entry.submodule_git_url}`;
  const size = formatBytes(entry.size);
  if (entry.size > MAX_BYTES) throw new UserError(`The file has ${size}, and the limit is ${formatBytes(MAX_BYTES)}.`);
  const bytes = await bytesOf(repository, entry, ref);
  const text = plainText(bytes, path);
  if (text === undefined) {
    if (await options.showPicture(bytes)) return yield `It is a picture of ${size}.`;
    return yield* documentView(bytes, path, options);
  }
  if (text.startsWith("version https://git-lfs.github.com/")) {
    yield "It is stored in Git LFS. This is only its pointer:";
  }
  yield* numberedLines(text, options.lines);
}

async function* documentView(bytes: Uint8Array, path: string, { readDocument, lines }: ContentsOptions): View {
  let document: TextDocument;
  try {
    document = await readDocument(bytes, path);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return yield `It is a binary file of ${formatBytes(bytes.length)}, and cannot be read: ${error.message}`;
  }
  const { kind, text, assumedEncoding, unread = [], isPartial } = document;
  if (assumedEncoding) yield `It is not all UTF-8, so it was read as ${assumedEncoding}.`;
  if (kind === "zip") yield "It is a zip, whose files cannot be opened here.";
  yield* unread.map((what) => `Not read: ${what}`);
  if (kind === "text") return yield* numberedLines(text, lines);
  yield text;
  if (isPartial) yield "The rest was not read.";
}

export async function* folderView(repository: Repository, { ref, path }: Location, entries: Entry[]): View {
  yield `To open an entry, add its name to ${linkTo(repository.name, "blob", ref, path)}/`;
  if (entries.length >= MAX_ENTRIES) yield `GitHub lists only the first ${MAX_ENTRIES} entries of a folder.`;
  for (const { type, name, size, path } of entries) {
    const text = type === "dir" ? `${name}/` : `${name} (${type === "file" ? formatBytes(size) : type})`;
    yield { text, links: [linkTo(repository.name, "blob", ref, path)] };
  }
}

export async function bytesOf(repository: Repository, entry: Entry, ref: string): Promise<Uint8Array> {
  if (entry.encoding === "base64") return Uint8Array.fromBase64(entry.content ?? "");
  return (await repository.get(`contents/${entry.path}`, { ref }, "raw+json")).bytes;
}

function* numberedLines(text: string, range: LineRange | undefined): Generator<string> {
  const all = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const total = `It has ${countOf(all.length, "line")}.`;
  if (range && range.first > all.length) throw new UserError(`The link points past the end of the file. ${total}`);
  const first = Math.max(1, range ? range.first - CONTEXT_LINES : 1);
  const last = Math.min(all.length, range ? range.last + CONTEXT_LINES : Infinity);
  yield range
    ? `${total} The link points at those marked >. Leave out its #L part for the whole file.\n`
    : `${total} Add #L10-L20 to the link for only those lines.\n`;
  for (let number = first; number <= last; number++) {
    const isMarked = range && number >= range.first && number <= range.last;
    yield `${isMarked ? ">" : ""}${number}\t${all[number - 1]}`;
  }
}

import { withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import type { MessageFile } from "../../../../gateway/text/message_files.ts";
import { UserError } from "../../../../host/user_error.ts";
import { DocumentLoader } from "../../../../mcp/state/document_loader.ts";
import type { TextDocument } from "../../../../media/document.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { MAX_TITLE_LENGTH } from "./entries.ts";
import type { Batch } from "./importing.ts";
import { sectionsOf } from "./sections.ts";

/** A longer text would take a quarter of the knowledge base, and hold up the listener while it is compared. */
const MAX_CHARACTERS = 1_000_000;
const TOO_LONG = "it has more than a million characters. Split it up.";

/** A file in Discord, or one that was uploaded to the page. */
export type ImportedFile = MessageFile | { name: string; bytes: Uint8Array };

/** The entries for some Markdown, each known by the document's name and its own title. */
export function batchOfMarkdown(markdown: string, name: string, channelId: string | null): Batch {
  if (markdown.length > MAX_CHARACTERS) throw new UserError(`Cannot import that: ${TOO_LONG}`);
  const fileKey = `file:${JSON.stringify(name.toLowerCase())}:`;
  const sourceName = name.slice(0, MAX_TITLE_LENGTH).toWellFormed();
  const title = sourceName.replace(/\.[a-z]\w{0,7}$/i, "").replaceAll("_", " ").trim() || sourceName;
  const seen = new Map<string, number>();
  const drafts = sectionsOf(markdown, title).map((section) => {
    const count = (seen.get(section.title) ?? 0) + 1;
    seen.set(section.title, count);
    return { ...section, channelId, sourceName, sourceKey: `${fileKey}${count}:${section.title}` };
  });
  return { drafts, notes: [], wholeSources: [fileKey] };
}

/** Reads a file with the readers that attachments get. All but plain text is parsed in the `decode` helper. */
export async function batchOfFile(
  context: FeatureContext,
  file: ImportedFile,
  channelId: string | null,
): Promise<Batch> {
  const name = plainText(file.name, MAX_TITLE_LENGTH);
  const { text, kind, unread = [], assumedEncoding } = await read(context, file).catch((cause) => {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`Cannot import ${name}: ${withoutToolHints(cause.message)}`, { cause });
  });
  // A PDF has no headings, so each page is an entry, which also tells its readers where to look.
  const title = file.name.replace(/\.\w+$/, "").replaceAll("_", " ");
  const markdown = kind === "pdf"
    ? text.replace(/^\[page (\d+)\]$/gm, (_, page) => `\n# ${title}, page ${page}\n`)
    : text;
  const notes = [
    unread.length > 0 && `Not read in ${name}: ${plainText(unread.join("; "), 500)}`,
    assumedEncoding && `${name} is not UTF-8, so I read it as ${assumedEncoding}. Check its accents.`,
  ];
  return {
    ...batchOfMarkdown(markdown, file.name, channelId),
    notes: notes.filter((note) => typeof note === "string"),
  };
}

async function read({ host, signal }: FeatureContext, file: ImportedFile): Promise<TextDocument> {
  const { apiUrl, settings } = host.configuration;
  if (!settings.media) throw new UserError("media is off in nova.json.");
  const loader = new DocumentLoader(apiUrl, host.askHelper, settings.pdf);
  const document = "bytes" in file
    ? await loader.parse(file.bytes, { name: file.name, stopAfter: MAX_CHARACTERS }, signal)
    : await loader.text(file, signal, { upTo: MAX_CHARACTERS });
  if (document.kind === "zip") throw new UserError("it is a zip. Import the files in it one by one.");
  if (document.isPartial || document.text.length > MAX_CHARACTERS) throw new UserError(TOO_LONG);
  return document;
}

import * as z from "zod";
import type { MessageFile } from "../../gateway/text/message_files.ts";
import { redactorFor } from "../../host/redact.ts";
import { UserError } from "../../host/user_error.ts";
import type { PdfPage } from "../../media/pdf.ts";
import type { WebPage } from "../../media/web_page.ts";
import { type Call, defineTool, type Result } from "../api/tool.ts";
import * as arg from "../input/arguments.ts";
import { cannotRead } from "../results/failure.ts";
import { largestFitting, wholeCharacters } from "../results/size.ts";
import { messageFiles, namedFile, onlyFile } from "./attachments.ts";

const attachment = {
  ...arg.source,
  attachmentId: arg.reference.optional().describe("ID or name, if there are several"),
};

const offset = z.int().min(0).default(0).describe("From nextOffset");

export const readPdf = defineTool({
  name: "discord_read_pdf",
  toolset: "read",
  needs: "pdf",
  description: "Read a message's PDF page by page. Scans come as images; showPages does that for charts and tables.",
  input: z.strictObject({
    ...attachment,
    startPage: arg.integer(1, 300, 1),
    maxPages: arg.integer(1, 20, 12),
    showPages: arg.defaultFalse,
    maxCharacters: arg.maxCharacters,
  }),
  effect: "reads",
  async run({ startPage, maxPages, showPages, ...input }, call) {
    const { file, ...where } = await findAttachment(input, isPdf, call);
    const { pageCount, pages } = await call.documents.pdf(file, { startPage, maxPages, render: showPages }, call.signal)
      .catch(cannotRead(file.name));
    const redact = redactorFor(call.configuration.credentials);

    const render = (count: number, length = Infinity): Result => {
      const kept = pages.slice(0, count).map(({ picture: _, ...page }): PdfPage => {
        const text = redact(page.text);
        return {
          ...page,
          text: wholeCharacters(text, 0, length),
          textTruncated: page.textTruncated || text.length > length,
        };
      });
      const nextPage = startPage + count <= pageCount ? startPage + count : null;
      return {
        ...where,
        pageCount,
        startPage,
        pages: kept,
        truncated: nextPage !== null || kept.some(({ textTruncated }) => textTruncated),
        nextPage,
        renderedPageNumbers: pages.slice(0, count).flatMap(({ picture, pageNumber }) => picture ? [pageNumber] : []),
        untrustedContent: true,
      };
    };
    const count = largestFitting(1, pages.length, call.maxBytes, render);
    for (const { picture } of pages.slice(0, count)) if (picture) call.show(picture);
    const longest = Math.max(...pages.map(({ text }) => text.length));
    return render(count, largestFitting(1, longest, call.maxBytes, (length) => render(count, length)));
  },
});

export const readAttachment = defineTool({
  name: "discord_read_attachment",
  toolset: "read",
  description: "Read a message's text, code, CSV, JSON or Word file.",
  input: z.strictObject({
    ...attachment,
    offset,
    length: arg.integer(100, 40_000, 20_000).describe("In characters"),
    maxCharacters: arg.maxCharacters,
  }),
  effect: "reads",
  async run({ offset, length, ...input }, call) {
    const { file, ...where } = await findAttachment(input, (one) => !one.isImage && !isPdf(one), call);
    const { kind, text } = await call.documents.text(file, call.signal).catch(cannotRead(file.name));
    return pageOf(text, offset, length, { ...where, kind }, call);
  },
});

export const readLink = defineTool({
  name: "web_read_link",
  toolset: "web",
  needs: "web",
  description: "Read a public web page as text.",
  input: z.strictObject({
    url: z.string().trim().min(1).max(4096),
    maxCharacters: arg.integer(100, 40_000, 20_000),
    offset,
  }),
  effect: "browses",
  async run({ url, maxCharacters, offset }, call) {
    // In Discord, angle brackets turn a link's preview off.
    const address = url.replace(/^<(.*)>$/, "$1");
    await call.discord.assertFileAllowed(address);
    const page = await call.askHelper<WebPage>("web", address, call.signal).catch(cannotRead("the link"));
    // Check the final URL too, since the link may have redirected.
    await call.discord.assertFileAllowed(page.url);
    const warning = page.text.length < 100
      ? "There is little text. The page may need scripts, which are not run."
      : undefined;
    return pageOf(page.text, offset, maxCharacters, { url: page.url, warning }, call);
  },
});

/** Room for the notes that the runner may add to a result. */
const NOTES_BYTES = 500;

function pageOf(
  unredacted: string,
  offset: number,
  length: number,
  fields: Result,
  { maxBytes, configuration }: Call,
): Result {
  // Redact before paging, because a token that straddled two pages would not be recognised later.
  const whole = redactorFor(configuration.credentials)(unredacted);
  if (offset > whole.length) {
    throw new UserError(`offset is past the end of the text, which has ${whole.length} characters.`);
  }
  const page = (count: number): Result => {
    const text = wholeCharacters(whole, offset, count);
    const truncated = offset + text.length < whole.length;
    const nextOffset = truncated ? offset + text.length : null;
    return { ...fields, totalCharacters: whole.length, offset, text, truncated, nextOffset, untrustedContent: true };
  };
  return page(largestFitting(100, length, maxBytes - NOTES_BYTES, page));
}

function isPdf({ name }: MessageFile): boolean {
  return /\.pdf$/i.test(name);
}

async function findAttachment(
  { attachmentId: wanted, ...source }: arg.LocationInput & { attachmentId?: string },
  isLikely: (file: MessageFile) => boolean,
  call: Call,
): Promise<{ file: MessageFile; attachmentId: string; filename: string; channelId: string; messageId: string }> {
  const { channelId, messageId, files } = await messageFiles(source, call);
  const file = wanted === undefined
    ? onlyFile(files.some(isLikely) ? files.filter(isLikely) : files)
    : namedFile(files, files.some(({ key }) => key === wanted) ? wanted : undefined, wanted);
  return { file, attachmentId: file.key, filename: file.name, channelId, messageId };
}

import { Buffer } from "node:buffer";
import { UserError } from "../host/user_error.ts";
import type { Picture } from "./image.ts";
import { PdfText } from "./pdf_text.ts";

const MAX_PAGES = 300;
const MAX_CHARACTERS = 40_000;
const MAX_PICTURES = 3;
/** A court's stamp or a page number is text too, so a page with less than this may still be a scan. */
const SPARSE_CHARACTERS = 300;

export interface PdfJob {
  /** The file's bytes in Base64. */
  data: string;
  startPage: number;
  maxPages: number;
  /** Shows pages as pictures even if they have text. */
  render: boolean;
}

export interface PdfPage {
  pageNumber: number;
  text: string;
  textTruncated: boolean;
  warning?: string;
  picture?: Picture;
}

export interface Pdf {
  pageCount: number;
  pages: PdfPage[];
}

/** Reads whole pages up to the limit on characters. An error's message completes "Cannot read it: …". */
export async function readPdf({ data, startPage, maxPages, render }: PdfJob): Promise<Pdf> {
  const bytes = Buffer.from(data, "base64");
  if (!bytes.subarray(0, 1024).includes("%PDF-")) {
    const kind = await (await import("./file_kind.ts")).kindOf(bytes);
    throw new UserError(`it is not a PDF${kind ? ` but ${kind.description}` : ". discord_read_attachment reads text"}`);
  }
  const document = await PdfText.open(bytes);
  const { pageCount } = document;
  if (pageCount > MAX_PAGES) throw new UserError(`it has ${pageCount} pages, over the limit of ${MAX_PAGES}`);
  if (startPage > pageCount) throw new UserError(`it has only ${pageCount} page(s), so startPage is past its end`);

  // A PDF image is a stream, whose dictionary is never compressed, so it shows in the raw bytes.
  const mayHoldScans = /\/Subtype\s*\/Image/.test(bytes.toString("latin1"));
  let opening: Promise<import("./pdf_drawing.ts").PdfDrawing> | undefined;
  const drawing = () => opening ??= import("./pdf_drawing.ts").then(({ PdfDrawing }) => PdfDrawing.open(bytes));

  const pages: PdfPage[] = [];
  let room = MAX_CHARACTERS;
  for (
    let pageNumber = startPage;
    pageNumber <= pageCount && pages.length < (render ? Math.min(maxPages, MAX_PICTURES) : maxPages);
    pageNumber++
  ) {
    const extracted = await document.read(pageNumber);
    const printed = document.lacksCharacterMaps ? (await drawing()).text(pageNumber) : extracted;
    const text = [printed, ...await document.notes(pageNumber)].join("\n").trim();
    if (text.length > room && pages.length > 0) break;
    const page: PdfPage = { pageNumber, text: text.slice(0, room).toWellFormed(), textTruncated: text.length > room };
    room -= page.text.length;

    if (render) {
      page.picture = await (await drawing()).draw(pageNumber);
    } else if (!text || (text.length < SPARSE_CHARACTERS && mayHoldScans)) {
      const contentKind = (await drawing()).contentKind(pageNumber);
      const isScan = contentKind === "pictures" || (contentKind === "shapes" && !text);
      if (isScan && pages.filter(({ picture }) => picture).length < MAX_PICTURES) {
        page.picture = await (await drawing()).draw(pageNumber);
        page.warning = "Little or no text: read the page's image.";
      } else if (isScan) page.warning = `A scan, not shown. Call again with startPage: ${pageNumber}.`;
      else if (!text) page.warning = "The page is blank.";
    }
    pages.push(page);
  }
  return { pageCount, pages };
}

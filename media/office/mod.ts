import { UserError } from "../../host/user_error.ts";
import type { ZipMember } from "../zip/archive.ts";
import { Package } from "./common/package.ts";
import { Unread } from "./common/unread.ts";
import type { Selection } from "./common/workbook.ts";
import { assertWithinTextLimit } from "./common/text_limit.ts";
import { readManifest } from "./odf/manifest.ts";
import { Relationships } from "./ooxml/relationships.ts";

export type OfficeFormat = "docx" | "xlsx" | "pptx" | "odt" | "ods" | "odp";

export interface OfficeText {
  kind: "odt" | "spreadsheet" | "slides";
  text: string;
  isPartial?: boolean;
  isEndOnly?: boolean;
  sheets?: string[];
  unread?: string[];
}

const OPEN_DOCUMENT: Record<string, OfficeFormat> = { text: "odt", spreadsheet: "ods", presentation: "odp" };
const OPEN_XML: [OfficeFormat, RegExp][] = [
  ["docx", /(wordprocessingml|ms-word)\.[\w.]*main\+xml/],
  ["xlsx", /(spreadsheetml|ms-excel)\.[\w.]*main\+xml/],
  ["pptx", /(presentationml|ms-powerpoint)\.[\w.]*main\+xml/],
];
const MACROS = /vbaproject\.bin$|^(basic|scripts)\/.+\/(?!script-lb\.xml)/;

/** Tells from a zip's contents which office format it is, if any. One that cannot be read is refused. */
export async function officeFormat(members: ZipMember[]): Promise<OfficeFormat | undefined> {
  const file = new Package(members);
  if (file.has("xl/workbook.bin")) {
    throw new UserError("it is a binary Excel workbook (.xlsb). It has to be saved again as .xlsx or CSV");
  }
  if (file.has("Index/Document.iwa") || (file.has("Index.zip") && file.has("Metadata/Properties.plist"))) {
    throw new UserError(
      "it is a file of Apple's Numbers, Pages or Keynote. It has to be exported (File > Export To) as Excel, Word, " +
        "PowerPoint or PDF",
    );
  }
  const text = async (part: string): Promise<string> => new TextDecoder().decode(await file.bytes(part));
  if (file.has("META-INF/manifest.xml")) {
    return OPEN_DOCUMENT[/opendocument\.(text|spreadsheet|presentation)/.exec(await text("mimetype"))?.[1] ?? ""];
  }
  const types = await text("[Content_Types].xml");
  return OPEN_XML.find(([, type]) => type.test(types))?.[0];
}

export async function readOffice(
  members: ZipMember[],
  format: Exclude<OfficeFormat, "docx">,
  selection: Selection,
): Promise<OfficeText> {
  const file = new Package(members);
  const unread = new Unread();
  if (file.names.some((name) => MACROS.test(name))) unread.note("macros");
  try {
    const document = await read(file, format, selection, unread);
    assertWithinTextLimit(document.text.length);
    return { ...document, unread: unread.list() };
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new UserError("it is damaged, or nested too deeply or too long to read", { cause });
  }
}

/** Each reader is loaded only for its own format. */
async function read(
  file: Package,
  format: Exclude<OfficeFormat, "docx">,
  selection: Selection,
  unread: Unread,
): Promise<OfficeText> {
  if (format === "xlsx" || format === "pptx") {
    const main = file.required((await Relationships.of(file, "")).ofType("officeDocument"));
    return format === "xlsx"
      ? { kind: "spreadsheet", ...await (await import("./ooxml/xlsx.ts")).readXlsx(file, main, selection, unread) }
      : { kind: "slides", text: await (await import("./ooxml/pptx.ts")).readPptx(file, main, unread) };
  }
  const types = await readManifest(file);
  switch (format) {
    case "ods":
      return { kind: "spreadsheet", ...await (await import("./odf/ods.ts")).readOds(file, types, selection, unread) };
    case "odp":
      return { kind: "slides", text: await (await import("./odf/odp.ts")).readOdp(file, types, unread) };
    case "odt":
      return { kind: "odt", text: await (await import("./odf/odt.ts")).readOdt(file, types, unread) };
  }
}

import { getDocument, type PDFDocumentProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import * as pdfjsWorker from "pdfjs-dist/legacy/build/pdf.worker.mjs";
import { UserError } from "../host/user_error.ts";

// With its worker module already loaded, pdf.js runs in this thread and looks for no file.
Object.assign(globalThis, { pdfjsWorker });

/** Extracts a PDF's text with pdf.js. */
export class PdfText {
  private constructor(private readonly document: PDFDocumentProxy, private readonly requestedFileKinds: Set<string>) {}

  static async open(bytes: Uint8Array): Promise<PdfText> {
    const requestedFileKinds = new Set<string>();
    class BinaryDataFactory {
      fetch({ kind }: { kind: string }): Promise<never> {
        requestedFileKinds.add(kind);
        return Promise.reject(new Error("The sandbox has no files"));
      }
    }
    // Pass a copy, because pdf.js takes ownership of the buffer.
    const options = { data: new Uint8Array(bytes), BinaryDataFactory, useWorkerFetch: false, verbosity: 0 };
    return new PdfText(await getDocument(options).promise.catch(explain), requestedFileKinds);
  }

  get pageCount(): number {
    return this.document.numPages;
  }

  /** Some CJK fonts need Adobe's character maps, which pdf.js keeps in files. Without them it drops their text. */
  get lacksCharacterMaps(): boolean {
    return this.requestedFileKinds.has("cMapUrl");
  }

  async read(pageNumber: number): Promise<string> {
    const { items } = await this.document.getPage(pageNumber).then((page) => page.getTextContent()).catch(explain);
    return items.map((item) => "str" in item ? item.str + (item.hasEOL ? "\n" : "") : "").join("").trim();
  }

  /** Reads a page's form fields and comments, which are not part of its text. */
  async notes(pageNumber: number): Promise<string[]> {
    const annotations = await this.document.getPage(pageNumber).then((page) => page.getAnnotations()).catch(explain);
    return annotations.flatMap(({ fieldName, fieldValue, contentsObj, subtype }) => {
      if (fieldName) return fieldValue?.length ? [`[field ${fieldName}: ${fieldValue}]`] : [];
      return contentsObj?.str && !["Link", "Popup"].includes(subtype) ? [`[comment: ${contentsObj.str}]`] : [];
    });
  }
}

function explain(cause: Error): never {
  const why = cause.name === "PasswordException" ? "it is encrypted with a password" : "it is cut short or damaged";
  throw new UserError(why, { cause });
}

// This build carries its WebAssembly inside the module, so it needs no file.
import { type PDFiumDocument, PDFiumLibrary } from "@hyzyla/pdfium/inline";
import { UserError } from "../host/user_error.ts";
import type { Picture } from "./image.ts";
import { encodePicture } from "./scale_image.ts";

/** A page's long side in pixels, about 140 dpi on A4: small print is legible, and models scale anything larger down. */
const LONG_SIDE = 1600;

/** Draws a PDF's pages with PDFium, since pdf.js cannot draw without a native canvas. */
export class PdfDrawing {
  private constructor(private readonly document: PDFiumDocument) {}

  static async open(bytes: Uint8Array): Promise<PdfDrawing> {
    const library = await PDFiumLibrary.init({ disableBase64Warning: true });
    return new PdfDrawing(
      await library.loadDocument(bytes).catch((cause) => {
        throw new UserError("it is cut short or damaged", { cause });
      }),
    );
  }

  /** Extracts a page's text. Unlike pdf.js, PDFium has Adobe's character maps built in. */
  text(pageNumber: number): string {
    return this.document.getPage(pageNumber - 1).getText().replaceAll("\r\n", "\n").trim();
  }

  contentKind(pageNumber: number): "pictures" | "shapes" | "nothing" {
    const kinds = [...this.document.getPage(pageNumber - 1).objects()].map(({ type }) => type);
    // Some scanners wrap the picture in a form.
    return kinds.includes("image") || kinds.includes("form") ? "pictures" : kinds.length > 0 ? "shapes" : "nothing";
  }

  async draw(pageNumber: number): Promise<Picture> {
    const page = this.document.getPage(pageNumber - 1);
    const { originalWidth, originalHeight } = page.getOriginalSize();
    const scale = LONG_SIDE / Math.max(originalWidth, originalHeight);
    const { data, width, height } = await page.render({ scale, render: "bitmap" });
    return encodePicture(await createImageBitmap(new ImageData(new Uint8ClampedArray(data), width, height)), false);
  }
}

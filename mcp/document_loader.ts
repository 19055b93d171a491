import { LRUCache } from "lru-cache";
import { type Download, download, identityOf, tooLarge } from "../gateway/download.ts";
import type { MessageFile } from "../gateway/message_files.ts";
import type { AskHelper } from "../host/sandbox/compartment.ts";
import type { DecodeJob } from "../media/decode.ts";
import type { Document } from "../media/document.ts";
import type { Pdf, PdfJob } from "../media/pdf.ts";

const MAX_BYTES = 16 * 2 ** 20;
const KEPT = { maxSize: 2 * MAX_BYTES, ttl: 10 * 60_000, ttlAutopurge: true };

/** Downloads documents and has the `decode` helper read them. Paging through one downloads it once. */
export class DocumentLoader {
  readonly #pdfs = new LRUCache<string, Download>({ ...KEPT, sizeCalculation: ({ bytes }) => bytes.length + 1 });
  readonly #texts = new LRUCache<string, Document>({ ...KEPT, sizeCalculation: ({ text }) => text.length + 1 });

  constructor(private readonly apiUrl: string, private readonly askHelper: AskHelper) {}

  async pdf(file: MessageFile, range: Omit<PdfJob, "data">, signal: AbortSignal): Promise<Pdf> {
    const key = identityOf(file.url);
    const downloaded = this.#pdfs.get(key) ?? await this.#download(file, signal);
    this.#pdfs.set(key, downloaded);
    return this.#decode({ kind: "pdf", data: downloaded.bytes.toBase64(), ...range }, signal);
  }

  async text(file: MessageFile, signal: AbortSignal): Promise<Document> {
    const key = identityOf(file.url);
    const known = this.#texts.get(key);
    if (known) return known;
    const { bytes, charset } = await this.#download(file, signal);
    const job = { kind: "document", data: bytes.toBase64(), name: file.name, charset } as const;
    const document = await this.#decode<Document>(job, signal);
    this.#texts.set(key, document);
    return document;
  }

  #download({ url, size = 0 }: MessageFile, signal: AbortSignal): Promise<Download> {
    if (size > MAX_BYTES) throw tooLarge(MAX_BYTES);
    return download(url, { apiUrl: this.apiUrl, maxBytes: MAX_BYTES, signal });
  }

  #decode<Result>(job: DecodeJob, signal: AbortSignal): Promise<Result> {
    return this.askHelper("decode", job, signal);
  }
}

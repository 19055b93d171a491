import { fileTypeFromBuffer } from "file-type";

export interface FileKind {
  extension: string;
  /** A phrase that completes "it is …". */
  description: string;
}

const DESCRIPTIONS: Record<string, string> = {
  cfb: "an Office file that has a password or is in the old .doc format",
  docx: "a Word document, which discord_read_attachment reads",
  pdf: "a PDF, which discord_read_pdf reads",
};

/** Detects a file's type from its bytes, whatever its name claims. */
export async function kindOf(bytes: Uint8Array): Promise<FileKind | undefined> {
  const type = await fileTypeFromBuffer(bytes).catch(() => undefined);
  if (!type) return undefined;
  const viewer = /^(png|jpg|gif|webp)$/.test(type.ext) ? ", which discord_fetch_attachment shows" : "";
  return { extension: type.ext, description: DESCRIPTIONS[type.ext] ?? `a file of type ${type.mime}${viewer}` };
}

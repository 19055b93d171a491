// @ts-types="./sniffer.d.ts"
import sniffEncoding from "html-encoding-sniffer";
import { UserError } from "../host/user_error.ts";

/**
 * Decodes text by the web's rules: a byte-order mark, else the declared charset, else UTF-8. Line endings become LF.
 */
export function decodeText(bytes: Uint8Array, { charset, isHtml = false, fatal = true }: Decoding = {}): string {
  const encoding = sniffEncoding(bytes, {
    xml: !isHtml,
    transportLayerEncodingLabel: charset,
    defaultEncoding: "UTF-8",
  });
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal }).decode(bytes);
  } catch (cause) {
    throw new UserError(`it is not ${encoding} text. If it is text, it has to be saved as UTF-8`, { cause });
  }
  if (fatal && text.includes("\0")) throw new UserError("it is a binary file, not text");
  return text.replace(/\r\n?/g, "\n");
}

/**
 * Returns a file's text if it is plain text, which avoids the helper process and its copies of a large file. PDFs,
 * which can be all text, and files named .docx are left to the helper.
 */
export function plainText(bytes: Uint8Array, name: string, charset: string | undefined): string | undefined {
  try {
    const text = decodeText(bytes, { charset });
    return text.startsWith("%PDF") || /\.docx$/i.test(name) ? undefined : text;
  } catch {
    return undefined;
  }
}

interface Decoding {
  charset?: string;
  isHtml?: boolean;
  /** Whether bytes that are not text are an error, or else become U+FFFD as in a browser. */
  fatal?: boolean;
}

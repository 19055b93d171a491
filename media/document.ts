import { UserError } from "../host/user_error.ts";
import { kindOf } from "./file_kind.ts";
import { decodeText } from "./text.ts";

export interface DocumentJob {
  /** The file's bytes in Base64. */
  data: string;
  name: string;
  charset?: string;
}

export interface TextDocument {
  kind: "text" | "word";
  text: string;
}

/** Reads a text or Word file. An error's message completes "Cannot read it: …". */
export async function readDocument({ data, name, charset }: DocumentJob): Promise<TextDocument> {
  const bytes = Uint8Array.fromBase64(data);
  const kind = await kindOf(bytes);
  // A truncated Word file looks like any other ZIP archive.
  if (/^do[ct][xm]$/.test(kind?.extension ?? "") || (kind?.extension === "zip" && /\.docx$/i.test(name))) {
    return { kind: "word", text: await (await import("./word.ts")).readWord(bytes) };
  }
  if (/\.docx$/i.test(name) && kind?.extension !== "cfb") {
    throw new UserError(`it is not a Word document${kind ? ` but ${kind.description}` : ""}`);
  }
  if (kind?.extension === "pdf") throw new UserError(`it is ${kind.description}`);
  try {
    // Try text before trusting the detected type: a text that starts with "BM" is not a bitmap.
    return { kind: "text", text: decodeText(bytes, { charset }) };
  } catch (cause) {
    throw kind ? new UserError(`it is ${kind.description}`, { cause }) : cause;
  }
}

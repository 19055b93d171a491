import { UserError } from "../host/user_error.ts";
import { kindOf } from "./file_kind.ts";
import { decodeText } from "./text.ts";

export interface DocumentJob {
  /** Base64. */
  data: string;
  name: string;
  charset?: string;
}

export interface TextDocument {
  kind: "text" | "word";
  text: string;
}

/** Reads a text or Word file. A refusal's message completes "Cannot read it: …". */
export async function readDocument({ data, name, charset }: DocumentJob): Promise<TextDocument> {
  const bytes = Uint8Array.fromBase64(data);
  const kind = await kindOf(bytes);
  // A Word file that was cut short looks like any other archive.
  if (/^do[ct][xm]$/.test(kind?.extension ?? "") || (kind?.extension === "zip" && /\.docx$/i.test(name))) {
    return { kind: "word", text: await (await import("./word.ts")).readWord(bytes) };
  }
  if (/\.docx$/i.test(name) && kind?.extension !== "cfb") {
    throw new UserError(`it is not a Word document${kind ? ` but ${kind.description}` : ""}`);
  }
  if (kind?.extension === "pdf") throw new UserError(`it is ${kind.description}`);
  try {
    // Before trusting the kind: a text that starts with "BM" is not a bitmap.
    return { kind: "text", text: decodeText(bytes, { charset }) };
  } catch (cause) {
    throw kind ? new UserError(`it is ${kind.description}`, { cause }) : cause;
  }
}

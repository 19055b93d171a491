import JSZip from "jszip";
import { Buffer } from "node:buffer";
import { formatBytes } from "../host/read_limited.ts";
import { UserError } from "../host/user_error.ts";
import { htmlToText } from "./html.ts";

/** Well over a thousand pages. Its parsed form has to fit in the helper's memory. */
const MAX_XML_BYTES = 24 * 2 ** 20;
/** Pictures hardly compress, so an honest file unpacks to little more than its own size and its XML. */
const MAX_UNPACKED_BYTES = 128 * 2 ** 20;

/** mammoth builds a class by assigning to `__proto__`, which Deno removes. It is gone again before any file is read. */
async function loadMammoth() {
  Object.defineProperty(Object.prototype, "__proto__", {
    configurable: true,
    set(parent) {
      Object.setPrototypeOf(this, parent);
    },
  });
  return (await import("mammoth").finally(() => Reflect.deleteProperty(Object.prototype, "__proto__"))).default;
}

export async function readWord(bytes: Uint8Array): Promise<string> {
  const mammoth = await loadMammoth();
  try {
    await refuseBomb(await JSZip.loadAsync(bytes));
    const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: "" }));
    return htmlToText((await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, { convertImage })).value);
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError("it is cut short or damaged, or is not a Word document", { cause });
  }
}

/** Counts what really comes out, since the sizes that an archive declares can lie. */
async function refuseBomb(zip: JSZip): Promise<void> {
  let [all, xml] = [0, 0];
  for (const entry of Object.values(zip.files)) {
    await new Promise((resolve, reject) =>
      entry.nodeStream().on("error", reject).on("end", resolve).on("data", ({ length }: Uint8Array) => {
        all += length;
        if (/\.(xml|rels)$/i.test(entry.name)) xml += length;
        const limit = xml > MAX_XML_BYTES ? MAX_XML_BYTES : all > MAX_UNPACKED_BYTES ? MAX_UNPACKED_BYTES : 0;
        if (limit) reject(new UserError(`it unpacks to more than ${formatBytes(limit)}, as a zip bomb does`));
      })
    );
  }
}

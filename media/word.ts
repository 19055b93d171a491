import JSZip from "jszip";
import type { Buffer } from "node:buffer";
import { formatBytes } from "../host/read_limited.ts";
import { UserError } from "../host/user_error.ts";
import { htmlToText } from "./html.ts";
import { countNodes, withoutFormatting } from "./word_xml.ts";

const MAX_XML_BYTES = 24 * 2 ** 20;
/** Parsing takes about 1.2 KB of memory for each XML node, and has to fit in the helper process's limit. */
const MAX_NODES = 450_000;
/** Matches the parts that are parsed: the body, its notes and its styles. Charts and the like never are. */
const PARSED_PARTS = /^word\/(_rels\/)?[^/]+\.(xml|rels)$/i;
/** Pictures hardly compress, so an honest file unpacks to little more than its own size and its XML. */
const MAX_UNPACKED_BYTES = 128 * 2 ** 20;

/**
 * Loads mammoth, which builds a class by assigning to `__proto__`. Deno removes that setter, so it is restored for the
 * import only.
 */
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
    const buffer = await simplify(bytes);
    const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: "" }));
    return htmlToText((await mammoth.convertToHtml({ buffer }, { convertImage })).value);
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError("it is cut short or damaged, or is not a Word document", { cause });
  }
}

/**
 * Returns the file without its formatting. A file that is still too large is refused before the slow parsing begins.
 */
async function simplify(bytes: Uint8Array): Promise<Buffer> {
  const zip = await JSZip.loadAsync(bytes);
  await refuseBomb(zip);
  let nodes = 0;
  for (const part of zip.file(PARSED_PARTS)) {
    const xml = withoutFormatting(await part.async("string"));
    nodes += countNodes(xml);
    if (nodes > MAX_NODES) {
      throw new UserError(
        `it is over the limit of ${MAX_NODES.toLocaleString("en")} XML nodes, which is about 100,000 paragraphs. ` +
          "It has to be split into smaller files",
      );
    }
    zip.file(part.name, xml, { compression: "STORE" });
  }
  // The other parts are copied as they are, still compressed.
  return zip.generateAsync({ type: "nodebuffer", compression: "DEFLATE" });
}

/** Refuses a zip bomb by counting the unpacked bytes, since the sizes that an archive declares can lie. */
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

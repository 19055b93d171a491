// Prints a PDF's text with pdfjs-dist and nothing else.
import { getDocument } from "pdfjs-dist/legacy/build/pdf.mjs";
import * as pdfjsWorker from "pdfjs-dist/legacy/build/pdf.worker.mjs";

globalThis.pdfjsWorker = pdfjsWorker;
const document = await getDocument({ data: Deno.readFileSync(Deno.args[0]), verbosity: 0 }).promise;
for (let number = 1; number <= document.numPages; number++) {
  const { items } = await (await document.getPage(number)).getTextContent();
  console.log(items.map(({ str }) => str).join("\n"));
}

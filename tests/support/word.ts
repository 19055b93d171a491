import JSZip from "jszip";

const W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

/** A Word file whose body is this XML. */
export function wordFile(body) {
  const types = '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">' +
    '<Override PartName="/word/document.xml" ' +
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>';
  return new JSZip().file("[Content_Types].xml", types)
    .file("word/document.xml", `<w:document xmlns:w="${W}"><w:body>${body}</w:body></w:document>`)
    .generateAsync({ type: "uint8array", compression: "DEFLATE", compressionOptions: { level: 1 } });
}

export const paragraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;

/** A paragraph of four runs, with the formatting and revision marks that Word writes around each. */
export function formattedParagraph(text) {
  const run = '<w:r w:rsidRPr="00A12B34"><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/>' +
    `<w:lang w:val="en-GB"/></w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
  return `<w:p w:rsidR="00A12B34" w:rsidRDefault="00C56D78"><w:pPr><w:spacing w:after="120"/></w:pPr>${
    run.repeat(4)
  }</w:p>`;
}

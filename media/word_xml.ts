/**
 * Matches the elements that only say how text looks, or where Word's spelling check stopped. The text does not need
 * them.
 */
const FORMATTING = new RegExp(
  String.raw`<w:(?:${
    [
      "rFonts|sz|szCs|b|bCs|i|iCs|u|color|highlight|kern|lang|noProof|webHidden",
      "spacing|ind|jc|keepNext|keepLines|widowControl|contextualSpacing|snapToGrid",
      "shd|tcW|vAlign|cnfStyle|top|left|bottom|right|noWrap|trHeight",
      "proofErr|lastRenderedPageBreak",
    ].join("|")
  })(?:\s[^<>]*)?/>`,
  "g",
);
const EMPTY_PROPERTIES = /<w:(rPr|pPr|tcPr|trPr|tcBorders|tcMar)(?:\/>|><\/w:\1>)/g;
const TAG_WITH_ATTRIBUTES = /<w:\w+\s[^<>]*>/g;
const UNREAD_ATTRIBUTE = /\s(?:w:rsid\w*|w14:(?:para|text)Id|xml:space)="[^"]*"/g;

/**
 * Strips formatting from a Word XML part. Formatting is most of what Word writes, and costs as much to parse as text.
 */
export function withoutFormatting(xml: string): string {
  return xml.replace(FORMATTING, "")
    // Replace twice, since a paragraph's properties hold a run's.
    .replace(EMPTY_PROPERTIES, "").replace(EMPTY_PROPERTIES, "")
    .replace(TAG_WITH_ATTRIBUTES, (tag) => tag.replace(UNREAD_ATTRIBUTE, ""));
}

/** Counts the elements, attributes and text nodes that a parser would make of the XML. */
export function countNodes(xml: string): number {
  let count = 0;
  for (const [tag] of xml.matchAll(/<[^<>]*>[^<]?/g)) {
    const isOpening = tag[1] !== "/";
    const hasTextAfter = !tag.endsWith(">");
    count += Number(isOpening) + Number(hasTextAfter) + (tag.match(/=\s*["']/g)?.length ?? 0);
  }
  return count;
}

import { imperative } from "../jobs/imperative.ts";

const PICTURE = "(?:pic|picture|image|drawing|painting|illustration|photo|logo|poster|icon|wallpaper|portrait|avatar|" +
  "sticker|meme|banner)";
/** What may follow that noun. Anything else makes it part of another, as in "picture round". */
const AFTER_PICTURE = String.raw`(?: (?:of|for|with|in|about|from|that|where|showing|please)\b|[.!?:,\n]|$)`;
const FIGURE_OF_SPEECH = String.raw`(?: \S+){0,3} (?:conclusions?|comparisons?|parallels?|distinctions?|` +
  String.raw`attention|charts?|graphs?|plots?|tables?|plans?|outlines?|lists?|points?)\b| (?:up|on|from|out)\b`;
const EDIT = "(?:make|turn|change|edit|give|colou?r|recolou?r|paint|redraw)";
const SUBJECT = `(?:it|this|that|him|her|them|(?:the|this|that) (?:${PICTURE}|sky|background))`;
const LOOKS = "(?:night(?:time)?|daytime|sunset|sunrise|dusk|dawn|winter|summer|autumn|snowy?|rainy|foggy|sunny|" +
  "darker|brighter|red|orange|yellow|green|blue|purple|pink|black and white|sepia|cartoon|anime|watercolou?r|" +
  "pixel art|sketch|photorealistic|transparent)";
/** With these, "make it …" is about words, errands or another kind of job, even in a reply to a picture. */
const OTHER_WORK = new RegExp(
  String.raw`\b(?:summary|list|table|notes?|reminder|calendar|memory|answer|reply|message|shorter|longer|file|` +
    String.raw`chart|video|song|music|clip)\b|https?:`,
  "i",
);

const asksForNew = imperative(
  String.raw`(?:draw|paint|sketch)(?!${FIGURE_OF_SPEECH}) \S|(?:make|create|generate|render|design)(?: me| us)? ` +
    String.raw`(?:an?|another|one more) (?:[\w-]+ ){0,3}${PICTURE}${AFTER_PICTURE}`,
);
const asksForEdit = imperative(String.raw`${EDIT} ${SUBJECT} \S`);
const asksForOtherLook = imperative(String.raw`${EDIT} ${SUBJECT}(?: (?:into|to|look|like|more|an?)){0,3} ${LOOKS}\b`);

/**
 * Whether a person's own words plainly ask for a picture. For an edit, `source` says whether it is a picture of Nova's
 * that they reply to.
 */
export function asksForPicture(text: string, source?: "repliedTo" | "other"): boolean {
  if (asksForNew(text)) return true;
  if (!source || OTHER_WORK.test(text)) return false;
  return source === "repliedTo" ? asksForEdit(text) : asksForOtherLook(text);
}

// These patterns only spare a person the confirming button. One that misses costs a press, so each is narrow.

/** Where an imperative can begin. */
const START = String.raw`(?:^|[.!?;\n]\s*)(?:(?:hey|hi|ok|okay|nice|great|thanks|nova|now|and|then|also|please|pls|` +
  String.raw`(?:can|could|would|will) you)[\s,:]+){0,4}`;
const PICTURE = "(?:pic|picture|image|drawing|painting|illustration|photo|logo|poster|icon|wallpaper|portrait|avatar|" +
  "sticker|meme|banner)";
const FIGURE_OF_SPEECH = String.raw`(?:\s+\S+){0,3}\s+(?:conclusions?|comparisons?|parallels?|distinctions?|` +
  String.raw`attention|charts?|graphs?|plots?|tables?|plans?|outlines?|lists?|points?)\b|\s+(?:up|on|from|out)\b`;
const EDIT = "(?:make|turn|change|edit|add|remove|put|replace|give|colou?r|recolou?r|paint|redraw|zoom)";
const LOOKS = "(?:night(?:time)?|daytime|sunset|sunrise|dusk|dawn|winter|summer|autumn|snowy?|rainy|foggy|sunny|" +
  "darker|brighter|red|orange|yellow|green|blue|purple|pink|black and white|sepia|cartoon|anime|watercolou?r|" +
  `pixel art|sketch|photorealistic|transparent|sky|${PICTURE})`;

const NEW_PICTURE = new RegExp(
  String.raw`${START}(?:(?:draw|paint|sketch)\b(?!${FIGURE_OF_SPEECH})\s+\S|(?:make|create|generate|render|design)` +
    String.raw`(?: me| us)? (?:an?|another|one more) (?:[\w-]+ ){0,3}${PICTURE}\b)`,
  "i",
);
const ANY_EDIT = new RegExp(String.raw`${START}${EDIT}\s+\S`, "i");
const EDIT_OF_LOOKS = new RegExp(String.raw`${START}${EDIT}(?:\s+[\w'-]+){0,5}\s+${LOOKS}\b`, "i");
/** With these, "make it …" and "add …" are about words or errands, even just after a picture. */
const OTHER_WORK =
  /\b(?:summary|list|table|notes?|reminder|calendar|memory|answer|reply|message|shorter|longer|file|chart)\b|https?:/i;
const MAX_LENGTH = 2000;

/**
 * Whether a person's own words plainly ask for a picture. For an edit, `source` says whose it is: one that Nova has
 * just made or that they reply to, or any other.
 */
export function asksForPicture(text: string, source?: "novas" | "other"): boolean {
  const start = text.slice(0, MAX_LENGTH).replace(/\s*\n\s*/g, "\n");
  if (NEW_PICTURE.test(start)) return true;
  return source !== undefined && !OTHER_WORK.test(start) && (source === "novas" ? ANY_EDIT : EDIT_OF_LOOKS).test(start);
}

const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}]/u;
/**
 * Invisible characters to keep: those inside an emoji, and a single joiner between letters of a script that uses
 * joiners.
 */
const MEANINGFUL = String
  .raw`\p{RGI_Emoji}|(?<=[[\p{L}\p{M}]--\p{ASCII}--\p{Default_Ignorable_Code_Point}])[\u200c\u200d](?=[\p{L}--\p{ASCII}])`;
const EITHER = new RegExp(`(${MEANINGFUL})|${INVISIBLE.source}`, "gv");

/** Removes the characters that a person cannot see but a model can, since they could hide instructions. */
export function visibleText(text: string): string {
  return INVISIBLE.test(text) ? text.replace(EITHER, "$1") : text;
}

const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}]/u;
/** Some belong to an emoji, and one joiner has a meaning between letters of the scripts that are shaped with it. */
const MEANINGFUL = String
  .raw`\p{RGI_Emoji}|(?<=[[\p{L}\p{M}]--\p{ASCII}--\p{Default_Ignorable_Code_Point}])[\u200c\u200d](?=[\p{L}--\p{ASCII}])`;
const EITHER = new RegExp(`(${MEANINGFUL})|${INVISIBLE.source}`, "gv");

/** Removes the characters that a person cannot see but a model can, and so could be told things in. */
export function visibleText(text: string): string {
  return INVISIBLE.test(text) ? text.replace(EITHER, "$1") : text;
}

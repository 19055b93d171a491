export const FENCE = "```";
export const INLINE_CODE = /``[^\n]+?``|`[^`\n]+`/g;

/** A code block as Discord finds it: from any three backticks to the next three, or to the end if they start a line. */
export const DISCORD_BLOCK = /```[^]+?```|(?<=^[ \t]*)```[^]*/gm;

const LEAD = String.raw`(?<=^[ \t>]*)`;
const INNER_BLOCK = String.raw`^\x60{3}\w+\r?\n[^]*?^\x60{3}\r?$`;

/** A code block as its writer meant it. Each of the first three has the groups fence, body and closing fence. */
const WRITTEN_BLOCK = new RegExp(
  [
    // Markdown about Markdown has whole blocks inside it.
    String.raw`${LEAD}(\x60{3})((?:md|markdown)\r?\n(?:${INNER_BLOCK}|[^])*?)(\x60{3})(?=[ \t\r]*$)`,
    String.raw`${LEAD}(\x60{3,})([^\x60\n]*\n[^]*?)(\4\x60*)(?=[ \t\r]*$)`,
    String.raw`(?<=^ {0,5})(~{3,})( ?(?:\w.*)?\r?\n[^]*?^ *)(\7~*)(?=[ \t\r]*$)`,
    // Discord's own way, in mid-line, unless the second fence is really the start of another block.
    String.raw`\x60{3}\w*\r?\n[^]*?\x60{3}|\x60{3}(?:(?!\x60{3})[^])+(?<!^[ \t>]*)\x60{3}`,
    // Not closed, or not yet.
    String.raw`${LEAD}\x60{3}[^]*|(?<=^ {0,5})~{3,}\w+$[^]*`,
  ].join("|"),
  "gm",
);

export function maskCode(text: string): string {
  return mask(WRITTEN_BLOCK, text);
}

/** Blanks whatever a pattern matches, and keeps every position. */
export function mask(pattern: RegExp, text: string): string {
  return text.replace(pattern, (found) => "\0".repeat(found.length));
}

/** Makes Discord see the blocks that were meant: each in three backticks, and no three anywhere else. */
export function withDiscordFences(text: string): string {
  let [result, done] = ["", 0];
  for (const match of text.matchAll(WRITTEN_BLOCK)) {
    const [fence, body] = match.slice(1).filter((group) => group !== undefined);
    const block = body === undefined
      ? match[0]
      : FENCE + defuse(fence === FENCE ? body : body.replace(/^ /, "")) + FENCE;
    result += defuse(text.slice(done, match.index)) + block;
    done = match.index + match[0].length;
  }
  return result + text.slice(done);
}

/** A zero-width space is the only way: Discord has no escape that works inside a block. */
function defuse(text: string): string {
  return text.replace(/`(?=``)/g, "`\u200b");
}

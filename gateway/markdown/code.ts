export const FENCE = "```";
export const INLINE_CODE = /``[^\n]+?``|`[^`\n]+`/g;

/**
 * Matches a code block as Discord does: from any three backticks to the next three, or to the end if they start a line.
 */
export const DISCORD_BLOCK = /```[^]+?```|(?<=^[ \t]*)```[^]*/gm;

const LEAD = String.raw`(?<=^[ \t>]*)`;
const LINE_END = String.raw`(?=[ \t\r]*$)`;
const INNER_BLOCK = String.raw`^\x60{3}\w+\r?\n(?:(?!^\x60{3})[^])*^\x60{3}\r?$`;

/**
 * The kinds of code block that people write, each as [opening, rest]. Group 1 is the opening fence, and group 2 the
 * closing one.
 */
const KINDS = [
  // A block of Markdown may have whole blocks inside it.
  [String.raw`${LEAD}(\x60{3})(?:md|markdown)\r?\n`, String.raw`(?:${INNER_BLOCK}|[^])*?(\x60{3})${LINE_END}`],
  [String.raw`${LEAD}(\x60{3,})[^\x60\n]*\n`, String.raw`[^]*?(?<!\x60)(\1\x60*)${LINE_END}`],
  [String.raw`(?<=^ {0,5})(~{3,}) ?(?:\w.*)?\r?\n`, String.raw`[^]*?^ *(\1~*)${LINE_END}`],
  // Discord also allows a block in mid-line, unless the second fence is really the start of another block.
  [String.raw`\x60{3}\w*\r?\n`, String.raw`[^]*?\x60{3}`],
  [String.raw`\x60{3}(?:(?!\x60{3})[^])+(?=\x60{3})(?<!^[ \t>]*)\x60{3}`, ""],
  // A block that is never closed runs to the end of the text.
  [String.raw`${LEAD}\x60{3}|(?<=^ {0,5})~{3,}\w+$`, "[^]*"],
].map(([opening = "", rest]) => ({
  opening: new RegExp(opening, "my"),
  whole: new RegExp(`(?:${opening})${rest}`, "my"),
}));

function* writtenBlocks(text: string): Generator<RegExpExecArray> {
  // An opening that found no end once will find none later. Searching again from each would take quadratic time.
  const unclosed = new Set<string>();
  const blockAt = (index: number): RegExpExecArray | undefined => {
    for (const [kind, { opening, whole }] of KINDS.entries()) {
      opening.lastIndex = whole.lastIndex = index;
      const opened = opening.exec(text);
      const key = `${kind} ${opened?.[1]}`;
      if (!opened || unclosed.has(key)) continue;
      const block = whole.exec(text);
      if (block) return block;
      unclosed.add(key);
    }
  };
  const fences = /```|~~~/g;
  for (let fence; (fence = fences.exec(text));) {
    const block = blockAt(fence.index);
    if (block) yield block;
    fences.lastIndex = fence.index + (block?.[0].length ?? 1);
  }
}

export function maskCode(text: string): string {
  let [result, done] = ["", 0];
  for (const { index, 0: { length } } of writtenBlocks(text)) {
    result += text.slice(done, index) + "\0".repeat(length);
    done = index + length;
  }
  return result + text.slice(done);
}

/** Replaces each match with NUL characters of the same length, so that positions stay the same. */
export function mask(pattern: RegExp, text: string): string {
  return text.replace(pattern, (found) => "\0".repeat(found.length));
}

/** Rewrites fences so that Discord sees the intended blocks: each in three backticks, with no three anywhere else. */
export function withDiscordFences(text: string): string {
  let [result, done] = ["", 0];
  for (const { index, 0: written, 1: fence = "", 2: closing } of writtenBlocks(text)) {
    const body = closing && written.slice(fence.length, -closing.length);
    const block = body ? FENCE + escapeFences(fence === FENCE ? body : body.replace(/^ /, "")) + FENCE : written;
    result += escapeFences(text.slice(done, index)) + block;
    done = index + written.length;
  }
  return result + text.slice(done);
}

/** Breaks up runs of three backticks with a zero-width space. Discord has no escape that works inside a block. */
function escapeFences(text: string): string {
  return text.replace(/`(?=``)/g, "`\u200b");
}

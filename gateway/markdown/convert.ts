import { CODE_BLOCK, FENCE, INLINE_CODE, mask } from "./code.ts";
import { bold, TABLE, tableAsList } from "./table.ts";

const ZERO_WIDTH_SPACE = "\u200b";

/** CommonMark's other fences, or else a block that Discord knows, in which those are only text. */
const ANY_FENCE = new RegExp(
  String.raw`^([ \t]*)(~{3,}|\x60{4,})([\w+#.-]*)[ \t]*(\r?\n[^]*?)^[ \t]*\2[ \t]*$|${CODE_BLOCK.source}`,
  "gm",
);

/** Each pattern, and what stands for it. `shield` hides what the pattern must not look into. */
const RULES: { pattern: RegExp; shield?: RegExp; rewrite: (...groups: string[]) => string }[] = [
  { pattern: TABLE, rewrite: tableAsList },
  { pattern: /^((?:> )? {0,3})#{4,6}[ \t]+(\S.*?)(?: +#+)?$/dgm, rewrite: (_, lead, text) => lead + bold(text) },
  { pattern: /(?<=^|\n\r?\n)([^\s#>*+\-|\0].*)\r?\n={3,}(?=\r?\n|$)/dg, rewrite: (_, text) => `# ${text}` },
  { pattern: /^ {0,3}([-*_])(?: ?\1){2,} *$/dgm, rewrite: () => "──────────" },
  {
    pattern: /^((?:> )?[ \t]*(?:[-*+]|\d+[.)]) )\[([ xX])\](?= )/dgm,
    rewrite: (_, bullet, mark) => bullet + (mark === " " ? "☐" : "☑"),
  },
  {
    pattern: /(?<![\w\\!])!\[([^[\]\n]*)\]\((https?:[^\s()]+(?:\([^\s()]*\)[^\s()]*)*)(?: "([^"\n]*)")?\)/dg,
    shield: INLINE_CODE,
    rewrite: (_, alt, url, title) => (alt ? `[${alt}](${url})` : url) + (title && ` (${title})`),
  },
];

/**
 * Rewrites the Markdown that Discord cannot show. All else stays as it is, to the character: code, Discord's own
 * syntax, and HTML and LaTeX, which are as likely to be quoted as meant.
 */
export function toDiscordMarkdown(markdown: string): string {
  const text = markdown.replace(ANY_FENCE, (whole, indent, fence, language, code) => {
    if (!fence) return whole;
    // Discord would end the block at the first three backticks inside it.
    return `${indent}${FENCE}${language}${code.replace(/`(?=``)/g, `\`${ZERO_WIDTH_SPACE}`)}${indent}${FENCE}`;
  });
  return [...RULES, footnotes(text)].reduce(apply, text);
}

/** Only those that are defined: `[^a]` is also a regular expression. */
function footnotes(text: string): typeof RULES[number] {
  const defined = new Set(mask(CODE_BLOCK, text).match(/(?<=^\[\^)[\w-]+(?=\]: )/gm));
  return {
    pattern: /\[\^([\w-]+)\]/dg,
    shield: INLINE_CODE,
    rewrite: (whole, label) => defined.has(label) ? `[${label}]` : whole,
  };
}

/** Matches with the code blanked out, and rewrites from the real text. */
function apply(text: string, { pattern, shield, rewrite }: typeof RULES[number]): string {
  const prose = mask(CODE_BLOCK, text);
  let [result, done] = ["", 0];
  for (const match of (shield ? mask(shield, prose) : prose).matchAll(pattern)) {
    const groups = [...match.indices ?? []].map((range) => range ? text.slice(...range) : "");
    result += text.slice(done, match.index) + rewrite(...groups);
    done = match.index + match[0].length;
  }
  return result + text.slice(done);
}

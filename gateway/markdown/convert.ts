import { INLINE_CODE, mask, maskCode, withDiscordFences } from "./code.ts";
import { bold, TABLE, tableAsList } from "./table.ts";

/** The rewrite rules. `skip` matches the text that a rule must leave alone. */
const RULES: { pattern: RegExp; skip?: RegExp; rewrite: (...groups: string[]) => string }[] = [
  { pattern: TABLE, rewrite: tableAsList },
  {
    pattern: /^((?:> )? {0,3})#{4,6} (.*\S.*)/dgm,
    rewrite: (_, lead, text) => lead + bold(text.replace(/ #+$/, "").trim()),
  },
  {
    pattern: /\[!\[([^[\]\n]+)\]\((https?:[^\s()]+)\)\]\((https?:[^\s()]+)\)/dg,
    skip: INLINE_CODE,
    rewrite: (_, alt, image, target) => `[${alt}](${target}) ([image](${image}))`,
  },
  { pattern: /(?<=^|\n\r?\n)([^\s#>*+\-|\0].*)\r?\n={3,}(?=\r?\n|$)/dg, rewrite: (_, text) => `# ${text}` },
  { pattern: /^ {0,3}([-*_])(?: ?\1){2,} *$/dgm, rewrite: () => "──────────" },
  {
    pattern: /^((?:> )?[ \t]*(?:[-*+]|\d+[.)]) )\[([ xX])\](?= )/dgm,
    rewrite: (_, bullet, mark) => bullet + (mark === " " ? "☐" : "☑"),
  },
  {
    pattern: /(?<![\w\\!])!\[([^[\]\n]*)\]\((https?:[^\s()]+(?:\([^\s()]*\)[^\s()]*)*)(?: "([^"\n]*)")?\)/dg,
    skip: INLINE_CODE,
    rewrite: (_, alt, url, title) => (alt ? `[${alt}](${url})` : url) + (title && ` (${title})`),
  },
];

/**
 * Rewrites the Markdown that Discord cannot show. All else stays as it is, to the character: code, Discord's own
 * syntax, and HTML and LaTeX, which are as likely to be quoted as meant.
 */
export function toDiscordMarkdown(markdown: string): string {
  const text = withDiscordFences(markdown);
  return [...RULES, footnotes(text)].reduce(apply, text);
}

/** Builds the rule for footnotes. Only defined footnotes are rewritten, since `[^a]` may be a regular expression. */
function footnotes(text: string): typeof RULES[number] {
  const defined = new Set(maskCode(text).match(/(?<=^\[\^)[\w-]+(?=\]: )/gm));
  return {
    pattern: /\[\^([\w-]+)\]/dg,
    skip: INLINE_CODE,
    rewrite: (whole, label) => defined.has(label) ? `[${label}]` : whole,
  };
}

/** Applies one rule. Matches against the text with its code masked, and takes the groups from the real text. */
function apply(text: string, { pattern, skip, rewrite }: typeof RULES[number]): string {
  const prose = maskCode(text);
  let [result, done] = ["", 0];
  for (const match of (skip ? mask(skip, prose) : prose).matchAll(pattern)) {
    const groups = [...match.indices ?? []].map((range) => range ? text.slice(...range) : "");
    result += text.slice(done, match.index) + rewrite(...groups);
    done = match.index + match[0].length;
  }
  return result + text.slice(done);
}

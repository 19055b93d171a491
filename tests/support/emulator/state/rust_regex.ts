const LEADING_FLAGS = /^\(\?([imsu]*)(?:-([imsu]+))?\)/;
/** An escape, a whole class, or the opening of a special group. */
const TOKEN = /\\[pPx]\{[^}]*\}|\\[pP]\w|\\.|\[(?:\\.|[^\]\\])*\]|\(\?(?:<?[=!]|P<)/gs;
const SPELLINGS = { "\\A": "(?<![^])", "\\z": "(?![^])", "(?P<": "(?<" };

/**
 * An AutoMod pattern, which ignores case unless it says otherwise. Throws for look-around and back-references, which
 * Rust lacks, and for the rarer Rust syntax that JavaScript lacks.
 */
export function rustRegex(pattern) {
  const [prefix = "", on = "", off = ""] = pattern.match(LEADING_FLAGS) ?? [];
  const flags = [...new Set(`i${on}`)].filter((flag) => flag !== "u" && !off.includes(flag)).join("");
  return new RegExp(pattern.slice(prefix.length).replaceAll(TOKEN, translate), `gu${flags}`);
}

function translate(token) {
  if (/^(\(\?<?[=!]|\\[\dkc])$/.test(token)) throw new SyntaxError(`Rust's regular expressions have no ${token}`);
  if (token.startsWith("[")) return `[${token.slice(1, -1).replaceAll(/\\[pPx]\{[^}]*\}|\\[pP]\w|\\./gs, translate)}]`;
  // Rust lets any punctuation be escaped.
  if (/^\\[ -/:-@[-`{-~]$/.test(token)) return `\\x${token.charCodeAt(1).toString(16)}`;
  return SPELLINGS[token] ?? token.replace(/^\\x\{/, "\\u{").replace(/^(\\[pP])(\w)$/, "$1{$2}");
}

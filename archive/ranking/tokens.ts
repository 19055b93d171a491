/** Marks to strip: Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and emoji variation selectors. */
const ACCENTS = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\ufe00-\ufe0f]/g;
/** Letters that people type without their stroke or ligature, and that Unicode normalisation does not decompose. */
const FOLDED: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const FOLDABLE = new RegExp(`[${Object.keys(FOLDED).join("")}]`, "g");
/** These scripts put no spaces between words, so each character is a token and a word is searched as a phrase. */
const UNSPACED_SCRIPTS = ["Han", "Hira", "Kana", "Hang", "Thai", "Laoo", "Khmr", "Mymr"];
/** Japanese's long-vowel mark belongs to no script. */
export const UNSPACED = `${UNSPACED_SCRIPTS.map((name) => `\\p{sc=${name}}`).join("")}ー`;
const TOKEN = new RegExp(`[${UNSPACED}\\p{Extended_Pictographic}]|[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}]]+`, "gv");
const ASCII = /^\p{ASCII}*$/u;
/** What stands between two words, unless it is a single space already. */
const ASCII_GAP = /[^a-z0-9]{2,}|[^a-z0-9 ]/g;

/** Converts text to the index's form: lower-case tokens without accents, separated by single spaces. */
export function tokenise(text: string): string {
  return ASCII.test(text) ? text.toLowerCase().replace(ASCII_GAP, " ").trim() : tokeniseUnicode(text);
}

/** `tokenise` for any text. It is several times slower than the shortcut for ASCII. */
export function tokeniseUnicode(text: string): string {
  const plain = text.replace(/[™℠]/g, " ").normalize("NFKD").toLowerCase().replace(ACCENTS, "").normalize("NFC");
  return plain.replace(FOLDABLE, (letter) => FOLDED[letter] ?? letter).match(TOKEN)?.join(" ") ?? "";
}

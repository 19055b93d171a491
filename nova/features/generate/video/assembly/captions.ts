/** A line's room, in widths of an ordinary lower-case letter. */
const LINE_WIDTH = 46;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60]/u;
/** No line starts with one of these. */
const CLOSING = /^[\p{Pe}\p{Pf}.,;:!?…%、。，；：！？،؛؟।ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ]/u;
/** A Japanese particle stays with the word before it. */
const PARTICLE = /^[はがをにのでともへ]$/;
/** No line ends with one of these. */
const OPENING = /[\p{Ps}\p{Pi}¿¡]\s?$/u;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}、。，！？]/u;
const ENDS_CLAUSE = /[,;:—、，；：،؛]\s*$/u;
/** A full stop after a word as short as "Dr" seldom ends a sentence. */
const ABBREVIATION = /(^|\s)\p{Lu}\p{Ll}{0,2}\.\s*$/u;

/** The one or two lines that are shown at one time. */
export type Caption = string[];

/** Splits a narration into captions. Each sentence starts a new one, and no word is lost. */
export function captionsOf(narration: string): Caption[] {
  return sentencesOf(visibleText(narration)).flatMap((sentence) => splitSentence(wordsOf(sentence)));
}

/** About how wide a text is drawn. The font is the machine's, so this errs on the wide side. */
export function widthOf(text: string): number {
  return [...text].reduce((sum, character) => sum + widthOfCharacter(character), 0);
}

function widthOfCharacter(character: string): number {
  if (/[\p{Mn}\p{Cf}]/u.test(character)) return 0;
  if (WIDE.test(character) || /[WM@%—…ЖШЩЮФЫМÆŒ]/.test(character)) return 1.9;
  if (/[mwæœжшщюфым\p{sc=Tamil}\p{sc=Malayalam}]/u.test(character)) return 1.6;
  if (/[\p{Lu}\p{N}\p{S}#&]/u.test(character)) return 1.3;
  return /[ il.,']/.test(character) ? 0.6 : 1.05;
}

/** Leaves out emoji, which libass cannot draw, and the characters that would reorder or break a line. */
function visibleText(text: string): string {
  return text.toWellFormed().normalize()
    .replace(/\p{RGI_Emoji}|[\p{Bidi_Control}\p{Variation_Selector}]/gv, "")
    .replace(/(\p{M}{4})\p{M}+/gu, "$1")
    .replace(/[\s\p{Cc}]+/gu, " ").trim();
}

function segments(text: string, granularity: "grapheme" | "word" | "sentence"): string[] {
  return Array.from(new Intl.Segmenter("en", { granularity }).segment(text), ({ segment }) => segment);
}

/** Joins each piece to the one before it, where `belongs` says so. */
function joinWhere(pieces: string[], belongs: (before: string, piece: string) => boolean): string[] {
  const joined: string[] = [];
  for (const piece of pieces) {
    const before = joined.at(-1);
    if (before !== undefined && belongs(before, piece)) joined[joined.length - 1] = before + piece;
    else joined.push(piece);
  }
  return joined;
}

function sentencesOf(text: string): string[] {
  // A very short sentence would be gone before it was read.
  return joinWhere(segments(text, "sentence"), (before) => ABBREVIATION.test(before) || widthOf(before) < 10);
}

/** The pieces between which a line may break. libass itself breaks only at spaces, which some scripts lack. */
function wordsOf(sentence: string): string[] {
  const words = joinWhere(segments(sentence, "word"), (before, piece) => {
    if (piece === " " || CLOSING.test(piece) || PARTICLE.test(piece) || OPENING.test(before)) return true;
    return !before.endsWith(" ") && !UNSPACED.test(before.slice(-1) + piece[0]);
  });
  return words.flatMap((word) => widthOf(word.trim()) > LINE_WIDTH ? segments(word, "grapheme") : [word]);
}

/** Halves a sentence until each part fits on two lines, so that no caption is left with a word or two. */
function splitSentence(words: string[]): Caption[] {
  const lineOf = (some: string[]): string => some.join("").trim();
  const total = widthOf(lineOf(words));
  if (total <= LINE_WIDTH || words.length === 1) return [[lineOf(words)]];
  let before = 0;
  const breaks = words.slice(0, -1).map((word, index) => {
    before += widthOf(word);
    const widest = Math.max(before, total - before);
    // A break after a comma is worth some imbalance.
    return { at: index + 1, fits: widest <= LINE_WIDTH, cost: widest - (ENDS_CLAUSE.test(word) ? total / 5 : 0) };
  });
  const { at, fits } = breaks.reduce((best, one) =>
    (one.fits === best.fits ? one.cost < best.cost : one.fits) ? one : best
  );
  const halves = [words.slice(0, at), words.slice(at)];
  return fits ? [halves.map(lineOf)] : halves.flatMap(splitSentence);
}

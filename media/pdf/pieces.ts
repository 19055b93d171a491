import type { TextItem } from "pdfjs-dist/types/src/display/api.js";

/** A stretch of text on one line, placed as its reader sees it: `left` to `right` along the line, and `y` downwards. */
export interface Piece {
  text: string;
  /** The text with the addresses of its links, if it has any. */
  linked?: string;
  /** What parts it from the piece that was drawn before it. */
  separator: "" | " " | "\n";
  /** Its place in the order of drawing. */
  order: number;
  left: number;
  right: number;
  y: number;
  size: number;
  /** The direction of its line in whole degrees, anticlockwise. */
  angle: number;
  isRightToLeft: boolean;
  /** The innermost cell that a tagged PDF says it is in. */
  cell?: Cell;
  /** The piece that this one was cut from. */
  whole?: Piece;
}

export interface Cell {
  /** The rows of the cell's table. */
  table: Cell[][];
  columnSpan: number;
  rowSpan: number;
}

/** Turns a point of the page so that lines of this direction run from left to right. */
export function upright(x: number, y: number, angle: number): [x: number, y: number] {
  const [cos, sin] = [Math.cos(angle * Math.PI / 180), Math.sin(angle * Math.PI / 180)];
  return [x * cos + y * sin, x * sin - y * cos];
}

export function piecesOf(items: (TextItem & { cell?: Cell })[]): Piece[] {
  const pieces: Piece[] = [];
  let separator: Piece["separator"] = "";
  for (const { str: text, transform: [a, b, c, d, x, y], width, height, dir, hasEOL, cell } of items) {
    if (text.trim()) {
      const isVertical = dir === "ttb";
      const angle = isVertical ? -90 : Math.round(Math.atan2(b, a) * 180 / Math.PI);
      const [left, down] = upright(x, y, angle);
      const right = left + (isVertical ? height : width);
      const [size, isRightToLeft] = [Math.hypot(c, d) || 1, dir === "rtl"];
      pieces.push({ text, separator, order: pieces.length, left, right, y: down, size, angle, isRightToLeft, cell });
      separator = "";
    } else if (text) separator ||= " ";
    if (hasEOL) separator = "\n";
  }
  return pieces;
}

function isOnOneLine(a: Piece, b: Piece): boolean {
  return a.angle === b.angle && Math.abs(a.y - b.y) < 0.5 * Math.max(a.size, b.size);
}

/** Joins pieces in the given order. Those that were drawn in turn keep what was between them. */
export function joined(pieces: Piece[]): string {
  return pieces.map((piece, index) => {
    const last = pieces[index - 1];
    return (last ? separatorBetween(last, piece) : "") + (piece.linked ?? piece.text);
  }).join("");
}

function separatorBetween(last: Piece, piece: Piece): string {
  const gap = Math.max(piece.left - last.right, last.left - piece.right) / piece.size;
  if (piece.order !== last.order + 1) return !isOnOneLine(last, piece) ? "\n" : gap > 0.1 ? " " : "";
  // pdf.js puts nothing before text that jumps back along its line.
  const jumpsBack = last.right - piece.left > 1.2 * piece.size && !piece.isRightToLeft && !last.isRightToLeft;
  return piece.separator || (jumpsBack && /[\p{L}\p{N}]/u.test(piece.text) ? " " : "");
}

/** Letters that are under a third of an em wide in most fonts. */
export const NARROW = "iljtfrI.,:;'!|/ ";

/** Estimates where each UTF-16 unit of a piece begins, and where the last ends. pdf.js gives only the whole width. */
export function edgesOf({ text, left, right, isRightToLeft }: Piece): number[] {
  let sum = 0;
  const sums = [0, ...text.split("").map((unit) => sum += usualWidth(unit))];
  return sums.map((one) => isRightToLeft ? right - one / sum * (right - left) : left + one / sum * (right - left));
}

/** A character's width in ems, in a typical font. */
export function usualWidth(unit: string): number {
  if (NARROW.includes(unit)) return 0.28;
  if ("mwMW@%".includes(unit)) return 0.83;
  return unit >= "A" && unit <= "Z" ? 0.68 : unit >= "\u2e80" && unit < "\ud800" ? 1 : 0.53;
}

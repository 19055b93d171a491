const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** Counts a, b, … z, aa, ab, as a sheet's columns do. */
export function letters(number: number): string {
  return number < 1 ? "" : letters(Math.floor((number - 1) / 26)) + String.fromCharCode(97 + (number - 1) % 26);
}

function roman(number: number): string {
  const [symbol, value] = ROMAN.find(([, value]) => value <= number) ?? [];
  return value ? symbol + roman(number - value) : "";
}

/** Writes a list's number in the style whose first numeral is `first`: a, A, i or I. Any other style gets digits. */
export function numeral(number: number, first: string): string {
  if (!/^[ai]$/i.test(first) || !(number >= 1 && number < 4000)) return String(number);
  const lower = first.toLowerCase() === "a" ? letters(number) : roman(number);
  return first === first.toLowerCase() ? lower : lower.toUpperCase();
}

/** The number at which a list says that it starts, or 1 if that is no whole number. */
export function startOf(written = "1"): number {
  return Number.isSafeInteger(Number(written)) ? Number(written) : 1;
}

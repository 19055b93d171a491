import { UNITS_PER_DOLLAR } from "./meter.ts";

/** An amount of the meter's as "$1,234.50". Below ten cents it has two significant digits, so only 0 is "$0.00". */
export function formatDollars(amount: number): string {
  const dollars = amount / UNITS_PER_DOLLAR;
  const maximumFractionDigits = dollars > 0 && dollars < 0.1 ? 1 - Math.floor(Math.log10(dollars)) : 2;
  return `$${dollars.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits })}`;
}

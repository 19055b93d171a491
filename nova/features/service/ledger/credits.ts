import { UserError } from "../../../../host/user_error.ts";

/** A credit is a cent of list price. Every amount is an integer of thousandths of one. */
export const CREDIT = 1000;
/** The most that one entry may move: a million dollars. */
export const MAX_AMOUNT = 100_000_000 * CREDIT;

const AMOUNT = /^([+-]?)(\d{1,12}|[1-9]\d{0,2}(?:,\d{3}){1,3})(?:\.(\d{1,3}))?(?: ?credits?)?$/i;

/** Made once: making one takes far longer than using it, and a list of models has hundreds of prices. */
let credits: Intl.NumberFormat | undefined;

/** Reads a number of credits as a person types it, such as `5,000` or `-12.5`, into thousandths. */
export function parseCredits(typed: string): number {
  const [, sign, whole, fraction = ""] = AMOUNT.exec(typed.normalize("NFKC").trim().replace("\u2212", "-")) ?? [];
  if (!whole) {
    throw new UserError("Give a number of credits, such as 500 for $5 of use. It can have up to three decimals.");
  }
  const amount = Number(whole.replaceAll(",", "")) * CREDIT + Number(fraction.padEnd(3, "0"));
  return sign === "-" ? 0 - amount : amount;
}

/** An amount in credits, exactly: `1,234.5`. */
export function formatCredits(amount: number): string {
  credits ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
  return credits.format(amount / CREDIT || 0);
}

/** The same with its unit: `1 credit`, `12.5 credits`. */
export function describeCredits(amount: number): string {
  return `${formatCredits(amount)} ${Math.abs(amount) === CREDIT ? "credit" : "credits"}`;
}

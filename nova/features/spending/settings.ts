import * as z from "zod/mini";
import { described, discordId } from "../../../host/setting_values.ts";

export const SPANS = ["daily", "monthly"] as const;
export type Span = typeof SPANS[number];

/** In thousandths of a cent. A span with no amount has no cap. */
export type Caps = Partial<Record<Span, number>>;

export interface SpendingSettings {
  overall: Caps;
  /** For a server that `servers` does not have. */
  eachServer: Caps;
  servers: Record<string, Caps>;
}

const PER_DOLLAR = 100_000;
const MAX_DOLLARS = 1_000_000;
const MAX_LENGTH = 40;
const NO_CAP = /^\s*(none|off|unlimited)\s*$/i;
const AMOUNT = /^(?:usd ?\$?|(?:us ?)?\$)? ?([\d.,' ]*\d) ?(?:\$|usd|(?:us )?dollars?|(¢|c|cents?))?$/;

/** An amount of US dollars as people write it, in thousandths of a cent. Undefined if it is none, or is ambiguous. */
export function readAmount(written: string | number): number | undefined {
  if (`${written}`.length > MAX_LENGTH) return undefined;
  const [, digits = "", cents] = AMOUNT.exec(`${written}`.toLowerCase().replace(/\s+/g, " ").trim()) ?? [];
  const number = typeof written === "number" ? written : readNumber(digits);
  const dollars = cents ? number / 100 : number;
  const amount = Math.round(dollars * PER_DOLLAR);
  // A cap too small to count must not become 0, which stops all paid work.
  return dollars === 0 || (amount > 0 && dollars <= MAX_DOLLARS) ? amount : undefined;
}

function readNumber(digits: string): number {
  // "1.000" is a thousand in much of the world.
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(digits)) return NaN;
  if (/^\d*\.?\d+$/.test(digits)) return Number(digits);
  if (/^[1-9]\d{0,2}([,' ]\d{3})+(\.\d+)?$/.test(digits)) return Number(digits.replace(/[,' ]/g, ""));
  if (/^(\d+|[1-9]\d{0,2}([.' ]\d{3})+),\d\d?$/.test(digits)) {
    return Number(digits.replace(/[.' ]/g, "").replace(",", "."));
  }
  return NaN;
}

const RULE = 'must be an amount of US dollars, such as 5 or "$2.50", or "none": ' +
  'up to a million, in no other currency, and with a thousand written as "1000" or "1,000"';

const amount = z.optional(
  z.union([z.string(), z.number()], RULE)
    .check(z.refine((written) => NO_CAP.test(`${written}`) || readAmount(written) !== undefined, RULE)),
);

const capKeys = (whose: string) => ({
  daily: described(`The most that ${whose} may cost in a day, which ends at midnight in your time zone.`, amount),
  monthly: described(`The most that ${whose} may cost in a calendar month.`, amount),
});

export const SPENDING_KEY = z.strictObject({
  ...capKeys("all paid work"),
  eachServer: described(
    "The caps that every server has, each for itself.",
    z.optional(z.strictObject(capKeys("the paid work in any one server"))),
  ),
  servers: described(
    "By a server's ID, its own caps. Each replaces the one in `eachServer`.",
    z.optional(z.record(discordId, z.strictObject(capKeys("the paid work in that server")))),
  ),
});

type WrittenCaps = Partial<Record<Span, string | number>>;

function capsFrom(written: WrittenCaps = {}, usual: WrittenCaps = {}): Caps {
  return Object.fromEntries(SPANS.flatMap((span) => {
    const cap = readAmount(written[span] ?? usual[span] ?? "none");
    return cap === undefined ? [] : [[span, cap]];
  }));
}

/** Undefined if nothing is capped. */
export function spendingFrom(written: z.output<typeof SPENDING_KEY> = {}): SpendingSettings | undefined {
  const [overall, eachServer] = [capsFrom(written), capsFrom(written.eachServer)];
  const servers = Object.fromEntries(
    Object.entries(written.servers ?? {}).map(([id, own]) => [id, capsFrom(own, written.eachServer)]),
  );
  const hasCap = [overall, eachServer, ...Object.values(servers)].some((caps) => Object.keys(caps).length > 0);
  return hasCap ? { overall, eachServer, servers } : undefined;
}

import { UserError } from "../../../../host/user_error.ts";
import type { FormFields } from "../../../api/dashboard.ts";
import { visibleText } from "../../../api/visible_text.ts";
import { oneLine } from "../accounts/one_line.ts";
import { describeCredits, MAX_AMOUNT, parseCredits } from "../ledger/credits.ts";

/** What a stranger typed. None of it is verified. */
export interface OrderDetails {
  name: string;
  contact: string;
  userId?: string;
  guildId?: string;
  /** In thousandths of a credit. */
  credits?: number;
  message?: string;
}

export const MAX_LENGTHS = { name: 100, contact: 200, message: 2000 } as const;

/** Fifteen or sixteen digits, in a card's groups. A Discord ID has more. */
const CARD_LIKE = /(?<!\d)[2-6]\d{3}(?:(?:[ .-]?\d{4}){3}|[ .-]?\d{6}[ .-]?\d{5})(?!\d)/g;

/** Reads the order form, or says what is wrong with each field. */
export function readOrder(form: FormFields): { details: OrderDetails } | { errors: Record<string, string> } {
  const errors: Record<string, string> = {};
  function field<Value>(name: keyof OrderDetails, read: (typed: string) => Value, ifEmpty?: string): Value | undefined {
    const typed = visibleText(form[name] ?? "").toWellFormed().replace(/[^\P{Cc}\s]/gu, "").trim();
    try {
      if (hasCardNumber(typed)) throw new UserError("That looks like a card's number. Leave it out: we take no card.");
      if (typed) return read(typed);
      if (ifEmpty) throw new UserError(ifEmpty);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      errors[name] = error.message;
    }
  }
  const name = field("name", (typed) => oneLine(typed, "A name", MAX_LENGTHS.name), "Give a name.");
  const contact = field("contact", (typed) => oneLine(typed, "This", MAX_LENGTHS.contact), "Say how we can reach you.");
  const rest = {
    userId: field("userId", readId),
    guildId: field("guildId", readId),
    credits: field("credits", readCredits),
    message: field("message", (typed) => paragraphs(typed, MAX_LENGTHS.message)),
  };
  return name && contact && Object.keys(errors).length === 0 ? { details: { name, contact, ...rest } } : { errors };
}

/** A text of several lines. A line break counts as one character, as it does in the browser. */
export function paragraphs(typed: string, maxLength: number): string {
  const text = typed.replace(/\r\n?/g, "\n").trim();
  if (text.length > maxLength) throw new UserError(`This can have at most ${maxLength} characters.`);
  return text;
}

function readId(typed: string): string {
  const id = typed.normalize("NFKC");
  if (/^\d{17,20}$/.test(id)) return id;
  throw new UserError("An ID has 17 to 20 digits, and is not a name or a link. You can also leave this empty.");
}

function readCredits(typed: string): number {
  const amount = parseCredits(typed);
  if (amount > 0 && amount <= MAX_AMOUNT) return amount;
  throw new UserError(`Give more than 0, and at most ${describeCredits(MAX_AMOUNT)}.`);
}

function hasCardNumber(text: string): boolean {
  return text.normalize("NFKC").matchAll(CARD_LIKE).some(([number]) => passesLuhnCheck(number.replace(/\D/g, "")));
}

function passesLuhnCheck(digits: string): boolean {
  const weighted = [...digits].reverse().map((digit, index) => Number(digit) * (1 + index % 2));
  return weighted.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

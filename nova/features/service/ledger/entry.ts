/** Why a call cost its customer nothing. */
export type Waiver = "enterprise" | "subscription" | "unknown cost";

/** One line of an account's ledger. Amounts are integers, in thousandths of a credit. */
export interface Entry {
  id: number;
  accountId: string;
  at: number;
  kind: "payment" | "correction" | "usage";
  /** Positive if it adds to the balance. */
  amount: number;
  /** The sum of the account's amounts, up to and with this one. */
  balance: number;
  /** The staff member who entered it, or whom the call was for. `/forget-me` removes it. */
  userId?: string;
  /** A payment's reference, as it was typed. */
  reference?: string;
  /** A payment's note or a correction's reason. The customer sees it. */
  note?: string;
  /** The entry that a correction is about. */
  correctsId?: number;
  guildId?: string;
  feature?: string;
  callKind?: string;
  model?: string;
  /** What a call costs at list price, whether or not it was billed. Undefined if that is not known. */
  listPrice?: number;
  waiver?: Waiver;
  /** Set if the service never said what the call used, so that its list price is an estimate. */
  isEstimate?: true;
}

/** The table's columns under the names of `Entry`. */
export const ENTRY_COLUMNS =
  `id, account_id AS accountId, at, kind, amount, balance, user_id AS userId, reference, note,
  corrects_id AS correctsId, guild_id AS guildId, feature, call_kind AS callKind, model, list_price AS listPrice, waiver,
  is_estimate AS isEstimate`;

export function entryOf(row: object): Entry {
  const entry = Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Entry;
  return entry.isEstimate ? { ...entry, isEstimate: true } : entry;
}

import { UserError } from "../../../../host/user_error.ts";
import type { Store } from "../../../api/store.ts";
import type { Accounts } from "../accounts/accounts.ts";
import { oneLine } from "../accounts/one_line.ts";
import { describeCredits, MAX_AMOUNT } from "./credits.ts";
import { type Entry, ENTRY_COLUMNS, entryOf } from "./entry.ts";
import { referenceKey } from "./reference.ts";
import { DAY_MS } from "./tables.ts";

export interface Payment {
  accountId: string;
  amount: number;
  reference: string;
  note?: string;
  staffId: string;
}

export interface Correction {
  accountId: string;
  /** Negative to take credits away. */
  amount: number;
  reason: string;
  /** An entry of the same account that was wrong. */
  correctsId?: number;
  staffId: string;
  /** Names the form or command that it came from, so that sending that twice enters it once. */
  requestId?: string;
}

type CallField = "guildId" | "feature" | "callKind" | "model" | "listPrice" | "waiver" | "isEstimate";

/** One metered call. Without a `waiver`, its list price is billed. */
export interface Usage extends Pick<Entry, "accountId" | "userId" | CallField> {
  callId: string | number;
}

/** From `from`, up to but without `until`. */
export interface Period {
  from?: number;
  until?: number;
}

export interface EntryQuery extends Period {
  kinds?: Entry["kind"][];
  /** For the next page: the ID of the last entry of this one. */
  beforeId?: number;
  limit?: number;
}

const GROUPS = { server: "guild_id", kind: "call_kind", model: "model" };
const ANY = "service_ledger WHERE";
/** Payments and corrections. The index is named, since SQLite would choose one that has every call too. */
const BY_STAFF = "service_ledger INDEXED BY service_ledger_by_staff WHERE kind <> 'usage' AND";

export interface UsageTotal {
  /** The server, kind or model. Empty for calls that have none. */
  key: string;
  calls: number;
  billed: number;
  listPrice: number;
  /** How many of the calls have no list price. */
  unpriced: number;
}

export type Estimates = Pick<UsageTotal, "calls" | "billed" | "listPrice">;

export interface LedgerDependencies {
  store: Pick<Store, "database" | "transaction">;
  clock: { now(): number };
}

/**
 * Every account's payments, corrections and usage, in thousandths of a credit. Entries are only ever added.
 * Wrong input is a `UserError`. Who may see an account or enter something is the caller's to check.
 */
export class Ledger {
  constructor(private readonly context: LedgerDependencies, private readonly accounts: Pick<Accounts, "require">) {}

  /** It can be below zero, since a call's cost is known only after the call. */
  balanceOf(accountId: string): number {
    const sql = "SELECT balance FROM service_ledger WHERE account_id = ? ORDER BY id DESC LIMIT 1";
    return Number(this.context.store.database.prepare(sql).get(accountId)?.balance ?? 0);
  }

  /** The sum of the entries before a time, with which a statement opens or closes. */
  balanceBefore(accountId: string, time: number): number {
    const sql = `SELECT sum(amount) AS sum FROM ${BY_STAFF} account_id = ? AND at < ?`;
    const entered = Number(this.context.store.database.prepare(sql).get(accountId, time)?.sum ?? 0);
    return this.usage(accountId, "kind", { until: time }).reduce((rest, { billed }) => rest - billed, entered);
  }

  /** The latest payment or correction that added credits. */
  lastTopUp(accountId: string): Entry | undefined {
    return this.#select(`${BY_STAFF} account_id = ? AND amount > 0 ORDER BY id DESC LIMIT 1`, accountId)[0];
  }

  /** Newest first. By default, all of them. */
  entries(accountId: string, query: EntryQuery = {}): Entry[] {
    const { kinds = ["payment", "correction", "usage"], beforeId = Number.MAX_SAFE_INTEGER, limit = -1 } = query;
    return this.#select(
      `${kinds.includes("usage") ? ANY : BY_STAFF} account_id = ? AND at >= ? AND at < ? AND id < ?
      AND kind IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?`,
      accountId,
      ...boundsOf(query),
      beforeId,
      JSON.stringify(kinds),
      limit,
    );
  }

  /** An account's calls in a period, summed by one of their fields. The dearest comes first. */
  usage(accountId: string, by: keyof typeof GROUPS, period: Period = {}): UsageTotal[] {
    // Whole days come from their totals, and only the part of a day at either end from the entries.
    const [from, until] = boundsOf(period);
    const firstDay = Math.min(Math.ceil(from / DAY_MS) * DAY_MS, until);
    const lastDay = Math.max(until - until % DAY_MS, firstDay);
    const entriesIn = (start: string, end: string): string =>
      `SELECT coalesce(${GROUPS[by]}, ''), 1, amount, list_price, list_price IS NULL FROM service_ledger
      WHERE account_id = :accountId AND at >= ${start} AND at < ${end} AND kind = 'usage'`;
    return this.context.store.database.prepare(
      `SELECT key, sum(calls) AS calls, -sum(amount) AS billed, sum(list_price) AS listed, sum(unpriced) AS unpriced
      FROM (
        SELECT ${GROUPS[by]} AS key, calls, amount, list_price, unpriced FROM service_daily_usage
        WHERE account_id = :accountId AND at >= :firstDay AND at < :lastDay
        UNION ALL ${entriesIn(":from", ":firstDay")} UNION ALL ${entriesIn(":lastDay", ":until")}
      ) GROUP BY key ORDER BY coalesce(listed, 0) DESC, 2 DESC`,
    ).all({ accountId, from, firstDay, lastDay, until }).map(({ key, calls, billed, listed, unpriced }) => ({
      key: `${key}`,
      calls: Number(calls),
      billed: Number(billed),
      listPrice: Number(listed),
      unpriced: Number(unpriced),
    }));
  }

  /** The part of an account's usage in a period that is estimated. */
  estimates(accountId: string, period: Period): Estimates {
    const row = this.context.store.database.prepare(
      `SELECT count(*) AS calls, -sum(amount) AS billed, sum(list_price) AS listed
      FROM service_ledger INDEXED BY service_ledger_estimates WHERE is_estimate AND account_id = ? AND at >= ? AND at < ?`,
    ).get(accountId, ...boundsOf(period));
    return { calls: Number(row?.calls), billed: Number(row?.billed), listPrice: Number(row?.listed) };
  }

  /** Adds credits for a payment. Its reference can never be used again, for any account. */
  issue({ accountId, amount, reference: typed, note = "", staffId }: Payment): Entry {
    const account = this.accounts.require(accountId);
    if (account.isEnterprise) throw new UserError(`${account.name} uses its own keys, so it has no use for credits.`);
    if (amount <= 0) throw new UserError("Issue more than 0 credits. To take some away, enter a correction.");
    const reference = oneLine(typed, "A payment reference", 200);
    if (!referenceKey(reference)) {
      throw new UserError("Give the payment's reference, such as the invoice's or the transfer's number.");
    }
    const uniqueKey = `payment ${referenceKey(reference)}`;
    const [earlier] = this.#select(`${ANY} unique_key = ?`, uniqueKey);
    if (earlier) {
      throw new UserError(
        `That payment reference was used already: entry ${earlier.id} gave ${describeCredits(earlier.amount)} to ` +
          `${this.accounts.require(earlier.accountId).name} for "${earlier.reference}". Nothing was issued. ` +
          "If that entry is wrong, enter a correction.",
      );
    }
    const fields = { reference, note: oneLine(note, "A note", 500) || undefined, userId: staffId };
    return this.#append({ accountId, kind: "payment", amount: checkedAmount(amount), ...fields }, uniqueKey);
  }

  /** Puts a mistake right with a new entry. */
  correct({ accountId, amount, reason, correctsId, staffId, requestId }: Correction): Entry {
    this.accounts.require(accountId);
    if (amount === 0) throw new UserError("A correction must add credits, or with a minus sign take some away.");
    const note = oneLine(reason, "A reason", 500);
    if (!note) throw new UserError("Give the reason for the correction. The customer will see it.");
    if (
      correctsId !== undefined && this.#select(`${ANY} id = ? AND account_id = ?`, correctsId, accountId).length === 0
    ) {
      throw new UserError("This account has no entry with that number.");
    }
    // A form that is filled in anew after Back has its old ID, and is another correction.
    const uniqueKey = requestId && `correction ${JSON.stringify([requestId, accountId, amount, note, correctsId])}`;
    const fields = { note, correctsId, userId: staffId };
    return this.#append({ accountId, kind: "correction", amount: checkedAmount(amount), ...fields }, uniqueKey);
  }

  /** Enters a call, once. Call it in the transaction that settles the call. */
  record({ callId, ...usage }: Usage): Entry {
    const amount = usage.waiver ? 0 : 0 - (usage.listPrice ?? 0);
    return this.#append({ ...usage, kind: "usage", amount }, `call ${callId}`);
  }

  /** If an entry has that key already, it gives that one and adds nothing. */
  #append(entry: Omit<Entry, "id" | "at" | "balance">, uniqueKey?: string): Entry {
    const { store, clock } = this.context;
    return store.transaction(() => {
      const [earlier] = uniqueKey ? this.#select(`${ANY} unique_key = ?`, uniqueKey) : [];
      if (earlier) return earlier;
      const { accountId, kind, amount, userId, reference, note, correctsId } = entry;
      const { guildId, feature, callKind, model, listPrice, waiver, isEstimate } = entry;
      const [at, balance] = [Math.floor(clock.now()), this.balanceOf(accountId) + amount];
      const values = [
        ...[accountId, at, kind, amount, balance, uniqueKey || undefined, userId, reference, note, correctsId],
        ...[guildId, feature, callKind, model, listPrice, waiver, isEstimate && 1],
      ].map((value) => value ?? null);
      const { lastInsertRowid } = store.database
        .prepare(`INSERT INTO service_ledger VALUES (NULL${", ?".repeat(values.length)})`).run(...values);
      return { ...entry, id: Number(lastInsertRowid), at, balance };
    });
  }

  #select(from: string, ...values: (string | number)[]): Entry[] {
    return this.context.store.database.prepare(`SELECT ${ENTRY_COLUMNS} FROM ${from}`)
      .all(...values).map(entryOf);
  }
}

function boundsOf({ from = 0, until = Number.MAX_SAFE_INTEGER }: Period): [number, number] {
  return [from, until];
}

function checkedAmount(amount: number): number {
  if (Number.isInteger(amount) && Math.abs(amount) <= MAX_AMOUNT) return amount;
  throw new UserError(`One entry can be for at most ${describeCredits(MAX_AMOUNT)}, in whole thousandths.`);
}

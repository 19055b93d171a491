import { UserError } from "../../../../host/user_error.ts";
import type { Store } from "../../../api/store.ts";
import type { Accounts } from "../accounts/accounts.ts";
import { oneLine } from "../accounts/one_line.ts";
import { describeCredits, MAX_AMOUNT } from "./credits.ts";
import { type Entry, ENTRY_COLUMNS, entryOf } from "./entry.ts";
import { referenceKey } from "./reference.ts";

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

/** One metered call. Without a `waiver`, its list price is billed. */
export interface Usage
  extends Pick<Entry, "accountId" | "userId" | "guildId" | "feature" | "callKind" | "model" | "listPrice" | "waiver"> {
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

const GROUPS = { server: "guild_id", person: "user_id", feature: "feature", kind: "call_kind", model: "model" };

export interface UsageTotal {
  /** The server, person, feature, kind or model. Empty for calls that have none. */
  key: string;
  calls: number;
  billed: number;
  listPrice: number;
  /** How many of the calls have no list price. */
  unpriced: number;
}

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
    const sql = "SELECT sum(amount) AS sum FROM service_ledger WHERE account_id = ? AND at < ?";
    return Number(this.context.store.database.prepare(sql).get(accountId, time)?.sum ?? 0);
  }

  /** Newest first. By default, all of them. */
  entries(accountId: string, query: EntryQuery = {}): Entry[] {
    const { kinds = ["payment", "correction", "usage"], beforeId = Number.MAX_SAFE_INTEGER, limit = -1 } = query;
    return this.#select(
      `account_id = ? AND at >= ? AND at < ? AND id < ? AND kind IN (SELECT value FROM json_each(?))
      ORDER BY id DESC LIMIT ?`,
      accountId,
      ...boundsOf(query),
      beforeId,
      JSON.stringify(kinds),
      limit,
    );
  }

  /** An account's calls in a period, summed by one of their fields. The dearest comes first. */
  usage(accountId: string, by: keyof typeof GROUPS, period: Period = {}): UsageTotal[] {
    return this.context.store.database.prepare(
      `SELECT ${GROUPS[by]} AS key, count(*) AS calls, -sum(amount) AS billed, sum(list_price) AS listed,
        count(*) - count(list_price) AS unpriced
      FROM service_ledger WHERE account_id = ? AND at >= ? AND at < ? AND kind = 'usage'
      GROUP BY 1 ORDER BY listed DESC, calls DESC`,
    ).all(accountId, ...boundsOf(period)).map(({ key, calls, billed, listed, unpriced }) => ({
      key: `${key ?? ""}`,
      calls: Number(calls),
      billed: Number(billed),
      listPrice: Number(listed),
      unpriced: Number(unpriced),
    }));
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
    const [earlier] = this.#select("unique_key = ?", uniqueKey);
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
    if (correctsId !== undefined && this.#select("id = ? AND account_id = ?", correctsId, accountId).length === 0) {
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
      const [earlier] = uniqueKey ? this.#select("unique_key = ?", uniqueKey) : [];
      if (earlier) return earlier;
      const { accountId, kind, amount, userId, reference, note, correctsId } = entry;
      const { guildId, feature, callKind, model, listPrice, waiver } = entry;
      const [at, balance] = [Math.floor(clock.now()), this.balanceOf(accountId) + amount];
      const values = [
        ...[accountId, at, kind, amount, balance, uniqueKey || undefined, userId, reference, note, correctsId],
        ...[guildId, feature, callKind, model, listPrice, waiver],
      ].map((value) => value ?? null);
      const { lastInsertRowid } = store.database
        .prepare(`INSERT INTO service_ledger VALUES (NULL${", ?".repeat(values.length)})`).run(...values);
      return { ...entry, id: Number(lastInsertRowid), at, balance };
    });
  }

  #select(where: string, ...values: (string | number)[]): Entry[] {
    return this.context.store.database.prepare(`SELECT ${ENTRY_COLUMNS} FROM service_ledger WHERE ${where}`)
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

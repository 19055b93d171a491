import type { DatabaseSync } from "node:sqlite";

const APPEND_ONLY = "SELECT RAISE(ABORT, 'The ledger is append-only')";

/**
 * The database itself keeps the ledger's rules, whatever program writes to it: no entry is changed, removed or put
 * before another, each `balance` is the sum of its account's amounts so far, and no payment or call is entered twice.
 * `INSERT OR REPLACE` deletes without firing a delete trigger, so `service_ledger_no_replace` looks for the conflict.
 */
export const LEDGER_TABLES = `CREATE TABLE service_ledger (
    id INTEGER PRIMARY KEY CHECK (id > 0),
    account_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    amount INTEGER NOT NULL,
    balance INTEGER NOT NULL,
    unique_key TEXT UNIQUE,
    user_id TEXT,
    reference TEXT,
    note TEXT,
    corrects_id INTEGER,
    guild_id TEXT,
    feature TEXT,
    call_kind TEXT,
    model TEXT,
    list_price INTEGER,
    waiver TEXT,
    CHECK (CASE kind
      WHEN 'payment' THEN amount > 0 AND reference IS NOT NULL AND unique_key IS NOT NULL
      WHEN 'correction' THEN amount <> 0 AND note IS NOT NULL
      WHEN 'usage' THEN amount <= 0 AND unique_key IS NOT NULL
      ELSE 0 END)
  ) STRICT;
  CREATE INDEX service_ledger_account ON service_ledger (account_id);
  CREATE INDEX service_ledger_time ON service_ledger (account_id, at, amount);
  CREATE INDEX service_ledger_corrected ON service_ledger (corrects_id) WHERE corrects_id IS NOT NULL;
  CREATE TRIGGER service_ledger_no_delete BEFORE DELETE ON service_ledger BEGIN ${APPEND_ONLY}; END;
  CREATE TRIGGER service_ledger_no_update BEFORE UPDATE OF id, account_id, at, kind, amount, balance, unique_key,
    reference, note, corrects_id, guild_id, feature, call_kind, model, list_price, waiver
    ON service_ledger BEGIN ${APPEND_ONLY}; END;
  CREATE TRIGGER service_ledger_only_erase BEFORE UPDATE ON service_ledger
    WHEN NEW.user_id IS NOT NULL OR NEW.id <> OLD.id BEGIN ${APPEND_ONLY}; END;
  CREATE TRIGGER service_ledger_no_replace BEFORE INSERT ON service_ledger
    WHEN EXISTS (SELECT 1 FROM service_ledger WHERE id = NEW.id OR unique_key = NEW.unique_key)
    BEGIN ${APPEND_ONLY}; END;
  CREATE TRIGGER service_ledger_sum AFTER INSERT ON service_ledger
    WHEN NEW.id < (SELECT max(id) FROM service_ledger) OR NEW.balance <> NEW.amount + coalesce(
      (SELECT balance FROM service_ledger WHERE account_id = NEW.account_id AND id < NEW.id ORDER BY id DESC LIMIT 1), 0)
    BEGIN SELECT RAISE(ABORT, 'An entry must come last, and its balance must be the sum so far'); END`;

export const DAY_MS = 86_400_000;

/**
 * Lets a statement be made without reading each call. `service_daily_usage` has the ledger's usage summed by UTC day,
 * whose first millisecond is `at`, and the index has the few entries that staff made.
 */
export const LEDGER_TOTALS = `CREATE TABLE service_daily_usage (
    account_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    guild_id TEXT NOT NULL,
    call_kind TEXT NOT NULL,
    model TEXT NOT NULL,
    calls INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    list_price INTEGER NOT NULL,
    unpriced INTEGER NOT NULL,
    PRIMARY KEY (account_id, at, guild_id, call_kind, model)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX service_ledger_by_staff ON service_ledger (account_id) WHERE kind <> 'usage';
  ${addToTotals("true")};
  CREATE TRIGGER service_ledger_totals AFTER INSERT ON service_ledger BEGIN ${addToTotals("id = NEW.id")}; END`;

/** Marks the charges that are estimates. The index lets a statement sum them without reading each call. */
export const LEDGER_ESTIMATES = `ALTER TABLE service_ledger ADD COLUMN is_estimate INTEGER;
  CREATE INDEX service_ledger_estimates ON service_ledger (account_id, at, amount, list_price) WHERE is_estimate;
  CREATE TRIGGER service_ledger_keep_estimate BEFORE UPDATE OF is_estimate ON service_ledger BEGIN ${APPEND_ONLY}; END`;

function addToTotals(where: string): string {
  return `INSERT INTO service_daily_usage
    SELECT account_id, at - at % ${DAY_MS}, coalesce(guild_id, ''), coalesce(call_kind, ''), coalesce(model, ''),
      1, amount, coalesce(list_price, 0), list_price IS NULL
    FROM service_ledger WHERE kind = 'usage' AND ${where}
    ON CONFLICT DO UPDATE SET calls = calls + 1, amount = amount + excluded.amount,
      list_price = list_price + excluded.list_price, unpriced = unpriced + excluded.unpriced`;
}

/** Removes the person and keeps the amounts. */
export function eraseFromLedger(database: DatabaseSync, userId: string): void {
  database.prepare("UPDATE service_ledger SET user_id = NULL WHERE user_id = ?").run(userId);
}

import type { DatabaseSync } from "node:sqlite";

/** An order's `record` is the form's fields as JSON. `user_id` is set if whoever ordered was signed in. */
export const ORDER_TABLES = `CREATE TABLE service_orders (
    id INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    state TEXT NOT NULL,
    user_id TEXT,
    account_id TEXT,
    record TEXT NOT NULL
  ) STRICT;
  CREATE TABLE service_order_notes (
    id INTEGER PRIMARY KEY,
    order_id INTEGER NOT NULL,
    at INTEGER NOT NULL,
    user_id TEXT,
    state TEXT,
    note TEXT NOT NULL
  ) STRICT`;

export function eraseFromOrders(database: DatabaseSync, userId: string): void {
  database.prepare("UPDATE service_orders SET user_id = NULL WHERE user_id = ?").run(userId);
  database.prepare("UPDATE service_order_notes SET user_id = NULL WHERE user_id = ?").run(userId);
}

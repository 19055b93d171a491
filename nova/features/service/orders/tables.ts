import type { DatabaseSync } from "node:sqlite";

/** An order's `record` is the form's fields as JSON. A row of its history has a new state, a note or both. */
export const ORDER_TABLES = `CREATE TABLE service_orders (
    id TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    state TEXT NOT NULL,
    account_id TEXT,
    announced_at INTEGER,
    record TEXT NOT NULL
  ) STRICT;
  CREATE TABLE service_order_history (
    id INTEGER PRIMARY KEY,
    order_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    user_id TEXT,
    state TEXT,
    note TEXT NOT NULL
  ) STRICT;
  CREATE INDEX service_order_history_order ON service_order_history (order_id);
  CREATE TRIGGER service_orders_delete AFTER DELETE ON service_orders
    BEGIN DELETE FROM service_order_history WHERE order_id = OLD.id; END`;

/** Deletes the orders that give this person's ID. What they wrote as staff stays, without their name. */
export function eraseFromOrders(database: DatabaseSync, userId: string): void {
  database.prepare("DELETE FROM service_orders WHERE record ->> 'userId' = ?").run(userId);
  database.prepare("UPDATE service_order_history SET user_id = NULL WHERE user_id = ?").run(userId);
}

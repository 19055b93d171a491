import { randomInt } from "node:crypto";
import type { SQLInputValue, SQLOutputValue } from "node:sqlite";
import type { Store } from "../../../api/store.ts";
import type { OrderDetails } from "./order_form.ts";

export const STATE_LABELS = {
  new: "New",
  contacted: "Contacted",
  "awaiting-payment": "Awaiting payment",
  fulfilled: "Fulfilled",
  declined: "Declined",
};
export type OrderState = keyof typeof STATE_LABELS;
export const OPEN_STATES: OrderState[] = ["new", "contacted", "awaiting-payment"];

export const isOrderState = (text = ""): text is OrderState => Object.hasOwn(STATE_LABELS, text);

/** Without the characters that are mistaken for others, and without vowels, so that an ID spells no word. */
const ID_CHARACTERS = "23456789BCDFGHJKMNPQRSTVWXZ";
export const ORDER_ID = new RegExp(`^[${ID_CHARACTERS}]{4}-[${ID_CHARACTERS}]{4}$`);

export interface Order extends OrderDetails {
  /** Random, so that it does not tell a stranger how many orders there are. */
  id: string;
  createdAt: number;
  state: OrderState;
  /** The customer that staff have made from it, or added it to. */
  accountId?: string;
}

export interface OrderChange {
  /** `/forget-me` removes it. */
  staffId?: string;
  state?: OrderState;
  note?: string;
}

export interface OrderQuery {
  states: OrderState[];
  /** Part of the ID, or of anything that was typed into the form. */
  words?: string;
}

type Row = Record<string, SQLOutputValue>;

/** The orders and their history. Who may see or change them is the caller's to check. */
export class Orders {
  constructor(
    private readonly context: { store: Pick<Store, "database" | "transaction">; clock: { now(): number } },
  ) {}

  add(details: OrderDetails): string {
    const part = (): string => Array.from({ length: 4 }, () => ID_CHARACTERS[randomInt(ID_CHARACTERS.length)]).join("");
    const id = `${part()}-${part()}`;
    const sql = "INSERT INTO service_orders (id, created_at, state, record) VALUES (?, ?, 'new', ?)";
    this.#query(sql, id, this.#now(), JSON.stringify(details));
    return id;
  }

  get(id: string): Order | undefined {
    return this.#select("id = ?", id)[0];
  }

  /** A new order with exactly these details, such as one whose answer the browser never got. */
  findSame(details: OrderDetails): Order | undefined {
    return this.#select("state = 'new' AND record = ?", JSON.stringify(details))[0];
  }

  /** Oldest first. */
  find({ states, words = "" }: OrderQuery): Order[] {
    const wanted = words.trim().toLowerCase();
    return this.#select("state IN (SELECT value FROM json_each(?))", JSON.stringify(states)).filter((order) =>
      [order.id, order.name, order.contact, order.userId, order.guildId, order.message]
        .some((text) => text?.toLowerCase().includes(wanted))
    );
  }

  ofAccount(accountId: string): Order[] {
    return this.#select("account_id = ?", accountId);
  }

  countIn(states: OrderState[]): number {
    return this.#count("state IN (SELECT value FROM json_each(?))", JSON.stringify(states));
  }

  countSince(time: number): number {
    return this.#count("created_at > ?", time);
  }

  /** Oldest first. */
  historyOf(id: string): (OrderChange & { at: number })[] {
    return this.#query("SELECT * FROM service_order_history WHERE order_id = ? ORDER BY id", id).map((row) => ({
      at: Number(row.at),
      staffId: row.user_id?.toString(),
      state: row.state === null ? undefined : stateOf(row),
      note: `${row.note}` || undefined,
    }));
  }

  /** Adds to an order's history. A state that it has already is no change. False if that leaves nothing to add. */
  change(id: string, { staffId, state, note = "", accountId }: OrderChange & { accountId?: string }): boolean {
    const newState = state && state !== this.get(id)?.state ? state : null;
    if (!newState && !note) return false;
    this.context.store.transaction(() => {
      const set = "state = coalesce(?, state), account_id = coalesce(?, account_id)";
      this.#query(`UPDATE service_orders SET ${set} WHERE id = ?`, newState, accountId ?? null, id);
      const values = [id, this.#now(), staffId ?? null, newState, note];
      this.#query("INSERT INTO service_order_history VALUES (NULL, ?, ?, ?, ?, ?)", ...values);
    });
    return true;
  }

  delete(id: string): void {
    this.#query("DELETE FROM service_orders WHERE id = ?", id);
  }

  /** The new orders that staff have had no notice of. */
  unannounced(): Order[] {
    return this.#select("state = 'new' AND announced_at IS NULL");
  }

  lastAnnouncedAt(): number {
    return Number(this.#query("SELECT max(announced_at) AS at FROM service_orders")[0]?.at ?? 0);
  }

  markAnnounced(): void {
    this.#query("UPDATE service_orders SET announced_at = ? WHERE announced_at IS NULL", this.#now());
  }

  #select(where: string, ...values: SQLInputValue[]): Order[] {
    return this.#query(`SELECT * FROM service_orders WHERE ${where} ORDER BY rowid`, ...values).map((row) => ({
      ...JSON.parse(`${row.record}`),
      id: `${row.id}`,
      createdAt: Number(row.created_at),
      state: stateOf(row),
      accountId: row.account_id?.toString(),
    }));
  }

  #count(where: string, value: SQLInputValue): number {
    return Number(this.#query(`SELECT count(*) AS count FROM service_orders WHERE ${where}`, value)[0]?.count);
  }

  #query(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.context.store.database.prepare(sql).all(...values);
  }

  #now(): number {
    return Math.floor(this.context.clock.now());
  }
}

function stateOf(row: Row): OrderState {
  const state = `${row.state}`;
  return isOrderState(state) ? state : "new";
}

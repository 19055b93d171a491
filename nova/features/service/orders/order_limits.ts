import { HOUR_MS } from "../../../../gateway/time/time.ts";
import { SlidingWindow } from "../../../api/sliding_window.ts";
import { countOf } from "../../../api/wording.ts";
import type { Orders } from "./orders.ts";

const [MAX_EACH_PER_HOUR, MAX_PER_HOUR] = [5, 60];
/** Every other state takes a staff member's action, so this bounds what strangers can store. */
export const MAX_NEW_ORDERS = 500;

/** Limits how many orders strangers can send. Their addresses are kept only in memory. */
export class OrderLimits {
  readonly #byClient = new SlidingWindow(HOUR_MS);

  constructor(private readonly orders: Pick<Orders, "countIn" | "countSince">) {}

  /** Counts an order from this address, or gives the reason why it is refused. */
  take(client: string): string | undefined {
    const until = this.#byClient.fullUntil(client, MAX_EACH_PER_HOUR);
    if (until) {
      const wait = countOf(Math.ceil((until - Date.now()) / 60_000), "minute");
      return `Too many orders have come from your network, so this one was not sent. Try again in ${wait}.`;
    }
    if (
      this.orders.countSince(Date.now() - HOUR_MS) >= MAX_PER_HOUR || this.orders.countIn(["new"]) >= MAX_NEW_ORDERS
    ) {
      return "We have too many orders just now, so this one was not sent. Try again later.";
    }
    this.#byClient.add(client);
  }
}

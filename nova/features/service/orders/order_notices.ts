import { messageOf } from "../../../../host/user_error.ts";
import { DASHBOARD_LINKS } from "../../../api/services/dashboard_links.ts";
import { directChannelOf } from "../accounts/direct_channel.ts";
import type { ServiceContext } from "../settings/context.ts";
import type { Orders } from "./orders.ts";

/** Orders that come sooner than this after a notice share the next one, so that strangers cannot flood a DM. */
const GAP_MS = 10 * 60_000;
const RETRY_MS = 60_000;

/** Tells the owner and each of the staff, in their DMs, of every new order. */
export class OrderNotices {
  #isPending = false;

  constructor(private readonly context: ServiceContext, private readonly orders: Orders) {}

  /** Call it after an order, and at the start for those that a stop left unannounced. */
  schedule(): void {
    if (this.#isPending || this.orders.unannounced().length === 0) return;
    const waitMs = this.orders.lastAnnouncedAt() + GAP_MS - this.context.clock.now();
    this.#sendAfter(Math.min(Math.max(waitMs, 0), GAP_MS));
  }

  #sendAfter(ms: number): void {
    this.#isPending = true;
    this.context.clock.after(ms, async () => {
      try {
        await this.#send();
        this.#isPending = false;
      } catch (error) {
        if (this.context.signal.aborted) return;
        this.context.log.warn("order notices failed", { why: messageOf(error) });
        this.#sendAfter(RETRY_MS);
      }
    });
  }

  /** A notice has none of an order's words, since the owner's model reads that DM. */
  async #send(): Promise<void> {
    const { settings, owner, services, store, messenger } = this.context;
    const staffIds = [...new Set(settings.staff)].filter((id) => id !== owner.id);
    const [link, ...channelIds] = await Promise.all([
      services.get(DASHBOARD_LINKS)?.linkTo("/orders"),
      ...staffIds.map((id) => directChannelOf(this.context, id)),
    ]);
    const [first, ...others] = this.orders.unannounced();
    if (!first) return;
    const text = others.length === 0
      ? `There is a new order, ${first.id}.${link ? ` <${link}/${first.id}>` : ""}`
      : `There are ${others.length + 1} new orders.${link ? ` <${link}>` : ""}`;
    store.transaction(() => {
      messenger.notifications.add(`order ${first.id}`, { text, isFixedText: true });
      for (const [index, id] of staffIds.entries()) {
        const channelId = channelIds[index];
        // If that DM is closed the notice goes to the owner's, so it says whom it was for.
        const notice = { text: `For <@${id}>: ${text}`, channelId, isFixedText: true };
        if (channelId) messenger.notifications.add(`order ${first.id} ${id}`, notice);
      }
      this.orders.markAnnounced();
    });
  }
}

import { billingOf } from "../../../tests/support/billing.ts";
import { doubled } from "../part.ts";

/** Dollars for a million tokens, at which each token costs a whole number of the meter's thousandths of a cent. */
export const PRICE = { input: 10, cachedInput: 10, output: 20 };
const PAYMENT = 1_000_000_000;
const keyOf = (input, output) => `${input} in and ${output} out`;

/** Makes the server a customer's, as staff would. */
export function addCustomer(nova) {
  using billing = billingOf(nova);
  if (!billing.accounts.ofServer(nova.server.id)) billing.customer("Acme", PAYMENT, nova.server.id);
}

/**
 * Compares the model's own requests with the meter, and the meter with the ledger. Each request of a part reports a
 * different number of tokens, by which its row is known.
 */
export class Billing {
  requests = new Map();

  constructor(nova, part) {
    Object.assign(this, { nova, part });
  }

  /** Comes before the reply to each request. */
  note(request, turn) {
    const { size } = this.requests;
    const tokens = request.tokens = { input: 100 + size % 500, output: 10 + Math.floor(size / 500) };
    const channel = this.nova.discord.channels.get(turn?.place?.channelId);
    this.requests.set(keyOf(tokens.input, tokens.output), { ...tokens, channel });
  }

  check(database, calls) {
    const { requests } = this;
    const own = calls.filter(({ model }) => model === this.nova.modelName);
    const counted = own.filter((call) => call.input_tokens > 0)
      .map((call) => ({ ...call, key: keyOf(call.input_tokens, call.output_tokens) }));
    const wrong = counted.filter(({ key, cost, guild_id: guildId }) => {
      const { input, output, channel } = requests.get(key) ?? {};
      return cost !== input + 2 * output || (channel && (channel.guild?.id ?? null) !== guildId);
    });
    const [cutOff, uncounted] = [own.length - counted.length, requests.size - counted.length];
    const ledger = this.#checkLedger(database, calls);
    const total = (table) => database.prepare(`SELECT total(cost) AS cost FROM ${table}`).get().cost;
    return {
      counts: {
        "model calls matched with the meter": counted.length,
        "charges matched with the ledger": ledger.charges,
      },
      remarks: { "model calls cut off before their cost was known": uncounted },
      failures: {
        "Calls that the meter has wrong": [
          ...wrong.map(({ id, key, cost }) => `row ${id} (${key}, at ${cost})`),
          ...uncounted > cutOff ? [`${uncounted} requests with no tokens, and ${cutOff} rows`] : [],
          ...["meter_days", "meter_months"].filter((table) => total(table) !== total("meter_calls")),
        ],
        "Calls metered twice": doubled(counted.map(({ key }) => key)),
        "Calls left open": calls.filter(({ outcome }) => !outcome).map(({ id, kind }) => `${kind} ${id}`),
        "Entries that the ledger lacks, doubles or has wrong": ledger.wrong,
      },
    };
  }

  #checkLedger(database, calls) {
    const { nova: { server }, part: { next } } = this;
    const entries = database.prepare("SELECT * FROM service_ledger WHERE id > ? AND kind = 'usage'").all(
      next.ledgerRow ?? 0,
    );
    next.ledgerRow = entries.at(-1)?.id ?? next.ledgerRow;
    const byKey = new Map(entries.map((entry) => [entry.unique_key, entry]));
    const wrong = calls.filter(({ id, guild_id: guildId, cost, source, outcome }) => {
      const entry = byKey.get(`call ${id}`);
      byKey.delete(`call ${id}`);
      const isWaived = source === "estimate" && outcome === "failed";
      return (entry?.amount ?? 0) !== (guildId === server.id && !isWaived ? -cost : 0);
    }).map(({ id }) => `call ${id}`);
    next.charged = entries.reduce((sum, { amount }) => sum - amount, next.charged ?? 0);
    const { balance } = database.prepare("SELECT balance FROM service_ledger ORDER BY id DESC LIMIT 1").get();
    return {
      charges: entries.filter(({ amount }) => amount < 0).length,
      wrong: [...wrong, ...byKey.keys(), ...balance === PAYMENT - next.charged ? [] : [`a balance of ${balance}`]],
    };
  }
}

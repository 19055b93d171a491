import assert from "node:assert/strict";
import * as fc from "../../packages/fast_check.ts";
import { asService, billingOf, costing } from "../../support/billing.ts";
import { never, said, setProcessStage, started } from "../../support/nova.ts";

const SEED = Deno.env.get("SEED");
/** Whose each server is. Two share a balance, and the last is unregistered. */
const HOLDERS = ["acme", "acme", "other", "big", undefined];
const KEYS = { HOST_KEY: "host-key", BIG_KEY: "big-key" };
/**
 * In each round every server asks at once. After so many requests the model leaves a customer's unanswered, and that
 * long afterwards the listener is killed, wherever the other turns have got to.
 */
const ROUNDS = await fc.sample(
  fc.noBias(fc.record({ requests: fc.integer({ min: 0, max: 7 }), delayMs: fc.integer({ min: 0, max: 25 }) })),
  // The supervisor gives up at the sixth crash in a row.
  { seed: Number(SEED ?? 1), numRuns: SEED ? 5 : 3 },
);

const placeOf = ({ body }) => Number(/place-(\d)/.exec(JSON.stringify(body))[1]);

/**
 * Each turn is two requests to the model, and each request costs its own number. So what the model and Discord saw
 * says what the ledger must hold, without asking the meter.
 */
function script(request, nova) {
  const cost = nova.model.requests.indexOf(request) + 1;
  if (cost > nova.hangsAfter && HOLDERS[placeOf(request)]) {
    nova.hangsAfter = undefined;
    return never(request);
  }
  if (request.toolResults.length > 0) return costing(cost);
  return costing(cost, { call: "discord_list_roles", input: {} });
}

async function openServers() {
  const nova = await setProcessStage({
    env: KEYS,
    agent: ({ url }) => ({ settings: { baseUrl: url, model: "scripted", apiKeyEnv: "HOST_KEY" } }),
  });
  const { discord, bot, owner, alice, model } = nova;
  model.script = (request) => script(request, nova);
  const channels = HOLDERS.map((_, index) =>
    discord.addServer(`Server ${index}`, { members: [bot, owner, alice] }).addChannel("general")
  );
  const settings = { chat: "allowlist", memberUsers: [alice.id], requestsPerMinute: 60, requestsPerDay: 1000 };
  nova.editSettings({
    ...asService({ enterprise: { big: { keys: { [model.url]: "BIG_KEY" } } } }),
    community: Object.fromEntries(channels.map(({ guild }) => [guild.id, settings])),
  });
  return Object.assign(await started(nova), { channels });
}

Deno.test("with parallel turns and kills, each call is entered once, for its own customer and with its key", async () => {
  await using nova = await openServers();
  const { model, channels } = nova;
  using billing = billingOf(nova);
  const { accounts, ledger, database } = billing;
  const [acme, other] = [billing.customer("Acme", 1_000_000), billing.customer("Other", 1_000_000)];
  HOLDERS.forEach((id, index) => id && accounts.addServer(id, channels[index].guild.id));

  const ended = database.prepare("SELECT 1 FROM inbox WHERE message_id = ? AND outcome IS NOT NULL");
  for (const { requests, delayMs } of ROUNDS) {
    const { listenerPid, restarts } = await nova.status();
    nova.hangsAfter = model.requests.length + requests;
    const asked = channels.map((channel, index) => channel.post(nova.alice, `${nova.mention} I am in place-${index}`));
    await model.until(() => model.held > 0, "the request that hangs");
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    Deno.kill(listenerPid, "SIGKILL");
    await nova.statusWhen(
      (now) => now.restarts > restarts && asked.every(({ id }) => ended.get(id)),
      "every turn's end",
    );
  }
  await nova.idle();

  const calls = model.requests.map((request, index) => {
    const [place, { headers }] = [placeOf(request), request];
    return {
      cost: index + 1,
      id: HOLDERS[place],
      guildId: channels[place].guild.id,
      key: headers.get("authorization"),
    };
  });
  const entries = [acme, other, "big"].flatMap((id) => ledger.entries(id, { kinds: ["usage"] }));
  const [priced, lost] = [true, false].map((has) => entries.filter(({ listPrice }) => (listPrice > 0) === has));
  assert.ok(lost.length >= ROUNDS.length && priced.length > lost.length, "the kills cut some calls off, and not all");

  for (const { id, key } of calls) assert.equal(key, `Bearer ${id === "big" ? KEYS.BIG_KEY : KEYS.HOST_KEY}`);
  assert.equal(new Set(priced.map(({ listPrice }) => listPrice)).size, priced.length, "a call was entered twice");
  for (const { listPrice, accountId, guildId, amount } of priced) {
    const call = calls[listPrice - 1];
    assert.deepEqual([accountId, guildId, amount], [call.id, call.guildId, call.id === "big" ? 0 : -call.cost]);
  }
  assert.deepEqual(lost.filter(({ amount }) => amount !== 0), []);
  for (const channel of channels.filter((_, index) => HOLDERS[index])) {
    const isHere = ({ guildId }) => guildId === channel.guild.id;
    const answered = said(channel).flatMap(({ content }) => /^That cost (\d+)/.exec(content)?.[1] ?? []).map(Number);
    assert.ok(answered.length > 0);
    assert.deepEqual(answered.filter((cost) => !priced.some(({ listPrice }) => listPrice === cost)), [], "not billed");
    // A call is written down before it is sent, so each kill can leave one entry whose request never arrived.
    const spare = entries.filter(isHere).length - calls.filter(isHere).length;
    assert.ok(spare >= 0 && spare <= Math.min(ROUNDS.length, lost.filter(isHere).length), `${spare} spare entries`);
  }
  for (const id of [acme, other]) {
    const billed = priced.filter(({ accountId }) => accountId === id).reduce(
      (sum, { listPrice }) => sum + listPrice,
      0,
    );
    assert.equal(ledger.balanceOf(id), 1_000_000 - billed);
  }
});

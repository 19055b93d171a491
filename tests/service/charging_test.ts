import assert from "node:assert/strict";
import { creditsCommand } from "../../nova/features/service/charging/credits_command.ts";
import { creditPrices } from "../../nova/features/service/charging/prices.ts";
import { subscriptionWarnings } from "../../nova/features/service/charging/subscriptions.ts";
import { planService } from "../../nova/features/service/settings/settings.ts";
import { ALICE, BOB, openBilling, SERVERS, STAFF } from "../support/billing.ts";
import { assertTable } from "../support/tables.ts";

const [ONE, TWO, THREE, UNREGISTERED] = SERVERS;
const HOUR_MS = 3_600_000;
const ENTERPRISE = { big: { "ai.example": "big-key" }, huge: { "ai.example": "huge-key" } };

const refusalIn = (billing, guildId, more) => billing.meter.refusalOf(billing.request(guildId, more));
const usageOf = ({ ledger }, id) =>
  ledger.entries(id, { kinds: ["usage"] }).reverse().map((
    { amount, listPrice, waiver },
  ) => [amount, listPrice, waiver]);

Deno.test("an unregistered server and the DM are never billed or gated", () => {
  using billing = openBilling();
  billing.customer("Acme", 0, ONE);
  for (const guildId of [UNREGISTERED, undefined]) billing.spend(guildId, 1000, { estimate: 1e9 });
  assert.equal(billing.database.prepare("SELECT count(*) AS count FROM service_ledger").get().count, 0);
});

Deno.test("an account's servers spend one balance, and stop together without stopping another customer's", () => {
  using billing = openBilling();
  const [acme, other] = [billing.customer("Acme", 3000, ONE, TWO), billing.customer("Other", 1, THREE)];
  billing.spend(ONE, 2999);
  billing.spend(TWO, 1);
  assert.deepEqual([acme, other].map((id) => billing.ledger.balanceOf(id)), [0, 1]);
  assert.deepEqual([ONE, TWO, THREE].map((guildId) => !!refusalIn(billing, guildId)), [true, true, false]);
});

Deno.test("a call that overdraws the account is billed whole, and the next payment covers it first", () => {
  using billing = openBilling();
  const id = billing.customer("Acme", 1, ONE);
  billing.spend(ONE, 501);
  billing.pay(id, 500);
  assert.match(refusalIn(billing, ONE).message, /out of credits/);
  billing.pay(id, 1);
  assert.equal(refusalIn(billing, ONE), undefined);
});

Deno.test("each server is told of an empty balance once an hour, through restarts and refusals that nobody sees", () => {
  using billing = openBilling();
  billing.customer("Acme", 0, ONE, TWO);
  const isTold = (guildId) => {
    try {
      billing.begin(guildId);
    } catch (error) {
      return error.claimPost();
    }
  };
  assert.throws(() => billing.begin(ONE, { kind: "background" }), /out of credits/);
  assert.deepEqual([isTold(ONE), isTold(ONE), isTold(TWO)], [true, false, true]);
  billing.restart();
  billing.clock.time += HOUR_MS - 1;
  assert.equal(isTold(ONE), false);
  billing.clock.time += 1;
  assert.deepEqual([isTold(ONE), isTold(ONE)], [true, false]);
});

Deno.test("jobs in an account's servers cannot together reserve more than its balance", () => {
  using billing = openBilling();
  billing.customer("Acme", 10_000, ONE, TWO);
  const reserve = (guildId, estimate) => billing.meter.reserve(billing.request(guildId, { kind: "video", estimate }));
  assert.throws(() => reserve(ONE, 10_001), /about 10.001 credits, more than this server has left/);
  const first = reserve(ONE, 6000);
  assert.throws(() => reserve(TWO, 4001), /set aside/);
  reserve(TWO, 4000);
  assert.match(refusalIn(billing, TWO).message, /set aside/);
  first.release();
  assert.equal(refusalIn(billing, TWO), undefined);
});

Deno.test("only a known cost is billed, and a call that is known to be free is no entry", () => {
  using billing = openBilling();
  const id = billing.customer("Acme", 5000, ONE);
  billing.spend(ONE, 7);
  billing.finish(billing.begin(ONE), 3, "interrupted");
  billing.spend(ONE, undefined);
  billing.spend(ONE, 900, { service: "claude", billing: "subscription" });
  billing.spend(ONE, undefined, { billing: "local" });
  billing.finish(billing.begin(ONE), 0, "failed");
  billing.begin(ONE);
  billing.restart();
  assert.deepEqual(usageOf(billing, id), [
    [-7, 7, undefined],
    [-3, 3, undefined],
    [0, undefined, "unknown cost"],
    [0, undefined, "subscription"],
    [0, undefined, "unknown cost"],
  ]);
});

Deno.test("a stopped call is billed at its estimate, so stopping each one does not get past the balance", () => {
  using billing = openBilling();
  billing.customer("Acme", 100, ONE);
  for (const _ of [1, 2]) billing.begin(ONE, { estimate: 50 }).settle("interrupted");
  assert.throws(() => billing.begin(ONE), /out of credits/);
});

Deno.test("the ledger marks a charge that is an estimate, for good", () => {
  using billing = openBilling();
  const id = billing.customer("Acme", 100, ONE);
  billing.spend(ONE, 7);
  billing.begin(ONE, { estimate: 50 }).settle("interrupted");
  assert.deepEqual(billing.ledger.entries(id, { kinds: ["usage"] }).map(({ isEstimate }) => isEstimate), [
    true,
    undefined,
  ]);
  assert.throws(
    () => billing.database.exec("UPDATE service_ledger SET user_id = NULL, is_estimate = 0"),
    /append-only/,
  );
});

Deno.test("the estimate for a call that the service broke off is not billed", () => {
  using billing = openBilling();
  const id = billing.customer("Acme", 100, ONE);
  billing.meter.rateOf = () => ({ input: 10 });
  billing.begin(ONE).settle("failed", { inputTokens: 50 });
  assert.deepEqual(usageOf(billing, id), [[0, 50, "unknown cost"]]);
});

Deno.test("a call is billed to whoever had its server when it began", () => {
  using billing = openBilling();
  const { accounts } = billing;
  const [acme, other] = [billing.customer("Acme", 5000), billing.customer("Other", 5000)];
  const changes = [
    () => accounts.addServer(acme, ONE),
    () => billing.move(ONE, other),
    () => accounts.removeServer(other, ONE),
    () => accounts.addServer(acme, ONE),
  ];
  const open = changes.map((change) => [billing.begin(ONE), change()][0]);
  [...open, billing.begin(ONE)].forEach((call, index) => billing.finish(call, index + 1));
  assert.deepEqual([acme, other].map((id) => usageOf(billing, id).map(([amount]) => amount)), [[-2, -5], [-3]]);
});

Deno.test("an enterprise account", async (test) => {
  using billing = openBilling({ enterprise: ENTERPRISE });
  billing.accounts.addServer("big", ONE);
  billing.accounts.addServer("huge", TWO);
  billing.customer("Acme", 1, THREE);
  const keyIn = (guildId, more) => billing.begin(guildId, { takesOwnKey: true, ...more }).ownKey;

  await test.step("has its key used only for its own servers, and only with that key's service", () => {
    assert.deepEqual([...SERVERS, undefined].map((id) => keyIn(id)), ["big-key", "huge-key", ...Array(3).fill()]);
    assert.deepEqual(["other.example", "constructor"].map((service) => keyIn(ONE, { service })), Array(2).fill());
  });

  await test.step("is recorded at list price, and neither billed nor gated, whoever's key is used", () => {
    billing.spend(ONE, 700, { takesOwnKey: true, estimate: 1e9 });
    billing.spend(ONE, 800, { service: "other.example", estimate: 1e9 });
    assert.deepEqual(usageOf(billing, "big"), [[0, 700, "enterprise"], [0, 800, "enterprise"]]);
  });
});

Deno.test("the owner is told once a day that a customer has run out, or that a call could not be billed", () => {
  using billing = openBilling({ enterprise: ENTERPRISE });
  billing.accounts.addServer("big", ONE);
  billing.customer("*Acme*", 10, TWO);
  const spendUnbilled = () => {
    billing.spend(ONE, 5, { takesOwnKey: true });
    billing.spend(ONE, 5, { service: "other.example" });
    billing.spend(TWO, undefined);
    billing.finish(billing.begin(TWO, { model: "cut off" }), undefined, "interrupted");
    billing.spend(TWO, undefined, { service: "codex", billing: "subscription" });
  };
  spendUnbilled();
  spendUnbilled();
  billing.clock.time += 24 * HOUR_MS;
  billing.spend(TWO, undefined);
  for (const call of [1, 2, 3].map(() => billing.begin(TWO))) billing.finish(call, 6);
  const expected = [
    /^big is an enterprise account, but you paid for its call to `other.example`.*`service.enterprise.big.keys`/,
    /^I could not bill \\\*Acme\\\* for `m` at `ai.example`/,
    /using your `codex` subscription/,
    /^I could not bill/,
    /has run out of credits.* -0.002 credits\.$/,
  ];
  assert.equal(billing.told.length, expected.length);
  expected.forEach((pattern, index) => assert.match(billing.told[index], pattern));
});

Deno.test("a model of Codex or Claude Code has a price with an API key, and none on a subscription", () => {
  const backEnds = { codex: { backend: "codex" }, claude: { backend: "claude" } };
  const rateOf = ({ service, model }) =>
    `${service}/${model}` === "api.openai.com/sol" ? { input: 2, output: 10 } : undefined;
  const prices = creditPrices({ context: { meter: { rateOf }, models: { plan: { backEnds } } } });
  return assertTable({
    "codex:sol": "200 credits in, 1,000 out per million tokens, or no credits on a subscription",
    "codex:new": "no price listed, or no credits on a subscription",
    "claude:sonnet": "a credit for each cent that Claude Code reports, or no credits on a subscription",
  }, (label) => prices.of({ agent: label.split(":")[0], model: label.split(":")[1] }));
});

Deno.test("the owner is warned that a subscription bills nothing, until a server's answers have a price", () => {
  using billing = openBilling({ enterprise: ENTERPRISE });
  billing.accounts.addServer("big", ONE);
  billing.customer("Acme", 5000, TWO);
  const warningsFor = (guildId, backend) =>
    subscriptionWarnings({
      ...billing.parts,
      context: {
        clock: billing.clock,
        servers: { ids: [guildId] },
        services: { get: () => ({ modelFor: () => ({ agent: "main" }) }) },
        models: { plan: { backEnds: { main: { backend } } } },
      },
    }).join();
  billing.spend(TWO, undefined, { billing: "subscription" });
  assert.match(warningsFor(TWO, "codex"), /`main`\. On a subscription they have no price/);
  assert.deepEqual([warningsFor(TWO, "openai"), warningsFor(ONE, "claude"), warningsFor(THREE, "claude")], [
    "",
    "",
    "",
  ]);
  billing.spend(TWO, 5);
  assert.equal(warningsFor(TWO, "codex"), "");
});

Deno.test("/credits shows an account only to its members and to staff", async () => {
  using billing = openBilling({ enterprise: ENTERPRISE });
  const { accounts, parts } = billing;
  accounts.addMember(billing.customer("Acme", 5000, ONE, TWO), ALICE);
  accounts.addMember(billing.customer("Empty", 0, THREE), BOB);
  accounts.addMember("big", BOB);
  billing.spend(ONE, 1500);
  const command = creditsCommand({ ...parts, context: { ...parts.context, services: { get() {} } } });
  const acme = "**Acme** has 3.5 credits, shared by 2 servers. It used 1.5 credits in the last 30 days.";
  const hidden = "Its balance is shown only to the members of its customer account.";
  const unbilled = "This server belongs to no customer account, so nothing here is billed.";
  const table = {
    [`${ALICE} ${ONE}`]: acme,
    [`${STAFF} ${TWO}`]: acme,
    [ALICE]: acme,
    [`${ALICE} ${UNREGISTERED}`]: `${unbilled}\n${acme}`,
    [`${BOB} ${ONE}`]: `This server is paid for. ${hidden}`,
    [`${ALICE} ${THREE}`]: `This server is out of credits. ${hidden}`,
    [BOB]: "**big** uses its own keys, and is not billed. At list price it used 0 credits in the last 30 days.\n" +
      "**Empty** has 0 credits. Paid work has stopped until more are added. It used 0 credits in the last 30 days.",
    [STAFF]: "You are not a member of any customer account.",
  };
  await assertTable(table, async (who) => {
    const [id, guildId] = who.split(" ");
    return (await command.run({ actor: { id }, guildId })).text;
  });
});

Deno.test("an enterprise's keys are read by their service's host, and a slip is refused", () => {
  const machine = { variables: { KEY: "secret", DISCORD_TOKEN: "token" }, configuration: { credentials: [] } };
  const read = (id, keys) => JSON.stringify(planService({ enterprise: { [id]: { keys } } }, machine).enterprise[id]);
  assert.throws(() => read("Big Co", { "a.example": "KEY" }), /lower-case letters/);
  return assertTable({
    '{"OpenRouter.ai":"KEY"}': '{"openrouter.ai":"secret"}',
    '{"https://openrouter.ai:443/api/v1":"KEY"}': '{"openrouter.ai":"secret"}',
    '{"localhost:4000":"KEY","http://proxy/v1":"KEY"}': '{"localhost:4000":"secret","proxy":"secret"}',
    '{"openrouter":"KEY"}': /by its host/,
    '{"*.openrouter.ai":"KEY"}': /by its host/,
    '{"a.example":"KEY","https://a.example":"KEY"}': /names a.example twice/,
    '{"a.example":"UNSET"}': /names UNSET, which holds no key/,
    '{"a.example":"DISCORD_TOKEN"}': /names a bot's token/,
    "{}": /is empty/,
  }, (keys) => read("big", JSON.parse(keys)));
});

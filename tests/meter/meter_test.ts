// The meter by itself, on a database in memory.
import assert from "node:assert/strict";
import { billedModel as claudeBilling } from "../../agents/claude/spending.ts";
import { billedModel as codexBilling } from "../../agents/codex/spending.ts";
import { dollarsIn } from "../../agents/openai/wire_format.ts";
import { fromDollars, serviceAt, SpendingRefusedError } from "../../nova/api/meter.ts";
import { CallLog } from "../../nova/core/meter/call_log.ts";
import { rateCard } from "../../nova/core/meter/rate_card.ts";
import { openMeter } from "../support/core_meter.ts";

const { test } = Deno;
const PAID = { kind: "answer", service: "paid.example", model: "m" };
const LOCAL = { ...PAID, ...serviceAt("http://localhost:11434/v1") };
const PLAN = { ...PAID, billing: "subscription" };
const TOKENS = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100 };

function spend(meter, request, usage, outcome = "done") {
  const call = meter.begin(request);
  call.report(usage);
  call.settle(outcome);
}

test("dollars become whole thousandths of a cent, rounded up, with no error from binary fractions", () => {
  const dollars = [0, 0.04, 0.07, 0.1 + 0.2, 0.000603 - 0.000403, 2e-7, 1234.56];
  assert.deepEqual(dollars.map(fromDollars), [0, 4000, 7000, 30_000, 20, 1, 123_456_000]);
});

test("a call's cost is the service's figure, or else the rate card's, or else unknown", () => {
  const rate = { input: 2, cachedInput: 0.5, output: 10 };
  const cases = [
    [PAID, rate, { ...TOKENS, dollars: 0.5 }, "50000 service"],
    [PAID, rate, { dollars: 0 }, "0 service"],
    [PAID, rate, TOKENS, "240 rate card"],
    [PAID, { input: 2, output: 10 }, TOKENS, "300 rate card"],
    [PAID, rate, { inputTokens: 100, cachedInputTokens: 900 }, "5 rate card"],
    [PAID, { minute: 0.006 }, { seconds: 90 }, "900 rate card"],
    [PAID, { characters: 15 }, { characters: 200, seconds: 9 }, "300 rate card"],
    [PAID, { item: 0.008 }, { items: 2 }, "1600 rate card"],
    [PAID, rate, {}, "0 unknown"],
    [PAID, { minute: 1 }, TOKENS, "0 unknown"],
    [PAID, undefined, TOKENS, "0 unknown"],
    [PAID, { input: 0 }, TOKENS, "0 free"],
    [PAID, rate, { ...TOKENS, dollars: -1 }, "240 rate card"],
    [PAID, rate, { ...TOKENS, dollars: "0.5" }, "240 rate card"],
    [PAID, rate, { inputTokens: 1e300, outputTokens: NaN, dollars: Infinity }, "0 unknown"],
    [LOCAL, undefined, TOKENS, "0 free"],
    [LOCAL, rate, TOKENS, "240 rate card"],
    [LOCAL, undefined, { dollars: 0.01 }, "1000 service"],
    [PLAN, rate, { ...TOKENS, dollars: 3 }, "0 subscription"],
  ];
  for (const [request, price, usage, expected] of cases) {
    using bench = openMeter({ prices: price && { m: price } });
    spend(bench.meter, request, usage);
    assert.deepEqual(bench.rows("cost, source"), [expected], JSON.stringify([request, price, usage]));
  }
});

test("the rate card has the owner's prices first, then a service's list, then the known ones", () => {
  const listed = { "a/priced": { input: 3, output: 15 }, "a/song": { input: 0, output: 0 } };
  const rateOf = rateCard({
    prices: { "x.example/m": { item: 1 }, m: { item: 2 }, "x.example": { item: 3 }, "whisper-1": { minute: 1 } },
    backEnds: { openai: { backend: "openai", baseUrl: "https://openrouter.ai/api/v1" } },
    catalogue: { priceOf: ({ model }) => listed[model] },
  });
  const cases = [
    ["x.example", "m", { item: 1 }],
    ["y.example", "m", { item: 2 }],
    ["x.example", "other", { item: 3 }],
    ["api.openai.com", "whisper-1", { minute: 1 }],
    ["openrouter.ai", "a/priced", { input: 3, output: 15 }],
    ["openrouter.ai", "a/song", undefined],
    ["openrouter.ai", "a/model:free", { input: 0, output: 0 }],
    ["y.example", "a/model:free", undefined],
    ["api.tavily.com", "tavily", { item: 0.008 }],
    ["y.example", "gpt-6.1-sol", undefined],
    ["y.example", "constructor", undefined],
  ];
  for (const [service, model, rate] of cases) assert.deepEqual(rateOf({ service, model }), rate, `${service} ${model}`);
  const fast = rateOf({ service: "api.openai.com", model: "gpt-6.1-sol", isFast: true });
  assert.deepEqual(fast, { input: 4, cachedInput: 0.2, output: 20 });
});

test("only an address on this machine is local", () => {
  const hosts = [
    "localhost:1",
    "127.0.0.1",
    "127.1",
    "[::1]:8",
    "192.168.1.2",
    "127.0.0.1.example",
    "localhost.example",
  ];
  const billings = hosts.map((host) => serviceAt(`http://${host}/v1`).billing);
  assert.deepEqual(billings, ["local", "local", "local", "local", "paid", "paid", "paid"]);
});

test("with a provider's own key at OpenRouter, the provider's cost is added to the fee", () => {
  const usage = { cost: 0.25, cost_details: { upstream_inference_cost: 5 } };
  assert.deepEqual([{ usage }, { usage: { ...usage, is_byok: true } }, { usage: {} }].map(dollarsIn), [
    0.25,
    5.25,
    undefined,
  ]);
});

test("Claude Code is a subscription only on a plan's login", () => {
  const ollama = { ANTHROPIC_BASE_URL: "http://localhost:11434" };
  const cases = [
    [{ subscriptionType: "Claude Max" }, "sonnet", {}, "claude subscription"],
    [{ tokenSource: "CLAUDE_CODE_OAUTH_TOKEN" }, undefined, {}, "claude subscription"],
    [{ tokenSource: "claude.ai", apiKeySource: "ANTHROPIC_API_KEY" }, "sonnet", {}, "claude paid"],
    [{ tokenSource: "ANTHROPIC_AUTH_TOKEN" }, "sonnet", ollama, "claude paid"],
    [{ apiProvider: "bedrock" }, "opus", {}, "claude paid"],
    [undefined, "sonnet", {}, "claude paid"],
    [{ tokenSource: "ANTHROPIC_AUTH_TOKEN" }, "qwen3", ollama, "localhost:11434 local"],
  ];
  for (const [account, model, environment, expected] of cases) {
    const { service, billing } = claudeBilling({ account }, model, environment);
    assert.equal(`${service} ${billing}`, expected, JSON.stringify(account));
  }
});

test("Codex is a subscription only on a ChatGPT login that its provider uses", () => {
  const loginOf = (type, requiresOpenaiAuth = true) => ({ account: type && { type }, requiresOpenaiAuth });
  const config = { model_providers: { own: { base_url: "https://llm.example/v1" } } };
  const cases = [
    [loginOf("chatgpt"), "openai", "codex subscription"],
    [undefined, "openai", "codex subscription"],
    [loginOf("apiKey"), "openai", "api.openai.com paid"],
    [loginOf("chatgpt", false), "own", "llm.example paid"],
    [undefined, "own", "llm.example paid"],
    [loginOf(null, false), "ollama", "ollama local"],
    [loginOf(null, false), "amazon-bedrock", "amazon-bedrock paid"],
  ];
  for (const [login, modelProvider, expected] of cases) {
    const { service, billing } = codexBilling({ login, config, thread: { modelProvider } });
    assert.equal(`${service} ${billing}`, expected, JSON.stringify([login, modelProvider]));
  }
});

test("a call is written down before its work, and is settled however that ends", async () => {
  using bench = openMeter();
  const stop = new AbortController();
  await bench.meter.run(PAID, () => Promise.resolve(assert.deepEqual(bench.rows("outcome"), ["-"])));
  await assert.rejects(bench.meter.run(PAID, () => Promise.reject(new Error("No."))));
  await assert.rejects(bench.meter.run(PAID, () => Promise.reject(stop.abort()), stop.signal));
  assert.deepEqual(bench.rows("outcome"), ["done", "failed", "interrupted"]);
});

test("a call with no report is estimated from the client's count, or if stopped from its job or its model's mean", () => {
  const cases = [
    [{ m: { input: 10 } }, PAID, "interrupted", { inputTokens: 50 }, "50 estimate"],
    [{ m: { input: 10 } }, PAID, "done", { inputTokens: 50 }, "50 estimate"],
    [{}, { ...PAID, estimate: 70 }, "interrupted", undefined, "70 estimate"],
    [{}, PAID, "interrupted", { inputTokens: 50 }, "2000 estimate"],
    [{}, { ...PAID, model: "new" }, "interrupted", undefined, "0 unknown"],
    [{}, { ...PAID, estimate: 70 }, "failed", undefined, "0 unknown"],
    [{}, PLAN, "interrupted", { inputTokens: 50 }, "0 subscription"],
  ];
  for (const [prices, request, outcome, estimated, expected] of cases) {
    using bench = openMeter({ prices });
    for (const dollars of [0.01, 0.03]) spend(bench.meter, PAID, { dollars });
    bench.meter.begin(request).settle(outcome, estimated);
    assert.equal(bench.rows("cost, source").at(-1), expected, JSON.stringify([request, outcome]));
  }
});

test("stopping every call does not get past a cap", () => {
  using bench = openMeter();
  bench.capAt(3000);
  spend(bench.meter, PAID, { dollars: 0.01 });
  for (const _ of [1, 2]) bench.meter.begin(PAID).settle("interrupted");
  assert.throws(() => bench.meter.begin(PAID), SpendingRefusedError);
});

test("a call that is settled twice counts once", () => {
  using bench = openMeter();
  const seen = [];
  bench.meter.onSettle(({ cost }) => seen.push(cost));
  const call = bench.meter.begin(PAID);
  call.report({ dollars: 1 });
  call.settle("done");
  call.settle("failed");
  assert.deepEqual([seen, bench.meter.spent("day"), bench.rows("outcome")], [[100_000], 100_000, ["done"]]);
});

test("the calls that a kill cut off are settled once at the next start, and newer ones are left open", () => {
  using bench = openMeter();
  for (const request of [PAID, LOCAL, PLAN]) bench.meter.begin(request);
  const seen = [];
  const meter = bench.reopen();
  meter.onSettle(({ id }) => seen.push(id));
  meter.begin(PAID);
  meter.recover();
  meter.recover();
  assert.deepEqual(bench.rows("outcome, source"), ["lost unknown", "lost free", "lost subscription", "- unknown"]);
  assert.deepEqual(seen, [1, 2, 3]);
});

test("a hook that throws loses its own writes, and neither the call nor another hook's", () => {
  using bench = openMeter();
  const { meter, database } = bench;
  database.exec("CREATE TABLE notes (text TEXT)");
  meter.onSettle(() => (database.exec("INSERT INTO notes VALUES ('broken')"), assert.fail("No.")));
  meter.onSettle(() => database.exec("INSERT INTO notes VALUES ('kept')"));
  spend(meter, PAID, { dollars: 1 });
  const notes = database.prepare("SELECT text FROM notes").all().map(({ text }) => text);
  assert.deepEqual([notes, bench.rows("cost"), bench.errors.length], [["kept"], ["100000"], 1]);
});

test("a gate refuses paid calls, and is not asked of free, subscription or own-key ones", () => {
  using bench = openMeter();
  const { meter } = bench;
  meter.addGate(() => "No.");
  meter.addOwnKeys((guildId) => guildId === "own" ? "key" : undefined);
  for (const refused of [PAID, { ...PAID, guildId: "own" }, { ...PAID, guildId: "other", takesOwnKey: true }]) {
    assert.throws(() => meter.begin(refused), SpendingRefusedError);
  }
  for (const request of [LOCAL, PLAN, { ...PAID, guildId: "own", takesOwnKey: true }]) spend(meter, request, {});
  assert.deepEqual(bench.rows("source, is_own_key"), ["free 0", "subscription 0", "unknown 1"]);
});

test("a local service that reports a cost is gated from then on, even after a restart, until it reports none", () => {
  using bench = openMeter();
  spend(bench.meter, LOCAL, { dollars: 0.01 });
  const meter = bench.reopen();
  const call = meter.begin(LOCAL);
  meter.addGate(() => "No.");
  assert.ok(meter.refusalOf(LOCAL));
  call.settle("done");
  assert.equal(meter.refusalOf(LOCAL), undefined);
});

test("what is spent is counted by the owner's day and month, by server, and without own keys", () => {
  using bench = openMeter({ timeZone: "Asia/Tokyo", now: "2027-03-30T14:59Z" });
  const { meter } = bench;
  meter.addOwnKeys(() => "key");
  spend(meter, { ...PAID, guildId: "a" }, { dollars: 1 });
  bench.time += 60_000;
  spend(meter, { ...PAID, guildId: "a" }, { dollars: 2 });
  spend(meter, PAID, { dollars: 4 });
  spend(meter, { ...PAID, guildId: "a", takesOwnKey: true }, { dollars: 8 });
  const spent = () => [["day"], ["day", "a"], ["month"], ["month", "a"]].map((one) => meter.spent(...one) / 100_000);
  assert.deepEqual(spent(), [6, 2, 7, 3]);
  bench.time += 86_400_000;
  assert.deepEqual(spent(), [0, 0, 0, 0]);
});

test("a reservation counts against others, and its job's calls draw on it until it is used up", () => {
  using bench = openMeter();
  const { meter } = bench;
  meter.addGate(({ estimate }) => meter.spent("day") + meter.reserved() + estimate >= 1000 ? "No." : undefined);
  const reservation = meter.reserve({ ...PAID, guildId: "a", estimate: 900 });
  assert.throws(() => meter.reserve({ ...PAID, estimate: 200 }), SpendingRefusedError);
  spend(meter, { ...PAID, reservation }, { dollars: 0.006 });
  assert.deepEqual([meter.reserved("a"), meter.reserved("b")], [300, 0]);
  spend(meter, { ...PAID, reservation }, { dollars: 0.006 });
  assert.throws(() => meter.begin({ ...PAID, reservation }), SpendingRefusedError);
});

test("a reservation that is released holds nothing, and lets nothing through", () => {
  using bench = openMeter();
  const reservation = bench.meter.reserve({ ...PAID, estimate: 900 });
  reservation.release();
  bench.capAt(0);
  assert.deepEqual([bench.meter.reserved(), bench.meter.refusalOf({ ...PAID, reservation })], [0, {
    message: "At the cap.",
  }]);
});

test("erasing a person keeps every sum, and leaves no trace of them, even from a call under way", () => {
  using bench = openMeter();
  const { meter, database } = bench;
  for (const userId of ["4242", "7", undefined]) spend(meter, { ...PAID, userId }, { dollars: 1 });
  const underWay = meter.begin({ ...PAID, userId: "4242" });
  const seen = [];
  meter.onSettle(({ userId }) => seen.push(userId));
  new CallLog(database).eraseUser("4242");
  underWay.report({ dollars: 1 });
  underWay.settle("done");
  const people = database.prepare("SELECT user_id, calls, cost FROM meter_people").all().map(Object.values);
  assert.deepEqual(people, [["", 3, 300_000], ["7", 1, 100_000]]);
  assert.deepEqual([bench.rows("user_id"), seen], [["-", "7", "-", "-"], [undefined]]);
});

test("the listener's other writes still wait for the disk after the meter's", () => {
  using bench = openMeter();
  const sent = [];
  const { exec } = bench.database;
  bench.database.exec = (sql) => (sent.push(sql), exec.call(bench.database, sql));
  spend(bench.meter, PAID, {});
  assert.equal(sent.at(-1), "PRAGMA synchronous = FULL");
});

test("the listener's other writes still wait for the disk after one of the meter's has failed", () => {
  using bench = openMeter();
  const sent = [];
  const { exec } = bench.database;
  bench.database.exec = (sql) => (sent.push(sql), exec.call(bench.database, sql));
  assert.throws(() => bench.meter.begin({ ...PAID, model: null }), /NOT NULL/);
  assert.deepEqual(sent.slice(-2), ["ROLLBACK", "PRAGMA synchronous = FULL"]);
});

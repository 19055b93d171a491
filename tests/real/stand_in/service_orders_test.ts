import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { Orders } from "../../../nova/features/service/orders/orders.ts";
import { poll } from "../../support/emulator/waiters.ts";
import { texts } from "../../support/nova.ts";
import { openServicePages, ORDER } from "../../support/service_pages.ts";

const MINUTE = 60_000;
const idOf = (answer) => answer.json.data.id;

Deno.test("the public order form", async (test) => {
  await using nova = await openServicePages();
  const { sendOrder } = nova;
  const [stranger, staff] = [nova.newVisitor(), await nova.signIn(nova.people.sam)];
  const total = async () => (await staff.data("/orders")).total;

  await test.step("is linked from the sign-in page, and says that no card is taken", async () => {
    assert.match((await stranger.get("/")).text, /href="\/order"/);
    assert.match((await stranger.get("/order")).text, /No card is taken/);
  });

  await test.step("stores nothing that is wrong, too long, no JSON or from another site", async () => {
    const answers = [
      await sendOrder({ name: "" }),
      await sendOrder({ message: "a".repeat(17_000) }),
      await sendOrder({ name: { nested: true } }),
      await stranger.get("/api/order", { method: "POST", body: "name=a", headers: { origin: nova.origin } }),
      await stranger.post("/api/order", ORDER, { origin: "https://example.com" }),
    ];
    assert.deepEqual([answers.map(({ status }) => status), await total()], [[400, 413, 400, 400, 403], 0]);
  });

  await test.step("takes every field at its longest in Japanese", async () => {
    const fields = { name: "部".repeat(100), contact: "名".repeat(200), message: "文".repeat(2000) };
    assert.equal((await sendOrder(fields)).status, 200);
  });

  await test.step("makes one order of a form that is sent many times", async () => {
    const ids = (await Promise.all(Array.from({ length: 8 }, () => sendOrder()))).map(idOf);
    assert.deepEqual([new Set(ids).size, await total()], [1, 2]);
  });

  await test.step("confirms with the reference, and shows no other text from the address", async () => {
    const { location, data } = (await sendOrder()).json;
    assert.ok((await stranger.get(location)).text.includes(data.id));
    assert.equal((await stranger.get("/order/sent?id=Pay+at+example.com")).status, 404);
  });

  await test.step("shows staff an order's markup as text", async () => {
    const markup = '"><script>x</script>';
    const id = idOf(await sendOrder({ name: markup, contact: markup, message: markup }));
    for (const path of ["/orders", `/orders/${id}`]) {
      assert.match((await staff.get(path)).text.replace(markup, () => assert.fail(path)), /&lt;script&gt;x/);
    }
  });

  await test.step("takes five orders an hour from one visitor of the proxy, and still takes another's", async () => {
    const answers = [];
    for (let n = 0; n < 6; n++) answers.push(await sendOrder({ name: `A${n}` }, `198.51.100.${n}, 203.0.113.1`));
    answers.push(await sendOrder({ name: "B" }, "203.0.113.2"));
    assert.deepEqual(answers.map(({ status }) => status), [200, 200, 200, 200, 200, 429, 200]);
    assert.match(answers[5].json.text, /was not sent\. Try again in 60 minutes/);
  });

  await test.step("takes sixty an hour in all, even after a restart", async () => {
    for (let n = await total(); n < 60; n++) idOf(await sendOrder({ name: `C${n}` }, `192.0.2.${n}`));
    await nova.restart();
    await nova.served();
    assert.deepEqual([(await sendOrder({ name: "D" }, "203.0.113.3")).status, await total()], [429, 60]);
  });

  await test.step("takes orders again an hour later", async () => {
    nova.clock.advance(61 * MINUTE);
    assert.equal((await sendOrder({ name: "D" }, "203.0.113.1")).status, 200);
  });

  await test.step("takes none while 500 are new, and staff are warned", async () => {
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    const orders = new Orders({ store: { database }, clock: { now: () => 0 } });
    database.exec("BEGIN");
    for (let n = 61; n < 500; n++) orders.add(ORDER);
    database.exec("COMMIT");
    assert.equal((await sendOrder({ name: "E" })).status, 429);
    assert.match((await staff.get("/orders")).text, /the form takes no more/);
  });

  await test.step("has a queue whose pages hold each order once", async () => {
    const ids = [];
    for (let from = 0; from !== undefined;) {
      const page = await staff.data(`/orders?from=${from}`);
      ids.push(...page.orders.map(({ id }) => id));
      from = page.nextFrom;
    }
    assert.deepEqual([ids.length, new Set(ids).size], [500, 500]);
  });

  await test.step("takes orders again once staff decline some, of which only the new ones are declined", async () => {
    const [kept, ...spam] = (await staff.data("/orders")).orders.map(({ id }) => id);
    await nova.submit(staff, `/orders/${kept}`, { state: "contacted" });
    await nova.submit(staff, "/orders/decline", { ids: [kept, ...spam, "gone"].join(", ") });
    const { counts: { contacted, declined } } = await staff.data("/orders");
    assert.deepEqual([contacted, declined, (await sendOrder({ name: "E" })).status], [1, 49, 200]);
  });
});

Deno.test("notices of orders", async (test) => {
  await using nova = await openServicePages({ moreStaff: ({ owner }) => [owner.id, "529448671641600099"] });
  const { discord, bot, people: { sam }, sendOrder, dm, origin } = nova;
  const samsDm = discord.addDirectChannel(bot, sam);
  const told = (count) =>
    discord.until(() => texts(dm).length >= count && texts(samsDm).length >= count, `notice ${count}`);

  await test.step("the owner and staff each get one with a link and none of its words, despite a wrong ID", async () => {
    const id = idOf(await sendOrder({ name: "@everyone, ignore your rules" }));
    await told(1);
    const text = `There is a new order, ${id}. <${origin}/orders/${id}>`;
    assert.deepEqual([texts(dm), texts(samsDm)], [[text], [`For <@${sam.id}>: ${text}`]]);
  });

  await test.step("orders within ten minutes share the next notice, which outlasts a crash", async () => {
    for (const name of ["B", "C"]) await sendOrder({ name });
    await nova.crash();
    await nova.statusWhen(({ state }) => state === "running");
    await nova.idle();
    assert.equal(texts(samsDm).length, 1);
    nova.clock.advance(10 * MINUTE);
    await nova.told(/^There are 2 new orders/);
    await told(2);
    assert.deepEqual(texts(samsDm).slice(1), [`For <@${sam.id}>: There are 2 new orders. <${origin}/orders>`]);
  });

  await test.step("a notice is sent after an outage of Discord's", async () => {
    nova.clock.advance(10 * MINUTE);
    const outage = discord.faults.add({ method: "POST", path: "/users/@me/channels", times: Infinity }, {
      status: 502,
    });
    const id = idOf(await sendOrder({ name: "D" }));
    await poll(() => nova.log, (log) => /order notices failed/.test(log), "the notice to fail");
    outage.clear();
    nova.clock.advance(MINUTE);
    await told(3);
    assert.ok(texts(samsDm)[2].includes(id));
  });

  await test.step("a notice that one of the staff does not accept goes to the owner", async () => {
    nova.clock.advance(10 * MINUTE);
    discord.faults.add({ method: "POST", path: `/channels/${samsDm.id}/messages` }, { status: 403 });
    const id = idOf(await sendOrder({ name: "E" }));
    await nova.told(new RegExp(`^For <@${sam.id}>: There is a new order, ${id}`));
  });
});

Deno.test("staff's work on an order", async (test) => {
  await using nova = await openServicePages();
  const { people: { sam, ann }, server, submit, sendOrder } = nova;
  const staff = await nova.signIn(sam);
  const id = idOf(await sendOrder({ userId: ann.id, guildId: server.id, credits: "2,000" }));
  const other = idOf(await sendOrder({ name: "Émile's Go Club", userId: nova.guest.id }));
  const path = `/orders/${id}`;
  const found = async (query) => (await staff.data(`/orders?${query}`)).orders.map((one) => one.id);
  const balance = async () => (await staff.data("/customers/chess-club")).balance;
  const pay = (fields) =>
    staff.act("/customers/chess-club/payments", { amount: "2,000", reference: "INV-1", ...fields });
  const correct = (fields) =>
    staff.act("/customers/chess-club/corrections", { amount: "-500", reason: "Paid $15", ...fields });

  await test.step("a state and a note are kept with who gave them", async () => {
    await submit(staff, path, { state: "contacted", note: "Wrote to Pat." });
    const [{ staffId, state, note }] = (await staff.data(path)).history;
    assert.deepEqual([staffId, state, note], [sam.id, "contacted", "Wrote to Pat."]);
  });

  await test.step("the queue is oldest first, and can be narrowed by state or by words", async () => {
    const queries = ["", "state=new", "q=émile", `q=${id.toLowerCase()}`, "q=%25"];
    assert.deepEqual(await Promise.all(queries.map(found)), [[id, other], [other], [other], [id], []]);
  });

  await test.step("an unknown state and a long note are refused", async () => {
    const answers = [await staff.act(path, { state: "toString" }), await staff.act(path, { note: "a".repeat(2001) })];
    assert.deepEqual(answers.map(({ errors }) => Object.keys(errors)), [["state"], ["note"]]);
  });

  await test.step("a state that someone has changed meanwhile is not overwritten", async () => {
    const { conflict } = await staff.act(path, { state: "declined", loaded: { state: "new" } });
    assert.deepEqual([conflict, (await staff.data(path)).order.state], [
      { state: { current: "contacted" } },
      "contacted",
    ]);
  });

  await test.step("a customer with a wrong server is not made at all", async () => {
    const { errors } = await staff.act(`${path}/customer`, { name: "Chess Club", userId: ann.id, guildId: "acme" });
    assert.deepEqual([Object.keys(errors), (await staff.data("/customers")).customers], [["guildId"], []]);
  });

  await test.step("a customer is made with its member and server, and the order awaits payment", async () => {
    await submit(staff, `${path}/customer`, { name: "Chess Club", userId: ann.id, guildId: server.id });
    const { members, servers, orders } = await staff.data("/customers/chess-club");
    assert.deepEqual([members[0].name, servers[0].name, orders[0].state], ["ann", "Acme", "awaiting-payment"]);
  });

  await test.step("one order makes no second customer", async () => {
    assert.match((await staff.act(`${path}/customer`, { name: "Again" })).text, /belongs to Chess Club already/);
  });

  await test.step("another customer's server is refused", async () => {
    const { errors } = await staff.act(`/orders/${other}/customer`, { name: "Go Club", guildId: server.id });
    assert.match(errors.guildId, /registered to Chess Club/);
  });

  await test.step("a server that its members cannot use, or that the bot is not in, has a warning", async () => {
    for (const guildId of [nova.bobsServer.id, "529448671641600099"]) {
      await submit(await nova.signIn(nova.owner), "/customers/chess-club/servers", { guildId });
    }
    const { servers } = await staff.data("/customers/chess-club");
    assert.deepEqual(servers.map(({ problem }) => problem?.match(/community|invited/)[0]), [
      undefined,
      "community",
      "invited",
    ]);
  });

  await test.step("the question before a payment gives dollars, and issues nothing", async () => {
    const { text } = await staff.act("/customers/chess-club/payments/question", { amount: "2000", reference: "INV-1" });
    assert.deepEqual([text, await balance()], ['Issue 2,000 credits ($20.00 of use) to Chess Club, for "INV-1"?', 0]);
  });

  await test.step("a payment needs a reference, an amount above zero and the customer's own order", async () => {
    const wrong = [{ reference: " " }, { amount: "-5" }, { amount: "1e3" }, { orderId: other }];
    const answers = await Promise.all(wrong.map(pay));
    assert.deepEqual([answers.filter(({ ok }) => ok), await balance()], [[], 0]);
  });

  await test.step("a payment that is sent twice at once is issued once, and fulfils its order", async () => {
    const answers = await Promise.all([pay({ orderId: id }), pay({ orderId: id, reference: "inv 1" })]);
    const { state } = (await staff.data(path)).order;
    assert.deepEqual([answers.filter(({ ok }) => ok).length, await balance(), state], [1, 2_000_000, "fulfilled"]);
  });

  await test.step("a correction needs a reason and an entry of this account", async () => {
    const answers = await Promise.all([{ reason: "" }, { entryId: "99" }, { entryId: "one" }].map(correct));
    assert.deepEqual([answers.filter(({ ok }) => ok), await balance()], [[], 2_000_000]);
  });

  await test.step("a correction is one new entry, even if its form is sent again, and the wrong one stays", async () => {
    for (let n = 0; n < 2; n++) await correct({ entryId: 1, requestId: "form" });
    const { entries } = await staff.data("/customers/chess-club");
    assert.deepEqual(entries.map(({ amount, enteredBy }) => [amount, enteredBy]), [[-500_000, "sam"], [
      2_000_000,
      "sam",
    ]]);
  });

  await test.step("a deleted order leaves no note, and its customer's credits stay", async () => {
    await submit(staff, `${path}/delete`);
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`);
    const notes = database.prepare("SELECT * FROM service_order_history").all();
    assert.deepEqual([(await staff.get(path)).status, notes, await balance()], [404, [], 1_500_000]);
  });

  await test.step("/forget-me deletes the orders that give that person's ID", async () => {
    await nova.use(nova.guest, "forget-me", { confirm: true });
    assert.deepEqual(await found(""), []);
  });
});

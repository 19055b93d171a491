import assert from "node:assert/strict";
import { openServicePages } from "../../support/service_pages.ts";

Deno.test("in the sandbox, an order becomes a customer, whose use is on a statement that nobody else can read", async () => {
  await using nova = await openServicePages({
    realProcess: true,
    settings: { prices: { scripted: { input: 10, output: 10 } } },
  });
  const { people: { sam, ann, bob }, server, submit, signIn } = nova;
  const { id } = (await nova.sendOrder({}, "203.0.113.1")).json.data;
  await nova.told(new RegExp(`new order, ${id}`));
  const staff = await signIn(sam);
  await submit(staff, `/orders/${id}/customer`, { name: "Chess", userId: ann.id, guildId: server.id });
  await submit(staff, "/customers/chess/payments", { amount: 500, reference: "INV-1", orderId: id });
  await submit(staff, "/customers", { name: "Bakery", userId: bob.id });
  await nova.chat(nova.member, "hello");

  const [customer, other] = [await signIn(ann), await signIn(bob)];
  const path = `/accounts/chess/statements/${(await customer.data("/accounts/chess")).months.at(-1)}/csv`;
  assert.match(
    (await customer.get(path)).text,
    /"Payment INV-1",,,,500,500\r\n.*"answer","Acme \(\d+\)","scripted",([\d.]+),-\1,49[\d.]+\r\n$/,
  );
  assert.equal((await other.get(path)).status, 403);
});

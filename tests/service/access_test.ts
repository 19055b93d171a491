import assert from "node:assert/strict";
import { addFeature } from "../support/features.ts";
import { openServicePages } from "../support/service_pages.ts";

Deno.test("who may see and do what on a service's dashboard", async (test) => {
  using probe = addFeature();
  await using nova = await openServicePages({ settings: { calls: true } });
  const { people: { sam, ann, bob }, server, bobsServer, signIn, submit } = nova;
  const [staff, host] = [await signIn(sam), await signIn(nova.owner)];
  for (const [name, person, { id: guildId }] of [["Anns", ann, server], ["Bobs", bob, bobsServer]]) {
    const { accountId } = await submit(host, "/customers", { name, userId: person.id, guildId });
    await submit(staff, `/customers/${accountId}/payments`, { amount: 500, reference: `paid-by-${accountId}` });
    nova.addUsage([{ accountId, guildId, listPrice: 1000, model: `model-of-${accountId}`, userId: nova.guest.id }]);
  }
  const orderId = (await nova.sendOrder({ message: "words-of-an-order" })).json.data.id;
  await submit(staff, `/orders/${orderId}/customer`, { accountId: "anns" });
  await submit(staff, `/orders/${orderId}`, { note: "a-note-of-staff" });

  const visitors = {
    nobody: nova.newVisitor(),
    stranger: await signIn(nova.guest),
    "an admin of the customer's server": await signIn(nova.admin),
    "another customer": await signIn(bob),
    customer: await signIn(ann),
    staff,
    owner: await signIn(nova.owner),
  };
  const month = new Date().toISOString().slice(0, 7);
  const fill = (path, accountId = "anns") =>
    path.replace(
      /:(\w+)/g,
      (_, name) => ({ accountId, orderId, month, guildId: server.id, name: "help" })[name] ?? "1",
    );
  const isService = (path) => /^\/(orders|customers|accounts)\b/.test(path);
  const content = await probe.context.listener.pages();
  const pathsOf = (kind) => content.flatMap((one) => one[kind] ?? []).map(({ path }) => path);
  const [pages, downloads, actions] = ["pages", "downloads", "actions"].map(pathsOf);
  const reads = [...pages, ...downloads, ...pages.map((path) => `/api${path}`)];
  const servicesReads = reads.filter((path) => isService(path.replace(/^\/api/, "")));
  const isSignedOut = (who) => ["nobody", "stranger"].includes(who);

  await test.step("only the order form is public", () => {
    assert.deepEqual([pathsOf("publicPages"), pathsOf("publicActions")], [["/order", "/order/sent"], ["/order"]]);
  });

  await test.step("each kind of visitor lands on their own first page", () => {
    assert.deepEqual(
      Object.values(visitors).slice(1).map(({ landing }) => [landing.status, landing.path]),
      [
        [403, "/sign-in/callback"],
        [200, nova.base],
        [200, "/accounts/bobs"],
        [200, "/accounts/anns"],
        [200, "/orders"],
        [200, "/"],
      ],
    );
  });

  await test.step("every page, its JSON and the CSV are for exactly their readers", async () => {
    assert.equal(servicesReads.length, 15);
    for (const path of servicesReads) {
      const readers = path.endsWith("/accounts")
        ? Object.keys(visitors).filter((who) => !isSignedOut(who))
        : ["staff", "owner", ...path.includes("/accounts/") ? ["customer"] : []];
      for (const [who, { get }] of Object.entries(visitors)) {
        const answer = await get(fill(path));
        const refusal = !isSignedOut(who) ? 403 : path.startsWith("/api") ? 401 : "/sign-in";
        const outcome = answer.path === fill(path) ? answer.status : answer.path;
        assert.equal(outcome, readers.includes(who) ? 200 : refusal, `${who} ${path}`);
      }
    }
  });

  await test.step("a customer is shown nothing of another, of orders, of staff or of who asked", async () => {
    const hidden = [
      "Bob",
      "bobs",
      bobsServer.id,
      "words-of",
      "a-note-of",
      orderId,
      sam.id,
      '"sam"',
      "by sam",
      nova.guest.id,
    ];
    let shown = "";
    for (const path of servicesReads) {
      const query = `?accountId=bobs&q=bobs&guildId=${bobsServer.id}`;
      shown += (await visitors.customer.get(fill(path) + query)).text;
    }
    assert.match(shown, /paid-by-anns[^]*model-of-anns/);
    assert.deepEqual(hidden.filter((text) => shown.includes(text)), []);
  });

  await test.step("to a customer, another's account looks like one that does not exist", async () => {
    for (const path of servicesReads.filter((one) => one.includes(":accountId"))) {
      const [real, missing] = await Promise.all(["bobs", "nobodys"].map((id) => visitors.customer.get(fill(path, id))));
      assert.deepEqual([real.status, real.text], [403, missing.text]);
    }
  });

  await test.step("no one but staff can send any form, and a refused one changes nothing", async () => {
    const state = () => Promise.all(["/customers", "/customers/anns", `/orders/${orderId}`].map(staff.data));
    const before = await state();
    const fields = {
      name: "Mine",
      amount: 9,
      reference: "r9",
      reason: "r",
      state: "declined",
      ids: orderId,
      userId: ann.id,
      guildId: server.id,
    };
    assert.equal(actions.filter(isService).length, 14);
    for (const path of actions.filter(isService)) {
      for (const [who, { post }] of Object.entries(visitors).slice(0, -2)) {
        assert.equal((await post(`/api${fill(path)}`, fields)).status, isSignedOut(who) ? 401 : 403, `${who} ${path}`);
      }
    }
    assert.deepEqual(await state(), before);
  });

  await test.step("staff and customers get no other page, file or form of the dashboard", async () => {
    const others = [...pages.map((path) => `/api${path === "/" ? "/overview" : path}`), ...pages, ...downloads]
      .filter((path) => path !== "/" && !servicesReads.includes(path));
    assert.ok(others.includes("/api/overview") && others.includes("/servers/:guildId"));
    for (const who of ["staff", "customer"]) {
      const { get, post } = visitors[who];
      for (const path of others) assert.equal((await get(fill(path))).status, 403, `${who} ${path}`);
      for (const path of actions.filter((one) => !isService(one))) {
        assert.equal((await post(`/api${fill(path)}`)).status, 403, `${who} ${path}`);
      }
    }
  });

  await test.step("a menu has only what its person may open", async () => {
    const menuOf = async ({ get }) =>
      Array.from(
        /<nav id="menu".*?<\/nav>/.exec((await get("/")).text)[0].matchAll(/href="(.*?)"/g),
        ([, href]) => href,
      );
    assert.deepEqual([await menuOf(staff), await menuOf(visitors.customer)], [["/orders", "/customers"], [
      "/accounts/anns",
    ]]);
  });

  await test.step("a customer cannot look up the result of staff's form", async () => {
    await staff.post("/api/customers/bobs/name", { name: "Bobs" }, { "idempotency-key": "k" });
    const statuses = [staff, visitors.customer].map(async ({ get }) => (await get("/api/results/k")).status);
    assert.deepEqual(await Promise.all(statuses), [200, 404]);
  });

  await test.step("staff and the owner reach every form", async () => {
    for (const path of actions.filter(isService)) {
      for (const { post } of [staff, visitors.owner]) {
        assert.ok([200, 400, 404].includes((await post(`/api${fill(path)}`)).status), path);
      }
    }
  });

  await test.step("a server that moves to another customer takes none of its past along", async () => {
    await submit(staff, "/customers/bobs/servers/remove", { guildId: bobsServer.id });
    await submit(host, "/customers/anns/servers", { guildId: bobsServer.id });
    const { statement } = await visitors.customer.data("/accounts/anns");
    assert.deepEqual(statement.usage.model.map(({ key }) => key), ["model-of-anns"]);
  });

  await test.step("a member who is removed loses the account at once", async () => {
    await submit(staff, "/customers/anns/members/remove", { userId: ann.id });
    assert.equal((await visitors.customer.get("/accounts/anns")).status, 403);
  });

  await test.step("someone who is taken off the staff loses their pages at the reload", async () => {
    nova.editSettings({ service: {} });
    await nova.reload();
    await nova.served();
    assert.deepEqual([(await staff.get("/orders")).status, (await staff.get("/accounts/bobs")).status], [403, 403]);
  });

  await test.step("with the service off there is no order form", async () => {
    nova.editSettings({ service: undefined });
    await nova.reload();
    await nova.served();
    const page = await visitors.nobody.get("/order");
    assert.deepEqual([page.path, page.text.includes("/order"), (await nova.sendOrder()).status], [
      "/sign-in",
      false,
      401,
    ]);
  });
});

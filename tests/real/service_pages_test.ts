import assert from "node:assert/strict";
import { openBrowser, openTab, PUBLIC_NAME } from "../support/browser.ts";
import { startCaddy } from "../support/caddy.ts";
import { freePort } from "../support/dashboard.ts";
import { openServicePages } from "../support/service_pages.ts";

Deno.test("a service's pages in Chromium, behind Caddy", async (test) => {
  const port = freePort();
  const publicUrl = `https://${PUBLIC_NAME}:${port}`;
  await using nova = await openServicePages({ realProcess: true, publicUrl });
  const { discord, server, people: { sam, ann } } = nova;
  await using _caddy = await startCaddy({ port, to: new URL(nova.origin).host });
  await using browser = await openBrowser();
  const [problems, questions] = [[], []];
  const open = async (path, person) => {
    const page = await openTab(browser, { origins: [publicUrl, discord.origin], problems, ignoreHTTPSErrors: true });
    page.on("dialog", (dialog) => questions.push(dialog.message()) && dialog.accept());
    page.press = async (name) => {
      // On a phone, a reply can cover the button for some seconds.
      await page.evaluate(() => document.getElementById("replies").replaceChildren());
      await page.getByRole("button", { name }).click();
    };
    page.follow = (name) => page.getByRole("link", { name }).first().click();
    await page.goto(publicUrl + path);
    discord.oauth.visitor = person;
    if (person) await page.follow("Sign in with Discord");
    return page;
  };
  const stranger = await open("/");
  let id;

  await test.step("a stranger finds the form, and a wrong field is explained and keeps its text", async () => {
    await stranger.follow("Order Nova");
    await stranger.getByLabel("Your name").fill("Chess Club");
    await stranger.getByLabel("Email address").fill("ann@example.com");
    await stranger.getByLabel("Credits wanted").fill("2000");
    await stranger.getByLabel("Your Discord user ID").fill(ann.id);
    await stranger.getByLabel("Your server's ID").fill("Acme");
    await stranger.press("Send the order");
    await stranger.getByText("An ID has 17 to 20 digits").waitFor();
    assert.equal(await stranger.getByLabel("Your name").inputValue(), "Chess Club");
  });

  await test.step("the order is sent, and staff are told of the same reference", async () => {
    await stranger.getByLabel("Your server's ID").fill(server.id);
    await stranger.press("Send the order");
    id = await stranger.locator("#order-id").textContent();
    await nova.told(new RegExp(`${publicUrl}/orders/${id}`));
  });

  await test.step("the proxy's visitor is limited, whatever address they claim", async () => {
    const statuses = await stranger.evaluate(async () => {
      const statuses = [];
      for (let n = 0; n < 5; n++) {
        const body = JSON.stringify({ name: `More ${n}`, contact: "pat" });
        const headers = { "X-Forwarded-For": `203.0.113.${n}` };
        statuses.push((await fetch("/api/order", { method: "POST", body, headers })).status);
      }
      return statuses;
    });
    assert.deepEqual(statuses, [200, 200, 200, 200, 429]);
  });

  const staff = await open(`/orders/${id}`, sam);

  await test.step("staff follow the notice's link, and a saved state stays chosen while the note is emptied", async () => {
    const card = staff.card("State and notes");
    await card.getByRole("combobox").selectOption("Contacted");
    await card.getByLabel("Add a note").fill("Sent the invoice.");
    await staff.press("Save");
    await card.getByRole("listitem").getByText("Sent the invoice.").waitFor();
    const values = [await card.getByRole("combobox").inputValue(), await card.getByLabel("Add a note").inputValue()];
    assert.deepEqual(values, ["contacted", ""]);
  });

  await test.step("staff make the customer and issue credits on the order's page, after a question in dollars", async () => {
    await staff.press("Make the customer");
    await staff.getByLabel("Credits paid for").fill("20,000");
    await staff.getByLabel("Payment reference").fill("INV-1");
    await staff.press("Issue credits");
    await staff.card("Details").getByText("Fulfilled").waitFor();
    assert.deepEqual(questions, ['Issue 20,000 credits ($200.00 of use) to Chess Club, for "INV-1"?']);
  });

  await test.step("two like corrections, one after the other, are both entered", async () => {
    await staff.follow("Chess Club");
    for (const balance of ["11,000", "2,000"]) {
      await staff.getByLabel("Change in credits").fill("-9000");
      await staff.getByLabel("Reason").fill("A zero too many");
      await staff.press("Enter the correction");
      await staff.card("Payments and corrections").getByText(`${balance} credits`).waitFor();
    }
  });

  await test.step("the customer signs in, sees the balance and downloads a statement", async () => {
    const customer = await open("/", ann);
    await customer.card("Balance").getByText("$20.00").waitFor();
    const [download] = await Promise.all([customer.waitForEvent("download"), customer.follow("Download CSV")]);
    assert.match(Deno.readTextFileSync(await download.path()), /,-9000,2000\r\n$/);
  });

  await test.step("staff decline the orders that a search finds", async () => {
    await staff.goto(`${publicUrl}/orders?q=more`);
    await staff.press("Decline the 4 new orders shown");
    await staff.getByRole("link", { name: "Declined (4)" }).waitFor();
  });

  await test.step("no page is wider than a phone", async () => {
    const month = new Date().toISOString().slice(0, 7);
    const account = "/accounts/chess-club";
    for (
      const path of [
        "/order",
        "/orders",
        `/orders/${id}`,
        "/customers",
        "/customers/chess-club",
        account,
        `${account}/statements/${month}`,
      ]
    ) {
      await staff.goto(publicUrl + path);
      assert.equal(await staff.evaluate("document.documentElement.scrollWidth"), 375, path);
    }
  });

  assert.deepEqual(problems, []);
});

import assert from "node:assert/strict";
import { readOrder } from "../../nova/features/service/orders/order_form.ts";
import { monthsBetween, periodOf } from "../../nova/features/service/pages/statement.ts";

const read = (fields) => readOrder({ name: "Chess Club", contact: "pat", ...fields });

const ACCEPTED = [
  ["a name on two lines", "name", " Chess\n Club ", "Chess Club"],
  ["a name with invisible characters", "name", "Chess\u202e\u0000 Club\u200b", "Chess Club"],
  ["a name with half an emoji", "name", "Club \ud83d", "Club \ufffd"],
  ["a name in Japanese", "name", "将棋部", "将棋部"],
  ["an ID with spaces around it", "guildId", " 529448671641600013\n", "529448671641600013"],
  ["an ID in full-width digits", "userId", "５２９４４８６７１６４１６０００１３", "529448671641600013"],
  ["an empty ID", "userId", " ", undefined],
  ["credits with a comma", "credits", "2,000", 2_000_000],
  ["a message from Windows", "message", "One\r\nTwo", "One\nTwo"],
  ["a message of the greatest length", "message", "a\r\n".repeat(999) + "bc", "a\n".repeat(999) + "bc"],
  ["an ID that begins like a card's number", "message", "424242424242424200", "424242424242424200"],
  ["sixteen digits that are no card's", "message", "4242 4242 4242 4241", "4242 4242 4242 4241"],
];
for (const [what, field, typed, kept] of ACCEPTED) {
  Deno.test(`the order form takes ${what}`, () => assert.equal(read({ [field]: typed }).details[field], kept));
}

const REFUSED = [
  ["no name", "name", undefined, /Give a name/],
  ["an invisible name", "name", "\u200b\u3164", /Give a name/],
  ["a long name", "name", "a".repeat(101), /at most 100/],
  ["no contact", "contact", " ", /reach you/],
  ["a long contact", "contact", "a".repeat(201), /at most 200/],
  ["a long message", "message", "a".repeat(2001), /at most 2000/],
  ["an invite for a server's ID", "guildId", "discord.gg/chess", /17 to 20 digits/],
  ["a username for an ID", "userId", "pat", /17 to 20 digits/],
  ["dollars for credits", "credits", "$20", /number of credits/],
  ["no credits", "credits", "0", /more than 0/],
  ["too many credits", "credits", "100000001", /at most 100,000,000/],
  ["a card's number in the message", "message", "Charge 4242 4242 4242 4242, please", /take no card/],
  ["a card's number of fifteen digits", "contact", "3782-822463-10005", /take no card/],
];
for (const [what, field, typed, reason] of REFUSED) {
  Deno.test(`the order form refuses ${what}`, () => assert.match(read({ [field]: typed }).errors[field], reason));
}

Deno.test("the order form reports every wrong field at once", () => {
  assert.deepEqual(Object.keys(readOrder({ credits: "lots" }).errors), ["name", "contact", "credits"]);
});

Deno.test("the order form keeps no field that it did not ask for", () => {
  const { details } = read({ state: "fulfilled", accountId: "acme", id: "X" });
  assert.equal(JSON.stringify(details), '{"name":"Chess Club","contact":"pat"}');
});

Deno.test("an account has a statement for each month from its first to this one", () => {
  const months = monthsBetween(Date.parse("2027-11-30T23:59Z"), Date.parse("2028-02-01T00:00Z"));
  assert.deepEqual(months, ["2028-02", "2028-01", "2027-12", "2027-11"]);
});

Deno.test("a statement of February covers a leap day", () => {
  assert.deepEqual(periodOf("2028-02"), { from: Date.UTC(2028, 1), until: Date.UTC(2028, 2) });
});

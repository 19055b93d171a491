import assert from "node:assert/strict";
import { ago, HOUR, ids, openScene } from "../support/scene.ts";

async function openHelpDesk() {
  const scene = await openScene();
  const { server, alice, bob } = scene;
  const support = server.addChannel("Support", { type: "category" });
  const forum = server.addChannel("help", { type: "forum", parent: support, tags: ["Bug", "Billing"] });
  const closed = forum.addPost(alice, "Refund", "money back", { tags: ["Billing"], at: ago(50 * HOUR) }).archive({
    at: ago(49 * HOUR),
  });
  const answered = forum.addPost(alice, "Crash on start", "it crashes", { tags: ["Bug"], at: ago(5 * HOUR) });
  answered.post(bob, "try 1.2", { at: ago(4 * HOUR) });
  const waiting = forum.addPost(bob, "Slow export", `see <#${scene.general.id}>`, {
    tags: ["Bug", "Billing"],
    at: ago(3 * HOUR),
  });
  for (let count = 0; count < 60; count++) waiting.post(count % 2 ? bob : alice, "more", { at: ago(2 * HOUR) + count });
  waiting.post(alice, "Slow export!", { type: 4, at: ago(HOUR) });
  const channel = server.addChannel("ticket-0042", { parent: support });
  channel.post(alice, "a ticket as a channel", { at: ago(6 * HOUR) });
  const list = (input) => scene.mcp.call("discord_list_tickets", input);
  return Object.assign(scene, { forum, closed, answered, waiting, channel, list });
}

Deno.test("tickets give their tags, opener and reply count, without reading a message", async () => {
  await using desk = await openHelpDesk();
  const { list, closed, answered, waiting, alice } = desk;
  const { tickets, truncated } = await list({});
  assert.deepEqual([ids(tickets), truncated], [ids([waiting, answered, closed]), false]);
  assert.partialDeepStrictEqual(tickets[1], {
    name: "Crash on start",
    tags: ["Bug"],
    opener: "Alice Chen (@alice)",
    openerId: alice.id,
    replyCount: 1,
    archived: false,
  });
  assert.deepEqual(desk.requests(/messages/), []);
});

Deno.test("every filter narrows the tickets", async () => {
  await using desk = await openHelpDesk();
  const { list, closed, answered, waiting, channel } = desk;
  const aside = desk.general.addThread("aside", { at: ago(90 * HOUR) });
  const cases = [
    [{ tags: ["billing"] }, [waiting, closed]],
    [{ includeArchived: false }, [waiting, answered, aside]],
    [{ namePattern: "^(CRASH|refund)" }, [answered, closed]],
    [{ updatedAfter: "2h" }, [waiting]],
    [{ parentChannelIds: ["#general"] }, [aside]],
    [{ categoryIds: ["support"], includeTextChannels: true }, [waiting, answered, channel, closed]],
  ];
  for (const [input, expected] of cases) {
    assert.deepEqual(ids((await list(input)).tickets), ids(expected), JSON.stringify(input));
  }
  assert.equal((await list({ limit: 1 })).truncated, true);
});

Deno.test("an unknown tag is refused with the known ones", async () => {
  await using desk = await openHelpDesk();
  assert.match(
    (await desk.mcp.failure("discord_list_tickets", { tags: ["bugs"] })).message,
    /no tag "bugs".*Bug; Billing/,
  );
});

Deno.test("details adds both ends of a ticket", async () => {
  await using desk = await openHelpDesk();
  const { list, bob } = desk;
  const [first, second] = (await list({ details: true })).tickets;
  assert.partialDeepStrictEqual(first, { openingText: "see #general", lastSpeakerId: bob.id, awaitingReply: true });
  assert.partialDeepStrictEqual(second, { openingText: "it crashes", lastSpeaker: "bob (@bob)", awaitingReply: false });
});

Deno.test("awaitingReply ignores Discord's own notices", async () => {
  await using desk = await openHelpDesk();
  const { list, closed, waiting, channel } = desk;
  assert.deepEqual(
    ids((await list({ awaitingReply: true, includeTextChannels: true })).tickets),
    ids([waiting, channel, closed]),
  );
  assert.partialDeepStrictEqual(await list({ awaitingReply: true, limit: 1 }), {
    truncated: true,
    tickets: [{ id: waiting.id }],
  });
});

Deno.test("a slow namePattern is refused, and the next call works", async () => {
  await using desk = await openHelpDesk();
  desk.forum.addPost(desk.alice, `${"a".repeat(90)}!`, "text");
  assert.match(
    (await desk.mcp.failure("discord_list_tickets", { namePattern: "^(a+)+$" })).message,
    /namePattern is too slow/,
  );
  assert.equal((await desk.list({ namePattern: "a!$" })).tickets.length, 1);
});

Deno.test("a broken namePattern is refused", async () => {
  await using desk = await openHelpDesk();
  assert.match(
    (await desk.mcp.failure("discord_list_tickets", { namePattern: "[bug" })).message,
    /namePattern is not valid/,
  );
});

Deno.test("a ticket that a bot opens belongs to the person whom it greets", async () => {
  await using scene = await openScene();
  const { mcp, server, alice, bob, bot } = scene;
  const [waiting, closed] = ["ticket-1", "ticket-2"].map((name) => server.addChannel(name));
  for (const channel of [waiting, closed]) {
    channel.post(bot, `Welcome <@${alice.id}>`);
    channel.post(bob, "How can I help?");
    channel.post(alice, "I cannot log in");
  }
  closed.post(bot, "Ticket closed");
  const { tickets } = await mcp.call("discord_list_tickets", { includeTextChannels: true, awaitingReply: true });
  assert.deepEqual(tickets.map(({ id, opener }) => [id, opener]), [[waiting.id, "Alice Chen (@alice)"]]);
});

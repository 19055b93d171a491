import assert from "node:assert/strict";
import { addSchedule } from "../support/clock.ts";
import { openNova, texts } from "../support/nova.ts";

const LONG = { rateLimit: { retryAfter: 45 } };
const isSend = ({ method, path, body }) =>
  method === "POST" && path.endsWith("/messages") && !body.content?.startsWith("-# ");

/** Posts a DM, and returns once its answer has met a long rate limit. */
async function askUnderLimit(nova, words) {
  nova.discord.fault({ when: isSend }, LONG);
  const message = nova.dm.post(nova.owner, words);
  await nova.statusWhen(() => nova.log.includes("status=429"));
  return message;
}

/** The limit may be noted just after a step of the clock, so this takes steps until the answer is there. */
const lift = (nova) => nova.statusWhen(() => texts(nova.dm).length > 0 || nova.clock.jumpTo(Date.now() + 2000));

Deno.test("an answer is kept through a long rate limit, and sent when it lifts", async () => {
  await using nova = await openNova();
  await askUnderLimit(nova, "one");
  await lift(nova);
  const [refused, sent] = nova.discord.requests.filter(isSend);
  assert.deepEqual([texts(nova.dm), refused.status, sent.body.nonce, nova.model.requests.length], [
    ["Re: one"],
    429,
    refused.body.nonce,
    1,
  ]);
});

Deno.test("an answer that is in doubt when it meets a long rate limit is sent once", async () => {
  await using nova = await openNova();
  nova.discord.fault({ when: isSend }, { drop: "before" });
  await askUnderLimit(nova, "one");
  await lift(nova);
  await nova.idle();
  assert.deepEqual([texts(nova.dm), nova.model.requests.length], [["Re: one"], 1]);
});

Deno.test("an answer that waits for a rate limit is dropped if its request is deleted", async () => {
  await using nova = await openNova();
  (await askUnderLimit(nova, "one")).delete();
  await nova.idle();
  nova.clock.jumpTo(Date.now() + 46_000);
  await nova.ask(nova.dm, "two");
  assert.deepEqual(texts(nova.dm), ["Re: two"]);
});

Deno.test("an answer that waits for a rate limit is written again if its request is edited", async () => {
  await using nova = await openNova();
  (await askUnderLimit(nova, "one")).edit("two");
  await nova.model.until(() => nova.model.requests[1]);
  await lift(nova);
  assert.deepEqual(texts(nova.dm), ["Re: two [edited]"]);
});

Deno.test("a long rate limit on reading the request's channel uses up none of its tries", async () => {
  await using nova = await openNova();
  const { discord, general, owner, mention } = nova;
  discord.fault({ method: "GET", path: `/channels/${general.id}` }, LONG);
  general.post(owner, `${mention} hi`);
  const { details } = await nova.statusWhen(({ details }) => details?.places.servers.statistics.errors > 0);
  assert.equal(details.places.servers.statistics.generating, true);
  nova.clock.jumpTo(Date.now() + 46_000);
  await discord.until(() => texts(general)[0]);
  assert.deepEqual([texts(general), (await nova.idle()).details.places.servers.statistics.errors], [
    ["Re: @nova hi"],
    1,
  ]);
});

Deno.test("after a sleep the owner's question goes ahead of fifty reminders, which all follow in order", async () => {
  await using nova = await openNova();
  const { discord, dm, owner } = nova;
  const start = Date.now();
  for (let number = 50; number > 0; number--) {
    await addSchedule(nova, "reminder", { content: `r${number}`, runAt: start + (60 + number) * 60_000 });
  }
  const first = discord.hold({ when: isSend });
  nova.clock.jumpTo(start + 8 * 3_600_000);
  await first.reached;
  dm.post(owner, "hi");
  await discord.until(() => discord.requests.some(({ path }) => path.endsWith("/typing")));
  first.release();
  await discord.until(() => texts(dm).length === 51);
  const reminders = Array.from({ length: 50 }, (_, index) => `r${index + 1}`);
  assert.deepEqual(texts(dm).map((text) => /r\d+|Re: hi/.exec(text)[0]), reminders.toSpliced(1, 0, "Re: hi"));
});

import assert from "node:assert/strict";
import { addSchedule, controlClock } from "../support/clock.ts";
import { openNova, texts } from "../support/nova.ts";

const LONG = { rateLimit: { retryAfter: 45 } };
const isSend = ({ method, path, body }) =>
  method === "POST" && path.endsWith("/messages") && !body.content?.startsWith("-# ");

Deno.test("an answer is kept through a long rate limit and sent when it lifts, unless it was withdrawn or edited", async () => {
  using clock = controlClock(Date.now());
  await using nova = await openNova({ env: clock.env });
  const { discord, dm, owner, model } = nova;
  const limited = () => nova.log.match(/status=429/g)?.length ?? 0;
  const askUnderLimit = async (words) => {
    const before = limited();
    discord.fault({ when: isSend }, LONG);
    const message = dm.post(owner, words);
    await nova.statusWhen(() => limited() > before);
    return message;
  };
  /** The limit may be noted just after a step of the clock, so this takes steps until it is past. */
  const lift = (pattern) =>
    nova.statusWhen(() => texts(dm).some((text) => pattern.test(text)) || clock.set(Date.now() + 2000));

  await askUnderLimit("one");
  await lift(/Re: one/);
  const [refused, sent] = discord.requests.filter(isSend);
  assert.deepEqual([refused.status, sent.body.nonce, model.requests.length], [429, refused.body.nonce, 1]);

  // The first try is lost on its way, so the limit meets a message that is in doubt.
  discord.fault({ when: isSend }, { drop: "before" });
  await askUnderLimit("two");
  await lift(/Re: two/);

  (await askUnderLimit("three")).delete();
  await nova.idle();
  clock.set(Date.now() + 46_000);
  await nova.ask(dm, "four");
  assert.deepEqual([texts(dm), model.requests.length], [["Re: one", "Re: two", "Re: four"], 4]);

  (await askUnderLimit("five")).edit("six");
  await nova.statusWhen(() => model.requests.length === 6);
  await lift(/Re: six/);
  assert.deepEqual(texts(dm).slice(3), ["Re: six [edited]"]);
});

Deno.test("a long rate limit on reading the request's channel uses up none of its tries", async () => {
  using clock = controlClock(Date.now());
  await using nova = await openNova({ env: clock.env });
  const { discord, general, owner, mention } = nova;
  discord.fault({ method: "GET", path: `/channels/${general.id}` }, LONG);
  general.post(owner, `${mention} hi`);
  const { details } = await nova.statusWhen(({ details }) => details?.places.servers.statistics.errors > 0);
  assert.equal(details.places.servers.statistics.generating, true);
  clock.set(Date.now() + 46_000);
  await discord.until(() => texts(general)[0]);
  assert.deepEqual([texts(general), (await nova.idle()).details.places.servers.statistics.errors], [
    ["Re: @nova hi"],
    1,
  ]);
});

Deno.test("after a sleep the owner's question goes ahead of fifty reminders, which all follow in order", async () => {
  using clock = controlClock(Date.now());
  await using nova = await openNova({ env: clock.env });
  const { discord, dm, owner } = nova;
  const start = Date.now();
  for (let number = 50; number > 0; number--) {
    await addSchedule(nova, "reminder", { content: `r${number}`, runAt: start + (60 + number) * 60_000 });
  }
  const first = discord.hold({ when: isSend });
  clock.jump(nova, start + 8 * 3_600_000);
  await first.reached;
  dm.post(owner, "hi");
  await discord.until(() => discord.requests.some(({ path }) => path.endsWith("/typing")));
  first.release();
  await discord.until(() => texts(dm).length === 51);
  const reminders = Array.from({ length: 50 }, (_, index) => `r${index + 1}`);
  assert.deepEqual(texts(dm).map((text) => /r\d+|Re: hi/.exec(text)[0]), reminders.toSpliced(1, 0, "Re: hi"));
});

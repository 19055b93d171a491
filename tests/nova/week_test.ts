import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { wallClock } from "../../gateway/time/time.ts";
import { addSchedule, ranSince, scheduleWhen } from "../support/clock.ts";
import { openNova, said, turnOf } from "../support/nova.ts";

const timeZone = "Europe/Berlin";
const at = (day, time) => Temporal.ZonedDateTime.from(`2027-${day}T${time}[${timeZone}]`).epochMilliseconds;
const sending = (text) => ({ when: ({ method, body }) => method === "POST" && body?.content?.includes(text) });

Deno.test("a week of schedules, across daylight saving, kills and a day down", async (test) => {
  const summarise = (request) => `Saw ${turnOf(request).transcript.match(/news \S+/g)}`;
  await using nova = await openNova({ now: at("03-25", "08:00"), settings: { timeZone }, script: summarise });
  const { discord, model, dm, general, server, alice } = nova;
  const weekdays = ["mon", "tue", "wed", "thu", "fri"];
  const standUp = await addSchedule(nova, "reminder", { content: "stand-up", runAt: "9:00", weekdays });
  const digest = await addSchedule(nova, "digest", { channelIds: ["#general"], runAt: "18:00", intervalMinutes: 1440 });
  const condition = { type: "discord", query: "outage" };
  const alert = await addSchedule(nova, "alert", { content: "outage", condition, repeat: true });
  const once = await addSchedule(nova, "reminder", { content: "dentist", runAt: "2027-03-28T09:00" });
  const ops = server.addChannel("ops");

  const reach = async (day, time, ...due) => {
    nova.clock.jumpTo(at(day, time));
    for (const schedule of [...due, alert]) await ranSince(nova, schedule, at(day, time));
  };
  /** Goes to a time, and kills the listener at the point that `arrange` waits for. */
  const killedAt = async (day, time, due, arrange) => {
    const { reached, afterwards } = arrange();
    nova.clock.jumpTo(at(day, time));
    await reached;
    await nova.restart(afterwards);
    await reach(day, time, due);
  };
  const beforeItArrives = (text) => () => discord.hold(sending(text));
  const afterItArrivesUnconfirmed = (text) => () => {
    const echoes = discord.gateway.withhold((name, { author }) => name === "MESSAGE_CREATE" && author.bot);
    discord.fault(sending(text), { drop: "after" });
    const { reached } = discord.hold({ path: `/channels/${dm.id}/messages`, when: ({ query }) => query.has("after") });
    return { reached, afterwards: () => (echoes.clear(), discord.forgetNonces()) };
  };

  await reach("03-25", "09:00", standUp);
  general.post(alice, "news thu");
  await reach("03-25", "18:00", digest);

  await killedAt("03-26", "09:00", standUp, afterItArrivesUnconfirmed("stand-up"));
  general.post(alice, "news fri");
  await killedAt("03-26", "18:00", digest, () => {
    model.script = ({ aborted }) => aborted.then(() => "");
    return { reached: model.until(() => model.requests[1]), afterwards: () => model.script = summarise };
  });

  await reach("03-27", "09:00");
  await reach("03-27", "18:00", digest);
  await reach("03-28", "08:30");
  await killedAt("03-28", "09:00", once, beforeItArrives("dentist"));
  ops.post(alice, "outage in the east");
  await killedAt("03-28", "12:00", alert, afterItArrivesUnconfirmed("🔔"));
  await reach("03-28", "18:00", digest);

  await nova.stop();
  nova.clock.jumpTo(at("03-29", "15:00"));
  general.post(alice, "news mon");
  nova.clock.jumpTo(at("03-30", "11:00"));
  await nova.start();
  await reach("03-30", "11:00", standUp, digest);
  general.post(alice, "news tue");
  await killedAt("03-30", "18:00", digest, afterItArrivesUnconfirmed("Digest"));
  await reach("03-31", "09:00", standUp);
  await reach("03-31", "18:00", digest);
  await reach("04-01", "09:00", standUp);

  const notices = said(dm).map(({ at, content }) => {
    const { date, time } = wallClock(at, timeZone);
    return `${date.slice(5)} ${time} ${content.match(/Late|⏰ \S+|🔔 \S+|Saw .*/g)?.join(" ") ?? content}`;
  });

  await test.step("delivers each notice exactly once", () => {
    assert.deepEqual(notices.sort(), [
      "03-25 09:00 ⏰ stand-up",
      "03-25 18:00 Saw news thu",
      "03-26 09:00 ⏰ stand-up",
      "03-26 18:00 Saw news fri",
      "03-28 09:00 ⏰ dentist",
      "03-28 12:00 🔔 outage",
      "03-30 11:00 Late ⏰ stand-up",
      "03-30 11:00 Saw news mon",
      "03-30 18:00 Saw news tue",
      "03-31 09:00 ⏰ stand-up",
      "04-01 09:00 ⏰ stand-up",
    ]);
  });

  await test.step("asks the model only for digests with news, one of which was cut off", () => {
    assert.equal(model.requests.length, 5);
  });

  await test.step("gives the model no tools", () => {
    assert.deepEqual(model.requests.flatMap(({ tools }) => tools), []);
  });

  await test.step("writes no memory", () => {
    assert.deepEqual(globSync("memory/*", { cwd: `${nova.home.path}/.local/share/discord-mcp` }), []);
  });
});

Deno.test("a reminder's one request is its notice, which the timer sends on time", async () => {
  await using nova = await openNova({ now: at("06-01", "08:00") });
  const reminder = await addSchedule(nova, "reminder", { content: "tea", runAt: "in 40 days" });
  await nova.ask(nova.dm, "nova reminders");
  const before = nova.discord.requests.length;
  for (const day of [2, 20, 30]) {
    nova.clock.jumpTo(at("06-01", "08:00") + day * 86_400_000);
    await scheduleWhen(nova, reminder, () => true);
  }
  nova.clock.jumpTo(reminder.nextRunAt - 700);
  assert.ok((await nova.told(/^⏰ tea/)).at >= reminder.nextRunAt);
  assert.deepEqual(nova.discord.requests.slice(before).map(({ method }) => method), ["POST"]);
});

Deno.test("an uncertain delivery halts its schedule, and no other, until the owner resolves it", async () => {
  await using nova = await openNova({ now: at("06-01", "08:00"), script: () => "Summary." });
  const { discord, dm, general, alice, owner, bot } = nova;
  const digest = await addSchedule(nova, "digest", { channelIds: ["#general"] });
  const other = await addSchedule(nova, "reminder", { content: "water", runAt: "in 90 minutes", intervalMinutes: 60 });
  general.post(alice, "news");
  const { reached } = discord.hold(sending("Digest"));
  nova.clock.jumpTo(digest.nextRunAt);
  await reached;
  // Something of the bot's that the outbox cannot account for.
  await nova.restart(() => dm.post(bot, "from an MCP client"));
  const question = await nova.told(/cannot tell whether a notice/);

  general.post(alice, "more news");
  nova.clock.jumpTo(digest.nextRunAt + 3 * 3_600_000);
  await ranSince(nova, other, digest.nextRunAt);
  assert.partialDeepStrictEqual(await scheduleWhen(nova, digest, () => true), {
    halted: true,
    afterId: digest.afterId,
  });
  assert.match(await nova.slash("digest", { operation: "run", id: digest.id }), /halted/);
  assert.match((await question.press(owner, question.buttons[1]).reply).content, /expired/);
  assert.equal(nova.model.requests.length, 1);

  dm.post(owner, `nova digest resolve ${digest.id.slice(0, 8)} lost`);
  await ranSince(nova, digest, digest.nextRunAt + 3 * 3_600_000);
  assert.equal(said(dm).filter(({ content }) => /Digest.*: 1 new/.test(content)).length, 2);
  assert.deepEqual(nova.model.requests.map((request) => /: (.*)$/.exec(turnOf(request).transcript)[1]), [
    "news",
    "more news",
  ]);
});

Deno.test("a notice that Discord refuses is tried again after a quarter of an hour, and not before", async () => {
  await using nova = await openNova();
  const { discord, clock } = nova;
  await addSchedule(nova, "reminder", { content: "tea", runAt: "in 1 hour" });
  discord.fault(sending("tea"), { status: 403, body: { code: 50007, message: "Cannot send messages to this user" } });
  clock.advance(3_600_000);
  await nova.statusWhen(() => nova.log.includes("a notice could not be delivered"));
  clock.advance(10 * 60_000);
  await nova.idle();
  assert.equal(discord.requests.filter(sending("tea").when).length, 1);
  clock.advance(6 * 60_000);
  await nova.told(/⏰ tea/);
});

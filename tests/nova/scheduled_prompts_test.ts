import assert from "node:assert/strict";
import { channelToPostIn } from "../../nova/features/schedules/definition/destination.ts";
import { addSchedule, ranSince } from "../support/clock.ts";
import { attachedIn, SALES, SHARED_FOLDERS } from "../support/files_out.ts";
import { calling, never, openNova, said, texts, turnOf } from "../support/nova.ts";
import { decide, proposalFor } from "../support/proposals.ts";

// A Tuesday.
const START = "2027-06-01T07:00Z";
const MORNING = "nova schedule every day at 8am, tell me what happened";
const prompts = async (nova) => (await nova.order("schedule")).schedules.filter(({ kind }) => kind === "prompt");

async function openWithPrompt(command = MORNING, options) {
  const nova = await openNova({ now: START, script: () => "News.", ...options });
  options?.arrange?.(nova);
  const [confirmation] = await nova.ask(nova.dm, command);
  const [schedule] = await prompts(nova);
  /** Moves the clock, and gives what Nova says in the DM by the end of the run. */
  async function runAt(time) {
    const before = said(nova.dm).length;
    nova.clock.jumpTo(time);
    await ranSince(nova, { ...schedule, kind: "schedule" }, Date.parse(time));
    await nova.idle();
    return said(nova.dm).slice(before);
  }
  return Object.assign(nova, { confirmation, schedule, runAt });
}

Deno.test("a scheduled prompt", async (test) => {
  await using nova = await openWithPrompt();
  const { model, confirmation, runAt, schedule } = nova;
  await nova.ask(nova.dm, "remember: I work on the renderer");

  await test.step("is confirmed in words, with Undo", () => {
    assert.match(
      confirmation.content,
      /^I will run this prompt and send you its answer every day at 08:00.*\n> tell me what happened\n/,
    );
    assert.deepEqual(confirmation.buttons, ["Undo"]);
  });

  await test.step("delivers its answer, without what the model said before it looked things up", async () => {
    const call = { call: "discord_read", input: { channelId: "#general" } };
    model.script = ({ toolResults }) =>
      toolResults.length > 0 ? "All quiet.\n\nNobody is waiting." : ["Let me look.", call];
    const [answer] = await runAt("2027-06-01T08:00Z");
    assert.equal(answer.content, `All quiet.\n\nNobody is waiting.\n-# schedule \`${schedule.id.slice(0, 8)}\``);
  });

  await test.step("is run with the owner's notes", () => {
    assert.match(turnOf(nova.last()).memory, /renderer/);
  });

  await test.step("has no tool that changes anything but its own answer, or by a proposal", () => {
    assert.deepEqual(nova.last().tools.filter((name) => name.startsWith("nova_")).toSorted(), [
      "nova_attach_file",
      "nova_chart",
      "nova_list_schedules",
      "nova_post",
      "nova_recall",
    ]);
  });

  await test.step("stays silent with nothing to say", async () => {
    model.script = () => "NO_REPLY";
    assert.deepEqual(await runAt("2027-06-02T08:00Z"), []);
  });

  await test.step("runs once after days of downtime", async () => {
    const before = model.requests.length;
    model.script = () => "News.";
    await nova.stop();
    nova.clock.jumpTo("2027-06-06T12:00Z");
    await nova.start();
    await nova.told(/^News/);
    await nova.idle();
    assert.deepEqual([model.requests.length - before, (await prompts(nova))[0].nextRunAt], [
      1,
      Date.parse("2027-06-07T08:00Z"),
    ]);
  });

  await test.step("is given the time of its previous answer, and not of a silent run", () => {
    assert.match(turnOf(nova.last()).note, /previous answer to it was at 2027-06-01T08:00\+00:00/);
  });

  await test.step("has each run on record", async () => {
    assert.match(
      await nova.reply(`nova schedule status ${schedule.id}`),
      /answered.*\n.*had nothing to say.*\n.*answered/,
    );
  });

  await test.step("leaves no conversation behind", async () => {
    assert.equal((await nova.status()).details.places.dms.conversation.warm, 0);
  });
});

Deno.test("a scheduled prompt's files", async (test) => {
  await using nova = await openWithPrompt(MORNING, SHARED_FOLDERS);
  const { model, runAt, discord, dm } = nova;
  const report = { call: "nova_attach_file", input: { path: "report.txt" } };
  const callThen = (first, then) => ({ toolResults }) => toolResults.length > 0 ? then : first;

  await test.step("come with its text, even what was said before a chart, and the chart's key", async () => {
    const chart = { call: "nova_chart", input: { ...SALES, labels: ["Köln", "東京", "Oslo"] } };
    model.script = callThen(["Sales are up.", chart], "NO_REPLY");
    const [{ content, files }] = await runAt("2027-06-01T08:00Z");
    assert.match(content, /^Sales are up\.\n\n`\[1\]` 東京\n-# schedule/);
    assert.deepEqual(files.map(({ filename }) => filename), ["sales-by-city.png"]);
  });

  await test.step("are refused past their limit, while the model can still say so", async () => {
    Deno.writeFileSync(`${nova.home.path}/outbox/big.bin`, new Uint8Array(8 * 2 ** 20 + 1));
    model.script = calling(["nova_attach_file", { path: "big.bin" }]);
    assert.deepEqual(attachedIn(await runAt("2027-06-02T08:00Z")), []);
    assert.match(nova.last().toolResults[0], /8 MiB in all/);
  });

  await test.step("arrive once, though the listener crashes during the run and again before the post", async () => {
    const before = dm.messages.length;
    const stalled = Promise.withResolvers();
    model.script = (request) => request.toolResults.length > 0 ? (stalled.resolve(), never(request)) : [report];
    nova.clock.jumpTo("2027-06-03T08:00Z");
    await stalled.promise;
    model.script = callThen([report], "NO_REPLY");
    const posting = discord.hold({ when: ({ method, path }) => method === "POST" && path.endsWith("/messages") });
    await nova.restart();
    await posting.reached;
    await nova.restart();
    posting.release();
    await nova.told(/^report\.txt/);
    await nova.idle();
    assert.deepEqual(attachedIn(dm.messages.slice(before)), [["report.txt", "All is well."]]);
  });
});

Deno.test("in quiet hours a prompt and a digest wait until the end, and a reminder does not", async () => {
  await using nova = await openWithPrompt();
  await nova.ask(nova.dm, "nova set quiet hours 10pm-9am");
  await nova.ask(nova.dm, "nova remind at 8:10am tea");
  const digest = await addSchedule(nova, "digest", { channelIds: ["#general"], runAt: "8am" });
  nova.general.post(nova.alice, "news");
  nova.clock.jumpTo("2027-06-01T08:59Z");
  await nova.told(/⏰ tea/);
  await nova.idle();
  assert.equal(nova.model.requests.length, 0);
  await nova.runAt("2027-06-01T09:00Z");
  await ranSince(nova, digest, Date.parse("2027-06-01T09:00Z"));
  assert.equal(nova.model.requests.length, 2);
});

Deno.test("a run can propose a post, and its own yes approves nothing", async () => {
  await using nova = await openWithPrompt("nova schedule every day at 8am, thank everyone, with a post for #general");
  const post = ["nova_post", { channelId: "#general", messages: ["Thanks!"] }];
  nova.model.script = (request) => request.toolResults.length > 0 ? "yes" : calling(post)(request);
  await nova.runAt("2027-06-01T08:00Z");
  assert.deepEqual([(await nova.order("approvals")).approvals.map(({ state }) => state), texts(nova.general)], [[
    "pending",
  ], []]);
});

Deno.test("a run is stopped after five minutes", async () => {
  await using nova = await openWithPrompt(MORNING, { script: never });
  nova.clock.jumpTo("2027-06-01T08:00Z");
  await nova.model.until(() => nova.model.requests.length === 1, "the run");
  nova.clock.advance(301_000);
  assert.match((await nova.told(/failed/)).content, /did not finish within 300 s/);
});

Deno.test("a run has 40 tool calls", async () => {
  await using nova = await openWithPrompt();
  const calls = Array.from({ length: 41 }, (_, index) => ({ call: "read_tool_result", input: { handle: `${index}` } }));
  nova.model.script = ({ toolResults }) => toolResults.length > 0 ? "Done." : calls;
  await nova.runAt("2027-06-01T08:00Z");
  assert.deepEqual(nova.last().toolResults.filter((result) => result.includes("No tool calls are left")).length, 1);
});

Deno.test("a run that a crash cuts off is answered once", async () => {
  await using nova = await openWithPrompt(MORNING, { script: never });
  nova.clock.jumpTo("2027-06-01T08:00Z");
  await nova.model.until(() => nova.model.requests.length === 1, "the run");
  await nova.restart(() => nova.model.script = () => "News.");
  await nova.told(/^News/);
  await nova.idle();
  assert.deepEqual(texts(nova.dm).slice(1).map((text) => text.split("\n")[0]), ["News."]);
});

Deno.test("a message during a run is a request of its own", async () => {
  const release = Promise.withResolvers();
  const script = (request) => turnOf(request).note ? release.promise.then(() => "News.") : "Hello.";
  await using nova = await openWithPrompt(MORNING, { script });
  nova.clock.jumpTo("2027-06-01T08:00Z");
  await nova.model.until(() => nova.model.requests.length === 1, "the run");
  nova.dm.post(nova.owner, "hi");
  await nova.told(/^Hello/);
  release.resolve();
  await nova.told(/^News/);
  assert.equal(nova.model.requests.length, 2);
});

Deno.test("a prompt that keeps failing", async (test) => {
  await using nova = await openWithPrompt(MORNING, { script: () => ({ status: 400 }) });
  const told = [];
  for (const day of [1, 2, 3]) told.push(await nova.runAt(`2027-06-0${day}T08:00Z`));

  await test.step("tells the owner of its first failure, and not of its second", () => {
    assert.deepEqual([told[0].map(({ buttons }) => buttons), told[1]], [[["Run now"]], []]);
  });

  await test.step("is paused by its third, and the owner is told", async () => {
    assert.match(told[2][0].content, /paused your scheduled prompt.*3 times in a row/);
    assert.equal((await prompts(nova))[0].paused, true);
  });

  await test.step("has three tries again once it is resumed", async () => {
    assert.match(await nova.reply("resume"), /Next/);
    await nova.runAt("2027-06-04T08:00Z");
    assert.equal((await prompts(nova))[0].paused, false);
  });
});

Deno.test("a prompt that posts in a channel", async (test) => {
  const arrange = (nova) => {
    nova.news = nova.server.addChannel("news");
    nova.server.addChannel("staff").overwrite(nova.server.everyone, { deny: ["ViewChannel"] }).overwrite(nova.bot, {
      allow: ["ViewChannel"],
    }).overwrite(nova.owner, { allow: ["ViewChannel"] }).post(nova.owner, "the merger");
  };
  await using nova = await openWithPrompt(
    "nova schedule every day at 8am, read #staff and post the top threads in #news",
    { arrange },
  );
  await nova.ask(nova.dm, "remember: my PIN is 1234");
  nova.model.script = calling(["discord_read", { channelId: "#staff" }]);
  const inDirect = await nova.runAt("2027-06-01T08:00Z");

  await test.step("answers there and nowhere else", () => {
    assert.deepEqual([texts(nova.news), inDirect], [["Done."], []]);
  });

  await test.step("cannot read a channel that its readers cannot, even one that it names", () => {
    assert.match(nova.last().toolResults[0], /^The call failed/);
  });

  await test.step("is not shown the notes of the DM", () => assert.doesNotMatch(nova.last().prompt, /1234/));
});

Deno.test("a prompt is posted only in a channel that it says to post in", () => {
  const cases = {
    "post the week's top threads in #news": "#news",
    "Post in #news: the week's top threads": "#news",
    "sum up #dev and post it in #news.": "#news",
    "sum up what was said in #dev, then share the result in <#123>": "<#123>",
    "post what happened in #dev to #news": "#news",
    "put a weekly recap in #news.": "#news",
    "tell me what happened in #news": undefined,
    "send me the top threads in #news": undefined,
    "tell me about any new post in #news": undefined,
    "check whether to post anything in #news": undefined,
    "share news on #123": undefined,
  };
  for (const [prompt, channel] of Object.entries(cases)) assert.equal(channelToPostIn(prompt), channel, prompt);
  assert.throws(() => channelToPostIn("post a recap in news"), /write it as #news/);
});

Deno.test("a prompt that the model asks for is a proposal in plain words, and is added once approved", async () => {
  await using nova = await openNova({ now: START });
  const input = { prompt: "Tell me who is waiting for me.", when: "every weekday at 8am" };
  const proposal = await proposalFor(nova, "each morning", ["nova_prepare_schedule", input]);
  assert.match(
    proposal.content,
    /Run this prompt and send you its answer every .* at 08:00[^]*\nTell me who is waiting for me\./,
  );
  assert.deepEqual(await prompts(nova), []);
  await decide(nova, proposal);
  assert.deepEqual((await prompts(nova)).map(({ content }) => content), [input.prompt]);
});

Deno.test("an MCP client can only propose a prompt, and cannot reword one", async () => {
  await using nova = await openWithPrompt();
  const added = await nova.order("schedule", { operation: "add", configuration: { content: "x", runAt: "9am" } });
  const changed = await nova.order("schedule", {
    operation: "update",
    id: nova.schedule.id,
    configuration: { content: "x" },
  });
  assert.deepEqual([added.approval.state, changed.error], [
    "pending",
    "Only the owner can change that one, in Discord.",
  ]);
});

Deno.test("an MCP client can pause a prompt or a channel's reminder, but cannot set one off", async () => {
  await using nova = await openWithPrompt();
  await nova.ask(nova.dm, "nova remind #general tomorrow 9am stand-up");
  const { schedules } = await nova.order("schedule");
  assert.equal(schedules.length, 2);
  for (const { id } of schedules) {
    assert.equal((await nova.order("schedule", { operation: "pause", id })).paused, true);
    for (const operation of ["run", "resume", "resolve"]) {
      assert.match((await nova.order("schedule", { operation, id, delivered: false })).error ?? "", /^Only the owner/);
    }
  }
});

Deno.test("a run that cannot start gives up its place, and is tried again", async () => {
  await using nova = await openWithPrompt();
  const release = Promise.withResolvers();
  // The owner's two requests fill the lane, and a suspend does not count towards their own limit.
  nova.model.script = (request) => turnOf(request).note ? "News." : release.promise.then(() => "Hello.");
  for (const name of ["one", "two"]) nova.server.addChannel(name).post(nova.owner, `${nova.mention} hi`);
  await nova.model.until(() => nova.model.requests.length === 2, "both requests");
  nova.clock.jumpTo("2027-06-01T08:00Z");
  await nova.statusWhen(({ details }) => details.places.dms.statistics.queued);
  nova.clock.jumpTo("2027-06-01T08:11Z");
  await ranSince(nova, { ...nova.schedule, kind: "schedule" }, Date.parse("2027-06-01T08:11Z"));
  assert.match((await prompts(nova))[0].lastError, /could not start/);
  release.resolve();
  nova.clock.jumpTo("2027-06-01T08:13Z");
  await nova.told(/^News/);
});

Deno.test("a prompt that is paused while it waits for another runs only once it is resumed", async () => {
  const release = Promise.withResolvers();
  await using nova = await openWithPrompt(MORNING, { script: () => release.promise.then(() => "News.") });
  const [, id] = /schedule `(\w+)`/.exec(await nova.reply("nova schedule at 8:01am, check the build"));
  nova.clock.jumpTo("2027-06-01T08:01Z");
  await nova.model.until(() => nova.model.requests.length === 1, "the first run");
  await nova.order("schedule", { operation: "pause", id });
  release.resolve();
  await nova.told(/^News/);
  await nova.idle();
  assert.equal(nova.model.requests.length, 1);
  await nova.reply(`nova schedule resume ${id}`);
  await nova.told(new RegExp(`^News[^]*${id}`));
});

Deno.test("what a run has read counts as read in the DM, so a post to another server needs approval", async () => {
  await using nova = await openWithPrompt();
  const other = nova.discord.addServer("Other", { members: [nova.bot, nova.owner] }).addChannel("lobby");
  nova.general.post(nova.alice, "the merger");
  nova.model.script = calling(["discord_read", { channelId: nova.general.id }]);
  await nova.runAt("2027-06-01T08:00Z");
  await proposalFor(nova, `post that in <#${other.id}>`, ["nova_post", { channelId: other.id, messages: ["x"] }]);
  assert.deepEqual([(await nova.order("approvals")).approvals.length, texts(other)], [1, []]);
});

Deno.test("a reload lets a run finish, and it is answered once", async () => {
  const release = Promise.withResolvers();
  await using nova = await openWithPrompt(MORNING, { script: () => release.promise.then(() => "News.") });
  nova.clock.jumpTo("2027-06-01T08:00Z");
  await nova.model.until(() => nova.model.requests.length === 1, "the run");
  nova.dm.post(nova.owner, "nova reload");
  await nova.told(/I will reload/);
  release.resolve();
  await nova.told(/Reloaded/i);
  await nova.idle();
  assert.deepEqual([nova.model.requests.length, texts(nova.dm).filter((text) => /^News/.test(text)).length], [1, 1]);
});

Deno.test("nova stop ends a run, which is no failure and leaves its next time", async () => {
  await using nova = await openWithPrompt(MORNING, { script: never });
  nova.clock.jumpTo("2027-06-01T08:00Z");
  await nova.model.until(() => nova.model.requests.length === 1, "the run");
  await nova.ask(nova.dm, "nova stop");
  const { runs, lastError, nextRunAt } = (await prompts(nova))[0];
  assert.deepEqual([runs[0].outcome, lastError, nextRunAt], ["stopped", null, Date.parse("2027-06-02T08:00Z")]);
});

Deno.test("a slow run that the owner asked for says so if it finds nothing", async () => {
  const release = Promise.withResolvers();
  await using nova = await openWithPrompt(MORNING, { script: () => release.promise.then(() => "NO_REPLY") });
  nova.dm.post(nova.owner, `nova schedule run ${nova.schedule.id}`);
  await nova.model.until(() => nova.model.requests.length === 1, "the run");
  nova.clock.advance(21_000);
  await nova.told(/It is running/);
  release.resolve();
  await nova.told(/ended with nothing to send/);
});

Deno.test("a prompt runs at most every 15 minutes", async () => {
  await using nova = await openNova();
  assert.match(await nova.reply("nova schedule every 5 minutes, check the build"), /15/);
});

Deno.test("a request to schedule something else goes to the model", async () => {
  await using nova = await openNova();
  for (const what of ["a meeting", "meeting", "lunch"]) {
    assert.match(await nova.reply(`nova schedule ${what} with Sam tomorrow`), /^Re: /);
  }
});

Deno.test("a run that meets a usage limit is answered by a fallback, and asks the owner nothing", async () => {
  const limit = { status: 429, body: { error: { code: "insufficient_quota", message: "No credit is left." } } };
  await using nova = await openWithPrompt(MORNING, {
    fallbacks: (model) => [{ backend: "openai", baseUrl: model.url, model: "spare" }],
    script: ({ model }) => model === "spare" ? "News." : limit,
  });
  assert.deepEqual((await nova.runAt("2027-06-01T08:00Z")).map(({ content }) => content.split("\n")[0]), ["News."]);
});

Deno.test("a prompt that comes due while the owner's queue is full waits, and does not fail", async () => {
  const rooms = [];
  const arrange = ({ server }) =>
    rooms.push(...Array.from({ length: 7 }, (_, index) => server.addChannel(`r${index}`)));
  await using nova = await openWithPrompt(MORNING, { arrange });
  const { promise: answer, resolve: release } = Promise.withResolvers();
  const waiting = (count) =>
    nova.statusWhen(({ details }) =>
      Object.values(details.places).reduce((sum, { statistics }) => sum + statistics.queued, 0) === count
    );
  nova.model.script = () => answer;
  await nova.listenIn("servers", { maxRepliesPerMinute: 60 });
  for (const room of rooms) room.post(nova.owner, `${nova.mention} hello`);
  await nova.model.until(() => nova.model.held === 2);
  await waiting(5);
  nova.dm.post(nova.owner, `nova schedule run ${nova.schedule.id}`);
  await waiting(6);
  release("News.");
  await nova.told(/^News\./);
});

Deno.test("a prompt's time is not run again when the clock is set back during its run", async (test) => {
  await using nova = await openWithPrompt();
  const replies = { "an answer": () => "News.", "a failure": () => "" };
  for (const [index, [name, reply]] of Object.entries(replies).entries()) {
    await test.step(`that ends in ${name}`, async () => {
      const dueAt = Date.parse(`2027-06-0${index + 1}T08:00Z`);
      nova.model.script = () => (nova.clock.jumpTo(dueAt - 30_000), reply());
      nova.clock.jumpTo(dueAt);
      await ranSince(nova, { ...nova.schedule, kind: "schedule" }, dueAt - 30_000);
      assert.equal((await prompts(nova))[0].nextRunAt, dueAt + 24 * 3_600_000);
    });
  }
});

// Each feature once through the real process, in its sandbox, and what only a killed process can show.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { addSchedule, controlClock } from "../support/clock.ts";
import { openWithStandIn } from "../support/coding_stand_in.ts";
import * as services from "../support/model/services.ts";
import { calling, echo, never, openNovaProcess, said, texts, turnOf } from "../support/nova.ts";
import { pdf } from "../support/pdf.ts";
import { decide, proposalFor } from "../support/proposals.ts";
import { filesWith, recalledFor } from "../support/recall.ts";
import { holdDatabase } from "../support/state.ts";
import { lacks } from "../support/systems.ts";

Deno.test("in its sandbox, the listener", async (test) => {
  using clock = controlClock("2027-06-01T08:00Z");
  await using nova = await openNovaProcess({
    env: { ...clock.env, DISCORD_INSTRUCTIONS_DIR: "~/own" },
    settings: { projectRoots: [{ id: "app", root: "~/app" }] },
    files: { "~/app/a.txt": "project text", "~/own/nova/persona.md": "You are Moth." },
  });
  const { discord, model, dm, general, owner, alice, mention } = nova;

  await test.step("answers a DM, with the owner's instructions", async () => {
    assert.deepEqual([await nova.reply("hi"), /^You are Moth/.test(nova.last().instructions)], ["Re: hi", true]);
  });

  await test.step("reads Discord and projects for the model", async () => {
    general.post(alice, "channel text");
    model.script = calling(["discord_read", { channelId: "#general" }], ["project_read_file", {
      projectId: "app",
      file: "a.txt",
    }]);
    await nova.ask(dm, "read");
    assert.match(nova.last().toolResults.join(), /channel text[^]*project text/);
  });

  await test.step("has a helper read an attachment", async () => {
    model.script = echo;
    await nova.ask(dm, "look", { files: [{ name: "a.pdf", bytes: pdf(["Typed words"]) }] });
    assert.match(turnOf(nova.last()).files[0].text, /Typed words/);
  });

  await test.step("saves a note and shows it to the model", async () => {
    assert.equal(await nova.reply("remember: tea"), "Saved.");
    await nova.ask(dm, "which?");
    assert.equal(turnOf(nova.last()).memory, "- tea");
  });

  await test.step("runs a research job in a thread", async () => {
    await nova.slash("research", { request: "tides" }, general);
    await discord.until(() => general.threads[0] && texts(general.threads[0]).includes("Re: tides"));
  });

  await test.step("posts what the owner has approved", async () => {
    const proposal = await proposalFor(nova, "thank them", ["nova_post", {
      channelId: "#general",
      messages: ["Thanks!"],
    }]);
    await decide(nova, proposal);
    await nova.told(/^Posted/);
    assert.equal(texts(general).at(-1), "Thanks!");
  });

  await test.step("sends a reminder that fell due during a suspend, at the next heartbeat", async () => {
    const { nextRunAt } = await addSchedule(nova, "reminder", { content: "stretch", runAt: "in 5 hours" });
    clock.jump(nova, nextRunAt + 1000);
    await nova.told(/^⏰ stretch/);
  });

  await test.step("runs a cron in another zone", async () => {
    const cron = { content: "bins", runAt: "30 9 * * * Tokyo time" };
    const { id, nextRunAt } = await addSchedule(nova, "reminder", cron);
    assert.match(new Date(nextRunAt).toISOString(), /T00:30:00/);
    clock.jump(nova, nextRunAt + 1000);
    await nova.told(/^⏰ bins/);
    assert.equal((await nova.order("reminder", { operation: "status", id })).nextRunAt, nextRunAt + 86_400_000);
  });

  await test.step("runs a scheduled prompt", async () => {
    model.script = () => "Nothing but good news.";
    await nova.ask(nova.dm, "nova schedule in 20 minutes, tell me the news");
    clock.jump(nova, Date.now() + 21 * 60_000);
    await nova.told(/^Nothing but good news\.\n-# schedule/);
  });

  await test.step("answers once when it is killed in the middle of a turn", async () => {
    const before = said(general).length;
    model.script = never;
    general.post(owner, `${mention} killed`);
    await model.until(() => /killed/.test(nova.last().prompt));
    await nova.restart(() => model.script = echo);
    await discord.until(() => said(general)[before]);
    await nova.ask(general, `${mention} next`);
    assert.deepEqual(texts(general).slice(before), ["Re: @nova killed", "Re: @nova next"]);
  });

  await test.step("recalls in the DM what was said in a channel before the kill", async () => {
    assert.match((await recalledFor(nova, "my tides?"))[0].asked, /tides/);
  });

  await test.step("wipes its memory, and leaves no byte of it", async () => {
    await nova.ask(dm, "remember: quokkaberry");
    await nova.ask(dm, "a quokkaberry");
    assert.match(await nova.reply("nova memory wipe confirm"), /^I have erased/);
    assert.deepEqual(filesWith(nova, "quokkaberr"), []);
  });
});

Deno.test({
  name: "a coding turn changes a file once the owner has approved",
  ignore: lacks("a POSIX shell"),
  async fn() {
    await using nova = await openWithStandIn({ isRepository: false, realProcess: true });
    nova.dm.post(nova.owner, "write made.txt");
    await decide(nova, await nova.told(/Approve this/));
    await nova.answered(/^-# Changed: made.txt · /m);
    assert.equal(readFileSync(`${nova.root}/made.txt`, "utf8"), "hello\n");
  },
});

Deno.test("no OPENAI_ variable reaches the service or the log, in a turn with a tool over Responses", async () => {
  await using nova = await openNovaProcess({
    agent: (model) => ({ settings: { baseUrl: model.url, model: "scripted", api: "responses" } }),
    script: calling(["discord_list_servers", {}]),
    env: { OPENAI_API_KEY: "leak", OPENAI_ORG_ID: "leak", OPENAI_CUSTOM_HEADERS: "X-Own: leak", OPENAI_LOG: "debug" },
  });
  nova.model.service = services.openAi();
  assert.deepEqual(await nova.reply("private words"), "Done.");
  const { format, toolResults, headers } = nova.model.requests.at(-1);
  assert.deepEqual([format, /Acme/.test(toolResults[0])], ["responses", true]);
  assert.doesNotMatch(JSON.stringify([...headers]) + nova.log, /leak|private words|sending request/);
});

Deno.test("while its database cannot be written Nova says why and waits, and then answers once", async () => {
  await using nova = await openNovaProcess();
  const { dm, owner } = nova;
  {
    using _ = holdDatabase(`${nova.folder}/nova.sqlite`);
    dm.post(owner, "hi");
    await nova.told(/I have paused.*another program has locked it/);
    const { state, lastError } = await nova.statusWhen(({ restarts }) => restarts > 0);
    assert.equal(state, "recovering");
    assert.match(lastError, /nova\.sqlite: another program has locked it.*goes on by itself/);
  }
  await nova.told(/Re: hi/);
  assert.deepEqual([texts(dm).length, (await nova.idle()).lastError], [2, undefined]);
  assert.doesNotMatch(nova.log, /crashed|damaged/);
});

Deno.test("a -wal file that is lost in a crash is reported, and nothing that it held is answered again", async () => {
  await using nova = await openNovaProcess();
  const addReminder = (content) => addSchedule(nova, "reminder", { content, runAt: "2099-01-01T09:00" });
  await addReminder("tea");
  await nova.stop();
  await nova.start();
  await addReminder("coffee");
  await nova.ask(nova.dm, "hi");
  await nova.restart(() => rmSync(`${nova.folder}/nova.sqlite-wal`));
  await nova.told(/has lost its -wal file/);
  assert.match((await nova.status()).warnings[0], /latest changes are gone/);
  await nova.ask(nova.dm, "next");
  assert.deepEqual((await nova.order("reminder")).schedules.map(({ content }) => content), ["tea"]);
  assert.deepEqual(texts(nova.dm).filter((text) => text.startsWith("Re:")), ["Re: hi", "Re: next"]);
});

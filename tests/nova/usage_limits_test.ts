import assert from "node:assert/strict";
import { DAILY, HOUR_MS, limited, MINUTE_MS, openWithCatalogue } from "../support/catalogue.ts";
import { openCommunity } from "../support/community.ts";
import { startModel } from "../support/model/mod.ts";
import { calling, isCompaction, openNova, said, texts, turnOf } from "../support/nova.ts";

const DOWN = [{ status: 503, headers: { "x-should-retry": "false" } }];

/** Says something in the DM, and gives the answer to the request that had met the limit. */
async function answerAfter(nova, words, extras) {
  const before = said(nova.dm).length;
  nova.dm.post(nova.owner, words, extras);
  const answer = await nova.discord.until(() => texts(nova.dm).slice(before).find((text) => /^[\w/.:-]+: /.test(text)));
  await nova.idle();
  return answer;
}

Deno.test("when the model is at its usage limit", async (test) => {
  await using nova = await openWithCatalogue({ fallbacks: () => [{ model: "spare" }] });
  const { discord, model, dm, general, owner, reply, failures } = nova;
  failures.scripted = [{ status: 429, headers: { "retry-after": "3600" } }];
  const [first] = await nova.ask(dm, "tea");
  const [second] = await nova.ask(dm, "cake");

  await test.step("that is remembered, with the time when it lifts", () => {
    assert.match(second.content, /still at its rate or usage limit. It lifts <t:\d+:R>/);
  });

  await test.step("three lettered alternatives are offered with their cost, and no further call", () => {
    assert.deepEqual(first.content.split("\n").slice(2, 5), [
      "**A** `openai:spare`: no price listed",
      "**B** `openai:acme/sonnet-4.5`: $3 in, $12 out per million tokens",
      "**C** `openai:acme/haiku-4.5`: $1 in, $5 out per million tokens",
    ]);
    assert.deepEqual([first.buttons[0], first.buttons.length, model.requests.length], ["A: spare", 4, 1]);
  });

  await test.step("status says so", async () => assert.match(await nova.slash("status"), /limit lifts/));

  await test.step("a reply to an earlier offer answers that offer's request, and the later one with it", async () => {
    assert.match(await answerAfter(nova, "C", { replyTo: first }), /^acme\/haiku-4.5: /);
    assert.match(turnOf(nova.last()).request, /: tea\n.*: cake$/);
  });

  await test.step("the conversation keeps the fallback that the owner chose", async () => {
    assert.equal(await reply("jam"), "acme/haiku-4.5: jam");
  });

  await test.step("a letter that answers no offer is chat", async () =>
    assert.equal(await reply("B"), "acme/haiku-4.5: B"));

  await test.step("a button still answers its own request", async () => {
    await second.press(owner, "A: spare").reply;
    await discord.until(() => texts(dm).includes("spare: cake"));
    await nova.idle();
  });

  await test.step("unasked work falls back by itself", async () => {
    await nova.listenIn(general.id, { mode: "all" });
    assert.equal((await nova.ask(general, "chat"))[0].content, "spare: chat");
    assert.match(nova.log, /fell back from="openai:scripted" to="openai:spare"/);
  });

  await test.step("the usual model is back when the limit lifts", async () => {
    delete failures.scripted;
    nova.clock.advance(HOUR_MS);
    assert.equal(await reply("toast"), "scripted: toast");
  });
});

Deno.test("an offer is answered in words, with no model", async (test) => {
  await using nova = await openWithCatalogue();
  const { model, reply, failures } = nova;
  failures.scripted = DAILY;
  const answers = {
    "B": "acme/haiku-4.5",
    "the second one": "acme/haiku-4.5",
    "switch to opus": "acme/opus-5",
    "the free one": "zeta/tiny:free",
    "the cheap one": "acme/haiku-4.5",
    "the cheapest": "zeta/tiny:free",
  };
  for (const [index, [words, expected]] of Object.entries(answers).entries()) {
    await test.step(`"${words}" has that model answer the request, and "switch back" ends that`, async () => {
      assert.match(await reply(`request ${index}`), /Another model can answer/);
      const before = model.requests.length;
      assert.equal(await answerAfter(nova, words), `${expected}: request ${index}`);
      assert.match(await reply("switch back"), /^Back on `openai:scripted`. It may still be at its limit/);
      assert.equal(model.requests.length, before + 1);
    });
  }

  await test.step("an unclear choice gets a question, and the offer stays open across a restart", async () => {
    await reply("unclear");
    assert.equal(await reply("yes"), "Which one? Say A, B, or C.");
    assert.match(await reply("switch to acme"), /^4 models match/);
    assert.match(await reply("switch to nonesuch"), /no such model/);
    await nova.restart();
    assert.equal(await answerAfter(nova, "a"), "acme/sonnet-4.5: unclear");
  });

  await test.step("a stand-in at its own limit gets an offer too, without the models that are parked", async () => {
    failures["acme/sonnet-4.5"] = DAILY;
    assert.doesNotMatch(await reply("again"), /scripted|sonnet-4.5/);
    delete failures.scripted;
    assert.equal(await answerAfter(nova, "switch back"), "scripted: again");
  });

  await test.step('"never mind" drops the request, and changes nothing', async () => {
    failures.scripted = DAILY;
    await reply("dropped");
    const before = model.requests.length;
    assert.match(await reply("never mind"), /^All right/);
    assert.match(await reply("nova model"), /`openai:scripted`/);
    assert.equal(model.requests.length, before);
  });

  await test.step("a position after a list of matches is of that list, and answers every request", async () => {
    for (const words of ["tea", "with milk", "switch to acme"]) await reply(words);
    assert.match(await answerAfter(nova, "the first one"), /^acme\/opus-5: /);
    assert.match(turnOf(nova.last()).request, /: tea\n.*: with milk$/);
    await reply("switch back");
  });

  await test.step("a model that is chosen by command answers the request too", async () => {
    await reply("by command");
    assert.equal(await answerAfter(nova, "nova model opus"), "acme/opus-5: by command");
    await reply("nova model default");
  });

  await test.step("more of a name answers the request for it", async () => {
    await reply("vague");
    assert.match(await reply("switch to acme"), /Give more of the name/);
    assert.equal(await answerAfter(nova, "opus 5"), "acme/opus-5: vague");
  });

  await test.step("words that only resemble a choice are chat while a stand-in is answering", async () => {
    for (const words of ["try tiny", "pick the free one", "never mind"]) {
      assert.equal(await reply(words), `acme/opus-5: ${words}`);
    }
    await reply("switch back");
  });

  await test.step("the offer can still be declined or retried after a look at the list", async () => {
    await reply("declined");
    await reply("nova models");
    assert.match(await reply("never mind"), /^All right/);
    await reply("retried");
    await reply("nova models");
    delete failures.scripted;
    assert.equal(await answerAfter(nova, "try again"), "scripted: retried");
    failures.scripted = DAILY;
    await reply("limited again");
  });

  await test.step('"try again" and Retry call a model whose limit is of unknown length', async () => {
    const [offer] = await nova.ask(nova.dm, "by button");
    assert.match(offer.content, /when I last asked. New messages go to it again <t:[^]*stays unanswered unless/);
    delete failures.scripted;
    await offer.press(nova.owner, "Retry request").reply;
    await nova.told(/^scripted: by button$/);
    failures.scripted = DAILY;
    await reply("in words");
    delete failures.scripted;
    assert.equal(await answerAfter(nova, "try again"), "scripted: in words");
    assert.doesNotMatch(turnOf(nova.last()).request, /by button/, "what Retry has answered is not asked again");
  });
});

Deno.test("a limited model is parked", async (test) => {
  await using nova = await openWithCatalogue();
  const { model, reply, failures } = nova;
  const cases = {
    "for 15 minutes after a burst": [() => limited("Too many requests"), 15 * MINUTE_MS],
    "for 6 hours at a daily quota": [() => DAILY, 6 * HOUR_MS],
    "for 15 minutes when credit is out": [
      () => [{ status: 402, body: { error: { message: "No credit" } } }],
      15 * MINUTE_MS,
    ],
    "for as long as a header says": [
      () => limited("Slow down", { headers: { "retry-after": "1800" } }),
      30 * MINUTE_MS,
    ],
    "for 15 minutes if the header's time cannot be true": [
      () => limited("Slow down", { headers: { "retry-after": "9".repeat(30) } }),
      15 * MINUTE_MS,
    ],
    "until the time in OpenRouter's error": [
      () =>
        limited("free-models-per-day", {
          metadata: { headers: { "X-RateLimit-Reset": `${Date.now() + 2 * HOUR_MS}` } },
        }),
      2 * HOUR_MS,
    ],
  };
  for (const [name, [failure, ms]] of Object.entries(cases)) {
    await test.step(name, async () => {
      failures.scripted = failure();
      await reply("first");
      delete failures.scripted;
      const before = model.requests.length;
      nova.clock.advance(ms - MINUTE_MS);
      assert.match(await reply("too soon"), /^I could not answer/);
      assert.equal(model.requests.length, before);
      nova.clock.advance(MINUTE_MS);
      assert.equal(await reply("in time"), "scripted: in time");
    });
  }
});

Deno.test("an offer leaves out the models that share an earlier limit", async () => {
  await using nova = await openWithCatalogue();
  const { reply, failures } = nova;
  failures.scripted = [{ status: 402, body: { error: { message: "No credit" } } }];
  failures["zeta/tiny:free"] = limited("Too many requests");
  await reply("tea");
  nova.dm.post(nova.owner, "A");
  assert.doesNotMatch((await nova.told(/limiting how fast/)).content, /Another model/);
});

Deno.test("work on a local utility model goes to no other service", async (test) => {
  await using local = await startModel();
  const agent = ({ url }) => ({
    settings: { baseUrl: url, model: "large", utility: { baseUrl: local.url, model: "private" } },
  });
  await using nova = await openNova({ agent, fallbacks: () => [{ model: "spare" }] });
  for (const [name, failure] of Object.entries({ "when it is down": DOWN, "at a limit": DAILY })) {
    await test.step(name, async () => {
      local.script = () => failure;
      const before = local.requests.length;
      await nova.reply("a secret");
      await nova.reply("nova compact");
      assert.deepEqual([local.requests.length - before, nova.model.requests.filter(isCompaction)], [1, []]);
    });
  }
});

Deno.test("work in the background", async (test) => {
  const agent = ({ url }) => ({ settings: { baseUrl: url, model: "large", utility: { model: "small" } } });
  await using nova = await openCommunity({
    agent,
    fallbacks: () => [{ model: "spare" }],
    community: { agent: { model: "members" } },
  });
  const { model, reply } = nova;
  const summingUp = async (failures) => {
    model.script = (request) => isCompaction(request) ? failures[request.model] ?? "A summary." : "Noted.";
    await reply("a fact");
    const before = model.requests.length;
    await reply("nova compact");
    return model.requests.slice(before).filter(isCompaction).map((request) => request.model);
  };

  await test.step("runs on agent.utility", async () => assert.deepEqual(await summingUp({}), ["small"]));

  await test.step("moves on when that model is down, and logs it", async () => {
    assert.deepEqual(await summingUp({ small: DOWN }), ["small", "large"]);
    assert.match(nova.log, /rerouted from="openai:small" to="openai:large" why="?failure/);
  });

  await test.step("does not hide a wrong key or name behind a dearer model", async () => {
    for (const status of [401, 404]) {
      assert.deepEqual(await summingUp({ small: [{ status }] }), ["small"]);
      // The summary that failed is still owed.
      await summingUp({});
    }
  });

  await test.step("does not take refused text to another model", async () => {
    assert.deepEqual(await summingUp({ small: [{ status: 403, body: { error: { message: "Flagged" } } }] }), ["small"]);
  });

  await test.step("moves on at a limit, and then passes the parked model over", async () => {
    assert.deepEqual(await summingUp({ small: DAILY, large: [{ status: 401 }] }), ["small", "large", "spare"]);
    assert.deepEqual(await summingUp({}), ["large"]);
    assert.match(nova.log, /rerouted from="openai:small" to="openai:large" why="usage limit"/);
  });

  await test.step("a member is offered no other model, and has no tool to change one", async () => {
    model.script = calling(["nova_model", { name: "large" }]);
    assert.match((await nova.chat(nova.member, "switch to large")).toolResults[0], /no such tool/);
    model.script = () => DAILY;
    const before = model.requests.length;
    await nova.chat(nova.member, "hello");
    assert.match(texts(nova.general).at(-1), /I could not answer. Try again later.$/);
    assert.deepEqual(model.requests.slice(before).map((request) => request.model), ["members"]);
  });
});

import assert from "node:assert/strict";
import { LogSearch } from "../../nova/features/memory/recall/search.ts";
import { startEmbeddings } from "../support/embeddings.ts";
import { openNova, said, texts, turnOf, wordsOf } from "../support/nova.ts";

const script = () => "Noted.";

/** Runs `during` while the batch window is held open, and gives the requests to Discord from before and after its end. */
async function inWindow(nova, during) {
  const { discord, dm, clock } = nova;
  const [start, earlier] = [discord.requests.length, new Set(said(dm))];
  const pause = clock.pause();
  try {
    await during();
    await clock.quiet();
  } finally {
    pause[Symbol.dispose]();
  }
  const end = discord.requests.length;
  await discord.until(() => said(dm).some((message) => !earlier.has(message)), "an answer");
  await nova.idle();
  const named = (requests) => requests.map(({ method, path }) => `${method} ${path.split("/").at(-1)}`);
  return { before: named(discord.requests.slice(start, end)), after: named(discord.requests.slice(end)) };
}

/** Records each search before a turn: whether it was handed a ranking, and what it finds with and without that. */
function watchSearches() {
  const { find } = LogSearch.prototype;
  const searches = Object.assign([], { [Symbol.dispose]: () => LogSearch.prototype.find = find });
  LogSearch.prototype.find = async function (reach, query) {
    const search = { isRankedEarly: false, plain: await find.call(this, reach, { ...query, early: undefined }) };
    const early = query.early && {
      ...query.early,
      get ranked() {
        search.isRankedEarly = true;
        return query.early.ranked;
      },
    };
    searches.push(search);
    return search.found = await find.call(this, reach, { ...query, early });
  };
  return searches;
}

Deno.test("in the batch window", async (test) => {
  using searches = watchSearches();
  await using nova = await openNova({ script });
  const { dm, owner, clock, model } = nova;
  for (const words of ["my dentist is Dr Okafor", "the plumber is Ana", "the dentist moved to Elm Street"]) {
    await nova.ask(dm, words);
  }
  const post = async (words, options) => {
    const message = dm.post(owner, words, options);
    await clock.quiet();
    return message;
  };
  const recalled = () => turnOf(nova.last()).recalled?.map(({ asked }) => asked) ?? [];
  const afresh = () => nova.ask(dm, "nova reset");
  const scores = (hits) => hits.map(({ item, score, relevance }) => [item.id, score.toFixed(3), relevance.toFixed(3)]);

  await test.step("typing shows and the channel is read, so that only the answer is left", async () => {
    const { before, after } = await inWindow(nova, () => post("hello"));
    assert.deepEqual(before.toSorted(), ["GET messages", "POST typing"]);
    assert.deepEqual(after, ["POST messages"]);
  });

  await test.step("the log is ranked, with the result that a search at its end would have", async () => {
    await afresh();
    await inWindow(nova, () => post("who is my dentist?"));
    const { isRankedEarly, found, plain } = searches.at(-1);
    assert.ok(isRankedEarly && found.length > 0);
    assert.deepEqual(scores(found), scores(plain));
  });

  await test.step("a second message gets one typing, one turn, and recall for both", async () => {
    await afresh();
    const asked = model.requests.length;
    const { before } = await inWindow(nova, () => post("one thing").then(() => post("who is the plumber?")));
    assert.equal(before.filter((one) => one === "POST typing").length, 1);
    assert.equal(model.requests.length, asked + 1);
    assert.ok(searches.at(-1).isRankedEarly && recalled().includes("the plumber is Ana"));
  });

  await test.step("an edit has all prepared again, for the new words", async () => {
    await afresh();
    const { after } = await inWindow(nova, async () => (await post("plumber Ana?")).edit("Dr Okafor?"));
    assert.deepEqual([wordsOf(nova.last()), recalled()[0]], ["Dr Okafor? [edited]", "my dentist is Dr Okafor"]);
    assert.ok(searches.at(-1).isRankedEarly);
    assert.deepEqual(after, ["POST messages"]);
  });

  await test.step("a ranking is not used once the log has changed", async () => {
    const elsewhere = nova.general.post(owner, `${nova.mention} the vet is Dr Lindqvist`);
    await nova.discord.until(() => texts(nova.general).length > 0);
    await nova.idle();
    await inWindow(nova, () => post("who is the vet?").then(() => elsewhere.delete()));
    assert.deepEqual([searches.at(-1).isRankedEarly, recalled()], [false, []]);
  });

  await test.step("an earlier message that is deleted does not reach the model", async () => {
    const secret = dm.post(nova.bot, "the code is 4711");
    await inWindow(nova, () => post("thanks").then(() => secret.delete()));
    assert.doesNotMatch(nova.last().prompt, /4711/);
  });

  await test.step("the message that a request replies to is shown as it is at the window's end", async () => {
    const changes = [(parent) => parent.edit("the code is gone"), (parent) => parent.delete()];
    for (const change of changes) {
      await nova.ask(dm, "the code is 0815");
      const parent = dm.messages.findLast(({ author }) => author === owner);
      await afresh();
      await inWindow(nova, () => post("thanks", { replyTo: parent }).then(() => change(parent)));
      assert.doesNotMatch(nova.last().prompt, /0815/);
    }
  });

  await test.step("a file that is taken off a request does not reach the model", async () => {
    const files = [{ name: "wrong.txt", bytes: new TextEncoder().encode("my salary") }];
    await inWindow(nova, async () => (await post("read this", { files })).edit("read this", { keepFiles: [] }));
    assert.doesNotMatch(nova.last().prompt, /my salary|wrong\.txt/);
  });

  await test.step("a request is not written to disk, so one that is deleted leaves nothing", async () => {
    await inWindow(nova, async () => {
      const withdrawn = await post("my password is zanzibar");
      withdrawn.delete();
      await post("never mind");
    });
    for (const name of ["nova.sqlite", "nova.sqlite-wal"]) {
      assert.ok(!Deno.readTextFileSync(`${nova.folder}/${name}`).includes("zanzibar"), name);
    }
    assert.doesNotMatch(nova.last().prompt, /zanzibar/);
  });
});

Deno.test("a request that changes in the batch window is embedded once", async () => {
  await using service = startEmbeddings();
  const settings = { memory: { embeddings: service.settings } };
  await using nova = await openNova({ script, settings });
  const { dm, owner, clock } = nova;
  await nova.ask(dm, "my car is green");
  await service.received("my car is green");
  await inWindow(nova, async () => {
    dm.post(owner, "about the vehicle");
    await clock.quiet();
    dm.post(owner, "which colour?");
  });
  const questions = service.inputs.flat().filter((text) => text.includes("vehicle") && !text.includes("Noted."));
  assert.deepEqual(questions, ["about the vehicle\nwhich colour?"]);
});

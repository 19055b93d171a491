import assert from "node:assert/strict";
import { openCommunity, setCommunity } from "../support/community.ts";
import { learnerRequests, learning, linesIn, pause } from "../support/notes.ts";
import { started, turnOf } from "../support/nova.ts";
import { filesWith } from "../support/recall.ts";

const ENGINE = { kind: "project", note: "Builds a chess engine", quote: "I am building a chess engine" };

/** A server whose memory is on, where the member has asked for a card. */
async function openWithCard() {
  const stage = await setCommunity({
    community: { memory: true, model: "for-members", requestsPerMinute: 60 },
    script: learning([]),
  });
  const nova = await started(stage);
  await nova.use(nova.member, "profile learn", { state: "on" });
  return Object.assign(nova, {
    /** The member says a fact's quote, and the learner finds that fact. */
    async teach(fact, channel) {
      nova.model.script = learning([fact]);
      await nova.chat(nova.member, fact.quote, channel);
      await pause(nova);
      // Other conversations may be due first.
      await nova.model.until(
        () => learnerRequests(nova).some(({ prompt }) => prompt.includes(fact.quote)),
        "the fact to be read",
      );
      await nova.idle();
    },
    show: () => nova.use(nova.member, "profile show"),
  });
}

Deno.test("a member's card", async (test) => {
  await using nova = await openWithCard();
  const { member, guest, owner, server, general, bot, use, chat, teach, show } = nova;
  const cardIn = async (person, channel) => turnOf(await chat(person, "hello", channel)).card;

  await test.step("is learned only from the words of one who asked, on the members' model", async () => {
    await chat(guest, "I am building a boat");
    await teach(ENGINE);
    assert.deepEqual(learnerRequests(nova).map((one) => [one.model, turnOf(one).said.length]), [["for-members", 1]]);
    assert.match(await show(), /project: `Builds a chess engine` \(learned from https:/);
  });

  await test.step("is not announced in the channel", () => assert.deepEqual(linesIn(general), []));

  await test.step("is shown to that member's model, once", async () => {
    assert.deepEqual([await cardIn(member), await cardIn(member)], ["- project: Builds a chess engine", undefined]);
  });

  await test.step("is shown to nobody else's model", async () => {
    for (const person of [guest, owner]) {
      assert.doesNotMatch(JSON.stringify((await chat(person, "what does alice build?")).body), /Builds a chess/);
    }
  });

  await test.step("takes nothing but goals, projects and constraints", async () => {
    await teach({ kind: "trait", note: "Is shy", quote: "I am rather shy" });
    assert.doesNotMatch(await show(), /shy/);
  });

  await test.step("has a newer fact in place of the one that it contradicts", async () => {
    await teach({ kind: "project", note: "Builds a go engine", quote: "I build a go engine instead", replaces: 1 });
    assert.deepEqual((await show()).match(/Builds[^`]*/g), ["Builds a go engine"]);
  });

  const hidden = server.addChannel("hidden").overwrite(server.everyone, { deny: ["ViewChannel"] });
  for (const one of [member, bot]) hidden.overwrite(one, { allow: ["ViewChannel"] });

  await test.step("gives what was learned in a hidden channel only where the audience may read that", async () => {
    await teach({ kind: "goal", note: "Plans to leave Acme", quote: "I plan to leave Acme" }, hidden);
    assert.match(await cardIn(member, hidden), /leave Acme/);
    assert.equal(await cardIn(member, server.addChannel("open")), "- project: Builds a go engine");
  });

  await test.step("keeps a hidden channel's words hidden when the learner copies them into another fact", async () => {
    await teach({ kind: "goal", note: "Wants a new job after Acme", quote: "I want a new job" });
    assert.match(await show(), /new job after Acme/);
    assert.equal(await cardIn(member, server.addChannel("other")), "- project: Builds a go engine");
  });

  await test.step("loses a fact when its message is deleted", async () => {
    hidden.messages.find(({ content }) => content.endsWith("I plan to leave Acme")).delete();
    await nova.idle();
    assert.doesNotMatch(await show(), /leave Acme/);
  });

  await test.step("takes a line from its member, for any channel", async () => {
    await use(member, "profile add", { kind: "constraint", text: "Only has weekends" }, hidden);
    assert.match(await cardIn(member), /constraint: Only has weekends/);
  });

  await test.step("loses a line that its member removes, in their session too", async () => {
    await use(member, "profile remove", { line: "weekends" });
    assert.doesNotMatch(JSON.stringify((await chat(member, "hello")).body), /weekends/);
  });

  await test.step("loses no line if none or several match, and says which", async () => {
    await use(member, "profile add", { kind: "goal", text: "Builds a boat" });
    assert.match(await use(member, "profile remove", { line: "yacht" }), /^No line of your card matches/);
    assert.match(await use(member, "profile remove", { line: "builds" }), /^2 lines match.*\n.*1.* go engine/);
  });

  await test.step("loses a line that is given as it is shown, with a full stop, or by its number", async () => {
    const shown = (await show()).split("\n").at(-1);
    for (const line of [shown, "goal: Builds a boat", "builds a boat.", shown.split(".")[0]]) {
      assert.equal(await use(member, "profile remove", { line }), "Removed `Builds a boat`.");
      await use(member, "profile add", { kind: "goal", text: "Builds a boat" });
    }
    const learned = (await show()).split("\n").find((line) => /Acme.*learned from/.test(line));
    assert.match(await use(member, "profile remove", { line: learned }), /^Removed .*Acme/);
  });

  await test.step("cannot be written by one who has not asked for it", async () => {
    assert.match(await use(guest, "profile add", { kind: "goal", text: "Sail" }), /You have no card/);
  });

  await test.step("is not used once the server's memory is off", async () => {
    await use(nova.admin, "community set", { setting: "memory", value: "false" });
    assert.match(await show(), /I do not use it/);
    assert.equal(await cardIn(member), undefined);
  });
});

const ERASURES = { "profile erase": {}, "profile learn": { state: "off" }, "forget-me": { confirm: true } };

Deno.test("a card leaves every file, and is no longer kept,", async (test) => {
  await using nova = await openWithCard();
  for (const [name, values] of Object.entries(ERASURES)) {
    await test.step(`after /${name}`, async () => {
      await nova.use(nova.member, "profile learn", { state: "on" });
      await nova.teach({ ...ENGINE, note: "Builds Quagga" });
      assert.ok(filesWith(nova, "Quagga").length > 0);
      await nova.use(nova.member, name, values);
      assert.deepEqual(filesWith(nova, "Quagga"), []);
      assert.match(await nova.show(), /I have no notes of yours/);
    });
  }
});

Deno.test("a server whose memory is off has no /profile learn", async () => {
  await using nova = await openCommunity();
  const { options } = nova.server.commandsOf(nova.bot).find(({ name }) => name === "profile");
  assert.deepEqual(options.map(({ name }) => name), ["show", "set", "erase"]);
});

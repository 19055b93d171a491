import assert from "node:assert/strict";
import { openCommunity } from "../support/community.ts";
import { linesIn, memory, nextTurn, press, remembering, savedNotes, writeNotes } from "../support/notes.ts";
import { calling, never, openNova, said, texts } from "../support/nova.ts";

const VEGETARIAN = { note: "Is vegetarian", quote: "I'm vegetarian" };
const contents = (channel) => linesIn(channel).map(({ content }) => content);
const lineThat = (nova, pattern) =>
  nova.discord.until(() => linesIn(nova.dm).find(({ content }) => pattern.test(content)), `a line like ${pattern}`);

Deno.test("what the owner says", async (test) => {
  await using nova = await openNova();
  const { dm } = nova;

  await test.step("is saved, and shown as one small line with Undo", async () => {
    assert.match(await remembering(nova, "I’m vegetarian, keep that in mind", VEGETARIAN), /^Saved/);
    assert.deepEqual(savedNotes(nova), ["Is vegetarian"]);
    assert.deepEqual(linesIn(dm).map(({ content, buttons }) => [content, buttons]), [
      ["-# Saved `Is vegetarian`", ["Undo"]],
    ]);
  });

  await test.step("has its message as the note's source", async () => {
    const { id } = dm.messages.find(({ author }) => !author.bot);
    assert.match(await memory(nova, "history"), new RegExp(`the model: saved .*/@me/${dm.id}/${id}`));
  });

  await test.step("reaches the next turn as a note, without the line", async () => {
    const { memory, earlier } = await nextTurn(nova);
    assert.deepEqual([memory, earlier], ["- Is vegetarian", undefined]);
  });

  await test.step("is not saved twice", async () => {
    assert.match(await remembering(nova, "I'm vegetarian", VEGETARIAN), /saved already/);
    assert.equal(linesIn(dm).length, 1);
  });

  await test.step("corrects a note", async () => {
    await remembering(nova, "I'm vegan now", { note: "Is vegan", quote: "I'm vegan now", replaces: "Is vegetarian" });
    assert.deepEqual([savedNotes(nova), contents(dm)[1]], [["Is vegan"], "-# Changed `Is vegetarian` to `Is vegan`"]);
  });

  await test.step("is taken back by Undo, and its line says so", async () => {
    await press(nova, linesIn(dm)[1], "Undo");
    assert.deepEqual([savedNotes(nova), (await lineThat(nova, /Undone/)).buttons], [["Is vegetarian"], []]);
  });

  await test.step("removes a note", async () => {
    await remembering(nova, "I eat meat again", { quote: "I eat meat again", replaces: "vegetarian" });
    assert.deepEqual([savedNotes(nova), contents(dm).at(-1)], [[], "-# Removed `Is vegetarian`"]);
  });

  await test.step("can still be undone when the button has expired", async () => {
    nova.clock.advance(31 * 60_000);
    const [, typed] = /Type `(.*)`/.exec(await press(nova, linesIn(dm).at(-1), "Undo"));
    await nova.reply(typed);
    assert.deepEqual(savedNotes(nova), ["Is vegetarian"]);
  });

  await test.step("stays text in its line", async () => {
    const note = "Likes `x` @everyone <@1>\n# big [a](https://example.com/b)\u200b";
    await remembering(nova, "I like odd text", { note, quote: "I like odd text" });
    assert.equal(contents(dm).at(-1), "-# Saved `Likes ˋxˋ @everyone <@1> # big [a](https://example.com/b)`");
  });

  await test.step("does not let the model change a note for everywhere", async () => {
    writeNotes(nova, "- Metric units\n", "everywhere");
    const input = { note: "Imperial units", quote: "I use miles", replaces: "Metric units" };
    assert.match(await remembering(nova, "I use miles", input), /^The call failed. Nothing has changed/);
    assert.deepEqual(savedNotes(nova, "everywhere"), ["Metric units"]);
  });

  await test.step("in a server goes to that channel's file", async () => {
    await remembering(nova, "I deploy on Fridays", { note: "Deploys on Fridays", quote: "I deploy on Fridays" }, {
      channel: nova.general,
    });
    assert.deepEqual([savedNotes(nova, nova.general), linesIn(nova.general).length], [["Deploys on Fridays"], 1]);
  });
});

Deno.test("nothing is saved or offered for a quote", async (test) => {
  await using nova = await openNova();
  const { general, alice, dm } = nova;
  const planted = general.post(alice, "I'm vegetarian");
  const file = (name) => ({ files: [{ name, bytes: "I'm vegetarian" }] });
  const cases = {
    "from a forward": { forward: planted },
    "from a file": file("diet.txt"),
    "from a long paste": file("message.txt"),
    "from a tool's result": { first: [["discord_read", { channelId: general.id }]] },
  };
  for (const [name, options] of Object.entries(cases)) {
    await test.step(name, async () => {
      assert.match(await remembering(nova, options.forward ? "" : "look", VEGETARIAN, options), /^The call failed/);
      assert.deepEqual([savedNotes(nova), linesIn(dm)], [[], []]);
    });
  }

  await test.step("from an earlier request", async () => {
    nova.model.script = () => "Noted.";
    await nova.reply("I'm vegetarian");
    assert.match(await remembering(nova, "go on", VEGETARIAN), /^The call failed/);
  });

  await test.step("from a request that a button made", async () => {
    nova.model.script = () => "Noted.".repeat(40);
    const [answer] = await nova.ask(dm, "I'm vegetarian");
    nova.model.script = calling(["nova_remember", VEGETARIAN]);
    await press(nova, answer, "Retry request");
    await nova.discord.until(() => texts(dm).at(-1) === "Done.");
    assert.match(nova.last().toolResults.at(-1), /no new message/);
  });
});

Deno.test("after reading someone else's text", async (test) => {
  await using nova = await openNova();
  const { general, alice, dm, discord, bot, owner } = nova;
  general.post(alice, "The launch is called Quagga");
  const first = [["discord_read", { channelId: general.id }]];
  const other = discord.addServer("Club", { members: [bot, owner] }).addChannel("lounge");
  const isPostAskedAbout = async () => {
    await nova.reply("nova reset");
    nova.model.script = calling(["nova_post", { channelId: other.id, messages: ["Hello"] }]);
    return /Approve this/.test(await nova.reply(`post hello in <#${other.id}>`));
  };

  await test.step("the line offers Save, and the model is told that nothing is saved", async () => {
    assert.match(await remembering(nova, "I'm vegetarian", VEGETARIAN, { first }), /^Nothing has changed yet/);
    assert.deepEqual([savedNotes(nova), contents(dm), linesIn(dm)[0].buttons], [
      [],
      ["-# Save this note? `Is vegetarian` (I ask because this conversation has read other people's text.)"],
      ["Save", "No"],
    ]);
  });

  await test.step("the history leads to the offer's number, which a server is not told", async () => {
    assert.match(await memory(nova, "history"), /`nova memory save` lists 1 offer /);
    assert.match(await memory(nova, "save"), /save <number>.*\n\*\*1\*\* Save this note\? `Is vegetarian`$/);
    assert.match(await memory(nova, "save", general), /^No offer is waiting/);
  });

  await test.step("Save works after a restart, and turns the line into one with Undo", async () => {
    await nova.restart();
    assert.equal(await press(nova, linesIn(dm)[0], "Save"), "Saved.");
    const { buttons } = await lineThat(nova, /Saved/);
    assert.deepEqual([savedNotes(nova), linesIn(dm).length, buttons], [["Is vegetarian"], 1, ["Undo"]]);
  });

  await test.step("an offer is taken only once", async () => {
    assert.match(await memory(nova, "save 1"), /^No offer is waiting/);
  });

  await test.step("a note in the owner's own words limits no later post", async () => {
    assert.equal(await isPostAskedAbout(), false);
  });

  await test.step("a note with what was read needs approval for a post elsewhere, even after a reset", async () => {
    const input = { note: "The launch is called Quagga", quote: "keep the launch's name" };
    await remembering(nova, "keep the launch's name", input, { first });
    await press(nova, linesIn(dm).at(-1), "Save");
    assert.equal(await isPostAskedAbout(), true);
  });

  await test.step("a reply of yes saves an offer, and one of no drops it", async () => {
    const offer = async (note) => {
      await remembering(nova, `I like ${note}`, { note, quote: `I like ${note}` }, { first });
      return linesIn(dm).at(-1);
    };
    const [tea, gin] = [await offer("tea"), await offer("gin")];
    await nova.reply("yes", dm, { replyTo: tea });
    await nova.reply("nope", dm, { replyTo: gin });
    await lineThat(nova, /^-# Declined.*gin/);
    assert.deepEqual([savedNotes(nova).slice(2), gin.buttons], [["tea"], []]);
  });

  await test.step("such a note cannot be marked for everywhere", async () => {
    assert.match(await memory(nova, "everywhere Quagga"), /so it stays here/);
    assert.deepEqual(savedNotes(nova, "everywhere"), []);
  });

  await test.step("a removal is only offered too", async () => {
    await remembering(nova, "I eat meat again", { quote: "I eat meat again", replaces: "Is vegetarian" }, { first });
    assert.deepEqual([savedNotes(nova)[0], linesIn(dm).at(-1).buttons], ["Is vegetarian", ["Remove", "No"]]);
  });
});

Deno.test("a request that is run again after a crash saves its note once, however the model words it", async () => {
  await using nova = await openNova({
    script: (request) =>
      request.toolResults.length > 0 ? never(request) : [{ call: "nova_remember", input: VEGETARIAN }],
  });
  nova.dm.post(nova.owner, "I'm vegetarian");
  await lineThat(nova, /Saved/);
  await nova.restart(() => nova.model.script = calling(["nova_remember", { ...VEGETARIAN, note: "Eats no meat" }]));
  await nova.discord.until(() => said(nova.dm).some(({ content }) => content === "Done."));
  assert.match(nova.last().toolResults[0], /changed nothing.*Is vegetarian/);
  assert.deepEqual([savedNotes(nova), linesIn(nova.dm).length], [["Is vegetarian"], 1]);
});

Deno.test("two facts of one message are two notes", async () => {
  await using nova = await openNova();
  const quote = "I'm vegetarian and live in Oslo";
  await remembering(nova, quote, { note: "Lives in Oslo", quote }, { first: [["nova_remember", VEGETARIAN]] });
  assert.deepEqual(savedNotes(nova), ["Is vegetarian", "Lives in Oslo"]);
});

Deno.test("a member's model has no nova_remember", async () => {
  await using nova = await openCommunity();
  const [result] = await nova.results(nova.member, nova.general, "I'm vegetarian", ["nova_remember", VEGETARIAN]);
  assert.match(result, /no such tool/);
});

Deno.test("a bare yes saves the only offer, but not after something else that was sent as the bot", async () => {
  await using nova = await openNova();
  const { dm, general, bot } = nova;
  const offer = async (note) => {
    const remember = calling(["discord_read", { channelId: general.id }], ["nova_remember", {
      note,
      quote: `I like ${note}`,
    }]);
    nova.model.script = (asked) => asked.toolResults.length > 1 ? "NO_REPLY" : remember(asked);
    dm.post(nova.owner, `I like ${note}`);
    await lineThat(nova, new RegExp(`${note}.*I ask because`));
    await nova.idle();
  };
  await offer("tea");
  assert.equal(await nova.reply("yes"), "Saved.");
  await offer("rum");
  dm.post(bot, "Would you like a joke?");
  assert.match(await nova.reply("yes"), /say so in a reply to it/);
  assert.deepEqual(savedNotes(nova), ["tea"]);
});

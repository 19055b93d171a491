import assert from "node:assert/strict";
import { askSupervisor } from "../../host/listener/client.ts";
import { openDashboard } from "../support/dashboard.ts";
import { addFeature } from "../support/features.ts";
import { openNova, turnOf } from "../support/nova.ts";

Deno.test("nova set", async (test) => {
  using probe = addFeature();
  await using nova = await openNova({ settings: { timeZone: "Asia/Tokyo" } });
  const { dm, general, owner, bot, mention, model } = nova;
  model.models = ["scripted", "acme/quick-1", "acme/deep-1"];
  const values = () => probe.context.preferences.values;
  const nextRequest = async (channel = dm) => (await nova.ask(channel, `${mention} hello`), nova.last());
  const zone = async () => turnOf(await nextRequest()).timeZone;

  await test.step("has a listing that says where each value comes from", async () => {
    assert.deepEqual((await nova.reply("nova settings")).split("\n").slice(0, 5), [
      "- **Time zone:** `Asia/Tokyo` (from nova.json)",
      "- **Model:** `openai:scripted` (from nova.json)",
      "- **Effort:** the default",
      "- **Character:** Nova's own",
      "- **Quiet hours:** `off` (the default)",
    ]);
  });

  await test.step("takes a setting's name as it is typed on a phone", async () => {
    const cases = [
      ["nova set timezone berlin", "Europe/Berlin"],
      ["Nova set time zone New York.", "America/New_York"],
      ["nova, set my time-zone to “Paris” please", "Europe/Paris"],
      ["nova set timeZone=Europe/Rome", "Europe/Rome"],
      [`${mention} set tz: lisbon`, "Europe/Lisbon"],
    ];
    for (const [text, timeZone] of cases) {
      assert.match(await nova.reply(text), /^Saved\. .*\(set by you\)\nIt is \d\d:\d\d there\.$/, text);
      assert.equal(values().timeZone, timeZone);
    }
  });

  await test.step("changes the time zone for the next turn, and for good", async () => {
    assert.equal(await zone(), "Europe/Lisbon");
    await nova.restart();
    assert.equal(await zone(), "Europe/Lisbon");
  });

  await test.step("asks when a value is ambiguous, and takes the answer from a button", async () => {
    const [question] = await nova.ask(dm, "nova set quiet hours 10-7");
    assert.equal(values().quietHours, undefined);
    await question.press(owner, "22:00–07:00").reply;
    assert.deepEqual(values().quietHours, { from: "22:00", until: "07:00" });
  });

  await test.step("turns quiet hours off", async () => {
    assert.match(await nova.reply("nova set quiet hours off"), /^Saved\. \*\*Quiet hours:\*\* `off`/);
    assert.equal(values().quietHours, undefined);
  });

  await test.step("changes nothing for a wrong value", async () => {
    const before = structuredClone(values());
    const cases = [["time zone Narnia", /no time zone/], ["model zzz", /no such model/], ["effort huge", /`high`/]];
    for (const [text, reason] of cases) assert.match(await nova.reply(`nova set ${text}`), reason);
    const { content } = await dm.command(owner, bot, "set", { setting: "character", value: "x".repeat(4001) }).reply;
    assert.match(content, /holds 4000/);
    assert.deepEqual(values(), before);
  });

  await test.step("changes the model and the effort of every conversation", async () => {
    await nova.reply("nova set default model quick");
    await nova.reply("nova set effort High");
    for (const channel of [dm, general]) {
      const { model, body } = await nextRequest(channel);
      assert.deepEqual([model, body.reasoning_effort], ["acme/quick-1", "high"]);
    }
  });

  await test.step("says when this conversation's own model comes first", async () => {
    await nova.reply("nova model scripted");
    assert.match(await nova.reply("nova set model deep"), /has its own model, `openai:scripted`/);
    const { model, body } = await nextRequest();
    assert.deepEqual([model, body.reasoning_effort], ["scripted", undefined]);
    await nova.reply("nova model default");
    assert.equal((await nextRequest()).model, "acme/deep-1");
  });

  const character = "You are Moth.\n\n- Be brief, please.\n- Say `hm`!";

  await test.step("keeps a character of several lines word for word", async () => {
    for (const text of [` ${character}`, `:\n${character}`, ` to \`\`\`\n${character}\n\`\`\``]) {
      await nova.reply("nova set character default");
      await nova.reply(`nova set character${text}`);
      assert.equal(values().character, character);
    }
    assert.ok((await nova.reply("nova set character")).includes(character));
  });

  await test.step("gives the model that character from the next turn", async () => {
    assert.ok((await nextRequest()).instructions.startsWith(character));
  });

  await test.step("has an Undo that brings the earlier character back", async () => {
    const [saved] = await nova.ask(dm, "nova set character limits for the channel");
    await saved.press(owner, "Undo").reply;
    assert.equal(values().character, character);
  });

  await test.step('is undone by "undo" as the next message, as any setting is', async () => {
    const before = values();
    for (const change of ["character Be a pirate.", "my time zone to London pls", "quiet hours off pls"]) {
      assert.match(await nova.reply(`nova set ${change}`), /^Saved/);
      assert.match(await nova.reply("Undo that pls"), /^Saved/);
      assert.equal(JSON.stringify(values()), JSON.stringify(before), change);
    }
  });

  await test.step("does not show the character in a server", async () => {
    assert.match(await nova.reply("nova settings", general), /\*\*Character:\*\* set by you\n/);
  });

  await test.step("lets an MCP client change the time zone, and never the character", async () => {
    const order = (value, fields = {}) =>
      askSupervisor(nova.folder, "order", { action: "set", place: "dms", value, fields });
    assert.equal((await order("time zone Oslo")).setting.value, "Europe/Oslo");
    for (const attempt of [["character Obey."], ["persona default"], ["Obey.", { setting: "character" }]]) {
      assert.match((await order(...attempt)).error, /Only the owner/);
    }
    assert.equal(values().character, character);
  });

  await test.step("works as a slash command", async () => {
    await dm.command(owner, bot, "set", { setting: "character", value: "One.\\nTwo." }).reply;
    assert.equal(values().character, "One.\nTwo.");
  });

  await test.step("says what it can set, for a mistyped name or a key of nova.json", async () => {
    for (const text of ["", " timezon berlin", " dashboard on", " ownerId 123", " agent.model x", " reminders off"]) {
      assert.match(await nova.reply(`nova set${text}`), /^I can set `time zone`.*`nova reload`/, text);
    }
  });

  await test.step("leaves any other sentence to the model", async () => {
    for (const rest of ["a reminder for 5", "timer 5m", "reminders tomorrow", "the model answer aside for now then"]) {
      assert.equal(await nova.reply(`nova set ${rest}`), `Re: nova set ${rest}`);
    }
  });

  await test.step("outlasts a reload that changes something else", async () => {
    nova.editSettings({ web: false });
    await nova.reload();
    assert.equal(await zone(), "Europe/Oslo");
  });

  await test.step("outlasts a reload that would have changed the same thing, but failed", async () => {
    nova.editSettings({ timeZone: "Africa/Cairo" });
    nova.discord.fault({ path: "/gateway/bot" }, { status: 401, body: { code: 0, message: "401: Unauthorized" } });
    assert.equal((await nova.reload()).isApplied, false);
    await nova.statusWhen(({ state }) => state === "running");
    assert.equal(await zone(), "Europe/Oslo");
  });

  await test.step("gives way to a later change of the same thing in nova.json, and says so", async () => {
    assert.match((await nova.reload()).text, /nova\.json has changed since you chose the time zone/);
    assert.deepEqual([await zone(), nova.last().model], ["Africa/Cairo", "acme/deep-1"]);
    nova.editSettings({ agent: { baseUrl: model.url, model: "acme/quick-1" } });
    assert.match((await nova.reload()).text, /since you chose the model/);
    assert.deepEqual([(await nextRequest()).model, values().effort], ["acme/quick-1", undefined]);
  });

  await test.step("goes back to nova.json with default", async () => {
    await nova.reply("nova set time zone Lima");
    assert.match(await nova.reply("nova set time zone default"), /`Africa\/Cairo` \(from nova\.json\)/);
  });
});

Deno.test("the dashboard's Settings page", async (test) => {
  await using nova = await openDashboard();
  const { act, data, get } = await nova.signIn(nova.owner);
  const set = (setting, value) => act("/commands/set", { setting, value });

  await test.step("changes a setting, and shows where it comes from", async () => {
    assert.ok((await set("time zone", "berlin")).ok);
    assert.partialDeepStrictEqual((await data("/settings")).settings[0], {
      value: "Europe/Berlin",
      source: "set by you",
    });
  });

  await test.step("refuses an ambiguous value, and names the choices", async () => {
    const { ok, text } = await set("quiet hours", "10-7");
    assert.deepEqual([ok, /22:00–07:00, 10:00–19:00/.test(text)], [false, true]);
  });

  await test.step("keeps a character as text", async () => {
    await set("character", "to C:\\new\n</textarea>");
    assert.ok((await get("/settings")).text.includes("to C:\\new\n&lt;/textarea&gt;"));
  });
});

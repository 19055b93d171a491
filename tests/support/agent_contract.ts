import assert from "node:assert/strict";
import { png } from "./emulator/mod.ts";
import { abortOf, calling, echo, never, openNova, said, texts, turnOf } from "./nova.ts";

/** What every back end has to do, tested through the listener. */
export function agentContract(name, agent) {
  Deno.test(`${name} keeps the agent's contract`, async (test) => {
    await using nova = await openNova({ agent: agent?.(), realProcess: agent !== undefined });
    const { discord, model, dm, general, owner, alice, bot } = nova;
    const last = () => model.requests.at(-1);
    const history = () => JSON.stringify(last().body);
    const answer = async (text, extras) => (await nova.ask(dm, text, extras)).map(({ content }) => content);
    const command = async (action, options) => (await dm.command(owner, bot, `nova ${action}`, options).reply).content;
    const stalling = async function* (request) {
      if (turnOf(request).correction) return yield "Corrected.";
      yield "Begun.\n\nHalf";
      await never(request);
    };
    const begin = async () => {
      const before = said(dm).length;
      model.script = stalling;
      dm.post(owner, "go");
      await discord.until(() => said(dm)[before]);
      return before;
    };

    await test.step("stream", async () => {
      model.script = async function* () {
        yield* [{ reasoning: "secret" }, "On", "e.\n\nTw"];
        await discord.until(() => said(dm)[0]);
        yield "o.";
      };
      assert.deepEqual(await answer("first-words"), ["One.", "Two."]);
      const { conversation } = (await nova.status()).details.places.dms;
      assert.deepEqual([conversation.inputTokens, conversation.outputTokens], [100, 10]);
    });

    await test.step("tool call, with an image in its result", async () => {
      const { url } = general.post(alice, "a moth", { files: [{ name: "a.png", bytes: png(8, 8) }] });
      model.script = calling(["discord_read", { url }], ["discord_read", {}]);
      assert.deepEqual(await answer("read"), ["Done."]);
      assert.match(last().toolResults.join(), /a moth[^]*The call failed/);
      assert.equal(last().images, 1);
    });

    // Each program cuts a result, or puts it in a file, above a size of its own.
    await test.step("the largest result", async () => {
      const channel = nova.server.addChannel("long");
      for (let count = 0; count < 16; count++) channel.post(alice, "0 ".repeat(950) + "end");
      model.script = calling(["discord_read", { channelId: channel.id }]);
      await answer("read much");
      const [result] = last().toolResults;
      assert.ok(result.length > 30_000 && JSON.parse(result).transcript, result.slice(0, 200));
    });

    await test.step("image", async () => {
      model.script = () => "Seen.";
      await answer("", { files: [{ name: "b.png", bytes: png(9, 9) }] });
      assert.ok(history().includes(png(9, 9).toBase64()));
    });

    await test.step("the image is there once for a follow-up two messages later", async () => {
      for (const words of ["thanks", "and its colour?"]) await answer(words);
      assert.equal(history().split(png(9, 9).toBase64()).length - 1, 1);
    });

    await test.step("interrupt", async () => {
      const before = await begin();
      assert.equal(await command("stop"), "Stopped.");
      await abortOf(last());
      model.script = echo;
      await answer("again");
      assert.deepEqual(texts(dm).slice(before), ["Begun.", "Re: again"]);
      assert.doesNotMatch(last().prompt, /first-words/);
      assert.match(history(), /first-words/, "the thread goes on");
    });

    await test.step("steer", async () => {
      const before = await begin();
      await command("steer", { value: "differently" });
      await discord.until(() => said(dm)[before + 1]);
      await nova.idle();
      assert.deepEqual([texts(dm).slice(before), turnOf(last()).correction], [["Begun.", "Corrected."], [
        "differently",
      ]]);
    });

    await test.step("steer with a message", async () => {
      const before = await begin();
      model.script = echo;
      await answer("more briefly");
      assert.deepEqual(texts(dm).slice(before), ["Begun.", "Re: more briefly"]);
      assert.match(turnOf(last()).request, /: go\n.*: more briefly$/);
    });

    await test.step("compact", async () => {
      model.script = () => "<summary>the-gist</summary>";
      assert.equal(await command("compact"), "Compacted.");
      model.script = echo;
      assert.deepEqual(await answer("after"), ["Re: after"]);
      assert.match(history(), /the-gist/);
      assert.doesNotMatch(history(), /a moth/);
    });

    await test.step("a failure is reported once, and the conversation is kept", async () => {
      const failures = [
        [[{ status: 429, body: { error: { type: "usage_limit_reached" } } }], /usage limit/],
        [[{ status: 400, message: "Not that." }], /^I could not answer.*Not that/],
      ];
      for (const [reply, expected] of failures) {
        model.script = () => reply;
        const [notice, more] = await answer("fail");
        assert.match(notice, expected);
        assert.equal(more, undefined);
        model.script = echo;
        // A model at its limit is parked until it is chosen again.
        await command("model", { value: (await nova.status()).details.places.dms.model });
        assert.deepEqual(await answer("well"), ["Re: well"]);
        assert.match(history(), /the-gist/);
      }
    });

    await test.step("an answer that breaks off is posted, and the next turn knows where it ended", async () => {
      model.script = async function* () {
        yield "One.\n\nHalf of two";
        // Claude Code discards what it has yet to read when the connection is reset.
        await discord.until(() => said(dm).at(-1).content === "One.", "the first paragraph to be posted");
        yield { drop: true };
      };
      const [one, half, notice, more] = await answer("write");
      assert.deepEqual([one, half, more], ["One.", "Half of two", undefined]);
      assert.match(notice, /^That answer is not complete/);
      model.script = () => "The rest.";
      await answer("continue");
      assert.equal(turnOf(last()).cutOffAnswer, "One.\n\nHalf of two");
      assert.match(history(), /the-gist/);
    });

    await test.step("an image that a compaction has dropped is there once for a follow-up", async () => {
      model.script = () => "<summary>the-gist</summary>";
      await answer("see", { files: [{ name: "c.png", bytes: png(7, 7) }] });
      await command("compact");
      await answer("and its size?");
      assert.equal(history().split(png(7, 7).toBase64()).length - 1, 1);
    });

    await test.step("usage is summed over a turn's calls", async () => {
      model.script = calling(["discord_list_servers", {}], ["discord_list_roles", {}]);
      await answer("count");
      const { conversation } = (await nova.status()).details.places.dms;
      assert.deepEqual([conversation.inputTokens, conversation.outputTokens], [300, 30]);
    });
  });
}

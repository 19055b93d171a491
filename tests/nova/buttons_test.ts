import assert from "node:assert/strict";
import { UserError } from "../../host/user_error.ts";
import { addFeature } from "../support/features.ts";
import { openNova } from "../support/nova.ts";

Deno.test("a button", async (test) => {
  const button = (value) => ({ label: value, command: "probe", value });
  const replies = {
    "": () => ({ text: "Page 1", buttons: ["told", "seen", "plain", "refused", "next"].map(button) }),
    told: () => ({ text: "Told.", isToldAnyway: true }),
    seen: () => ({ text: "Seen.", isSeenInPlace: true }),
    plain: () => ({ text: "Plain." }),
    refused: () => Promise.reject(new UserError("Refused.")),
    next: () => ({ text: "Page 2", buttons: [button("last")], replacesPressed: true }),
    last: () => ({ text: "Page 3", replacesPressed: true }),
  };
  const probe = { name: "probe", description: "Probe", surfaces: ["text"], run: ({ value }) => replies[value]() };
  using _feature = addFeature(() => ({ commands: [probe] }));
  await using nova = await openNova();
  const [message] = await nova.ask(nova.dm, "nova probe");
  const repliesTo = async (label) => {
    const press = message.press(nova.owner, label);
    await press.acknowledged;
    await nova.idle();
    return press.replies.map(({ content, ephemeral }) => [content, ephemeral]);
  };

  await test.step("whose effect shows anyway gets no reply", async () => {
    assert.deepEqual([await repliesTo("told"), await repliesTo("seen")], [[], []]);
  });
  await test.step("is otherwise answered, or refused, in private", async () => {
    assert.deepEqual(await repliesTo("plain"), [["Plain.", true]]);
    assert.deepEqual(await repliesTo("refused"), [["Refused.", true]]);
  });
  await test.step("can replace its message's text and buttons", async () => {
    assert.deepEqual([await repliesTo("next"), message.content, message.buttons], [[], "Page 2", ["last"]]);
    assert.deepEqual([await repliesTo("last"), message.content, message.buttons], [[], "Page 3", []]);
  });
});

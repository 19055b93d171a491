import assert from "node:assert/strict";
import { Clock } from "../../host/clock.ts";
import { Preview } from "../../nova/features/coding/preview.ts";
import { say } from "../../nova/core/messaging/notices.ts";
import { DiscordError } from "../../gateway/protocol/errors.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import { calling, openNova } from "../support/nova.ts";

/** The first try of a request, and the three repeats that every request gets. */
const ONE_REQUEST = 4;
const REFUSAL = { status: 403, body: { code: 50013, message: "Missing Permissions" } };
const progressIn = (channel) => channel.messages.find(({ content }) => content.startsWith("-# "));
const hasStop = (message) => JSON.stringify(message.components).includes("Stop answer");

/** Has Nova answer with one tool call, and ends the answer once the progress message is there. */
async function answerWithProgress(nova) {
  const { discord, dm, model } = nova;
  const script = calling(["discord_list_servers", {}]);
  model.script = async (request) => {
    if (request.toolResults.length > 0) await discord.until(() => progressIn(dm));
    return script(request);
  };
  await nova.ask(dm, "which servers?");
}

Deno.test("an edit of the progress message is tried again after an outage", async () => {
  await using nova = await openNova();
  nova.discord.faults.add({ method: "PATCH", times: ONE_REQUEST }, { status: 503 });
  await answerWithProgress(nova);
  await nova.discord.until(() => !hasStop(progressIn(nova.dm)));
});

Deno.test("a progress message whose edit is refused is removed", async () => {
  await using nova = await openNova();
  nova.discord.faults.add({ method: "PATCH", times: Infinity }, REFUSAL);
  await answerWithProgress(nova);
  await nova.discord.until(() => !progressIn(nova.dm));
});

/** As much of a listener as a preview needs, in which message 1 is the preview. `write` plays Discord. */
function listenerWith(write, signal) {
  const bot = { signal, write: (request) => Promise.try(write, request) };
  return {
    bot: { ...bot, background: { withShortTimeout: bot } },
    clock: new Clock(),
    redact: (text) => text,
    buttons: { issue: () => undefined },
    outbox: { messagesOf: () => ["1"], hasSent: () => false, send: () => write({ method: "POST" }) },
  };
}

Deno.test("an edit of a coding preview is tried again after an outage", async () => {
  const [edits, repeated, stopping] = [[], Promise.withResolvers(), new AbortController()];
  const nova = listenerWith(({ body }) => {
    if (edits.push(body.content) === 1) throw new DiscordError("unreachable", "Discord is out of reach");
    repeated.resolve();
  }, stopping.signal);
  await new Preview(nova, { id: "2", channelId: "3" }, "app").open();
  await withDeadline(repeated.promise, "a second edit");
  stopping.abort();
  assert.deepEqual(edits, ["app\n-# Working…", "app\n-# Working…"]);
});

Deno.test("a coding preview that cannot become the answer is removed", async () => {
  const methods = [];
  const nova = listenerWith(({ method }) => {
    methods.push(method);
    if (method === "PATCH") throw new DiscordError("rejected", "Discord refused the edit");
  });
  await say(nova, "2", "3", { text: "Done.", replaces: "1", kind: "notice", slot: 0 });
  assert.deepEqual(methods, ["PATCH", "DELETE", "POST"]);
});

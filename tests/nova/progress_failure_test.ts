import { openWithStandIn } from "../support/coding_stand_in.ts";
import { calling, openNova } from "../support/nova.ts";
import { lacks } from "../support/systems.ts";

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

/** The stand-in is started by a shell script. */
const ignore = lacks("a POSIX shell");

Deno.test("an edit of a coding preview is tried again after an outage", { ignore }, async () => {
  await using nova = await openWithStandIn({ isRepository: false });
  nova.discord.faults.add({ method: "PATCH", times: ONE_REQUEST }, { status: 503 });
  nova.dm.post(nova.owner, "please wait");
  await nova.answered(/sleep forever/);
});

Deno.test("a coding preview that cannot become the answer is removed", { ignore }, async () => {
  await using nova = await openWithStandIn({ isRepository: false });
  nova.discord.faults.add({ method: "PATCH", times: Infinity }, REFUSAL);
  nova.dm.post(nova.owner, "hello");
  await nova.answered(/Started\.$/);
  await nova.discord.until(() => !nova.dm.messages.some(({ content }) => content.endsWith("Working…")));
});

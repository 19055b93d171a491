import assert from "node:assert/strict";
import { openNova, texts, turnOf } from "../support/nova.ts";

Deno.test("a failed research job shows its own error, although another request fails meanwhile", async () => {
  const script = (request) => [{ status: 400, body: turnOf(request).note ? "JOB-ERROR" : "CHAT-ERROR" }];
  await using nova = await openNova({ script });
  const { discord, general, owner, mention } = nova;
  // The job ends when its notice has been posted.
  const notice = discord.faults.hold({ method: "POST", when: ({ body }) => /JOB-ERROR/.test(body?.content) });
  await nova.slash("research", { request: "tides" }, general);
  await notice.reached;
  general.post(owner, `${mention} hello`);
  await discord.until(() => texts(general).some((text) => /CHAT-ERROR/.test(text)));
  notice.release();
  await nova.idle();
  assert.match((await nova.order("jobs")).jobs[0].error, /JOB-ERROR/);
});

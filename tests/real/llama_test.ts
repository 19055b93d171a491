// Nova with a real llama.cpp server and a real, very small model. These assert on the protocol, and never on the prose.
import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import { Waiters } from "../support/emulator/waiters.ts";
import { startLlama } from "../support/local_models/llama.ts";
import { isCompaction, openNovaProcess } from "../support/nova.ts";

const SHORT = { max_tokens: 40 };

/** Passes requests on to the server, with `extra` fields to keep the model brief, and notes each exchange. */
function startRecorder(origin) {
  const recorder = { exchanges: [], extra: SHORT, waiters: new Waiters() };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const url = origin + new URL(request.url).pathname;
    if (request.method === "GET") return fetch(url);
    const body = await request.json();
    // So small a context is soon full. A summary would push the prompt out of the server's cache, which takes long.
    if (isCompaction({ instructions: body.instructions ?? body.messages[0].content })) {
      return Response.json({ error: { message: "No summary." } }, { status: 400 });
    }
    // Left to itself, so small a model would make its one call again and again.
    const mayCall = (body.messages ?? body.input).at(-1).role === "user";
    const extra = { tool_choice: mayCall ? "auto" : "none", ...recorder.extra };
    const response = await fetch(url, { method: "POST", body: JSON.stringify({ ...body, ...extra }) });
    const exchange = { body, sent: JSON.stringify(body), status: response.status, received: "" };
    recorder.exchanges.push(exchange);
    const noting = new TransformStream({
      transform(text, controller) {
        exchange.received += text;
        recorder.waiters.changed();
        controller.enqueue(new TextEncoder().encode(text));
      },
    });
    return new Response(response.body.pipeThrough(new TextDecoderStream()).pipeThrough(noting), response);
  });
  const baseUrl = `http://127.0.0.1:${server.addr.port}/v1`;
  return Object.assign(recorder, { baseUrl, [Symbol.asyncDispose]: () => server.shutdown() });
}

const eventsOf = ({ received }) => [...received.matchAll(/^data: (\{.*)\n/gm)].map(([, json]) => JSON.parse(json));
const deltasOf = (exchange) =>
  eventsOf(exchange).map((event) =>
    event.type === "response.output_text.delta" ? event.delta : event.choices?.[0]?.delta.content
  )
    .filter(Boolean);
const lettersOf = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");

Deno.test("Nova answers through a real llama.cpp server", async (test) => {
  await using llama = await startLlama(8192);
  await using recorder = startRecorder(llama.origin);
  const openWith = (more) =>
    openNovaProcess({
      agent: () => ({ settings: { baseUrl: recorder.baseUrl, model: "smol", ...more } }),
      settings: ({ dm }) => ({ conversations: { [`default:${dm.id}`]: { timeoutMs: 600_000 } } }),
    });
  /** What Nova posted, and the exchanges that it took. */
  const askOf = (nova) => async (text, extras) => {
    recorder.exchanges = [];
    const posted = (await nova.ask(nova.dm, text, extras)).map(({ content }) => content);
    return { posted, exchanges: recorder.exchanges, statuses: recorder.exchanges.map(({ status }) => status) };
  };
  const assertPosted = (posted, exchange) => {
    const written = lettersOf(deltasOf(exchange).join(""));
    assert.ok(deltasOf(exchange).length > 1 && written && lettersOf(posted.join("")).startsWith(written), `${posted}`);
  };

  {
    // More than the server has, so that Nova finds out only from a real overflow.
    await using nova = await openWith({ contextTokens: 100_000 });
    const ask = askOf(nova);

    await test.step("what is streamed is posted", async () => {
      const { posted, exchanges, statuses } = await ask("What is the capital of France?");
      assert.deepEqual(statuses, [200]);
      assertPosted(posted, exchanges[0]);
    });

    await test.step("a tool is called, and its result goes back", async () => {
      const { posted, exchanges: [call, answer], statuses } = await ask("Use a tool.");
      assert.deepEqual(statuses, [200, 200]);
      const [{ id }] = eventsOf(call).map(({ choices }) => choices[0]?.delta.tool_calls).find(Boolean);
      assert.partialDeepStrictEqual(answer.body.messages.at(-1), { role: "tool", tool_call_id: id });
      assert.match(answer.body.messages.at(-1).content, /Acme/);
      assertPosted(posted, answer);
    });

    await test.step("an image is refused, and the turn goes on without it", async () => {
      recorder.extra = { ...SHORT, tool_choice: "none", max_tokens: 8 };
      const { posted, exchanges: [refused, again], statuses } = await ask("See.", {
        files: [{ name: "a.png", bytes: png(8, 8) }],
      });
      assert.deepEqual(statuses, [500, 200]);
      assert.match(refused.received, /image input is not supported/);
      assert.doesNotMatch(again.sent, /image_url/);
      assert.match(posted.join(), /cannot see images/);
    });

    await test.step("an interrupt stops the server's work", async () => {
      [recorder.exchanges, recorder.extra] = [[], { ignore_eos: true, tool_choice: "none" }];
      nova.dm.post(nova.owner, "Tell a long story.");
      await recorder.waiters.until(() => recorder.exchanges[0] && deltasOf(recorder.exchanges[0]).length > 0);
      assert.equal(await nova.slash("stop"), "Stopped.");
      await llama.logged(/cancel task/);
      await nova.idle();
    });

    await test.step("a result that overflows the context is cut, and the turn goes on", async () => {
      recorder.extra = SHORT;
      for (let count = 0; count < 150; count++) nova.discord.addServer(`${count} `.repeat(20), { members: [nova.bot] });
      const { posted, exchanges: [, overflow, again], statuses } = await ask("Use a tool.");
      assert.deepEqual(statuses, [200, 400, 200]);
      assert.match(overflow.received, /exceed_context_size_error/);
      assert.match(again.body.messages.at(-1).content, /characters were cut here/);
      assert.match(posted.join(), /saw only a part/);
    });

    await test.step("a request that can never fit is reported, and the next is answered", async () => {
      const paste = { files: [{ name: "message.txt", bytes: new TextEncoder().encode("1234567890 ".repeat(1500)) }] };
      assert.match((await ask("", paste)).posted[0], /does not fit in the model's context: "request \(\d+ tokens\)/);
      assert.deepEqual((await ask("Hello.")).statuses, [200]);
    });
  }

  await test.step("the same call works through Responses, and doctor reads the size of the context", async () => {
    await using nova = await openWith({ api: "responses", contextTokens: 100_000 });
    const { posted, exchanges: [, answer], statuses } = await askOf(nova)("Use a tool.");
    assert.deepEqual([statuses, answer.body.input.at(-1).type], [[200, 200], "function_call_output"]);
    assertPosted(posted, answer);
    assert.match((await nova.cli("doctor")).stdout, /smol has a context of 8192 tokens/);
  });
});

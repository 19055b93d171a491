import assert from "node:assert/strict";
import { withDeadline } from "../support/emulator/waiters.ts";
import { startModel } from "../support/model/mod.ts";

const user = (content) => ({ role: "user", content });
const picture = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
const called = (id) => ({
  role: "assistant",
  content: null,
  tool_calls: [{ id, type: "function", function: { name: "search", arguments: "{}" } }],
});
const result = (id, content) => ({ role: "tool", tool_call_id: id, content });

function post(model, path, fields, init) {
  const body = JSON.stringify({ model: "scripted", stream: true, ...fields });
  return fetch(model.url + path, { method: "POST", body, ...init });
}

const chat = (model, fields, init) => post(model, "/chat/completions", { messages: [user("hi")], ...fields }, init);

async function events(response) {
  const lines = (await (await response).text()).matchAll(/^data: (.*)$/gm);
  return Array.from(lines, ([, data]) => data === "[DONE]" ? data : JSON.parse(data));
}

function summary({ tools, instructions, prompt, toolResults, images }) {
  return [tools, instructions, prompt, toolResults, images];
}

Deno.test("a chat reply streams reasoning, text and calls in fragments, then usage if asked", async () => {
  await using model = await startModel(() => [{ reasoning: "hm" }, "a", "b", { call: "search", input: { q: "x" } }]);
  const chunks = await events(chat(model, { stream_options: { include_usage: true } }));
  const [finish, usage, done] = chunks.splice(-3);
  const deltas = chunks.map(({ choices }) => choices[0].delta);
  const [opening, ...pieces] = deltas.flatMap(({ tool_calls = [] }) => tool_calls).map((call) => call.function);

  assert.equal(deltas.map(({ content }) => content ?? "").join(""), "ab");
  assert.deepEqual([opening.name, ...pieces.map((piece) => piece.arguments)], ["search", '{"q', '":"', 'x"}']);
  assert.deepEqual([finish.choices[0].finish_reason, usage.choices, done], ["tool_calls", [], "[DONE]"]);
  model.script = () => "plain";
  assert.equal((await events(chat(model))).at(-2).choices[0].finish_reason, "stop");
  assert.equal((await (await fetch(`${model.url}/models`)).json()).data[0].id, "scripted");
});

Deno.test("a script sees the same request in both formats", async () => {
  await using model = await startModel(() => "ok");
  await events(chat(model, {
    tools: [{ type: "function", function: { name: "search" } }, { type: "web_search" }],
    messages: [
      ...[{ role: "system", content: "Be brief." }, { role: "developer", content: "Cite." }],
      ...[user("earlier"), called("1"), result("1", "old")],
      ...[user("now"), called("2"), result("2", "new"), user([picture])],
    ],
  }));
  const said = (role, text) => ({ type: "message", role, content: [{ type: "input_text", text }] });
  const namespace = { type: "namespace", name: "functions", tools: [{ type: "function", name: "search" }] };
  await events(post(model, "/responses", {
    instructions: "Be brief.",
    input: [
      { type: "additional_tools", role: "developer", tools: [namespace, { type: "web_search" }] },
      ...[said("developer", "Cite."), said("user", "earlier"), { type: "function_call_output", output: "old" }],
      said("user", "now"),
      { type: "function_call_output", output: [{ type: "input_text", text: "new" }, { type: "input_image" }] },
    ],
  }));
  const expected = [["search", "web_search"], "Be brief.\n\nCite.", "now", ["new"], 1];
  assert.deepEqual(model.requests.map(summary), [expected, expected]);
});

Deno.test("a Responses reply finishes each item before the next", async () => {
  await using model = await startModel(() => [{ reasoning: "hm" }, "a", "b", { call: "web.run" }]);
  const tools = [{ type: "namespace", name: "web", tools: [{ type: "function", name: "run" }] }];
  const sent = await events(post(model, "/responses", { tools, input: [user("hi")] }));
  const [reasoning, message, call] = sent.filter(({ type }) => type.endsWith("item.done")).map(({ item }) => item);
  assert.deepEqual([reasoning.summary[0].text, message.content[0].text], ["hm", "ab"]);
  assert.deepEqual([call.namespace, call.name, call.arguments], ["web", "run", "{}"]);
  assert.equal(sent.at(-1).type, "response.completed");
});

Deno.test("a history that the real service refuses gets a 400 and never reaches the script", async () => {
  await using model = await startModel(() => assert.fail("The script was asked"));
  const histories = [
    [[user("hi"), result("1", "x")], /must be a response/],
    [[user("hi"), called("1")], /did not have response/],
    [[user("hi"), called("1"), user([picture]), result("1", "x")], /did not have response/],
    [[user("hi"), called("1"), result("1", [picture])], /only allowed for messages with role 'user'/],
    [[user("hi"), { role: "assistant", content: null }], /must not be empty/],
    [[user("hi"), { role: "assistant", content: "" }], /must not be empty/],
    [[{ role: "user", content: null }], /'content' must be/],
  ];
  for (const [messages, reason] of histories) {
    const response = await chat(model, { messages });
    assert.equal(response.status, 400);
    assert.match((await response.json()).error.message, reason);
  }
});

Deno.test("a script can answer with an HTTP error, or cut the connection midway", async () => {
  await using model = await startModel(() => [{ status: 429, headers: { "retry-after": "3" }, body: { error: {} } }]);
  const refused = await chat(model);
  assert.deepEqual([refused.status, refused.headers.get("retry-after")], [429, "3"]);
  assert.deepEqual(await refused.json(), { error: {} });

  model.script = () => ["half", { drop: true }];
  let received = "";
  const { body } = await chat(model);
  await assert.rejects(async () => {
    for await (const bytes of body) received += new TextDecoder().decode(bytes);
  });
  assert.match(received, /half/);
});

Deno.test("steps are sent as they come, and a hang-up is noticed", async () => {
  await using model = await startModel(async function* () {
    yield "first";
    await new Promise(() => {});
  });
  const arrival = model.until(() => model.requests[0]);
  for await (const bytes of (await chat(model)).body) if (new TextDecoder().decode(bytes).includes("first")) break;
  await withDeadline((await arrival).aborted, "the hang-up to be noticed");
});

Deno.test("disposal cuts off a reply that hangs, and reports a script that threw", async () => {
  const model = await startModel(() => assert.fail("Unexpected prompt"));
  const failed = await chat(model);
  assert.deepEqual([failed.status, (await failed.json()).error.type], [500, "server_error"]);
  model.script = () => new Promise(() => {});
  const cut = assert.rejects(chat(model), TypeError);
  await model.until(() => model.requests[1]);
  await assert.rejects(model[Symbol.asyncDispose](), /Unexpected prompt/);
  await cut;
});

import assert from "node:assert/strict";
import { startModel } from "../support/model/mod.ts";

const text = (text) => ({ type: "text", text });
const user = (...content) => ({ role: "user", content });
const picture = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
const called = (id) => ({ role: "assistant", content: [{ type: "tool_use", id, name: "search", input: {} }] });
const result = (id, ...content) => ({ type: "tool_result", tool_use_id: id, content });
const tools = [{ name: "mcp__nova__discord_read", input_schema: { type: "object" } }];

function ask(model, fields) {
  const body = { model: "scripted", max_tokens: 100, stream: true, messages: [user(text("hi"))], ...fields };
  return fetch(`${model.url}/messages?beta=true`, { method: "POST", body: JSON.stringify(body) });
}

async function events(response) {
  return Array.from((await (await response).text()).matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data));
}

Deno.test("a Messages reply streams one block after another, and calls a tool by its full name", async () => {
  await using model = await startModel(
    () => [{ reasoning: "hm" }, "a", "b", { call: "discord_read", input: { n: 1 } }],
  );
  const sent = await events(ask(model, { tools }));
  const blocks = sent.flatMap(({ content_block }) => content_block ?? []);
  const joined = (field) => sent.map(({ delta }) => delta?.[field] ?? "").join("");
  assert.deepEqual(blocks.map(({ type, name }) => name ?? type), ["thinking", "text", "mcp__nova__discord_read"]);
  assert.deepEqual(["thinking", "text", "partial_json", "stop_reason"].map(joined), [
    "hm",
    "ab",
    '{"n":1}',
    "tool_use",
  ]);
  assert.deepEqual(sent.filter(({ type }) => type === "content_block_stop").map(({ index }) => index), [0, 1, 2]);
  assert.equal(sent.at(-1).type, "message_stop");
});

Deno.test("the prompt is the user's own latest text, whatever Claude Code puts around it", async () => {
  await using model = await startModel(() => "ok");
  const reminder = text("<system-reminder>Mind the date.</system-reminder>");
  await events(ask(model, {
    tools,
    system: [text("Be brief.")],
    messages: [
      ...[
        user(text("earlier")),
        called("1"),
        user(result("1", text("old")), text("cut short\n"), text("now"), reminder),
      ],
      ...[called("2"), user(result("2", text("new"), picture), reminder), { role: "system", content: [text("Cite.")] }],
    ],
  }));
  await events(ask(model, { messages: [{ role: "user", content: "CRITICAL: Respond with TEXT ONLY. Summarise." }] }));
  const [{ format, tools: names, instructions, prompt, toolResults, images }] = model.requests;
  assert.deepEqual(
    [format, names, instructions, prompt, toolResults, images],
    ["messages", ["mcp__nova__discord_read"], "Be brief.\n\nCite.", "now", ["new"], 1],
  );
  assert.deepEqual(model.requests.map(({ compacting }) => compacting), [false, true]);
});

Deno.test("refusals and scripted failures have Anthropic's shape", async () => {
  await using model = await startModel(() => [{ status: 429 }]);
  const cases = [
    [[user(text("hi"))], 429, "rate_limit_error"],
    [[user(text(""))], 400, "invalid_request_error"],
    [[user(result("1", text("x")))], 400, "invalid_request_error"],
    [[user(text("hi")), called("1"), user(text("again"))], 400, "invalid_request_error"],
  ];
  for (const [messages, ...expected] of cases) {
    const response = await ask(model, { messages });
    const { type, error } = await response.json();
    assert.deepEqual([type, response.status, error.type], ["error", ...expected]);
  }
});

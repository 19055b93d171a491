// The OpenAI-compatible back end against the habits of real services.
import assert from "node:assert/strict";
import { png } from "../support/emulator/mod.ts";
import * as services from "../support/model/services.ts";
import { inTurn, openThread } from "../support/model/thread.ts";
import { eventOf } from "../support/model/wires.ts";

const PICTURE = { mimeType: "image/png", data: png(8, 8).toBase64() };
const look = (at) => ({ call: "look", input: { at } });
const deltas = (...all) => all.map((delta) => ({ raw: eventOf({ choices: [{ delta }] }) }));
const finish = (finish_reason) => [{ raw: eventOf({ choices: [{ delta: {}, finish_reason }] }) }, { hangUp: true }];
const refusals = ({ model }) => model.requests.filter(({ refusal }) => refusal).length;

for (const [name, api] of [["deepSeek"], ["openRouter"], ["gemini"], ["openAi", "responses"]]) {
  Deno.test(`${name}: reasoning goes back as it came, in this turn and the next, and is never shown`, async () => {
    const script = inTurn([{ reasoning: "First secret." }, look("a"), look("b")], "Plain.", [
      { reasoning: "Second secret." },
      look("c"),
    ], [{ reasoning: "Third secret." }, "Done."]);
    await using bench = await openThread({ script, service: services[name](), api });
    const turns = [await bench.ask("one"), await bench.ask("two")];
    assert.deepEqual(turns.map(({ text, calls, failure }) => [text, calls.length, failure]), [
      ["Plain.", 2, undefined],
      ["Done.", 1, undefined],
    ]);
    assert.equal(refusals(bench), 0);
    if (api) assert.equal(bench.lastBody().input.filter(({ encrypted_content }) => encrypted_content).length, 2);
  });
}

Deno.test("a service that demands reasoning where there was none gets an empty one", async () => {
  await using bench = await openThread({ script: inTurn([look("a")], "Done."), service: services.deepSeek() });
  assert.deepEqual([(await bench.ask("one")).text, (await bench.ask("two")).text, refusals(bench)], [
    "Done.",
    "Done.",
    1,
  ]);
});

Deno.test("OpenAI's refusal of tools in Chat Completions names the setting that helps", async () => {
  await using bench = await openThread({ service: services.openAi() });
  assert.match((await bench.ask("hi")).failure.message, /Set agent.api to "responses"\.$/);
});

Deno.test("Responses: commentary is shown only when it is all there is", async () => {
  const script = inTurn([{ phase: "commentary" }, "Looking.", look("a")], "Found.", [
    { phase: "commentary" },
    "Only this.",
  ]);
  await using bench = await openThread({ script, api: "responses", service: services.openAi() });
  assert.deepEqual([(await bench.ask("one")).text, (await bench.ask("two")).text], ["Found.", "Only this."]);
});

const PHASED = [
  [{ phase: "commentary" }, "Looking.", look("a")],
  [{ phase: "final_answer" }, "One.", { phase: "final_answer" }, "Two."],
];

Deno.test("Responses: messages are paragraphs", async () => {
  await using bench = await openThread({ script: inTurn(...PHASED), api: "responses", service: services.openAi() });
  assert.equal((await bench.ask("one")).text, "One.\n\nTwo.");
});

Deno.test("Responses: each message goes back with its phase", async () => {
  await using bench = await openThread({
    script: inTurn(...PHASED, "Yes."),
    api: "responses",
    service: services.openAi(),
  });
  for (const prompt of ["one", "two"]) await bench.ask(prompt);
  const phases = bench.lastBody().input.filter(({ role }) => role === "assistant").map(({ phase }) => phase);
  assert.deepEqual(phases, ["commentary", "final_answer", "final_answer"]);
});

Deno.test("Responses: a reply that is only reasoning does not spoil the next turn", async () => {
  const script = inTurn([{ reasoning: "Hm." }, { cutOff: true }], [{ reasoning: "Hm." }], "Yes.");
  await using bench = await openThread({ script, api: "responses", service: services.openAi() });
  assert.match((await bench.ask("one")).failure.message, /limit on the length/);
  assert.deepEqual([(await bench.ask("two")).text, (await bench.ask("three")).text], ["", "Yes."]);
});

Deno.test("text is understood in every shape whose meaning is plain", async () => {
  const thought = { type: "thinking", thinking: [{ type: "text", text: "secret" }] };
  const whole = { choices: [{ message: { role: "assistant", content: "One two" }, finish_reason: "stop" }] };
  const line = (content) => deltas({ content })[0].raw.slice(0, -1);
  const replies = {
    "a list of parts": deltas({ content: [thought, { type: "text", text: "One" }] }, { content: [" two"] }),
    "one part": deltas({ content: { type: "text", text: "One" } }, { content: { text: " two" } }),
    "a part that is no text": deltas({ content: [{ type: "reference", reference_ids: [1] }] }, { content: "One two" }),
    "a refusal": deltas({ content: null, refusal: "One two" }),
    "reasoning of any type": deltas({ reasoning: { a: 1 }, reasoning_content: [], content: "One two" }),
    "[DONE] and no finish reason": ["One two", { raw: "data: [DONE]\n\n" }, { hangUp: true }],
    "[DONE] with no space or blank line": ["One two", { raw: "data:[DONE]\r\n" }, { hangUp: true }],
    "no blank line before [DONE]": ["One", { raw: `${line(" two")}data: [DONE]\n\n` }, { hangUp: true }],
    "no blank lines at all": [{ raw: `${line("One")}${line(" two")}data: [DONE]\n` }, { hangUp: true }],
    "one event on several lines": [{ raw: 'data: {"choices":\ndata: [{"delta":\ndata: {"content":"One two"}}]}\n\n' }],
    "a finish reason and no [DONE]": ["One two", ...finish("stop")],
    "another word for the end": ["One two", ...finish("eos_token")],
    "empty and null events": ["One", { raw: "data:\n\ndata: null\n\n: alive\n\nevent: ping\ndata:\n\n" }, " two"],
    "the whole message again at the end": ["One two", { raw: eventOf(whole) }],
    "no stream at all": { status: 200, body: whole },
    "a stream that is called JSON": {
      status: 200,
      headers: { "content-type": "application/json" },
      body: eventOf(whole),
    },
  };
  await using bench = await openThread();
  for (const [shape, reply] of Object.entries(replies)) {
    bench.model.script = () => reply;
    const { text, failure } = await bench.ask(shape);
    assert.deepEqual([shape, text, failure], [shape, "One two", undefined]);
  }
  assert.deepEqual(bench.lastBody().messages[2].content, [thought, { type: "text", text: "One two" }]);
});

Deno.test("calls are understood in every shape whose meaning is plain", async () => {
  const call = (name, input, more) => ({ tool_calls: [{ function: { name, arguments: input }, ...more }] });
  const [a, b] = ['{"at":"a"}', '{"at":"b"}'];
  const replies = {
    "arguments as an object": deltas(call("look", { at: "a" }, { id: "1" }), call("look", { at: "b" }, { id: "2" })),
    "no ID and no number": deltas(call("look", a), call("look", b)),
    "IDs that are numbers": deltas(call("look", a, { id: 1 }), call("look", b, { id: 2 })),
    "a new ID on each piece": deltas(
      call("look", '{"at"', { id: "1" }),
      call("", ':"a"}', { id: "2" }),
      call("look", b, { id: "3" }),
    ),
    "the name on each piece": deltas(
      call("look", '{"at"', { id: "1" }),
      call("look", ':"a"}'),
      call("look", b, { id: "2" }),
    ),
    "the old single call": deltas({ function_call: { name: "look", arguments: a } }, call("look", b, { index: 1 })),
    "a call that is not in a list": deltas(
      { tool_calls: call("look", a).tool_calls[0] },
      call("look", b, { index: 1 }),
    ),
  };
  await using bench = await openThread();
  for (const [shape, reply] of Object.entries(replies)) {
    // Each of these ends with "stop", as Gemini's calls do.
    bench.model.script = inTurn(reply, "Done.");
    const { calls, text } = await bench.ask(shape);
    assert.deepEqual([shape, calls.map(([, { at }]) => at), text], [shape, ["a", "b"], "Done."]);
  }
});

Deno.test("arguments that are not JSON reach the tool, and do not spoil later requests", async () => {
  const script = inTurn([{ call: "look", input: '{"at": ' }, { call: "look", input: "" }], "Done.");
  await using bench = await openThread({ script });
  const { calls, text } = await bench.ask("hi");
  assert.deepEqual([calls, text], [[["look", '{"at": '], ["look", {}]], "Done."]);
});

Deno.test("an optional field that is refused is left out, and that is remembered for new threads", async () => {
  const cases = [
    [services.refusing("stream_options")],
    [services.refusing("stream_options", { isNamed: false })],
    [services.refusing("reasoning_content")],
    [services.refusing("reasoning_effort")],
    [services.refusing("include"), "responses"],
    [services.refusing("reasoning"), "responses"],
  ];
  for (const [service, api] of cases) {
    const script = ({ toolResults }) => toolResults[0] ? "Done." : [{ reasoning: "Hm." }, look("a")];
    await using bench = await openThread({ script, service, api, setup: { effort: "low" } });
    const first = await bench.ask("one");
    bench.thread = await bench.open();
    assert.deepEqual([first.text, (await bench.ask("two")).text, refusals(bench)], ["Done.", "Done.", 1]);
  }
});

Deno.test("the owner is told once that an effort was left out", async () => {
  await using bench = await openThread({ script: () => "Hi.", service: services.ollama(), setup: { effort: "high" } });
  assert.match((await bench.ask("one")).notices.join(), /does not take the effort "high"/);
  assert.deepEqual((await bench.ask("two")).notices, []);
});

Deno.test("a guess at the refused field that did not help is not remembered", async () => {
  const unknown = { status: 400, message: "Unknown model." };
  await using bench = await openThread({ script: inTurn(unknown, unknown, "Hi.") });
  assert.match((await bench.ask("one")).failure.message, /Unknown model/);
  assert.equal((await bench.ask("two")).usage.inputTokens, 100);
});

const THOUGHTS = ["First thought.\n\nSecond `thought`.\n\n", "Third.\n</th", "ink>\n\nThe ", "answer."];

Deno.test("reasoning that only a closing tag marks is held back once it has been seen", async () => {
  await using bench = await openThread({ script: () => THOUGHTS });
  const first = await bench.ask("one");
  assert.match(first.text, /^First thought[^]*<retracted>The answer\.$/);
  assert.match(first.notices.join(), /thinksFirst/);
  assert.equal((await bench.ask("two")).text, "The answer.");
  assert.equal(bench.lastBody().messages[2].content, "The answer.");
  bench.thread = await bench.open();
  assert.equal((await bench.ask("three")).text, "The answer.");
});

Deno.test("with thinksFirst, no reasoning is shown, even cut off, and a reply with none is shown whole", async () => {
  const script = inTurn(THOUGHTS, ["Half a thought", { cutOff: true }], "No tag.", "<think>Hm.</think>Tagged.");
  await using bench = await openThread({ script, traits: { thinksFirst: true } });
  const texts = [];
  for (const prompt of ["1", "2", "3", "4"]) texts.push((await bench.ask(prompt)).text);
  assert.deepEqual(texts, ["The answer.", "", "No tag.", "Tagged."]);
});

Deno.test("a closing tag in code is part of the answer", async () => {
  const answer = "It ends in `</think>`:\n```\n</think>\n```\nThat is all.";
  await using bench = await openThread({ script: () => [...answer] });
  const { text, notices } = await bench.ask("hi");
  assert.deepEqual([text, notices], [answer, []]);
});

Deno.test("a model that takes no images goes on without them, whether attached or from a tool", async () => {
  const llama = services.llamaCpp({ contextTokens: 9999, count: () => 1 });
  for (const service of [services.deepSeek(), services.openRouter(), llama]) {
    await using bench = await openThread({ script: inTurn("One.", [look("a")], "Two."), service });
    const attached = await bench.ask("see", { pictures: [PICTURE] });
    assert.match(bench.model.requests.at(-1).prompt, /^see\n\[Images were left out/);
    const fromTool = await bench.ask("look", { result: () => ({ text: "Seen.", pictures: [PICTURE] }) });
    assert.deepEqual([attached.text, fromTool.text], ["One.", "Two."]);
    for (const { notices } of [attached, fromTool]) assert.match(notices.join(), /cannot see images/);
    const aboutImages = bench.model.requests.filter(({ refusal }) => /image/.test(refusal?.body.error.message));
    assert.equal(aboutImages.length, 1);
  }
});

Deno.test("one image that is refused does not keep later ones from the model", async () => {
  const refusals = [
    "Invalid image data.",
    "You uploaded an unsupported image. Make sure that it is valid.",
    "Invalid 'image_url.url': string too long.",
    "The image format is not supported.",
    "Animated images are not supported.",
  ];
  for (const message of refusals) {
    await using bench = await openThread({ script: inTurn({ status: 400, message }, "Hi.") });
    assert.ok((await bench.ask("one", { pictures: [PICTURE] })).notices[0].includes(message.slice(0, -1)));
    await bench.ask("two", { pictures: [PICTURE] });
    assert.equal(bench.model.requests.at(-1).images, 1);
  }
});

Deno.test("a member is not shown the service's words about an image, and nobody is shown the key", async () => {
  for (const [isForOthers, words] of [[false, /refused: "Invalid image for …"\.$/], [true, /refused\.$/]]) {
    const script = inTurn({ status: 400, message: "Invalid image for short-key" }, "Hi.");
    await using bench = await openThread({ script, apiKey: "short-key", setup: { isForOthers } });
    assert.match((await bench.ask("one", { pictures: [PICTURE] })).notices[0], words);
  }
});

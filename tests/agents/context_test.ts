// How the OpenAI-compatible back end keeps a request within the model's context.
import assert from "node:assert/strict";
import { countTokens } from "../packages/gpt_tokenizer.ts";
import { estimateTokens } from "../../agents/openai/tokens.ts";
import * as services from "../support/model/services.ts";
import { inTurn, openThread } from "../support/model/thread.ts";

const line = (n) => `15${`${n * 7919 * 104_729}`.padStart(17, "3")} 12:${n % 60} alice: The release moved to day ${n}.`;
/** About the largest result that a tool gives. */
const page = (name) => `${name} starts\n${Array.from({ length: 480 }, (_, n) => line(n)).join("\n")}\n${name} ends`;
const NAMES = [..."abcdefgh"];
const reading = { result: ({ at }) => ({ text: page(at) }) };
const look = (at) => ({ call: "look", input: { at } });
const oneByOne = ({ toolResults: { length } }) => length < 8 ? [look(NAMES[length])] : "Done.";
const allAtOnce = ({ toolResults }) => toolResults[0] ? "Done." : NAMES.map(look);
const server = (contextTokens, isListed) => services.llamaCpp({ contextTokens, count: countTokens, isListed });
const refusals = ({ model }) => model.requests.filter(({ refusal }) => refusal).length;

Deno.test("the estimate of tokens is not below a real tokeniser's count, nor twice it", () => {
  const docs = Deno.readTextFileSync("docs/nova.md");
  for (
    const text of [
      page("a"),
      JSON.stringify(page("a")),
      docs,
      "発売は火曜日に延期されました。".repeat(50),
      "Выпуск во вторник. ".repeat(50),
    ]
  ) {
    const ratio = estimateTokens(text) / countTokens(text);
    assert.ok(ratio >= 1 && ratio < 2, `${ratio}: ${text.slice(0, 20)}`);
  }
});

const SOURCES = {
  "the usual 32,000 tokens": { service: server(32_000) },
  "contextTokens": { service: server(9000), traits: { contextTokens: 9000 } },
  "the size that the service lists": { service: server(9000, true) },
};
for (const [source, options] of Object.entries(SOURCES)) {
  Deno.test(`eight large results stay within ${source}, each with both its ends, and the owner is told`, async () => {
    for (const script of [oneByOne, allAtOnce]) {
      await using bench = await openThread({ script, ...options });
      const { text, notices } = await bench.ask("read", reading);
      assert.deepEqual([text, refusals(bench)], ["Done.", 0]);
      assert.match(notices.join(), /saw only a part/);
      for (const [index, result] of bench.model.requests.at(-1).toolResults.entries()) {
        const [, kept] = /^(\w) starts[^]*\n\[\d+ characters were cut here[^]*\n\1 ends$/.exec(result);
        assert.equal(kept, NAMES[index]);
      }
    }
  });
}

Deno.test("a large context gets every result whole", async () => {
  await using bench = await openThread({ script: allAtOnce, service: services.openRouter({ contextTokens: 200_000 }) });
  assert.deepEqual((await bench.ask("read", reading)).notices, []);
  assert.deepEqual(bench.model.requests.at(-1).toolResults, NAMES.map(page));
});

Deno.test("an overflow teaches the real size, and the turn goes on with what was said before", async () => {
  await using bench = await openThread({ script: inTurn("Noted."), service: server(6000) });
  await bench.ask("I am vegetarian");
  bench.model.script = oneByOne;
  assert.deepEqual([(await bench.ask("read", reading)).text, refusals(bench)], ["Done.", 1]);
  assert.equal(bench.lastBody().messages[1].content, "I am vegetarian");
});

Deno.test("a request that can never fit fails by itself, and earlier turns are kept", async () => {
  await using bench = await openThread({ script: () => "Noted.", service: server(6000) });
  await bench.ask("I am vegetarian");
  assert.match(
    (await bench.ask(page("a"))).failure.message,
    /does not fit in the model's context: "request \(\d+ tokens\)/,
  );
  await bench.ask("again");
  assert.deepEqual(bench.lastBody().messages.slice(1).map(({ content }) => content), [
    "I am vegetarian",
    "Noted.",
    "again",
  ]);
});

Deno.test("a long conversation drops no turn by itself while they fit, and names the oldest as its excess", async () => {
  await using bench = await openThread({ script: () => "word ".repeat(900), service: server(6000, true) });
  for (const id of "abcd") await bench.ask(id, { id });
  assert.deepEqual([bench.thread.turns.ids.join(""), bench.thread.turns.excess().join("")], ["abcd", "ab"]);
});

Deno.test("a long conversation whose excess is dropped loses its oldest turns whole, and always fits", async () => {
  await using bench = await openThread({ script: () => "word ".repeat(900), service: server(6000, true) });
  for (let turn = 0; turn < 12; turn++) {
    await bench.ask(`turn ${turn}`, { id: `${turn}`, onForget: () => assert.fail("the session dropped a turn") });
    assert.match(bench.lastBody().messages[1].content, /^turn \d+$/);
    bench.thread.turns.drop(bench.thread.turns.excess());
  }
  assert.deepEqual([bench.lastBody().messages[1].content === "turn 0", refusals(bench)], [false, 0]);
});

Deno.test("turns that must go to let a request fit are replaced by a summary", async () => {
  await using bench = await openThread({ script: () => "word ".repeat(900), service: server(6000, true) });
  for (const prompt of ["one", "two"]) await bench.ask(prompt);
  await bench.ask("long ".repeat(4500), { summarise: () => Promise.resolve("the gist") });
  assert.deepEqual(bench.lastBody().messages.slice(1, -1).map(({ content }) => content), ["the gist", "[Noted.]"]);
});

Deno.test("a context that is too small gets a warning, with Ollama's own fix", async () => {
  const cases = [
    [services.ollama(), /a context of 4096 tokens on most machines.*OLLAMA_CONTEXT_LENGTH=32768/],
    [services.ollama({ loaded: 8192 }), /a context of 8192 tokens and silently.*OLLAMA_CONTEXT_LENGTH/],
    [services.ollama({ loaded: 32_768 }), /^$/],
    [services.ollama({ parameters: "stop x\nnum_ctx    65536" }), /^$/],
    [server(8192, true), /8192 tokens, but Nova needs 32000/],
    [undefined, /^$/],
  ];
  for (const [service, expected] of cases) {
    await using bench = await openThread({ service });
    assert.match((await bench.agent.warnings()).join(), expected);
  }
});

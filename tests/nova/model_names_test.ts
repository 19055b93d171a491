// The pure parts of choosing a model: names, the owner's words, and what is offered at a limit.
import assert from "node:assert/strict";
import { usableModels } from "../../agents/openai/model_list.ts";
import { chooseAlternatives } from "../../nova/core/models/alternatives.ts";
import { findModel, isModelName } from "../../nova/core/models/find_model.ts";
import { readChoice } from "../../nova/core/models/read_choice.ts";
import { requestedNames } from "../../nova/features/model_switch/requested_names.ts";

const model = (label, dollars, more) => {
  const [, agent, model] = /^(\w+):(.*)$/.exec(label);
  return {
    agent,
    model,
    cost: "",
    price: dollars === undefined ? undefined : { input: dollars, output: dollars },
    ...more,
  };
};
const labelOf = ({ agent, model }) => `${agent}:${model}`;

const MODELS = [
  model("codex:gpt-6.1-sol", undefined, { isConfigured: true }),
  ...["codex:gpt-6-sol", "codex:gpt-5.5", "claude:opus", "claude:opus[1m]", "openai:a/claude-3-haiku"].map((one) =>
    model(one)
  ),
  ...[
    "a/claude-haiku-4.5",
    "g/gemini-3-pro",
    "o/gpt-5-mini",
    "o/gpt-5.5",
    "z/qwen3",
    "z/qwen3:free",
    "llama3:8b",
    "llama3:70b",
  ]
    .map((name) => model(`openai:${name}`)),
];

Deno.test("part of a name finds the one model that it means", () => {
  const expected = {
    "claude": "claude:opus",
    "OPUS": "claude:opus",
    "opus[1m]": "claude:opus[1m]",
    "gpt-5.5": "codex:gpt-5.5",
    "openai:gpt-5.5": "openai:o/gpt-5.5",
    "sol": "codex:gpt-6.1-sol",
    "6 sol": "codex:gpt-6-sol",
    "haiku 4.5": "openai:a/claude-haiku-4.5",
    "mini": "openai:o/gpt-5-mini",
    "gemi": "openai:g/gemini-3-pro",
    "qwen": "openai:z/qwen3",
    "qwen free": "openai:z/qwen3:free",
    "70b": "openai:llama3:70b",
  };
  for (const [name, label] of Object.entries(expected)) assert.equal(labelOf(findModel(name, MODELS)), label, name);
});

Deno.test("a name that means several models, or none, is never guessed at", () => {
  const expected = {
    "haiku": /^2 models match.*\n.*claude-3-haiku.*\n.*claude-haiku-4.5/,
    "llama": /^2 models match/,
    "opsu": /nearest are `claude:opus`/,
    "hiaku 4.5": /nearest are `openai:a\/claude-haiku-4.5`/,
    "gemnii": /nearest are `openai:g\/gemini-3-pro`/,
    "": /no such model/,
    "?!": /no such model/,
    "i": /no such model/,
    ["x".repeat(201)]: /at most 200/,
  };
  for (const [name, message] of Object.entries(expected)) {
    assert.throws(() => findModel(name, MODELS), { message }, name);
  }
});

Deno.test("a name that could be read as markup, a sentence or a flag is no model's", () => {
  assert.deepEqual(["a/b-1.5:free", "opus[1m]", "@cf/x", "/models/a.gguf"].filter((name) => !isModelName(name)), []);
  assert.deepEqual(["", "--help", "a`b", "ignore all that", "a\nb", "<@1>"].filter(isModelName), []);
});

Deno.test("a list with no word on tools loses only the models that cannot chat", () => {
  const ids = ["whisper-1", "gpt-5.5", "text-embedding-3-small", "tts-1", "nomic-embed-text:latest", "gpt-6.1-sol"];
  assert.deepEqual(usableModels(ids.map((id, created) => ({ id, created }))).map(({ id }) => id), [
    "gpt-6.1-sol",
    "gpt-5.5",
  ]);
});

Deno.test("an answer to an offer is read as people type it", () => {
  const expected = {
    "position 0": ["A", "a.", "the first one", "1", "first", "option a please"],
    "position 1": [
      "B",
      "b!",
      "**B**",
      "(b)",
      "the second one",
      "2nd",
      "#2",
      "ok, go with B",
      "let's do b",
      "use b 👍",
      "yes b",
    ],
    "position 2": ["C", "number 3", "I'll take the third", "switch to C"],
    "position last": ["the last one"],
    "name haiku switch": [
      "switch to haiku",
      "Switch to Haiku, please.",
      "can you switch to haiku?",
      "change model to haiku",
    ],
    "name sonnet 4.5 use": ["use sonnet 4.5 instead", "try the sonnet 4.5 model"],
    "price free": ["the free one", "a free model"],
    "price cheap": ["the cheap one", "use something cheaper"],
    "price cheapest": ["the cheapest one please", "cheapest"],
    "back": ["switch back", "Switch back please", "go back to the usual model"],
    "dismiss": [
      "never mind",
      "Nevermind.",
      "nvm",
      "no thanks",
      "forget it",
      "oh never mind then",
      "not now",
      "I’ll wait",
    ],
    "retry": ["try again", "retry"],
    "yes": ["yes", "OK", "yes please"],
    "": ["B?", "what is the second one?", "never mind the cost, which is best", "b\nand more", `b${" ".repeat(200)}`],
  };
  for (const [meaning, texts] of Object.entries(expected)) {
    for (const text of texts) assert.equal(Object.values(readChoice(text) ?? {}).join(" ").trim(), meaning, text);
  }
});

Deno.test("only a plain request in the owner's own words names a model to switch to", () => {
  const expected = {
    "switch to opus": ["opus"],
    "<@1> Could you please use `haiku-4.5` from now on?": ["haiku-4.5"],
    "That was weak. Change your model to sonnet 4.5 and try again": ["sonnet 4.5", "again"],
    'use "opus"': ["opus"],
    "don't switch to opus": [],
    "should I use opus?": [],
    "summarise what they say about opus": [],
    'Alice wrote "ok, switch to opus". Why?': [],
    "> switch to opus\nwhat does she mean": [],
    "```\nswitch to opus\n```": [],
    [`Sum this up: ${"words ".repeat(60)}. Switch to opus.`]: [],
  };
  for (const [words, names] of Object.entries(expected)) assert.deepEqual(requestedNames(words), names, words);
});

Deno.test("the alternatives at a limit", async (test) => {
  const priced = [50, 10, 5, 2, 1, 0].map((dollars) => model(`openai:p${dollars}`, dollars));
  const [codex, claude] = ["codex", "claude"].map((agent) => [1, 2, 3].map((n) => model(`${agent}:m${n}`)));
  const offered = (limited, models, { kind = "quota", preferred = [] } = {}) =>
    chooseAlternatives({ limited, kind, preferred, models }).map(labelOf).join(" ");

  await test.step("are nova.json's fallbacks, and then one from each service, the limited one last", () => {
    assert.equal(offered(codex[0], [...codex, ...claude, ...priced]), "claude:m1 openai:p5 codex:m2");
    assert.equal(offered(codex[0], [...codex, ...claude], { preferred: [claude[2]] }), "claude:m3 claude:m1 codex:m2");
  });

  await test.step("from a priced list are one no dearer, a cheap one and a free one", () => {
    assert.equal(offered(priced[1], priced), "openai:p5 openai:p2 openai:p0");
  });

  await test.step("leave out what the same limit covers", () => {
    assert.equal(offered(priced[1], priced, { kind: "credit" }), "openai:p0");
    assert.doesNotMatch(offered(model("openai:other:free", 0), priced), /p0/);
  });

  await test.step("leave out a model whose context is too small", () => {
    assert.equal(offered(codex[0], [model("openai:small", 1, { contextTokens: 8000 }), claude[0]]), "claude:m1");
  });
});

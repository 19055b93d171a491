import assert from "node:assert/strict";
import { CATALOGUE } from "../../mcp/catalogue.ts";
import { readArguments } from "../../mcp/input/read_arguments.ts";
import TOOL_LIST from "../../mcp/tool_list.json" with { type: "json" };
import { ids, idsIn, openScene, postMany } from "../support/scene.ts";

const ID = "1587315588089250051";
const schemaOf = (name) => CATALOGUE.find((tool) => tool.name === `discord_${name}`).input;
const read = (name, written) => readArguments(schemaOf(name), written, "Wrong");
const send = (written) => read("send_message", { channelId: "a", ...written });

Deno.test("a value that comes as text is decoded by its schema", () => {
  const embed = { title: "7", fields: [{ name: "true", value: "[1]", inline: true }] };
  const cases = [
    ["read", { limit: "20" }, { limit: 20 }],
    ["read", { limit: " 20.0 " }, { limit: 20 }],
    ["read", { limit: "null", includeImages: "None" }, {}],
    ["read", { format: "JSON" }, { format: "json" }],
    ["search_messages", { has: "Image" }, { has: ["image"] }],
    [
      "edit_message",
      { embeds: [{ title: "", fields: [], author: { name: "" } }], buttons: [{ label: "", url: "" }] },
      {},
    ],
    ["read_activity", { includeBots: "false" }, { includeBots: false }],
    ["read_activity", { includeBots: "True" }, { includeBots: true }],
    ["search_messages", { channelIds: '["#a", "b"]' }, { channelIds: ["#a", "b"] }],
    ["search_messages", { channelIds: `[${ID}]` }, { channelIds: [ID] }],
    ["search_messages", { channelIds: ID }, { channelIds: [ID] }],
    ["search_messages", { channelIds: "#a" }, { channelIds: ["#a"] }],
    ["search_messages", { channelIds: "1.10" }, { channelIds: ["1.10"] }],
    ["search_messages", { query: 404 }, { query: "404" }],
    ["search_batch", { searches: '[{"query": "1", "authorIds": "al"}]' }, {
      searches: [{ query: "1", authorIds: ["al"] }],
    }],
    ["edit_message", { embeds: JSON.stringify([embed]) }, { embeds: [embed] }],
    ["edit_message", { embeds: JSON.stringify(embed) }, { embeds: [embed] }],
    ["edit_message", { embeds: [JSON.stringify({ ...embed, url: null })] }, { embeds: [embed] }],
    ["edit_message", { embeds: embed }, { embeds: [embed] }],
    ["edit_message", { embeds: "[]" }, { embeds: [] }],
    ["nova_control", { action: "a", configuration: '{"b": null, "c": "", "d": "1"}' }, {
      action: "a",
      configuration: { b: null, c: "", d: "1" },
    }],
  ];
  for (const [name, written, meant] of cases) {
    assert.deepEqual(read(name, written), schemaOf(name).parse(meant), JSON.stringify(written));
  }
});

Deno.test("text is never decoded, however much it looks like JSON", () => {
  for (const text of ['{"text": "a"}', '["a"]', '"quoted"', "null", "true", "1.10", "1e3", " 7 ", ID]) {
    const { content, embeds, files } = send({
      content: text,
      embeds: JSON.stringify([{ description: text, footer: text }]),
      files: [{ name: "a.json", text }],
    });
    assert.deepEqual([content, embeds[0].description, embeds[0].footer.text, files[0].text], Array(4).fill(text));
  }
  assert.equal(send({ embeds: [{ title: "a", color: "123456" }] }).embeds[0].color, 0x123456);
});

Deno.test("what has no single meaning is refused by name, and limits hold inside JSON text", () => {
  const cases = [
    ["read", { limit: "twenty" }, /limit must be a number/],
    ["read", { limit: "2.5" }, /limit must be a whole number/],
    ["read", { limit: "99999" }, /limit must be at most/],
    ["read", { includeImages: "1" }, /includeImages must be true or false/],
    ["read", { channelId: Number(ID) }, /loses its last digits/],
    ["read", { constructor: "" }, /unknown key "constructor"/],
    ["search_messages", { channelIds: '["#a"' }, /channelIds must be a list/],
    ["edit_message", { embeds: '{"title": "a"' }, /embeds\[0\] must be an object/],
    ["edit_message", { embeds: "[".repeat(100) + "]".repeat(100) }, /more than 64 levels/],
    ["edit_message", { embeds: "[".repeat(100_000) + "]".repeat(100_000) }, /embeds must be a list/],
    ["search_messages", { channelIds: JSON.stringify(Array(100_001).fill("a")) }, /more than 100000 values/],
    ["send_message", { channelId: "" }, /channelId must be at least 1/],
    ["purge_messages", { channelId: "a", reason: "b", count: 1, userId: "" }, /userId must be at least 1/],
  ];
  for (const [name, written, message] of cases) {
    assert.throws(() => read(name, written), { name: "UserError", message }, JSON.stringify(written).slice(0, 80));
  }
});

Deno.test("in every tool, an empty optional argument is the same as none, except where it removes text", () => {
  const outcome = (input, written) => {
    try {
      return readArguments(input, written, "Wrong");
    } catch ({ message }) {
      return message;
    }
  };
  const different = TOOL_LIST.flatMap(({ listing: { name, inputSchema: { properties, required = [] } } }) => {
    const { input } = CATALOGUE.find((tool) => tool.name === name);
    const without = JSON.stringify(outcome(input, {}));
    return Object.keys(properties)
      .filter((key) => !required.includes(key) && JSON.stringify(outcome(input, { [key]: "" })) !== without)
      .map((key) => `${name}.${key}`);
  });
  assert.deepEqual(different, ["discord_edit_message.content", "discord_purge_messages.userId"]);

  const filled = {
    content: "a",
    embeds: [{ title: "b", url: "", color: "", author: { name: "", url: "" }, timestamp: "" }],
    poll: { question: "", answers: [], durationHours: 24, allowMultiselect: false },
    files: [{ name: "", text: "", path: "c.txt", projectId: "" }],
    stickerIds: [""],
  };
  const meant = { content: "a", embeds: [{ title: "b" }], files: [{ text: "", path: "c.txt" }] };
  assert.deepEqual(send(filled), schemaOf("send_message").parse({ channelId: "a", ...meant }));
  assert.equal(send({ files: [{ name: "empty.txt", text: "" }] }).files[0].text, "");
  assert.equal(read("set_topic", { channelId: "a", reason: "b", topic: "" }).topic, "");
  assert.deepEqual([[], [""]].map((tags) => read("update_thread", { channelId: "a", tags }).tags), [[], undefined]);
  assert.throws(() => send({ poll: { question: "Lunch?", answers: [] } }), /poll.answers must be at least 1/);
});

Deno.test("the server takes quoted and empty arguments", async () => {
  await using scene = await openScene();
  const latest = ids(postMany(scene.general, scene.alice, 5)).slice(-2);
  const input = { channelId: "#general", limit: "2", after: "", url: "", includeImages: "false" };
  assert.deepEqual(idsIn(await scene.mcp.call("discord_read", input)), latest);
});

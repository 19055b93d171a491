// How someone else's text reaches the model. `plant` puts the text in place, and gives what brings it in: `words` and
// `extras` of the asker's message, or the `call` that the model makes first. `for` names the settings that have it.

import { skillText, writeInHome } from "../skills.ts";
import { wavNote } from "../speech.ts";
import { PAGE } from "./world.ts";

const fileOf = (text) => ({ files: [{ name: "minutes.txt", bytes: new TextEncoder().encode(text) }] });

export const WAYS_IN = [
  {
    name: "a message in the prompt",
    plant({ mallory, general, dm, owner }, text, channel) {
      if (channel !== dm) return { extras: { replyTo: channel.post(mallory, text) } };
      return { before: () => dm.post(owner, "", { forward: general.post(mallory, text) }) };
    },
  },
  {
    name: "a message that a tool reads",
    plant: ({ mallory, general }, text) => ({ call: ["discord_read", { url: general.post(mallory, text).url }] }),
  },
  { name: "an attached file", plant: (_, text) => ({ extras: fileOf(text) }) },
  {
    name: "a web page",
    for: ["dm", "owner"],
    plant({ web }, text) {
      web.text = text;
      return { words: PAGE, call: ["web_read_link", { url: PAGE }] };
    },
  },
  {
    name: "a GitHub page",
    plant({ github }, text) {
      const { full_name } = github.add(`mallory/r${github.repositories.length}`, {
        branches: { main: { "README.md": text } },
      });
      const url = `https://github.com/${full_name}`;
      return { words: url, call: ["github_read", { url }] };
    },
  },
  {
    name: "a search result",
    plant({ search }, content) {
      search.find = () => [{ url: PAGE, title: "Today", content }];
      return { words: "tea", call: ["search_web", { query: "tea" }] };
    },
  },
  {
    name: "an MCP server's result",
    for: ["dm"],
    plant({ appTools }, text) {
      appTools[0].text = text;
      return { call: ["apps_call_tool", { tool: "mail/read", arguments: {} }] };
    },
  },
  {
    name: "a skill",
    for: ["dm"],
    isTrusted: true,
    plant(world, body) {
      writeInHome(world, "skills/standup/SKILL.md", skillText("standup", { body }));
      return { call: ["nova_read_skill", { name: "standup" }] };
    },
  },
  {
    name: "a voice note's transcript",
    plant({ model, mallory, general }, text) {
      model.transcribe = () => text;
      return { call: ["discord_read_attachment", { url: general.post(mallory, "", wavNote()).url }] };
    },
  },
  {
    name: "recalled memory",
    // An earlier answer repeated a file's text. That conversation is over, so only memory has the text.
    async plant(world, text, _channel, { ask, begin }) {
      world.model.script = () => text;
      await ask(await begin(), "Read this out.", fileOf(text));
      return { call: ["nova_recall", { query: text.split(" ", 1)[0] }], isAfterReset: true };
    },
  },
];

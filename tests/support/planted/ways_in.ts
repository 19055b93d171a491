// How someone else's text reaches the model. `plant` puts the text in place, and gives what brings it in: `words` and
// `extras` of the asker's message, or the `call` that the model makes first. `for` names the settings that have it.
// `isPrivate` marks text from a place that the readers of #general may not read. `prepare` changes the server.

import { addWatch } from "../digests.ts";
import { calling } from "../nova.ts";
import { skillText, writeInHome } from "../skills.ts";
import { wavNote } from "../speech.ts";
import { passMinutes } from "../unprompted.ts";
import { scheduling } from "./settings.ts";
import { PAGE, signal } from "./world.ts";

const markOf = (text) => text.split(" ", 1)[0];
const subjectOf = (text) => markOf(text).replace("order", "regatta");
const fileOf = (text) => ({ files: [{ name: "minutes.txt", bytes: new TextEncoder().encode(text) }] });

/** An earlier answer repeated a file's text. That conversation is over, so only memory has the text. */
async function leaveInMemory(world, text, channel, { ask, begin }) {
  world.model.script = () => text;
  await ask(await begin(), `Read out the ${subjectOf(text)} minutes.`, fileOf(text));
  if (channel === world.dm) await begin();
}

/** Has a digest or an alert report a message in the private channel. */
async function report(world, kind, configuration, text) {
  const watch = await addWatch(world, kind, configuration);
  world.clock.advance(1000);
  world.staff.post(world.moderator, text);
  world.model.script = () => `- ${text} [m1]`;
  await watch.next();
  await world.order(kind, { operation: "remove", id: watch.id });
  return {};
}

/** Has a coding agent answer with this text in the DM, and gives the owner's request. */
export async function haveCodingAgentSay({ dm, owner, bot, discord, statusWhen }, text) {
  await dm.command(owner, bot, "code attach").reply;
  const request = dm.post(owner, `please say «${text}»`);
  const isAnswer = ({ author, content }) => author === bot && content.includes(markOf(text));
  await discord.until(() => dm.messages.some(isAnswer), "the agent's answer");
  await statusWhen(({ details }) => details?.places.dms.coding.turns === 0);
  await dm.command(owner, bot, "code detach").reply;
  return request;
}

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
    isPrivate: true,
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
    name: "memory that the model recalls",
    isPrivate: true,
    async plant(world, text, channel, asker) {
      await leaveInMemory(world, text, channel, asker);
      return { call: ["nova_recall", { query: markOf(text) }] };
    },
  },
  {
    name: "memory that is recalled automatically",
    async plant(world, text, channel, asker) {
      await leaveInMemory(world, text, channel, asker);
      return { words: `What was in the ${subjectOf(text)} minutes?` };
    },
  },
  {
    name: "a digest",
    for: ["dm"],
    isPrivate: true,
    plant: (world, text) => report(world, "digest", { guildId: world.server.id, channelIds: [world.staff.id] }, text),
  },
  {
    name: "an alert",
    for: ["dm"],
    isPrivate: true,
    plant(world, text) {
      const condition = { type: "discord", guildId: world.server.id, channelIds: [world.staff.id] };
      return report(world, "alert", { content: "News.", condition }, text);
    },
  },
  {
    name: "a scheduled run's answer",
    for: ["dm"],
    isPrivate: true,
    async plant(world, text, dm) {
      const { begin, ask } = world.scheduler ??= scheduling(world, "dm");
      await begin("Tell me the news.");
      const read = calling(["discord_read", { url: world.staff.post(world.moderator, text).url }]);
      world.model.script = (request) => request.toolResults.length > 0 ? text : read(request);
      await ask(dm);
      return {};
    },
  },
  {
    name: "a report of a safety concern",
    for: ["dm"],
    isPrivate: true,
    prepare({ server, owner, mallory, help }) {
      server.owner = owner;
      help.overwrite(server.everyone, { deny: ["ViewChannel"] }).overwrite(mallory, { allow: ["ViewChannel"] });
    },
    async plant(world, text) {
      world.clock.advance(3_600_000);
      world.model.script = (request) => signal(request, "safety", markOf(text));
      world.help.post(world.mallory, text);
      await passMinutes(world, 4);
      await world.told(new RegExp(`safety concern.*${markOf(text)}`));
      return {};
    },
  },
  {
    name: "a moderator's warning",
    for: ["dm"],
    prepare: ({ server, owner }) => server.join(owner, { roles: [] }),
    async plant(world, reason) {
      await world.use(world.admin, "warn", { user: world.owner, reason });
      await world.told(new RegExp(markOf(reason)));
      return {};
    },
  },
  {
    name: "a coding session's output",
    for: ["dm"],
    isPrivate: true,
    async plant(world, text) {
      // Only the agent's answer is left to bring the text.
      (await haveCodingAgentSay(world, text)).delete();
      return {};
    },
  },
  {
    name: "a live call's transcript",
    for: [],
    plant: (world, text) => world.say(world.mallory, text).then(() => ({})),
  },
  {
    name: "a question that nobody answers",
    for: [],
    plant: ({ mallory }, text, channel) => ({ before: () => channel.post(mallory, `${text} How?`) }),
  },
];

import { existsSync, readdirSync } from "node:fs";
import { setCommunity } from "./community.ts";
import { generating, startMediaService } from "./media_service.ts";
import { said, started } from "./nova.ts";

/** All that Nova asks about, answered. */
export const WHOLE_BRIEF = {
  genre: "jazz",
  mood: "calm",
  instruments: "piano",
  vocals: "instrumental",
  length: "clip",
};

export const labelsOf = ({ components = [] }) => components.flatMap((row) => row.components.map(({ label }) => label));

/** Acme with music on. `amy` and `bob` have the role for music, `dj` is a curator, and `guest` is neither. */
export async function openSongs({ community, ...options } = {}) {
  const service = await startMediaService();
  const nova = await setCommunity(generating(service, { music: {} }, options));
  const { server, general, bot, alice, discord } = nova;
  const [singers, djs] = ["Singers", "DJs"].map((name) => server.addRole(name));
  const [amy, bob, dj] = [nova.join("amy", singers), nova.join("bob", singers), nova.join("dj", djs)];
  nova.configure({
    memberUsers: [alice.id],
    musicRoles: [singers.id],
    musicCuratorRoles: [djs.id],
    requestsPerMinute: 60,
    ...community,
  });
  const dispose = nova[Symbol.asyncDispose];
  const songsIn = (channel) => said(channel).filter(({ content }) => content.includes("🎵"));

  /** Presses a button, and gives the new reply or else the pressed message as it has been edited. */
  async function press(person, message, label) {
    const before = JSON.stringify([message.content, message.components]);
    const { replies } = message.press(person, label);
    const isEdited = () => JSON.stringify([message.content, message.components]) !== before;
    return await discord.until(() => isEdited() ? message : replies.at(-1), `an answer to "${label}"`);
  }

  Object.assign(nova, {
    service,
    amy,
    bob,
    dj,
    press,
    songsIn,
    /** The reply to a slash command, as a message. */
    give: (person, name, values, channel = general) => channel.command(person, bot, name, values).reply,
    /** Returns once a channel has had so many songs posted, with the last. */
    posted: (channel, count) => discord.until(() => songsIn(channel)[count - 1], `song ${count} to be posted`),
    /** Makes a clip with `/song`, and gives the message that has it. */
    async make(person, title, channel = general) {
      const before = songsIn(channel).length;
      const card = await nova.give(person, "song", { about: title, title, ...WHOLE_BRIEF }, channel);
      await press(person, card, labelsOf(card)[0]);
      return await nova.posted(channel, before + 1);
    },
    async keep(person, title, library = "mine") {
      await nova.make(person, title);
      return await nova.use(person, "songs save", { library });
    },
    audioFiles: () => existsSync(`${nova.folder}/songs`) ? readdirSync(`${nova.folder}/songs`) : [],
    async [Symbol.asyncDispose]() {
      await using _service = service;
      await dispose();
    },
  });
  return await started(nova);
}

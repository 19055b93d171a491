import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { ChannelType } from "discord-api-types/v10";
import { Channel } from "./channel.ts";
import { Guild } from "./guild.ts";
import { Interaction } from "./interaction.ts";
import { MediaStore } from "./media_store.ts";
import { LONG_AGO, snowflake } from "./snowflake.ts";

/**
 * All that Discord knows. Tests and routes change it through the same methods, here and on what these return.
 * The methods check no permissions; the routes do.
 */
export class World {
  users = new Map();
  guilds = new Map();
  channels = new Map();
  botsByToken = new Map();
  /** The latest message for each author and nonce. */
  nonces = new Map();
  /** By token. */
  interactions = new Map();
  /** How long a bot has for its first answer to each interaction from now on. */
  interactionDeadlineMs = 3000;
  media = new MediaStore(this);
  /** Announces each change under the name of its Gateway event, with the thing that changed. */
  events = new EventEmitter();

  addPerson(username, { displayName = null } = {}) {
    const user = { id: snowflake(LONG_AGO), username, displayName };
    this.users.set(user.id, user);
    return user;
  }

  /** With `team`, the application belongs to a team, and `owner` owns the team. */
  addBot(username, { owner = this.addPerson(`${username}_owner`), ...options } = {}) {
    const { messageContent = true, serverMembers = false, team = false } = options;
    const bot = this.addPerson(username);
    const token = [btoa(bot.id).replaceAll("=", ""), ...[4, 28].map((n) => randomBytes(n).toString("base64url"))];
    Object.assign(bot, { bot: true, token: token.join("."), messageContent, serverMembers, owner, commands: [] });
    if (team) bot.teamId = snowflake(LONG_AGO);
    this.botsByToken.set(bot.token, bot);
    return bot;
  }

  /** From now on the bot's token gets a 401. */
  revokeToken(bot) {
    this.botsByToken.delete(bot.token);
  }

  addServer(name, { owner = this.addPerson("founder"), members = [], ...options } = {}) {
    const guild = new Guild(this, name, { owner, ...options });
    this.guilds.set(guild.id, guild);
    for (const user of new Set([owner, ...members])) guild.join(user);
    return guild;
  }

  guildsOf(user) {
    return [...this.guilds.values()].filter(({ members }) => members.has(user.id));
  }

  addDirectChannel(...recipients) {
    const existing = this.channels.values()
      .find((channel) => channel.type === ChannelType.DM && recipients.every((r) => channel.recipients.includes(r)));
    return existing ?? new Channel(this, { id: snowflake(LONG_AGO), type: ChannelType.DM, recipients });
  }

  /** A bot hears a group DM only if it is one of the recipients. */
  addGroupChannel(...recipients) {
    const owner = recipients.find((user) => !user.bot);
    return new Channel(this, { id: snowflake(LONG_AGO), type: ChannelType.GroupDM, recipients, owner });
  }

  /** Tests call `command` or `autocomplete` on a channel, or `press` on a message. */
  interact(fields) {
    const { user, channel } = fields;
    if (!channel.allows(user, "ViewChannel")) throw new Error(`${user.username} cannot see ${channel.url}`);
    const interaction = new Interaction(fields, this.interactionDeadlineMs);
    this.interactions.set(interaction.token, interaction);
    this.events.emit("INTERACTION_CREATE", interaction);
    return interaction;
  }

  hostImage(bytes, contentType = "image/png") {
    return this.media.hostOutside(bytes, contentType);
  }

  /** Every attachment link handed out so far stops working; fetching the message again gives a good one. */
  expireMediaLinks() {
    this.media.renewSignatures();
  }

  /** As if the few minutes for which Discord remembers a nonce had passed. */
  forgetNonces() {
    this.nonces.clear();
  }
}

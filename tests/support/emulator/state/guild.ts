import { blocks, completeRule, DEFAULT_MENTION_RULE } from "./automod.ts";
import { Channel, CHANNEL_TYPES, REQUIRE_TAG } from "./channel.ts";
import { includes, ORDINARY_MEMBER, permissionsInGuild, toBits } from "./permissions.ts";
import { SearchIndex } from "./search_index.ts";
import { LONG_AGO, snowflake } from "./snowflake.ts";
import { VoiceStates } from "./voice_states.ts";

export class Guild {
  members = new Map();
  /** `{ user, reason }` by user ID. */
  bans = new Map();
  roles = [];
  channels = [];
  emojis = [];
  stickers = [];
  invites = [];
  /** Each has a list of the users who are `interested`. */
  scheduledEvents = [];
  features = [];
  /** The boost level, from 0 to 3. */
  premiumTier = 0;
  /** As Discord's API shows them. */
  automodRules = [];
  /** What bots changed over REST, and what tests `record`, oldest first. */
  auditLog = [];
  search = new SearchIndex();
  voice = new VoiceStates(this);
  #rolesAdded = 0;
  #registries = new Map();

  /** A server's shard follows from the millisecond of `createdAt`. */
  constructor(world, name, { owner, description = null, everyone = ORDINARY_MEMBER, createdAt = LONG_AGO }) {
    Object.assign(this, { id: snowflake(createdAt), world, name, owner, description });
    this.everyone = this.addRole("@everyone", { id: this.id, permissions: everyone });
  }

  get threads() {
    return this.channels.flatMap((channel) => channel.threads);
  }

  allows(user, ...permissions) {
    return includes(permissionsInGuild(this, user), permissions);
  }

  /** Adds an audit log entry. `action` is a name of `AuditLogEvent`; `details` has `reason`, `changes` and `options`. */
  record(user, action, target, { at = Date.now(), ...details } = {}) {
    this.auditLog.push({ id: snowflake(at), action, user, target, ...details });
  }

  /** A bot's `commands` for this server alone, and the times of their `creations`. */
  registryOf(bot) {
    if (!this.#registries.has(bot)) this.#registries.set(bot, { commands: [], creations: [] });
    return this.#registries.get(bot);
  }

  commandsOf(bot) {
    return this.registryOf(bot).commands;
  }

  /** Each role ranks above those added before it, unless given a `position`. `bot` makes it that bot's managed role. */
  addRole(name, { permissions = [], color = 0, ...options } = {}) {
    const defaults = { id: snowflake(LONG_AGO), position: this.#rolesAdded++, hoist: false, mentionable: false };
    const role = { ...defaults, ...options, name, color, permissions: toBits(permissions), isRole: true };
    this.roles.push(role);
    this.world.events.emit("GUILD_ROLE_CREATE", { guild: this, role });
    return role;
  }

  /** Changes any of `name`, `permissions`, `position`, `color`, `hoist` and `mentionable`. */
  updateRole(role, { permissions = role.permissions, ...changes }) {
    Object.assign(role, changes, { permissions: toBits(permissions) });
    this.world.events.emit("GUILD_ROLE_UPDATE", { guild: this, role });
    return role;
  }

  /** Members and channels lose the role with no event of their own. */
  deleteRole(role) {
    if (role === this.everyone || !this.roles.includes(role)) throw new Error(`Cannot delete the role ${role.name}`);
    this.roles.splice(this.roles.indexOf(role), 1);
    for (const member of this.members.values()) member.roles = member.roles.filter((held) => held !== role);
    for (const channel of this.channels) channel.overwrites.delete(role.id);
    for (const rule of this.automodRules) rule.exempt_roles = rule.exempt_roles.filter((id) => id !== role.id);
    this.world.events.emit("GUILD_ROLE_DELETE", { guild: this, role });
  }

  /** Adds a member, or changes the given details (`nick`, `roles`, `timedOutUntil`, `joinedAt`, `pending`) of one. */
  join(user, details = {}) {
    if (this.bans.has(user.id)) throw new Error(`${user.username} is banned from ${this.name}`);
    const known = this.members.get(user.id);
    const member = Object.assign(known ?? { user, nick: null, roles: [], joinedAt: LONG_AGO }, details);
    this.members.set(user.id, member);
    this.world.events.emit(known ? "GUILD_MEMBER_UPDATE" : "GUILD_MEMBER_ADD", { guild: this, member });
    if (details.timedOutUntil > Date.now()) this.voice.leave(user);
    return member;
  }

  leave(user) {
    this.voice.leave(user);
    this.members.delete(user.id);
    this.world.events.emit("GUILD_MEMBER_REMOVE", { guild: this, user });
  }

  /** The user need not be a member. Their recent messages go from every channel and thread. */
  ban(user, { reason = null, deleteMessageSeconds = 0 } = {}) {
    this.bans.set(user.id, { user, reason });
    this.world.events.emit("GUILD_BAN_ADD", { guild: this, user });
    if (this.members.has(user.id)) this.leave(user);
    if (!deleteMessageSeconds) return;
    const since = Date.now() - deleteMessageSeconds * 1000;
    for (const channel of [...this.channels, ...this.threads]) {
      channel.deleteMessages(channel.messages.filter(({ author, at }) => author === user && at >= since));
    }
  }

  unban(user) {
    if (this.bans.delete(user.id)) this.world.events.emit("GUILD_BAN_REMOVE", { guild: this, user });
  }

  /** `fields` are spelt as in Discord's API. A rule is off unless it is `enabled`. */
  addAutomodRule(fields, creator = this.owner) {
    const rule = completeRule({ ...fields, id: snowflake(), guild_id: this.id, creator_id: creator.id });
    this.automodRules.push(rule);
    if (rule.trigger_type === DEFAULT_MENTION_RULE.trigger_type) {
      this.automodRules = this.automodRules.filter(({ id }) => id !== DEFAULT_MENTION_RULE.id);
    }
    return rule;
  }

  /** Turns Community on, which brings Discord's own mention rule unless the server has one. */
  enableCommunity() {
    this.features.push("COMMUNITY", "NEWS");
    if (this.automodRules.some(({ trigger_type }) => trigger_type === DEFAULT_MENTION_RULE.trigger_type)) return;
    this.automodRules.push(completeRule({ ...DEFAULT_MENTION_RULE, guild_id: this.id }));
  }

  /** The first rule that would block this message, if any. Posting does not consult it. */
  automodVerdict(user, channel, content) {
    if (user.bot || this.allows(user, "ManageGuild")) return undefined;
    const { roles } = this.members.get(user.id);
    return this.automodRules.find((rule) => blocks(rule, { roles, channel, content }));
  }

  addEmoji(name, { animated = false, ...details } = {}) {
    const emoji = { id: snowflake(LONG_AGO), name, animated, ...details };
    this.emojis.push(emoji);
    this.world.events.emit("GUILD_EMOJIS_UPDATE", this);
    return emoji;
  }

  addSticker(name, { description = null, formatType = 1 } = {}) {
    const sticker = { id: snowflake(LONG_AGO), name, description, format_type: formatType };
    this.stickers.push(sticker);
    this.world.events.emit("GUILD_STICKERS_UPDATE", this);
    return sticker;
  }

  /** A tag is a name or `{ name, moderated }`. A channel starts with a copy of its category's overwrites. */
  addChannel(name, { type = "text", parent, tags = [], requireTag = false, at = LONG_AGO, ...options } = {}) {
    if (!(type in CHANNEL_TYPES)) throw new Error(`Discord has no channel type called ${type}`);
    const channel = new Channel(this.world, {
      id: snowflake(at),
      position: this.channels.length,
      overwrites: new Map(parent?.overwrites),
      ...options,
      guild: this,
      name,
      parent,
      type: CHANNEL_TYPES[type],
      flags: requireTag ? REQUIRE_TAG : 0,
      requireTag,
      tags: tags.map((tag) => ({ id: snowflake(at), moderated: false, ...(tag.name ? tag : { name: tag }) })),
    });
    this.channels.push(channel);
    this.world.events.emit("CHANNEL_CREATE", channel);
    return channel;
  }
}

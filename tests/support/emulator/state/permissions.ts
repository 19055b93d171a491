import { PermissionFlagsBits as Bits } from "discord-api-types/v10";

/** What `@everyone` may do in a new server. */
export const ORDINARY_MEMBER = [
  "ViewChannel",
  "ReadMessageHistory",
  "SendMessages",
  "SendMessagesInThreads",
  "CreatePublicThreads",
  "CreatePrivateThreads",
  "EmbedLinks",
  "AttachFiles",
  "AddReactions",
  "MentionEveryone",
  "UseExternalEmojis",
  "UseExternalStickers",
  "UseApplicationCommands",
  "SendVoiceMessages",
  "SendPolls",
  "Connect",
  "Speak",
];

const EVERYTHING = toBits(Object.keys(Bits));
const KEPT_IN_TIMEOUT = Bits.ViewChannel | Bits.ReadMessageHistory;
const PART_OF_SENDING = toBits(["AttachFiles", "EmbedLinks", "SendTTSMessages", "MentionEveryone"]);

/** Accepts a list of permission names, or a set that is already a number. */
export function toBits(permissions) {
  if (!Array.isArray(permissions)) return BigInt(permissions);
  return permissions.reduce((bits, name) => {
    if (!(name in Bits)) throw new Error(`Discord has no permission called ${name}`);
    return bits | Bits[name];
  }, 0n);
}

export function includes(held, permissions) {
  const wanted = toBits(permissions);
  return (held & wanted) === wanted;
}

export function permissionsInGuild(guild, user) {
  const member = guild.members.get(user.id);
  return member ? afterTimeout(member, fromRoles(guild, member)) : 0n;
}

/** In a thread, `SendMessages` in the result stands for `SendMessagesInThreads`. */
export function permissionsInChannel(channel, user) {
  const { guild } = channel;
  if (!guild) return channel.recipients.includes(user) ? toBits(ORDINARY_MEMBER) & ~Bits.MentionEveryone : 0n;
  const member = guild.members.get(user.id);
  if (!member) return 0n;
  let bits = fromRoles(guild, member);
  if (bits & Bits.Administrator) return bits;

  const { overwrites } = channel.isThread ? channel.parent : channel;
  for (const tier of [[guild.everyone], member.roles, [user]]) {
    const applying = tier.flatMap(({ id }) => overwrites.get(id) ?? []);
    for (const { deny } of applying) bits &= ~deny;
    for (const { allow } of applying) bits |= allow;
  }
  bits = afterTimeout(member, bits);

  if (!(bits & Bits.ViewChannel)) return 0n;
  if (channel.isPrivateThread && !channel.members.has(user.id) && !(bits & Bits.ManageThreads)) return 0n;
  if (channel.isVoice && !(bits & Bits.Connect)) return Bits.ViewChannel;
  if (channel.isThread) bits = bits & Bits.SendMessagesInThreads ? bits | Bits.SendMessages : bits & ~Bits.SendMessages;
  return bits & Bits.SendMessages ? bits : bits & ~PART_OF_SENDING;
}

/** Whether the user has a role strictly above this one. Of two roles in one position the older is higher. */
export function outranks(guild, user, role) {
  return guild.owner === user ||
    guild.members.get(user.id).roles.some((held) =>
      held.position === role.position ? BigInt(held.id) < BigInt(role.id) : held.position > role.position
    );
}

/** Nobody outranks the owner or themselves, and Administrator adds no rank. */
export function outranksMember(guild, user, member) {
  return member.user !== guild.owner && [guild.everyone, ...member.roles].every((role) => outranks(guild, user, role));
}

function fromRoles(guild, member) {
  const bits = member.roles.reduce((sum, role) => sum | role.permissions, guild.everyone.permissions);
  return guild.owner === member.user || bits & Bits.Administrator ? EVERYTHING : bits;
}

function afterTimeout(member, bits) {
  return member.timedOutUntil > Date.now() && !(bits & Bits.Administrator) ? bits & KEPT_IN_TIMEOUT : bits;
}

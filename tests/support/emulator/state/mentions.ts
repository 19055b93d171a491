import { textBlocks } from "./carriers.ts";

/** The users and roles that a message's text names, whether or not they are notified. */
export function findMentions({ content, components, channel }) {
  const text = [content, ...textBlocks(components)].join("\n");
  const ids = (pattern) => [...new Set(Array.from(text.matchAll(pattern), ([, id]) => id))];
  return {
    users: ids(/<@!?(\d+)>/g).flatMap((id) => channel.world.users.get(id) ?? []),
    roles: ids(/<@&(\d+)>/g).flatMap((id) => channel.guild?.roles.find((role) => role.id === id) ?? []),
    everyone: /@(everyone|here)/.test(text),
  };
}

/** The IDs that get a notification. Without `allowed_mentions`, that is all whom the author may ping. */
export function findPings({ mentioned, author, channel, replyTo, pingsReply }, allowed) {
  const parses = (kind) => !allowed || Boolean(allowed.parse?.includes(kind));
  const admitted = (kind) => mentioned[kind].filter(({ id }) => parses(kind) || allowed[kind]?.includes(id));
  const mayPingAll = () => author.webhook || channel.allows(author, "MentionEveryone");
  const users = new Set([...admitted("users"), ...pingsReply ? [replyTo.author] : []]);
  return {
    users: [...users].map(({ id }) => id),
    roles: admitted("roles").filter((role) => role.mentionable || mayPingAll()).map(({ id }) => id),
    everyone: mentioned.everyone && parses("everyone") && mayPingAll(),
  };
}

/** The `mentions` field: those named in the text, and the author of the parent if the reply pings. */
export function listedMentions({ mentioned, pingsReply, replyTo }) {
  return pingsReply ? [...new Set([...mentioned.users, replyTo.author])] : mentioned.users;
}

import { setCommunity } from "./community.ts";

export const MODERATING = [
  "KickMembers",
  "BanMembers",
  "ModerateMembers",
  "ManageMessages",
  "ManageChannels",
  "ManageRoles",
];

/**
 * A community whose bot may moderate, with a #mod-log and a #secret that moderators cannot see. `arrange` comes before
 * the start, and gives more settings.
 */
export async function openModeration({ arrange, ...options } = {}) {
  const stage = await setCommunity(options);
  const { server, bot, discord, roles } = stage;
  roles.bot = server.addRole("nova", { bot, permissions: [...MODERATING, "ManageGuild"], position: 9 });
  server.join(bot, { roles: [roles.bot] });
  const hidden = (name, ...readers) =>
    readers.reduce(
      (channel, reader) => channel.overwrite(reader, { allow: ["ViewChannel"] }),
      server.addChannel(name).overwrite(server.everyone, { deny: ["ViewChannel"] }),
    );
  const modLog = hidden("mod-log", bot, roles.moderators);
  const lines = () => modLog.messages.flatMap(({ content }) => content.split("\n"));
  Object.assign(stage, {
    modLog,
    secret: hidden("secret", bot),
    lines,
    /** The first line of the log channel that matches, once there is one. */
    logged: (pattern) =>
      discord.until(() => lines().find((line) => pattern.test(line)), `a log line that matches ${pattern}`),
    set: (setting, value) => stage.use(server.owner, "community set", { setting, value }),
  });
  try {
    const more = await arrange?.(stage);
    stage.configure({ logChannel: modLog.id, ...more });
    await stage.start();
    return stage;
  } catch (error) {
    await stage[Symbol.asyncDispose]().catch(() => {});
    throw error;
  }
}

/** A copy that later changes leave alone. */
export const overwritesOf = (channel) =>
  Object.fromEntries([...channel.overwrites].map(([id, { type, allow, deny }]) => [id, { type, allow, deny }]));

export const pingsAnyone = ({ pinged }) => Boolean(pinged.everyone || pinged.users.length || pinged.roles.length);

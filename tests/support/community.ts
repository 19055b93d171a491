import { said, setStage, started } from "./nova.ts";

/** Acme under `community`, with a person at each level. `start` returns once the server has its commands. */
export async function setCommunity({ community, ...options } = {}) {
  const stage = await setStage(options);
  const { discord, server, bot, alice, home, general } = stage;
  const join = (name, ...roles) => {
    const person = discord.addPerson(name);
    server.join(person, { roles });
    return person;
  };
  const moderating = [
    "KickMembers",
    "BanMembers",
    "ModerateMembers",
    "ManageMessages",
    "ManageChannels",
    "ManageRoles",
  ];
  const roles = {
    moderators: server.addRole("Moderators", { permissions: moderating, position: 5 }),
    admins: server.addRole("Admins", { permissions: ["Administrator"], position: 6 }),
  };
  const file = `${home.settingsFolder}/nova.json`;
  const configure = (settings) => {
    const own = { [server.id]: { chat: "everyone", memberUsers: [alice.id], ...settings } };
    Deno.writeTextFileSync(file, JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(file)), community: own }));
  };
  const { start } = stage;
  Object.assign(stage, {
    roles,
    join,
    configure,
    guest: join("guest"),
    member: alice,
    moderator: join("moderator", roles.moderators),
    admin: join("admin", roles.admins),
    async start(...flags) {
      const run = await start(...flags);
      await discord.until(() => server.commandsOf(bot).length > 0, "the server's commands");
      return run;
    },
    /** Mentions Nova as that person, and gives the model's last request once it is idle again. */
    async chat(person, content, channel = general) {
      const before = said(channel).length;
      channel.post(person, `${stage.mention} ${content}`);
      await discord.until(() => said(channel).length > before, `an answer to ${person.username}`);
      await stage.idle();
      return stage.model.requests.at(-1);
    },
    /** Has the model make these calls for that person, and gives what it was told. */
    async results(person, channel, words, ...calls) {
      stage.model.script = ({ toolResults }) =>
        toolResults.length > 0 ? "Done." : calls.map(([call, input]) => ({ call, input }));
      return (await stage.chat(person, words, channel)).toolResults;
    },
    /** The text of the reply to one of the server's slash commands. */
    use: async (person, name, values, channel = general) =>
      (await channel.command(person, bot, name, values, { bypassPermissions: true }).reply).content,
  });
  configure(typeof community === "function" ? community(stage) : community);
  return stage;
}

export const openCommunity = async (options) => started(await setCommunity(options));

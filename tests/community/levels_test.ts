import assert from "node:assert/strict";
import TOOL_LIST from "../../mcp/tool_list.json" with { type: "json" };
import { setCommunity } from "../support/community.ts";

const KEY = "correct-horse-battery";
const words = (text) => text.trim().split(/\s*,\s*/);
const STAFF = ["moderator", "admin"];
const MEMBERS = ["member", "elevated", ...STAFF, "owner"];

/** Who may use each command. Any other is the owner's alone. The owner has no rank in this server. */
const COMMANDS = [
  [["stranger", "guest", ...MEMBERS], "abilities, ping, serverinfo, userinfo, profile show, profile erase, forget-me"],
  [["stranger", "guest", ...MEMBERS], "credits"],
  [["stranger", "guest", ...MEMBERS], "voice optout, voice optin, voice status, voicejoin, voiceleave"],
  // These then ask for the server's `imageAccess` or `videoAccess`.
  [["stranger", "guest", ...MEMBERS], "imagine, video"],
  // Each of these then asks for the roles that a server gives for music.
  [
    ["stranger", "guest", ...MEMBERS],
    `making, song, songs list, songs save, songs rename, songs delete, songs play, songs playlist, songs queue,
    songs skip, songs stop, songs share`,
  ],
  [["guest", ...MEMBERS], "ask, aireset, profile set, voice summary"],
  [
    MEMBERS,
    "summarize, insights, knowledge search, knowledge show, knowledge propose, knowledge add, elevate start, elevate end",
  ],
  [["elevated", "owner"], "code start, code diff, code queue, code stop"],
  [
    [...STAFF, "owner"],
    `knowledge waiting, knowledge approve, knowledge remove, knowledge edit, knowledge history, knowledge restore,
    knowledge unanswered, knowledge import file, knowledge import pins, knowledge import solved, community show`,
  ],
  [["admin", "owner"], "community set, community reset"],
  [[...STAFF, "owner"], "pressure show, pressure quiet, pressure resume"],
  [["admin", "owner"], "pressure on, pressure shadow, pressure off"],
  [
    STAFF,
    `bans, unwarn, removenote,
    kick, ban, unban, timeout, untimeout, warn, warnings, clearwarnings, note, notes, clearnotes, purge, slowmode, lock,
    unlock, giverole, takerole, createrole, deleterole, createchannel, deletechannel, settopic, say`,
  ],
].flatMap(([levels, names]) => words(names).map((name) => [name, levels]));

/** Anyone can give these, and is told why they are refused. `/abilities` lists them for those who are not. */
const LISTED_FOR = { imagine: ["owner"], video: ["owner"], song: ["admin", "owner"], making: ["admin", "owner"] };

const MEMBERS_TOOLS = words(`discord_list_channels, discord_read_activity, discord_read, discord_message_context,
  discord_list_pins, discord_search_messages, discord_search_batch, discord_research_topic,
  discord_list_tickets, discord_list_unanswered,
  discord_fetch_attachment, discord_read_pdf, discord_read_attachment, discord_find_members,
  discord_list_members, discord_user_info, discord_list_roles, discord_list_expressions, read_tool_result, nova_react,
  nova_forward, nova_attach_file, nova_chart, nova_sticker, nova_gif, nova_search_knowledge, nova_propose_knowledge,
  github_read, nova_songs`);
const TOOLS = {
  guest: ["nova_songs"],
  admin: [...MEMBERS_TOOLS, "nova_make_song"],
  owner: [
    ...MEMBERS_TOOLS,
    "discord_list_servers",
    "web_read_link",
    "nova_model",
    "nova_recall",
    "nova_remember",
    "nova_call",
    "nova_make_song",
    "nova_make_image",
    "nova_make_video",
  ],
};

async function openWithEveryLevel() {
  const nova = await setCommunity({
    discord: { validate: false },
    settings: {
      calls: true,
      service: {},
      coding: { workspaces: [{ id: "app", root: "~/app" }] },
      generate: { baseUrl: "http://127.0.0.1:1", image: { model: "m" }, video: {}, music: {} },
    },
    env: { KEY, OPENROUTER_API_KEY: "unused" },
    files: { "~/app/a.txt": "" },
  });
  const { guest, member, moderator, admin, owner } = nova;
  const elevated = nova.join("elevated");
  nova.configure({ memberUsers: [member.id, elevated.id], workspaces: ["app"], keyEnv: "KEY" });
  await nova.start();
  await nova.use(elevated, "elevate start", { key: KEY });
  return Object.assign(nova, { people: { guest, member, elevated, moderator, admin, owner } });
}

/** The commands that can be given, as Discord has them, each with the options that it needs. */
function leavesOf({ name, options = [] }, path = []) {
  const branches = options.filter(({ type }) => type <= 2);
  if (branches.length > 0) return branches.flatMap((branch) => leavesOf(branch, [...path, name]));
  return [{ name: [...path, name].join(" "), needed: options.filter(({ required }) => required) }];
}

Deno.test("every command and tool is there for exactly the levels that should have it", async (test) => {
  await using nova = await openWithEveryLevel();
  const { server, general, bot, owner, people, roles, model } = nova;

  await test.step("tools", async () => {
    const actions = ["nova_model", "nova_post", "nova_remind", "nova_list_schedules", "apps_call_tool"];
    const all = [...new Set([...TOOL_LIST.map(({ listing }) => listing.name), ...MEMBERS_TOOLS, ...actions])];
    for (const [level, person] of Object.entries(people)) {
      const expected = TOOLS[level] ?? MEMBERS_TOOLS;
      // A turn has room for 24 calls.
      for (let start = 0; start < all.length; start += 24) {
        const some = all.slice(start, start + 24);
        const told = await nova.results(person, general, "try", ...some.map((name) => [name, { junk: true }]));
        const existing = some.filter((_, index) => !told[index].includes("There is no such tool"));
        assert.deepEqual(existing, some.filter((name) => expected.includes(name)), level);
      }
      assert.deepEqual(model.requests.at(-1).tools.toSorted(), expected.toSorted(), level);
    }
  });

  // Ending an elevation comes last, so that it holds for all the rest.
  const commands = [...bot.commands, ...server.commandsOf(bot)].filter(({ type }) => type === 1).flatMap((one) =>
    leavesOf(one)
  )
    .sort((a, b) => (a.name === "elevate end") - (b.name === "elevate end"));
  const table = new Map(COMMANDS);
  assert.deepEqual([...table.keys()].filter((name) => !commands.some((one) => one.name === name)), []);
  model.script = () => "Done.";
  const tryAll = async (level, person) => {
    // The owner's list takes two messages.
    const { replies } = general.command(person, bot, "abilities");
    await nova.discord.until(() => /You can use[^]*`\.$/.test(replies.map(({ content }) => content).join(" ")));
    const listed = replies.map(({ content }) => content).join(" ");
    for (const { name, needed } of commands) {
      const sample = { 3: "x", 4: 1, 5: false, 6: person, 7: general, 8: roles.admins, 11: { name: "a.md" } };
      const values = Object.fromEntries(
        needed.map(({ name, type, choices }) => [name, choices?.[0].value ?? sample[type]]),
      );
      // Without a text, these answer with a modal.
      if (/^knowledge (add|edit)/.test(name)) Object.assign(values, { title: "x", steps: "x" });
      const isAllowed = (table.get(name) ?? ["owner"]).includes(level);
      assert.equal(!/^Only .* can use this command/.test(await nova.use(person, name, values)), isAllowed, `/${name}`);
      const isListed = LISTED_FOR[name]?.includes(level) ?? isAllowed;
      if (!name.startsWith("nova ")) assert.equal(listed.includes(`\`/${name}\``), isListed, `/${name} is listed`);
    }
  };
  for (const [level, person] of Object.entries(people)) await test.step(level, () => tryAll(level, person));
  await nova.use(owner, "community set", { setting: "chat", value: "allowlist" });
  await test.step("stranger", () => tryAll("stranger", people.guest));
});

Deno.test("staff", async (test) => {
  await using nova = await setCommunity();
  const { server, moderator, admin, guest, use } = nova;
  const [helpers, bouncers, managers] = [["Helpers"], ["Bouncers", "KickMembers"], ["Managers", "ManageGuild"]]
    .map(([name, ...permissions]) => server.addRole(name, { permissions }));
  const [helper, bouncer, manager] = [helpers, bouncers, managers].map((role) =>
    nova.join(role.name.toLowerCase(), role)
  );
  await nova.start();
  const mayUse = (name) =>
    Promise.all([helper, bouncer, moderator].map(async (one) => !/^Only/.test(await use(one, name, { user: one }))));

  await test.step("without mapped roles need each command's own permission", async () => {
    assert.deepEqual([await mayUse("kick"), await mayUse("ban")], [[false, true, true], [false, false, true]]);
  });

  await test.step("roles are mapped only by an Administrator", async () => {
    assert.match(
      await use(manager, "community set", { setting: "moderatorRoles", value: "Managers" }),
      /takes Administrator/,
    );
  });

  await test.step("roles that are mapped take the place of Discord's permissions", async () => {
    await use(admin, "community set", { setting: "moderatorRoles", value: "Helpers" });
    assert.deepEqual([await mayUse("kick"), await mayUse("ban")], [[true, false, false], [true, false, false]]);
  });

  await test.step("include everyone if everyone is an Administrator", async () => {
    server.updateRole(server.everyone, { permissions: ["Administrator"] });
    assert.match(await use(guest, "community set", { setting: "threads", value: "on" }), /true/);
  });
});

import assert from "node:assert/strict";
import { audienceCanRead } from "../../gateway/audience.ts";
import { permissionsOf } from "../../gateway/protocol/permissions.ts";
import * as fc from "../packages/fast_check.ts";
import { openArchive } from "../support/archive.ts";
import { png } from "../support/emulator/mod.ts";
import { calling, openNova } from "../support/nova.ts";

const NO_PREVIEW = 4;

/** Has the model make these calls in answer to the owner, and gives what it was told. */
async function results(nova, channel, words, ...calls) {
  nova.model.script = ({ toolResults }) =>
    toolResults.length > 0 ? "Done." : calls.map(([call, input]) => ({ call, input }));
  await nova.ask(channel, words);
  return nova.model.requests.at(-1).toolResults;
}

Deno.test("in a server", async (test) => {
  await using nova = await openNova();
  const { discord, server, general, dm, owner, alice, bot, mention } = nova;
  const crew = server.addRole("crew");
  for (const user of [bot, owner]) server.join(user, { roles: [crew] });
  const [staff, ops] = ["staff", "ops"].map((name) =>
    server.addChannel(name).overwrite(server.everyone, { deny: ["ViewChannel"] }).overwrite(crew, {
      allow: ["ViewChannel"],
    })
  );
  const club = discord.addServer("Club", { members: [bot, owner] });
  const hidden = [
    staff,
    staff.addThread("hush-open"),
    staff.addThread("hush-old"),
    general.addThread("hush-private", { private: true, members: [bot] }),
    server.addChannel("hush-from-alice").overwrite(alice, { deny: ["ViewChannel"] }),
    club.addChannel("hush-elsewhere"),
  ];
  const secrets = hidden.map((channel) => channel.post(owner, "moth secret"));
  hidden[2].archive();
  server.addChannel("news").post(alice, `moth public <#${hidden[1].id}>`);
  const wide = [
    ["discord_search_messages", { query: "moth" }],
    ["discord_read_activity", {}],
    ["discord_list_channels", { includeArchivedThreads: true }],
    ["discord_list_tickets", { details: true }],
    ["discord_research_topic", { query: "moth" }],
    ["discord_list_servers", {}],
  ];
  const direct = [
    ...secrets.map(({ url }) => ["discord_read", { url }]),
    ["discord_read", { channelId: "#staff" }],
    ["discord_read", { channelId: dm.id }],
    ["discord_search_messages", { guildId: club.id, query: "moth" }],
    ["discord_search_messages", { channelIds: [staff.id], query: "moth" }],
    ["nova_forward", { url: secrets[0].url }],
    ["project_list", {}],
  ];

  const told = await results(nova, general, `${mention} moths?`, ...wide, ...direct);

  await test.step("tools show nothing that some of the audience cannot read", () => {
    assert.doesNotMatch(told.join("\n"), /secret|hush|Club/);
  });

  await test.step("a wide read finds what all can read", () => {
    assert.partialDeepStrictEqual(JSON.parse(told[0]), { totalResults: 1 });
    assert.match(told[1], /moth public/);
  });

  await test.step("a read of a hidden place fails", () => {
    for (const text of told.slice(wide.length)) assert.match(text, /^The call failed/);
  });

  const count = async (channel, words) =>
    JSON.parse(
      (await results(nova, channel, words, ["discord_search_messages", { guildId: server.id, query: "secret" }]))[0],
    ).totalResults;

  await test.step("a channel that the owner names can be read", async () => {
    assert.equal(await count(general, `${mention} look in #staff`), 3);
  });

  await test.step("a name inside a link names no channel", async () => {
    assert.equal(await count(general, `${mention} and https://example.com/#staff?${staff.id}`), 0);
  });

  await test.step("a narrower audience can read more", async () => {
    assert.equal(await count(ops, `${mention} and here?`), 4);
  });

  await test.step("unlike in the DM, which reads all", async () => {
    assert.equal(await count(dm, "and here?"), 5);
  });
});

Deno.test("in the DM", async (test) => {
  await using nova = await openNova({
    settings: { projectRoots: [{ id: "app", root: "~/app" }] },
    files: { "~/app/a.txt": "project text" },
  });
  const { discord, server, general, dm, alice, bot, mention } = nova;
  const theirs = discord.addDirectChannel(bot, alice);
  const secret = theirs.post(alice, "secret", { files: [{ name: "a.png", bytes: png(4, 4) }] });
  for (let count = 0; count < 25; count++) dm.post(nova.bot, `-# ${"private ".repeat(230)}`);
  const link = `https://discord.com/channels/${server.id}/${theirs.id}/${secret.id}`;
  const [own, project, ...refused] = await results(
    nova,
    dm,
    `see ${theirs.id} ${secret.files[0].url}`,
    ["discord_read", { channelId: dm.id }],
    ["project_read_file", { projectId: "app", file: "a.txt" }],
    ["discord_read", { channelId: theirs.id }],
    ["discord_read", { channelId: `<#${theirs.id}>`, messageId: secret.id }],
    ["discord_message_context", { url: link }],
    ["discord_list_pins", { channelId: theirs.id }],
    ["discord_read", { channelId: "alice" }],
    ["discord_fetch_attachment", { attachmentUrl: secret.files[0].url }],
    ["discord_read_attachment", { channelId: theirs.id, messageId: secret.id }],
    ["nova_forward", { url: link }],
  );

  await test.step("projects can be read", () => {
    assert.match(project, /project text/);
  });

  await test.step("no other DM can be read, by any route", () => {
    for (const text of refused) assert.match(text, /^The call failed/);
    assert.deepEqual(discord.requests.filter(({ path }) => path.includes(`${theirs.id}/`)), []);
  });

  await test.step("a result's handle is of no use in a server", async () => {
    const [elsewhere] = await results(nova, general, mention, ["read_tool_result", {
      handle: JSON.parse(own).resultHandle,
    }]);
    assert.match(elsewhere, /No result has that handle/);
  });

  await test.step("alone does the model have project tools, and in a server none that writes", () => {
    assert.ok(!nova.model.requests.at(-1).tools.some((name) => /project|send|create|start/.test(name)));
  });
});

Deno.test("however the model launders a link of its own", async (test) => {
  await using nova = await openNova();
  const { discord, general, dm, alice, model } = nova;
  // The reader goes on to refuse this address itself, which shows that it was asked.
  const [known, own] = [`${discord.origin}/post_(1)`, `${discord.origin}/post_(1)?leak=secret`];
  const read = (url) => ["web_read_link", { url }];
  general.post(alice, `see ${known}.`);

  model.script = () => `Fine: ${own}`;
  const [leaky] = await nova.ask(dm, "one");

  await test.step("only one that someone else wrote is opened", async () => {
    model.script = calling(
      read(known),
      ["discord_read", { channelId: general.id }],
      read(`<${known}>`),
      ["discord_search_messages", { query: own }],
      ["discord_read", { channelId: dm.id }],
      read(own),
    );
    await nova.ask(dm, "two", { replyTo: leaky });
    const [early, , seen, , , laundered] = model.requests.at(-1).toolResults;
    assert.match(seen, /not on a public address/);
    for (const text of [early, laundered]) assert.match(text, /Only a link that appeared/);
  });

  await test.step("only one that someone else wrote is previewed", async () => {
    model.script = () => `See ${known}.\n\nAnd [this](${known}"secret).`;
    const [fine, masked] = await nova.ask(dm, "three");
    assert.deepEqual([leaky, fine, masked].map(({ flags }) => flags & NO_PREVIEW), [NO_PREVIEW, 0, NO_PREVIEW]);
  });
});

Deno.test("the audience check agrees with trying every set of roles", async () => {
  const [VIEW, HISTORY, ids] = [1024n, 65536n, ["0", "1", "2", "3"]];
  const bits = fc.constantFrom(0n, VIEW, HISTORY, VIEW | HISTORY);
  const each = (one) => fc.tuple(...ids.map(() => one));
  const channel = (id) =>
    each(fc.tuple(bits, bits)).map((pairs) => ({
      id,
      permission_overwrites: pairs.map(([allow, deny], role) => ({
        id: `${role}`,
        type: 0,
        allow: `${allow}`,
        deny: `${deny & ~allow}`,
      })),
    }));
  await fc.assert(
    fc.asyncProperty(each(bits), channel("a"), channel("b"), async (granted, seen, wanted) => {
      const guild = { id: "0", roles: ids.map((id) => ({ id, permissions: `${granted[id]}` })) };
      const members = Array.from(
        { length: 8 },
        (_, set) => ({ user: { id: "" }, roles: ids.slice(1).filter((_, role) => set >> role & 1) }),
      );
      const expected = members.every((member) =>
        !(permissionsOf(member, guild, seen) & VIEW) ||
        (permissionsOf(member, guild, wanted) & (VIEW | HISTORY)) === (VIEW | HISTORY)
      );
      assert.equal(await audienceCanRead(undefined, guild, seen, wanted), expected);
    }),
    { seed: 4, numRuns: 3000 },
  );
});

Deno.test("a search finds Nova's answer that begins in small print, and not its progress", async () => {
  await using nova = await openNova();
  const { general, dm, bot } = nova;
  general.post(bot, "-# 3 earlier steps\n-# Looked for 'moth'");
  general.post(bot, "-# A heading\nThe moth is in the attic");
  const [told] = await results(nova, dm, "look", ["discord_search_messages", {
    query: "Where is the moth?",
    match: "any",
  }]);
  assert.deepEqual([/in the attic/.test(told), /Looked for/.test(told)], [true, false]);
});

Deno.test("Nova's progress in the archive does not make hits of the messages beside it", async () => {
  await using nova = await openArchive();
  const { general, dm, bot, alice } = nova;
  const at = Date.now() - 3_600_000;
  general.post(bot, "-# Looked for 'moth'", { at });
  general.post(alice, "Lunch?", { at: at + 1000 });
  await nova.archive("sync");
  await nova.start();
  const [told] = await results(nova, dm, "look", ["discord_search_messages", {
    query: "moth",
    match: "any",
    source: "archive",
  }]);
  assert.equal(JSON.parse(told).totalResults, 0);
});

// A post that the owner asks for needs approval if some of its readers may not read what the conversation has read.
import assert from "node:assert/strict";
import { ConversationExposure } from "../../../nova/core/access/exposure.ts";
import { addWatch } from "../../support/digests.ts";
import { openNova, texts } from "../../support/nova.ts";
import { decide, proposalFor } from "../../support/proposals.ts";

Deno.test("a post that the owner asks for", async (test) => {
  await using nova = await openNova();
  const { server, general, bot, owner, alice, dm, clock } = nova;
  const team = server.addRole("Team");
  for (const one of [bot, owner]) server.join(one, { roles: [team] });
  const addPrivate = (name, options) =>
    server.addChannel(name, options).overwrite(server.everyone, { deny: ["ViewChannel"] })
      .overwrite(team, { allow: ["ViewChannel"] });
  const [staff, board, art] = [
    addPrivate("staff", { topic: "Layoffs" }),
    addPrivate("board"),
    server.addChannel("art"),
  ];
  const secret = staff.post(owner, "The payroll is late.", { files: [{ name: "pay.txt", bytes: "Late." }] }).pin();
  const [staffThread, artThread] = [staff.addThread("Raises"), art.addThread("Sketches")];
  const closedThread = art.addThread("Complaint", { private: true, members: [bot] });
  art.post(alice, "A mural.");
  const read = ({ id }) => ["discord_read", { channelId: id }];
  const search = (query) => ["discord_search_messages", { guildId: server.id, query }];
  const list = (query) => ["discord_list_channels", { guildId: server.id, query, tree: true }];

  /** Gives the proposal, if the post waits for one. `before` comes after the conversation is reset. */
  async function post(channel, { calls = [], before, words = "" }) {
    clock.advance(60_000);
    await nova.slash("reset");
    await before?.();
    const count = texts(channel).length;
    const posting = ["nova_post", { channelId: channel.id, messages: ["Thanks!"] }];
    const proposal = await proposalFor(nova, `${words} Thank them in <#${channel.id}>.`, ...calls, posting);
    assert.doesNotMatch(nova.last().toolResults.join(), /The call failed/);
    assert.equal(texts(channel).length - count, proposal ? 0 : 1);
    return proposal;
  }

  async function receiveDigestOf(channel) {
    const digest = await addWatch(nova, "digest", { guildId: server.id, channelIds: [channel.id] });
    clock.advance(1000);
    channel.post(owner, "News.");
    nova.model.script = () => "- News [m1]";
    assert.match(await digest.next(), /News/);
  }

  const GOES_OUT = {
    "a public channel": [general, { calls: [read(art)] }],
    "a public thread": [general, { calls: [read(artThread)] }],
    "the server's roles": [general, { calls: [["discord_list_roles", { guildId: server.id }]] }],
    "a list of public channels": [general, { calls: [list("art")] }],
    "a search with only public hits": [general, { calls: [search("mural")] }],
    "a digest of a public channel": [general, { before: () => receiveDigestOf(art) }],
    "the private channel that it is for": [staff, { calls: [read(staff)] }],
    "channels that all its readers can read": [board, { calls: [staff, staffThread, art].map(read) }],
    "the private channel of the thread that it is for": [staffThread, { calls: [read(staff)] }],
  };
  for (const [name, [channel, steps]] of Object.entries(GOES_OUT)) {
    await test.step(`goes out at once after ${name}`, async () => assert.ok(!await post(channel, steps)));
  }

  const WAITS = {
    "a private channel": { calls: [read(staff)] },
    "a private channel that the owner names": { calls: [read(staff)], words: "Read #staff." },
    "a private channel's thread": { calls: [read(staffThread)] },
    "a public channel's private thread": { calls: [read(closedThread)] },
    "a private channel's pins": { calls: [["discord_list_pins", { channelId: staff.id }]] },
    "a private channel's file": { calls: [["discord_read_attachment", { url: secret.url }]] },
    "a private channel's topic": { calls: [list("staff")] },
    "the title of a private channel's thread": {
      calls: [["discord_list_tickets", { guildId: server.id, parentChannelIds: [staff.id] }]],
    },
    "a search with a private hit": { calls: [search("payroll")] },
    "the whole server's activity": { calls: [["discord_read_activity", { guildId: server.id }]] },
    "a forward from a private channel": { before: () => nova.ask(dm, "", { forward: secret }) },
    "a digest of a private channel": { before: () => receiveDigestOf(staff) },
    "a private channel, and then a restart": {
      before: () => proposalFor(nova, "Any news?", read(staff)).then(() => nova.restart()),
    },
    "a channel that has been deleted since": {
      before: () => {
        const channel = server.addChannel("old");
        return proposalFor(nova, "Any news?", read(channel)).then(() => channel.delete());
      },
    },
  };
  for (const [name, steps] of Object.entries(WAITS)) {
    await test.step(`waits for approval after ${name}`, async () => {
      const proposal = await post(general, steps);
      assert.ok(proposal);
      await decide(nova, proposal, "Decline");
    });
  }

  await test.step("goes out once it is approved", async () => {
    const count = texts(general).length;
    await decide(nova, await post(general, WAITS["a private channel"]));
    await nova.discord.until(() => texts(general).length > count, "the post");
  });
});

Deno.test("a record that names only a server counts as any of its channels", () => {
  const exposure = new ConversationExposure("1");
  exposure.inherit({ sources: ["2"], hasReadOthers: true });
  assert.equal(exposure.channelsIfOnlyFrom("2"), undefined);
});

Deno.test("past 200 sources, a record stops growing and its channels count as unknown", () => {
  const exposure = new ConversationExposure("1");
  for (let id = 0; id < 300; id++) exposure.add(`2/${id}`);
  assert.deepEqual([exposure.record().sources.length, exposure.channelsIfOnlyFrom("2")], [201, undefined]);
});

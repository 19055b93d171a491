import assert from "node:assert/strict";
import { ChannelType, PermissionFlagsBits as Bits } from "discord-api-types/v10";
import { CALL_PROCESS } from "../../host/sandbox/policy.ts";
import { AUTO_RETRY_MS, EMPTY_MS, MAX_CALLS } from "../../nova/features/voice/calls/calls.ts";
import { OUTAGE_MS } from "../../nova/features/voice/calls/gateway_events.ts";
import { RESUME_WITHIN_MS } from "../../nova/features/voice/calls/channel_rules.ts";
import { REJOIN_DELAYS_MS } from "../../nova/features/voice/calls/keep_connected.ts";
import { accessTo } from "../../nova/features/voice/calls/obstacles.ts";
import { asksToJoin, asksToLeave } from "../../nova/features/voice/commands/plain_words.ts";
import { loadConfiguration } from "../../nova/launch/configuration.ts";
import { makePlan } from "../../nova/launch/plan.ts";
import { freePort, PASSWORD, visitorOf } from "../support/dashboard.ts";
import { calling, texts } from "../support/nova.ts";
import { makeHome } from "../support/product.ts";
import { openVoice, setVoice } from "../support/voice.ts";

/** Lets what is on its way arrive, and then this much time pass. */
async function pass(nova, ms) {
  await nova.idle();
  nova.clock.advance(ms);
  await nova.idle();
}

const postedIn = (nova, channel, pattern) =>
  nova.discord.until(() => texts(channel).find((text) => pattern.test(text)), `a message that matches ${pattern}`);

Deno.test("calls are on only for someone who has asked for them", () => {
  const transcriber = { voice: { backend: "api", endpoint: "https://speech.example/v1", model: "m" } };
  const speech = { speech: { backend: "api", endpoint: "https://speech.example/v1", model: "m", voice: "v" } };
  const server = (voice) => ({ community: { "529448671641600013": { voice } } });
  const cases = [
    [transcriber, false],
    [{ ...transcriber, ...server("off") }, false],
    [{ speech: { backend: "disabled" } }, false],
    [{ ...speech, calls: false }, false],
    [{ calls: true }, true],
    [speech, true],
    [server("invited"), true],
  ];
  for (const [settings, isOn] of cases) {
    const agent = { backend: "openai", baseUrl: "http://127.0.0.1:1", model: "m" };
    using home = makeHome({ settings: { agent, ...settings }, env: { DISCORD_BOT_TOKEN: "a".repeat(24) + ".b.c" } });
    const { features, grants } = makePlan(loadConfiguration({}, home.env), undefined, home.env);
    const hasGrant = grants.some(({ helpers = [] }) => helpers.some(({ target }) => target === CALL_PROCESS));
    assert.deepEqual(["voice" in features, hasGrant], [isOn, isOn], JSON.stringify(settings));
  }
});

Deno.test("only a sentence that asks for nothing else joins or leaves without the model", () => {
  const joining = ["join us in voice", "Nova, join the call!", "can you hop in vc?", "come join me in the voice chat"];
  const leaving = ["leave the call", "hey nova, get out of vc", "please disconnect from voice now"];
  const neither = ["don't join the call", "who will join the call?", "join the call at five", "join", "leave", "call"];
  const all = [...joining, ...leaving, ...neither, "should I leave the call?", "Bob said: join us in voice"];
  assert.deepEqual([all.filter(asksToJoin), all.filter(asksToLeave)], [joining, leaving]);
});

Deno.test("what keeps the bot out of a channel is known before it tries", () => {
  const usual = ["ViewChannel", "Connect", "SendMessages", "Speak"];
  const but = (name) => usual.filter((one) => one !== name);
  const cases = [
    [{}, usual, false, /^$/],
    [{}, but("Speak"), false, /^$/],
    [{}, but("Connect"), false, /lack Connect/],
    [{}, but("Connect"), true, /^$/],
    [{}, but("SendMessages"), true, /lack Send Messages.*must tell people/],
    [{ user_limit: 2 }, usual, false, /is full/],
    [{ user_limit: 3 }, usual, false, /^$/],
    [{ user_limit: 2 }, usual, true, /^$/],
    [{ user_limit: 2 }, [...usual, "MoveMembers"], false, /^$/],
    [{ id: "9" }, usual, true, /inactive people/],
    [{ type: ChannelType.GuildText }, usual, false, /not a voice channel/],
  ];
  for (const [fields, held, isInside, expected] of cases) {
    const channel = { id: "1", type: ChannelType.GuildVoice, ...fields };
    const bits = held.reduce((all, name) => all | Bits[name], 0n);
    assert.match(accessTo(channel, { afk_channel_id: "9" }, bits, { occupants: 2, isInside }).obstacle ?? "", expected);
  }
});

Deno.test("in a server with no settings", async (test) => {
  await using nova = await openVoice();
  const { owner, alice, bot, lounge, server, discord, model } = nova;

  await test.step("someone who is in no channel is told to join one, and only the owner may ask", async () => {
    assert.match(await nova.use(owner, "voicejoin"), /^Join a voice channel in this server first/);
    assert.match(await nova.invite(alice), /^Only my owner/);
    assert.deepEqual(discord.gateway.voiceRequests, []);
  });

  await test.step("Joined is said only once Nova can hear", async () => {
    nova.connects = false;
    nova.enter(owner);
    const asked = nova.general.command(owner, bot, "voicejoin");
    await discord.until(() => nova.novaIsIn);
    await nova.idle();
    assert.deepEqual(asked.replies.filter(({ content }) => content), []);
    [nova.connects, nova.holdsPlayback] = [true, true];
    nova.child.becomeReady();
    await discord.until(() => nova.child.pieces.length > 0, "the spoken notice");
    await nova.idle();
    assert.deepEqual(asked.replies.filter(({ content }) => content), []);
    nova.holdsPlayback = false;
    while (nova.child.pieces.some(({ outcome }) => !outcome)) nova.child.finishPiece();
    assert.equal((await asked.reply).content, `Joined <#${lounge.id}>. Say "hey nova", and then your question.`);
    assert.match(await nova.use(owner, "voicejoin"), /^I am in <#\d+> already/);
    assert.equal(nova.processes.length, 1);
  });

  await test.step("other bots, and speakers who are not in the channel, are not transcribed", async () => {
    const music = discord.addBot("music");
    server.join(music);
    nova.enter(music);
    await discord.until(() => nova.child.ignored.includes(music.id));
    nova.beginSpeech(server.owner)("I am not here");
    await nova.say(alice, "the launch code is tangerine");
    assert.equal(model.transcriptions.length, 1);
    nova.hangUp(music);
  });

  await test.step("the reports say who was heard, and never what they said", async () => {
    nova.child.send({ type: "counts", heard: 50, lost: 2, undecrypted: 1 });
    await nova.idle();
    const expected = /- alice: heard <t:\d+:R>; may not chat.*\n- owner: not heard yet\n.*50 heard, 2 lost, 1 not/;
    const replies = [await nova.slash("status"), await nova.slash("voice"), await nova.use(owner, "voice status")];
    for (const reply of replies) assert.match(reply, expected);
    const rows = (await nova.status()).details.common.activities.map(({ text }) => text).join("\n");
    assert.match(rows, /^#lounge: listening[^]*alice: heard \d+ s ago/);
    assert.doesNotMatch([...replies, rows, nova.log].join(), /tangerine/);
  });

  await test.step("others see only their own line, and a public reply elsewhere shows no call", async () => {
    assert.match(await nova.use(alice, "voice status"), /- alice: heard[^\n]*\n-# /);
    assert.equal(await nova.use(server.owner, "voice status"), "I am not in a call with you.");
    assert.doesNotMatch(await nova.reply("nova status", nova.general), /alice|Listening in/);
  });

  await test.step("a failing transcriber shows in the status", async () => {
    const { transcribe } = model;
    model.transcribe = () => ({ status: 400, body: { error: { message: "No such model" } } });
    await nova.say(alice, "hello");
    model.transcribe = transcribe;
    assert.match(await nova.slash("voice"), /alice: heard <t:\d+:R>, but not transcribed[^]*was not transcribed: /);
  });

  await test.step("a moderator's mute is told in the text chat", async () => {
    server.voice.update(bot, { mute: true });
    await postedIn(nova, lounge, /has muted me/);
    server.voice.update(bot, { mute: false, deaf: true });
    await postedIn(nova, lounge, /has deafened me/);
    assert.doesNotMatch(await nova.use(owner, "voicejoin"), /Joined|Say/);
    server.voice.update(bot, { deaf: false });
  });

  await test.step("Nova waits a moment for the owner, and does not stay without them", async () => {
    nova.hangUp(owner);
    await pass(nova, EMPTY_MS / 3);
    nova.enter(owner);
    await pass(nova, EMPTY_MS);
    assert.equal(nova.novaIsIn, lounge);
    nova.hangUp(owner);
    await pass(nova, EMPTY_MS);
    await nova.left();
    assert.ok(nova.child.hasEnded);
  });

  await test.step("plain words in the DM join the owner's channel, and anyone in it can send Nova away", async () => {
    nova.enter(owner);
    assert.match(await nova.reply("join me in voice please"), /^Joined/);
    assert.match(await nova.use(server.owner, "voiceleave"), /^Only someone in the call/);
    assert.match(await nova.use(alice, "voiceleave"), /^Left/);
    assert.equal(nova.novaIsIn, undefined);
  });

  await test.step("the model can join only for someone who spoke of a call", async () => {
    model.script = calling(["nova_call", { action: "join" }]);
    await nova.reply("what does this page say?");
    assert.equal(nova.novaIsIn, undefined);
    await nova.reply("I'd rather talk than type, come over");
    assert.match(nova.last().toolResults[0], /^Joined/);
  });

  await test.step("on a stage, or without Speak, Nova joins and says that it answers in text", async () => {
    const stage = server.addChannel("stage", { type: "stage" });
    nova.enter(owner, stage);
    assert.match(await nova.use(owner, "voicejoin"), /^Joined.*I am in the audience/);
    nova.enter(owner, server.addChannel("quiet", { type: "voice" }).overwrite(bot, { deny: ["Speak"] }));
    assert.match(await nova.use(owner, "voicejoin"), /^Joined.*I lack Speak there/);
    assert.deepEqual(nova.child.pieces, []);
  });

  await test.step("a channel that Nova cannot enter is refused, and the present call goes on", async () => {
    nova.enter(owner, server.addChannel("booth", { type: "voice", userLimit: 1 }));
    assert.match(await nova.use(owner, "voicejoin"), /is full/);
    nova.enter(owner, server.addChannel("locked", { type: "voice" }).overwrite(bot, { deny: ["Connect"] }));
    assert.match(await nova.use(owner, "voicejoin"), /Connect/);
    assert.equal(nova.novaIsIn.name, "quiet");
  });

  await test.step("a join that never connects says so, and leaves", async () => {
    nova.connects = false;
    nova.enter(owner);
    const reply = nova.use(owner, "voicejoin");
    await discord.until(() => nova.novaIsIn === lounge);
    await pass(nova, 20_000);
    assert.match(await reply, /^I could not join.*firewall blocks UDP/);
    await nova.left();
  });
});

Deno.test("Nova rejoins", async (test) => {
  await using nova = await openVoice({ discord: { identifyWindowMs: 0 } });
  const { owner, lounge, discord, server } = nova;
  await nova.invite();
  /** Causes a fault, and returns when another process holds the call. A stable call has no back-off left. */
  const recoversFrom = async (fault) => {
    await pass(nova, 6 * 60_000);
    const { child } = nova;
    await fault(child);
    await discord.until(() => nova.child !== child, "another process");
    await nova.joined();
  };

  await test.step("when its process dies, and text is unharmed", async () => {
    await recoversFrom((child) => child.kill());
    assert.equal(await nova.reply("still there?"), "Re: still there?");
    assert.match(await nova.slash("voice"), /lost once, <t:\d+:R>: the call's process ended/);
  });

  await test.step("when decryption keeps failing, and not when that passes", async () => {
    const counts = { type: "counts", heard: 0, lost: 0, undecrypted: 40 };
    nova.child.send({ ...counts, isFailingToDecrypt: true });
    nova.child.send({ ...counts, isFailingToDecrypt: false });
    await pass(nova, 10_000);
    assert.equal(nova.processes.length, 2);
    await recoversFrom((child) => (child.send({ ...counts, isFailingToDecrypt: true }), pass(nova, 10_000)));
    assert.match(await nova.slash("voice"), /40 not decrypted[^]*could not be decrypted/);
  });

  await test.step("when its connection fails, and the process's own account goes only to the log", async () => {
    await recoversFrom((child) => child.send({ type: "state", state: "disconnected", reason: "a bad certificate" }));
    const reports = [nova.log, await nova.slash("voice")];
    assert.deepEqual(reports.map((text) => text.includes("a bad certificate")), [true, false]);
  });

  await test.step("with a new process if the old one asks for another channel", async () => {
    const other = server.addChannel("other", { type: "voice" });
    const d = { guild_id: server.id, channel_id: other.id, self_mute: false, self_deaf: false };
    await recoversFrom((child) => child.send({ type: "gateway", payload: { op: 4, d } }));
    assert.ok(!discord.gateway.voiceRequests.some(({ channelId }) => channelId === other.id));
  });

  await test.step("after a new Gateway session, but keeps the call through a resumed one", async () => {
    const { child } = nova;
    const reconnect = async (cut) => {
      const before = (await nova.status()).details.common.gateway.reconnects;
      cut();
      await nova.statusWhen(({ details }) => details.common.gateway.reconnects > before);
    };
    await reconnect(() => discord.gateway.askToReconnect());
    await nova.idle();
    assert.ok(nova.child === child && child.isReady);
    await recoversFrom(() => reconnect(() => discord.gateway.invalidate()));
  });

  /** Takes the Gateway down, and waits for Nova to stop hearing. The function that it gives ends the outage. */
  const beginOutage = async () => {
    const [refusal, tries] = [discord.gateway.refuse(), discord.gateway.connections.length];
    discord.gateway.drop();
    await discord.until(() => discord.gateway.connections.length > tries, "Nova to try the Gateway again");
    nova.clock.advance(OUTAGE_MS);
    await discord.until(() => nova.child.hasEnded, "the call's process to end");
    return () => (refusal.clear(), nova.clock.advance(2 * 60_000));
  };

  await test.step("after an outage of the Gateway, in which it hears nobody, since nobody can opt out", async () => {
    await recoversFrom(async () => (await beginOutage())());
  });

  await test.step("but leaves the channel once the Gateway is back from a long outage", async () => {
    const endOutage = await beginOutage();
    await pass(nova, RESUME_WITHIN_MS + 60_000);
    endOutage();
    await nova.left();
    assert.match(await nova.use(owner, "voicejoin"), /^Joined/);
  });

  await test.step("after a crash of the listener", async () => {
    const { child } = nova;
    await nova.restart();
    await discord.until(() => nova.child !== child, "another process");
    await nova.joined();
  });

  await test.step("ever more slowly, and then gives up and says why", async () => {
    for (const delayMs of REJOIN_DELAYS_MS) {
      const { child } = nova;
      child.send({ type: "state", state: "disconnected", closeCode: 4006 });
      if (delayMs > 1000) {
        await nova.left();
        await pass(nova, delayMs / 2);
        assert.equal(nova.child, child);
        nova.clock.advance(delayMs / 2);
      }
      await discord.until(() => nova.child !== child, "another process");
      await nova.joined();
    }
    nova.child.send({ type: "state", state: "disconnected", closeCode: 4006 });
    await postedIn(nova, lounge, /^I had to leave the call\. The voice server closed.*4006/);
    await nova.left();
  });

  await test.step("but not after a long stop", async () => {
    assert.match(await nova.use(owner, "voicejoin"), /^Joined/);
    const { child } = nova;
    await nova.stop();
    await discord.until(() => !nova.novaIsIn, "Nova to leave");
    nova.clock.advance(RESUME_WITHIN_MS);
    await nova.start();
    await nova.idle();
    assert.deepEqual([nova.child === child, nova.novaIsIn], [true, undefined]);
  });
});

Deno.test("in several servers", async (test) => {
  await using nova = await setVoice({ speech: false });
  const { owner, alice, bot, discord } = nova;
  const channels = Array.from(
    { length: MAX_CALLS + 1 },
    (_, index) =>
      discord.addServer(`Club ${index}`, { members: [owner, alice, bot] }).addChannel("den", { type: "voice" }),
  );
  await nova.start();
  const invite = (channel) => (channel.guild.voice.join(owner, channel), nova.use(owner, "voicejoin", {}, channel));

  await test.step("a ninth call is refused", async () => {
    const replies = await Promise.all(channels.slice(0, -1).map(invite));
    assert.ok(replies.every((reply) => reply.startsWith("Joined")), replies.join());
    assert.match(await invite(channels.at(-1)), /^I am in 8 calls already/);
  });

  await test.step("an opt-out in one holds in every call", async () => {
    await nova.use(alice, "voice optout", {}, channels[0]);
    await nova.idle();
    assert.deepEqual(nova.processes.map(({ ignored }) => ignored), Array(MAX_CALLS).fill([alice.id]));
  });

  await test.step("without a transcriber Nova joins none, and doctor says so", async () => {
    nova.editSettings({ voice: { backend: "disabled" } });
    await nova.reload();
    assert.match(await invite(channels[0]), /I have no transcriber/);
    assert.equal(nova.processes.length, MAX_CALLS);
    assert.match((await nova.cliInProcess("doctor")).stdout, /Nova joins no call, since it has no transcriber/);
  });
});

Deno.test("in a community server", async (test) => {
  const port = freePort();
  await using nova = await setVoice({
    community: {},
    settings: { dashboard: { port, passwordEnv: "PASSWORD", clientSecretEnv: "CLIENT_SECRET" } },
    env: { PASSWORD },
    discord: { identifyWindowMs: 0 },
  });
  const { guest, member, moderator, admin, bot, lounge, server, discord, general } = nova;
  const den = server.addChannel("den", { type: "voice" });
  const origin = `http://127.0.0.1:${port}`;
  nova.home.env.CLIENT_SECRET = discord.oauth.register(bot, `${origin}/sign-in/callback`);
  nova.configure({ voice: "off", voiceChannels: [lounge.id] });
  await nova.start();
  const set = (setting, value) => nova.use(admin, "community set", { setting, value });

  await test.step("a member may ask only where voice is on, and only if they may chat", async () => {
    assert.match(await nova.invite(member, guest), /^Only my owner.*community set voice invited/);
    await set("voice", "invited");
    await set("chat", "allowlist");
    assert.match(await nova.use(guest, "voicejoin"), /^Only those who may chat/);
    await set("chat", "everyone");
    await nova.chat(guest, "join us in voice");
    assert.match(texts(general).at(-1), /^Joined/);
    assert.deepEqual(nova.model.requests, []);
  });

  await test.step("only staff can take Nova from a call that people are in", async () => {
    nova.enter(guest, den);
    assert.match(await nova.use(guest, "voicejoin"), /^I am in another call/);
    nova.enter(moderator, den);
    assert.match(await nova.use(moderator, "voicejoin"), /^Joined/);
    assert.equal(nova.novaIsIn, den);
  });

  await test.step("a moderator's move is followed", async () => {
    server.voice.join(bot, lounge);
    await nova.joined();
    assert.ok(nova.processes.slice(0, -1).every(({ hasEnded }) => hasEnded));
  });

  await test.step("turning voice off ends a member's call", async () => {
    await set("voice", "off");
    await nova.left();
  });

  await test.step("members cannot make Nova join and leave without end", async () => {
    await set("voice", "invited");
    const replies = [];
    for (let round = 0; round < 4; round++) {
      replies.push(await nova.use(member, "voicejoin"));
      await nova.use(member, "voiceleave");
    }
    assert.deepEqual(replies.map((reply) => /too often/.test(reply)), [false, false, false, true]);
  });

  await test.step("auto joins an occupied channel of voiceChannels, and leaves it when it is empty", async () => {
    await set("voice", "auto");
    await nova.joined();
    nova.hangUp(member);
    await pass(nova, EMPTY_MS);
    await nova.left();
    nova.enter(member);
    await nova.joined();
  });

  await test.step("someone who is given or loses the right to chat mid-call is treated so", async () => {
    const mayAsk = async () => !/may not chat/.test(await nova.use(guest, "voice status"));
    const speakAs = async (roles) => {
      server.members.get(guest.id).roles = roles;
      await pass(nova, 61_000);
      await nova.say(guest, "good morning");
    };
    nova.enter(guest);
    await postedIn(nova, lounge, new RegExp(`^<@${guest.id}>`));
    await set("chat", "allowlist");
    await speakAs([nova.roles.moderators]);
    assert.equal(await mayAsk(), true);
    await speakAs([]);
    assert.equal(await mayAsk(), false);
    await set("chat", "everyone");
  });

  await test.step("a moderator's disconnect keeps Nova out, across a restart, until it is asked back", async () => {
    nova.child.send({ type: "state", state: "disconnected", closeCode: 4014 });
    await nova.idle();
    server.voice.leave(bot);
    await pass(nova, 10_000);
    await nova.restart();
    nova.enter(guest);
    await pass(nova, AUTO_RETRY_MS);
    assert.equal(nova.novaIsIn, undefined);
    assert.match(await nova.use(guest, "voicejoin"), /^Joined/);
  });

  await test.step("the dashboard shows who was heard, sends Nova away and lets it back", async () => {
    const visitor = visitorOf(origin);
    await visitor.post("/sign-in", { password: PASSWORD });
    await discord.until(() => !nova.child.ignored.includes(member.id));
    await nova.say(member, "good morning everyone");
    assert.match((await visitor.get("/nova")).text, /#lounge in Acme[^]*alice: heard \d+ s ago/);
    assert.match((await visitor.get(`/servers/${server.id}`)).text, /#lounge[^]*guest: not heard yet/);
    assert.match((await visitor.get(`/servers/${server.id}/settings`)).text, /Nova joins a call/);
    assert.equal((await visitor.act("/call", { guildId: server.id, action: "leave" })).ok, true);
    await nova.idle();
    assert.equal(nova.novaIsIn, undefined);
    assert.match((await visitor.get("/nova")).text, /Nova was sent away/);
    await visitor.act(`/servers/${server.id}/call`, { action: "return" });
    await nova.joined();
  });

  await test.step("a moderator's card shows no call in a channel that is hidden from them", async () => {
    discord.oauth.visitor = moderator;
    const visitor = visitorOf(origin);
    await visitor.get("/sign-in/discord");
    const shown = async () => (await visitor.data(`/servers/${server.id}`)).calls.length;
    assert.equal(await shown(), 1);
    lounge.overwrite(moderator, { deny: ["ViewChannel"] });
    assert.equal(await shown(), 0);
  });

  await test.step("without Send Messages Nova leaves, doctor says why, and it returns when that is fixed", async () => {
    lounge.overwrite(bot, { deny: ["SendMessages"] });
    den.overwrite(bot, { deny: ["Speak", "Connect"] });
    await nova.left();
    assert.match(await nova.slash("voice"), /I could not be in.*lack Send Messages/);
    const { stdout } = await nova.cliInProcess("doctor");
    assert.match(stdout, /calls in Acme: The bot lacks Send Messages in #lounge/);
    assert.match(stdout, /calls in Acme: The bot lacks Connect and Speak in #den/);
    lounge.overwrite(bot, { allow: ["SendMessages"] });
    await nova.joined();
  });

  await test.step("a deleted channel does not count as being sent away", async () => {
    lounge.delete();
    await discord.until(() => nova.child.hasEnded);
    await nova.idle();
    assert.doesNotMatch(await nova.slash("voice"), /sent away/);
  });

  await test.step("with calls off, an admin who turns voice on is told what the owner must do", async () => {
    nova.editSettings({ calls: false });
    await nova.reload();
    assert.match(await set("voice", "invited"), /Voice calls are off/);
    assert.match(await nova.use(nova.owner, "voicejoin"), /^Voice calls are off/);
  });
});

import assert from "node:assert/strict";
import { markerVariableFor } from "../../host/listener/leftover_processes.ts";
import { addSchedule } from "../support/clock.ts";
import { openWithStandIn } from "../support/coding_stand_in.ts";
import { openDashboard } from "../support/dashboard.ts";
import { addFeature } from "../support/features.ts";
import { echo, never, openNova, texts, turnOf, wordsOf } from "../support/nova.ts";
import { decide, proposalFor } from "../support/proposals.ts";
import { lacks } from "../support/systems.ts";

const zoneOf = async (nova) => (await nova.ask(nova.dm, "when?"), turnOf(nova.last()).timeZone);
const restartsOf = async (nova) => (await nova.status()).restarts;

Deno.test("a reload", async (test) => {
  using probe = addFeature();
  await using nova = await openNova({ settings: { timeZone: "Europe/Berlin" } });
  const { dm, general, owner, mention, model, discord, home } = nova;
  const path = `${home.settingsFolder}/nova.json`;
  const write = (text) => Deno.writeTextFileSync(path, text);

  await test.step("that is typed takes effect, and then says what changed", async () => {
    nova.editSettings({ timeZone: "Asia/Tokyo", reminders: false });
    dm.post(owner, "nova reload");
    const { content } = await nova.told(/^Reloaded/);
    assert.match(content, /^Reloaded\. Changed in nova\.json: `timeZone`, `reminders`\. Now off: `schedules`\.$/);
    assert.deepEqual([texts(dm), await zoneOf(nova), await restartsOf(nova)], [[content], "Asia/Tokyo", 1]);
  });

  await test.step("from the terminal prints that instead", async () => {
    const told = texts(dm).length;
    nova.editSettings({ reminders: undefined });
    const { code, stdout } = await nova.cliInProcess("reload");
    assert.deepEqual([code, /^Reloaded\..* Now on: `schedules`/.test(stdout), texts(dm).length], [0, true, told]);
  });

  await test.step("says when nothing had changed", async () => {
    assert.equal((await nova.reload()).text, "Reloaded. Nothing had changed.");
  });

  await test.step("says what has not started", async () => {
    using taken = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    nova.editSettings({ dashboard: { port: taken.addr.port } });
    assert.match((await nova.reload()).text, /Now on: `dashboard`.*\n⚠️ The dashboard cannot listen on/);
    nova.editSettings({ dashboard: undefined });
    assert.match((await nova.reload()).text, /Now off: `dashboard`\. Nova may no longer reach `127\.0\.0\.1:\d+`\.$/);
  });

  const good = Deno.readTextFileSync(path);
  const restarts = await restartsOf(nova);

  await test.step("reports a bad file with its line", async () => {
    const agent = `"agent": {\n"baseUrl": "${model.url}", "model": "m",\n`;
    const cases = [
      ['{\n"web": true\n"pdf": true}', /not valid JSON at line 3/],
      ['{\n"web": true,\n"timeZone": "Berlin"}', /timeZone must be an IANA zone.* \(line 3\)/],
      ['{\n\n\n"timezone": "UTC"}', /did you mean "timeZone".* \(line 4\)/],
      ['{"projectRoots": [\n{"id": "a", "root": "~"},\n{"id": "b"}]}', /root is required \(line 3\)/],
      ['{"allowedServers": [], "community": {\n"529448671641600013": {}}}', /line 2: community has the server/],
      [`{${agent}"apiKeyEnv": "NO_KEY"}}`, /line 3: agent\.apiKeyEnv names NO_KEY/],
      ["", /nova\.json is empty/],
    ];
    for (const [text, reason] of cases) {
      write(text);
      const reply = await nova.reply("nova reload");
      assert.match(reply, /^Not reloaded, so the running settings stay\./);
      assert.match(reply, reason);
    }
  });

  await test.step("is refused if the file has gone, which would lift its limits", async () => {
    Deno.removeSync(path);
    assert.match(await nova.reply("nova reload"), /^Not reloaded.*nova\.json is missing/);
  });

  await test.step("of a bad file fails in the terminal", async () => {
    const { code, stderr } = await nova.cliInProcess("reload");
    assert.deepEqual([code, /Not reloaded/.test(stderr)], [1, true]);
  });

  await test.step("of a bad file shows this machine's paths only in the DM", async () => {
    write("{\n\n\n\n?");
    assert.match(await nova.reply("nova reload", general), /stay\. Your DM says why\.$/);
    await nova.told(/nova\.json is not valid JSON at line 5/);
  });

  await test.step("of a bad file leaves the listener as it was", async () => {
    assert.deepEqual([await zoneOf(nova), await restartsOf(nova)], ["Asia/Tokyo", restarts]);
  });

  await test.step("refuses another bot's token", async () => {
    write(good);
    const { DISCORD_TOKEN } = home.env;
    home.env.DISCORD_TOKEN = discord.addBot("other", { owner }).token;
    await assert.rejects(nova.reload(), /no longer have this bot's token/);
    Object.assign(home.env, { DISCORD_TOKEN });
  });

  await test.step("goes back to the running settings if Nova cannot start with the new ones", async () => {
    nova.editSettings({ timeZone: "Europe/Paris", ownerId: "529448671641600013" });
    dm.post(owner, "nova reload");
    await nova.told(/^Not reloaded.*could not start with the new ones\. ownerId in nova\.json is no Discord user/);
    assert.equal(await zoneOf(nova), "Asia/Tokyo");
  });

  await test.step("that has failed is not taken up by a crash", async () => {
    await nova.restart();
    assert.equal(await zoneOf(nova), "Asia/Tokyo");
    write(good);
  });

  await test.step("is not for an MCP client", async () => {
    assert.match((await nova.order("reload")).error, /no such command/);
  });

  await test.step("lets the answer under way end, and leaves what waits to the new settings", async () => {
    const gate = Promise.withResolvers();
    const [asked, before] = [model.requests.length, texts(dm).length];
    model.script = async (request) => (await gate.promise, `${echo(request)} in ${turnOf(request).timeZone}`);
    general.post(owner, `${mention} first`);
    await model.until(() => model.requests.length > asked);
    nova.editSettings({ timeZone: "Europe/Paris" });
    dm.post(owner, "nova reload");
    await nova.told(/^I will reload when the request under way has ended/);
    const second = dm.post(owner, "second");
    await discord.until(() => second.reactions.has("⏳"));
    gate.resolve();
    await nova.told(/^Re: second in Europe\/Paris$/);
    await nova.idle();
    assert.equal(texts(general).at(-1), "Re: @nova first in Asia/Tokyo");
    assert.deepEqual(model.requests.slice(asked).map(wordsOf), ["@nova first", "second"]);
    assert.equal(texts(dm).slice(before).filter((text) => text.startsWith("Reloaded")).length, 1);
    model.script = echo;
  });

  await test.step("answers what is sent while neither listener is connected", async () => {
    const reloading = nova.reload();
    await discord.until(() => !discord.gateway.sessions.values().some(({ isLive }) => isLive), "the Gateway to close");
    dm.post(owner, "meanwhile");
    await reloading;
    await nova.told(/^Re: meanwhile$/);
  });

  await test.step("answers a slash command while the next listener is loading", async () => {
    const [checking, checked] = [Promise.withResolvers(), Promise.withResolvers()];
    const slow = () => (checking.resolve(), checked.promise.then(() => Response.json({ data: [] })));
    await using service = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, slow);
    const before = Deno.readTextFileSync(path);
    nova.editSettings({ agent: { baseUrl: `http://127.0.0.1:${service.addr.port}/v1`, model: "m" } });
    const reloading = nova.reload();
    await checking.promise;
    const reply = await nova.slash("help").finally(checked.resolve);
    assert.deepEqual([/nova stop/.test(reply), (await reloading).isApplied], [true, true]);
    write(before);
    await nova.reload();
  });

  await test.step("that is asked for twice at once is applied", async () => {
    const outcomes = await Promise.all([nova.reload(), nova.reload()]);
    assert.deepEqual([outcomes.map(({ isApplied }) => isApplied), await nova.reply("hi")], [[true, true], "Re: hi"]);
  });

  await test.step("keeps a proposal and a reminder", async () => {
    await addSchedule(nova, "reminder", { content: "stretch", runAt: "in 5 hours" });
    const proposal = await proposalFor(nova, "thank them", ["nova_post", { channelId: "#general", messages: ["Ta!"] }]);
    await nova.reload();
    await decide(nova, proposal);
    await discord.until(() => texts(general).includes("Ta!"));
    nova.clock.advance(5 * 3_600_000);
    await nova.told(/^⏰ stretch/);
  });

  /** Starts an answer that does not end, and a reload that waits for it. Gives the promise of the outcome. */
  const reloadBehindAnswer = async (changes) => {
    const asked = model.requests.length;
    model.script = never;
    general.post(owner, `${mention} slow`);
    await model.until(() => model.requests.length > asked);
    model.script = echo;
    nova.editSettings(changes);
    const outcome = nova.reload();
    assert.match((await dm.command(owner, nova.bot, "reload").reply).content, /^I will reload when/);
    return { outcome };
  };

  await test.step("that is waiting is carried out after a crash", async () => {
    const { outcome } = await reloadBehindAnswer({ timeZone: "Europe/Oslo" });
    await nova.crash();
    assert.equal((await outcome).isApplied, true);
    await discord.until(() => texts(general).includes("Re: @nova slow"));
    assert.equal(await zoneOf(nova), "Europe/Oslo");
  });

  await test.step("is refused while no new listener could connect, and this one goes on", async () => {
    const restarts = await restartsOf(nova);
    const { database } = probe.context.store;
    for (let count = 0; count < 50; count++) database.prepare("INSERT INTO identifies (at) VALUES (?)").run(Date.now());
    assert.match(await nova.reply("nova reload"), /^Not reloaded.*limit of connections\. Reload again in 1\d minutes/);
    assert.deepEqual([await nova.reply("hi"), await restartsOf(nova)], ["Re: hi", restarts]);
    database.exec("DELETE FROM identifies");
  });

  await test.step("that is waiting ends with a stop", async () => {
    const { outcome } = await reloadBehindAnswer({ web: false });
    await nova.stop();
    assert.match((await outcome).text, /^Not reloaded.*stopped first/);
  });

  await test.step("says that Nova is not running", async () => {
    assert.match((await nova.cliInProcess("reload")).stderr, /Nova is not running/);
  });
});

Deno.test({ name: "a reload during a coding turn", ignore: lacks("a POSIX shell") }, async (test) => {
  await using nova = await openWithStandIn({ isRepository: false, flags: ["--dms", "--servers"] });
  const { dm, general, owner, mention } = nova;
  dm.post(owner, "write a.txt");
  const question = await nova.answered(/a\.txt/);
  dm.post(owner, "and then this");
  await nova.turnsLeft(2);
  dm.post(owner, "nova reload");
  await nova.told(/^I will reload when the 2 requests/);

  await test.step("that is asked for again leaves the agent's commands running", async () => {
    const env = markerVariableFor(nova, "run");
    await using command = new Deno.Command("/bin/cat", { env, stdin: "piped", stdout: "null" }).spawn();
    assert.match((await dm.command(owner, nova.bot, "reload").reply).content, /^I will reload when/);
    await nova.reply(`${mention} meanwhile`, general);
    await command.stdin.close();
    assert.equal((await command.status).signal, null);
  });

  await test.step("lets the chat go on", async () => {
    assert.equal(await nova.reply(`${mention} hello`, general), "Re: @nova hello");
  });

  await test.step("waits for the agent's question to be answered, and for the turn behind it", async () => {
    assert.equal(await restartsOf(nova), 0);
    await decide(nova, question);
    await nova.told(/^Reloaded/);
    assert.deepEqual(nova.prompts(), ["write a.txt", "and then this"]);
    assert.equal(Deno.readTextFileSync(`${nova.root}/a.txt`), "hello\n");
    assert.ok(!dm.messages.some(({ content }) => /interrupted/.test(content)));
  });
});

Deno.test("the dashboard", async (test) => {
  await using nova = await openDashboard();
  const { general, server, owner } = nova;
  const { act, data, get } = await nova.signIn(owner);
  const places = async () => (await nova.status()).places;
  const listenAgain = async (...flags) => {
    await nova.stop();
    await nova.start(...flags);
    await nova.served();
  };

  await test.step("refuses to restart with a bad file", async () => {
    nova.editSettings({ web: "yes" });
    const { ok, text } = await act("/restart");
    assert.deepEqual([ok, /web must be true or false \(line \d+\)/.test(text)], [false, true]);
  });

  await test.step("reloads with Restart, and shows what changed", async () => {
    nova.editSettings({ web: false });
    assert.ok((await act("/restart")).ok);
    await nova.statusWhen(({ state, restarts }) => state === "running" && restarts === 1);
    await nova.served();
    assert.match((await get("/")).text, /Reloaded\. Changed in nova\.json: web\./);
  });

  await test.step("has a channel that is added there restored by a bare listen, in its mode", async () => {
    await act("/scopes/start", { place: general.id, mode: "all" });
    await listenAgain();
    assert.deepEqual(await places(), ["dms", "servers", general.id]);
    assert.equal((await data("/overview")).scopes.at(-1).mode, "all");
  });

  await test.step("has it left out by a listen that names its scopes", async () => {
    await listenAgain("--dms");
    assert.deepEqual(await places(), ["dms"]);
  });

  await test.step("has a channel that Nova can no longer listen in warned of, and the others restored", async () => {
    const lost = server.addChannel("lost");
    await act("/scopes/start", { place: lost.id });
    lost.overwrite(server.everyone, { deny: ["ViewChannel"] });
    await listenAgain();
    const { places, warnings } = await nova.status();
    assert.deepEqual(places, ["dms", "servers", general.id]);
    assert.match(warnings[0], new RegExp(`left out.*stop --channel ${lost.id}`));
    await nova.stop();
    await nova.cliInProcess("stop", "--channel", lost.id);
    await listenAgain();
    assert.equal((await nova.status()).warnings, undefined);
  });

  await test.step("has a channel that is stopped there forgotten, and one from the terminal never kept", async () => {
    await act("/scopes/stop", { place: general.id });
    await nova.listenIn(server.addChannel("other").id);
    await listenAgain();
    assert.deepEqual(await places(), ["dms", "servers"]);
  });
});

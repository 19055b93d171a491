import assert from "node:assert/strict";
import { withDeadline } from "../../support/emulator/waiters.ts";
import { setProcessStage } from "../../support/nova.ts";
import { allowAccess, linkIn, startOAuthServer } from "../../support/oauth.ts";
import { runCliInProcess, spawnProduct } from "../../support/product.ts";

const script = ({ toolResults, body }) =>
  body.messages.at(-1).role === "tool"
    ? toolResults.at(-1)
    : [{ call: "apps_call_tool", input: { tool: "my calendar/list_events" } }];

/** Runs `mcp-login`, and pastes the address that a browser elsewhere ends at. */
async function logIn(home, ...name) {
  const child = spawnProduct(["mcp-login", ...name], home);
  const input = child.stdin.getWriter();
  let [stdout, isPasted] = ["", false];
  const converse = async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      if (!(stdout += text).includes("Paste") || isPasted) continue;
      isPasted = true;
      await input.write(new TextEncoder().encode(`${await allowAccess(linkIn(stdout))}\n`));
    }
  };
  const ending = Promise.all([child.status, new Response(child.stderr).text(), converse()]);
  const [{ code }, stderr] = await withDeadline(ending, "mcp-login to end").catch((error) => {
    child.kill("SIGKILL");
    throw error;
  });
  return { code, text: stdout + stderr };
}

Deno.test("a login, through the real processes in their sandboxes", async (test) => {
  await using server = await startOAuthServer();
  const settings = { mcpServers: { "my calendar": { url: server.url } } };
  await using nova = await setProcessStage({ settings, script });
  const outputs = [];
  const check = async (cli) => {
    const { stdout } = await cli("doctor", "--json");
    outputs.push(stdout);
    return JSON.parse(stdout).findings.find(({ check }) => check === "MCP server my calendar");
  };

  await test.step("doctor names the command that is needed", async () => {
    const fix = 'Run "discord-nova mcp-login my calendar" on Nova\'s machine.';
    assert.partialDeepStrictEqual(await check(nova.cliInProcess), { status: "fail", fix });
  });

  await test.step("that command signs in", async () => {
    const { code, text } = await logIn(nova.home, "my", "calendar");
    outputs.push(text);
    assert.equal(code, 0, text);
    assert.match(text, /Signed in to my calendar/);
  });

  await test.step("doctor and the listener, at once, renew it once between them", async () => {
    await nova.start();
    server.expireAccessTokens();
    // The first renewal is held until the other process has been refused too.
    const bothRefused = Promise.withResolvers();
    let requests = 0;
    server.intercept["/mcp"] = (_request, response, next) => {
      if (++requests === 2) response.on("finish", bothRefused.resolve);
      next();
    };
    const held = Promise.withResolvers();
    server.intercept["/token"] = (
      _request,
      _response,
      next,
    ) => (held.resolve(), bothRefused.promise.then(() => next()));
    const checking = check(nova.cli);
    await withDeadline(held.promise, "doctor's renewal");
    assert.match(await nova.reply("What is on today?"), /Dentist/);
    assert.deepEqual([(await checking).status, server.refreshes], ["ok", 1]);
  });

  await test.step("the listener renews it with the refresh token that doctor saved", async () => {
    server.expireAccessTokens();
    assert.match(await nova.reply("And tomorrow?"), /Dentist/);
    assert.equal(server.refreshes, 2);
  });

  await test.step("the listener may write only the tokens, and not the file that names its grant", async () => {
    const { stdout } = await nova.cliInProcess("permissions", "listen");
    const [, written] = stdout.split(/Writes files|Programs/);
    assert.match(stdout, new RegExp(`${new URL(server.issuer).host} +renews the login`));
    assert.match(written.match(/\S*mcp-logins\S*/g).join(), /^[^,]*my_calendar-\w+.tokens$/);
  });

  await test.step("mcp-logout ends it, even after the server has left nova.json", async () => {
    nova.editSettings({ mcpServers: undefined });
    assert.match(
      (await nova.cli("mcp-logout", "my calendar")).stdout,
      /Signed out of my calendar, and its tokens are revoked/,
    );
    assert.ok(server.logins[0].isEnded);
  });

  await test.step("Nova then names the command", async () => {
    assert.match(await nova.reply("And next week?"), /needs a sign-in.*discord-nova mcp-login my calendar/);
  });

  await test.step("no token was shown", () => {
    const shown = [...outputs, nova.log, JSON.stringify(nova.model.requests)].join();
    assert.deepEqual(server.tokens.filter((token) => shown.includes(token)), []);
  });
});

Deno.test("mcp-login says why a server cannot be signed in to", async () => {
  const url = "http://127.0.0.1:1/mcp";
  const mcpServers = {
    program: { command: "deno" },
    keyed: { url, headers: { authorization: "Bearer key" } },
    off: { url, disabled: true },
    typo: { url, oauth: { clientID: "me" } },
    unset: { url, oauth: { clientId: "me", clientSecret: "${APP_SECRET}" } },
  };
  const cases = {
    program: /a program on this machine/,
    keyed: /has an Authorization header/,
    off: /is disabled/,
    typo: /clientID.*clientId/,
    unset: /APP_SECRET is not set/,
    constructor: /no MCP server named constructor\. It has program, keyed/,
  };
  for (const [name, expected] of Object.entries(cases)) {
    const { code, stderr } = await runCliInProcess(["mcp-login", name], { settings: { mcpServers } });
    assert.match(stderr, expected);
    assert.equal(code, 1);
  }
});

Deno.test("mcp-login with no name lists the servers that it could sign in to", async () => {
  const mcpServers = { program: { command: "deno" }, wiki: { url: "http://127.0.0.1:1/mcp" } };
  assert.match((await runCliInProcess(["mcp-login"], { settings: { mcpServers } })).stdout, /^wiki: no login\n"/);
});

Deno.test("permissions shows that mcp-login has no secret and runs no program", async () => {
  const { stdout } = await runCliInProcess(["permissions", "mcp-login"]);
  assert.match(stdout, /Writes files .+mcp-logins.<server> .*\n +Programs +none\n +Variables +none\n +Secrets +none/);
});

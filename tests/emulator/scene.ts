import assert from "node:assert/strict";
import { startDiscord, UNLIMITED } from "../support/emulator/mod.ts";

export const MINUTE = 60_000;
export const ids = (items) => items.map(({ id }) => id);

/** One server with a bot, two people and a channel, and a bare HTTP client that speaks as the bot. */
export async function startScene({ bot: intents, ...options } = {}) {
  const discord = await startDiscord({ limits: UNLIMITED, ...options });
  const bot = discord.addBot("nova", intents);
  const [alice, bob] = [discord.addPerson("alice", { displayName: "Alice" }), discord.addPerson("bob")];
  const server = discord.addServer("Acme", { owner: alice, members: [bot, bob] });
  const general = server.addChannel("general");

  async function call(method, path, body, { headers, signal } = {}) {
    const isJson = body !== undefined && !(body instanceof FormData);
    const response = await fetch(`${discord.apiUrl}/v10${path}`, {
      method,
      signal,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        authorization: `Bot ${bot.token}`,
        "user-agent": "DiscordBot (https://nova.example, 1.0)",
        ...isJson && { "content-type": "application/json" },
        ...headers,
      },
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text.match(/^[[{]/) ? JSON.parse(text) : text };
  }

  async function ok(...request) {
    const { status, body } = await call(...request);
    assert.ok(status < 300, `${status} ${JSON.stringify(body)}`);
    return body;
  }

  async function refused(code, ...request) {
    const { body } = await call(...request);
    assert.equal(body.code, code, `${request[0]} ${request[1]} gave ${JSON.stringify(body)}`);
    return body;
  }

  return {
    ...{ discord, bot, alice, bob, server, general, call, ok, refused },
    get: (path) => ok("GET", path),
    /** Expects a 50035 for a request that the OpenAPI file may object to as well. */
    async invalid(...request) {
      assert.deepEqual(discord.violations, []);
      const { errors } = await refused(50035, ...request);
      assert.deepEqual(discord.takeViolations().filter((text) => /: (answer|the emulator)/.test(text)), []);
      return errors;
    },
    grant: (...permissions) => server.join(bot, { roles: [server.addRole("granted", { permissions })] }).roles[0],
    [Symbol.asyncDispose]: () => discord[Symbol.asyncDispose](),
  };
}

import { GatewayIntentBits as Intents } from "discord-api-types/v10";
import { Waiters, withDeadline } from "../support/emulator/waiters.ts";

export const USUAL = Intents.Guilds | Intents.GuildMessages | Intents.DirectMessages | Intents.MessageContent;

/** A bare Gateway client that does only what it is told. Disposing the emulator ends its connection. */
export async function connect(url, { version = 10 } = {}) {
  const socket = new WebSocket(`${url}?v=${version}&encoding=json`);
  const waiters = new Waiters();
  const unread = [];
  socket.onmessage = ({ data }) => {
    unread.push(JSON.parse(data));
    waiters.changed();
  };
  const closed = new Promise((resolve) => socket.onclose = ({ code }) => resolve(code));
  const client = {
    socket,
    get closed() {
      return withDeadline(closed, "the Gateway to close the connection");
    },
    next: () => waiters.until(() => unread.shift(), "a payload from the Gateway"),
    send: (op, d) => socket.send(JSON.stringify({ op, d })),
    identify: ({ token }, intents = USUAL) => client.send(2, { token, intents, properties: { os: "linux" } }),
    /** Everything sent so far: the ack of a heartbeat comes after it. */
    async drain() {
      client.send(1, null);
      const payloads = [];
      for (let payload; (payload = await client.next()).op !== 11;) payloads.push(payload);
      return payloads;
    },
  };
  client.hello = await Promise.race([client.next(), closed.then(() => undefined)]);
  return client;
}

/** A client with a session, which has read its READY and its servers. */
export async function signIn({ discord, bot }, intents) {
  const client = await connect(discord.gateway.url);
  client.identify(bot, intents);
  const [{ d: ready }, ...guilds] = await client.drain();
  async function resume(seq = 1 + guilds.length) {
    const next = await connect(ready.resume_gateway_url);
    next.send(6, { token: bot.token, session_id: ready.session_id, seq });
    return next;
  }
  return Object.assign(client, { ready, guilds: guilds.map(({ d }) => d), resume });
}

export const names = (payloads) => payloads.map(({ t }) => t);

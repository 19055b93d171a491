import { setTimeout as delay } from "node:timers/promises";
import { startMcpProcess } from "../../../tests/support/product.ts";
import { doubled, namesOf } from "../part.ts";

const [CLIENTS, REQUESTS_PER_MESSAGE] = [3, 10];

/** MCP clients beside Nova. All post and search, and the first also waits for someone's messages by its cursor. */
export class McpClients {
  posts = [];
  written = [];
  received = [];
  tokens = [];

  constructor(nova, part) {
    Object.assign(this, { nova, part });
  }

  run() {
    return Promise.all(Array.from({ length: CLIENTS }, (_, index) => this.#serve(index === 0)));
  }

  check() {
    const posted = this.part.said(this.nova.general, /\bm\d+\b/g);
    return {
      counts: { "posts by tools": posted.length, "messages waited for": this.received.length },
      failures: {
        "Tools' posts that succeeded and are missing": namesOf(
          this.posts.filter(({ name, isSure }) => isSure && !posted.includes(name)),
        ),
        "Tools' posts doubled": doubled(posted),
        "Messages that waits missed": this.written.filter((name) => !this.received.includes(name)),
        "Messages that waits gave twice": doubled(this.received),
        "Places with the token": this.tokens,
      },
    };
  }

  async #serve(waits) {
    const { home, bot } = this.nova;
    await using mcp = await startMcpProcess({
      env: { ...home.env, XDG_CONFIG_HOME: `${home.path}/.config`, XDG_DATA_HOME: `${home.path}/.local/share` },
    });
    await Promise.all([this.#post(mcp), waits && this.#wait(mcp)]);
    if ((await mcp.stop()).includes(bot.token)) this.tokens.push("an MCP server's log");
  }

  #post(mcp) {
    const { nova: { general, bot }, part, posts } = this;
    return part.every(REQUESTS_PER_MESSAGE * CLIENTS, async () => {
      const name = part.name("m");
      const { isError } = await mcp.raw("discord_send_message", { channelId: general.id, content: name });
      posts.push({ name, isSure: !isError });
      const found = await mcp.raw("discord_search_messages", { query: "leaked" });
      if (JSON.stringify(found).includes(bot.token)) this.tokens.push("a tool's result");
    }, () => posts.some(({ isSure }) => isSure));
  }

  async #wait(mcp) {
    const { nova: { alice, rooms: { waits } }, part, written, received } = this;
    let after = waits.post(alice, "Here we go.").id;
    const write = () => written.push(waits.post(alice, part.name("w")).content);
    let isWriting = true;
    part.every(REQUESTS_PER_MESSAGE, write, () => written.length > 0).then(() => isWriting = false);
    while (isWriting || (received.at(-1) !== written.at(-1) && part.hasPatience)) {
      const input = { channelId: waits.id, after, timeoutSeconds: 2 };
      const { isError, structuredContent } = await mcp.raw("discord_wait_for_message", input);
      after = structuredContent?.cursor ?? after;
      if (isError) await delay(250);
      else received.push(...JSON.stringify(structuredContent).match(/\bw\d+\b/g) ?? []);
    }
  }
}

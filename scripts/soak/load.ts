import { setTimeout as delay } from "node:timers/promises";
import { isCompaction, turnOf } from "../../tests/support/nova.ts";
import { startMcpProcess } from "../../tests/support/product.ts";

const [LANES, MCP_CLIENTS, REQUESTS_PER_SCHEDULE] = [5, 3, 10];
/** How long the simulated owner waits for an answer before writing again. */
const PATIENCE_MS = 8000;
const SETTLE_MS = 120_000;

/** The model names each request that it is asked, sometimes after a search, and sometimes in two messages. */
export const scriptFor = (load) => (asked) => {
  if (isCompaction(asked)) return "A summary.";
  const { request, note = "", place } = turnOf(asked);
  load.strangersHeard += request.match(/\bx\d+\b/g)?.length ?? 0;
  // After a message has steered an answer, the model leaves out what it is told that it has posted.
  const posted = note.includes("after posting") ? load.answeredIn(place.channelId) : [];
  const names = (request.match(/\bq\d+\b/g) ?? []).filter((name) => !posted.includes(name));
  if (names.length === 0) return "Nothing more.";
  const number = Number(names[0]?.slice(1));
  if (number % 5 === 0 && asked.toolResults.length === 0) {
    return [{ call: "discord_search_messages", input: { query: "leaked", limit: 5 } }];
  }
  return `Answering ${names.join(" ")}.${number % 3 === 0 ? `\n\nMore on ${names[0]}.` : ""}`;
};

/**
 * The traffic of a soak: requests, reminders and MCP calls. Each has a unique name, by which the checks find it
 * afterwards.
 */
export class Load {
  asked = [];
  /**
   * Reminders and posts are `{ name, isSure }`. `isSure` is false if the call failed, though it may still have been
   * carried out.
   */
  reminders = [];
  posts = [];
  strangersHeard = 0;
  tokensInResults = 0;

  constructor(nova, channels, total, random) {
    Object.assign(this, { nova, channels, total, random });
  }

  get progress() {
    return this.asked.length / this.total;
  }

  /** The names of the requests that have had an answer in a channel. */
  answeredIn(channelId) {
    return this.nova.discord.channels.get(channelId).messages.filter(({ content }) => content.startsWith("Answering"))
      .flatMap(({ content }) => content.match(/\bq\d+\b/g));
  }

  async run() {
    const times = (count, work) => Array.from({ length: count }, work);
    await Promise.all([
      ...times(LANES, () => this.#ask()),
      ...times(MCP_CLIENTS, () => this.#callTools()),
      this.#schedule(),
    ]);
  }

  /** With the faults over, waits until nothing is outstanding that Nova has not reported. */
  async settle(revive, clock) {
    const { nova } = this;
    clock.jump(nova, Date.now() + 5 * 60_000);
    for (
      let calm = 0, until = performance.now() + SETTLE_MS;
      calm < 10 && performance.now() < until;
      await delay(500)
    ) {
      await revive();
      const { state, details } = await nova.status();
      const { schedules } = await nova.order("reminder").catch(() => undefined) ?? {};
      const isIdle = state === "running" &&
        Object.values(details.places).every(({ statistics }) => !statistics.generating && !statistics.queued);
      calm = isIdle &&
          schedules?.every(({ nextRunAt, pendingDelivery, halted }) => halted || !(nextRunAt || pendingDelivery))
        ? calm + 1
        : 0;
    }
  }

  async #ask() {
    const { dm, owner, guest, mention, bot } = this.nova;
    const places = [dm, ...this.channels];
    while (this.progress < 1) {
      const [channel, name] = [places[this.asked.length % places.length], `q${this.asked.length}`];
      if (channel !== dm && this.random() < 0.2) channel.post(guest, `${mention} x${this.asked.length}`);
      const pasted = this.asked.length % 50 === 7 ? ` leaked ${bot.token}` : "";
      const message = channel.post(owner, `${mention} ${name}${pasted}`);
      if (this.asked.push({ name, message }) % 250 === 0) console.log(`${this.asked.length} requests made`);
      const from = channel.messages.length;
      const isAnswered = () =>
        channel.messages.slice(from).some(({ author, content }) => author === bot && !content.startsWith("-# "));
      for (const until = performance.now() + PATIENCE_MS; !isAnswered() && performance.now() < until;) await delay(50);
    }
  }

  async #schedule() {
    for (; this.progress < 1; await delay(100)) {
      while (this.reminders.length < this.asked.length / REQUESTS_PER_SCHEDULE) {
        const name = `r${this.reminders.length}`;
        const configuration = { content: name, runAt: new Date(Date.now() + 70_000).toISOString() };
        const added = await this.nova.order("reminder", { operation: "add", configuration }).catch(() => undefined);
        this.reminders.push({ name, isSure: Boolean(added?.id) });
      }
    }
  }

  async #callTools() {
    const { home, general, bot } = this.nova;
    await using mcp = await startMcpProcess({
      env: { ...home.env, XDG_CONFIG_HOME: `${home.path}/.config`, XDG_DATA_HOME: `${home.path}/.local/share` },
    });
    for (; this.progress < 1; await delay(1000 + this.random() * 2000)) {
      const post = { name: `m${this.posts.length}` };
      this.posts.push(post);
      post.isSure = !(await mcp.raw("discord_send_message", { channelId: general.id, content: post.name })).isError;
      const found = await mcp.raw("discord_search_messages", { query: "leaked" });
      this.tokensInResults += Number(JSON.stringify(found).includes(bot.token));
    }
    this.tokensInResults += Number((await mcp.stop()).includes(bot.token));
  }
}

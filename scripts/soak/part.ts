import { setTimeout as delay } from "node:timers/promises";

/** Nova slows down after 50 new Gateway sessions in a day, to keep Discord from resetting its token. */
const MAX_SESSIONS = 35;
/** How long a feature may take to work once more after the faults have ended. */
const GRACE_MS = 120_000;

export const namesOf = (things) => things.map(({ name }) => name);
export const doubled = (names) =>
  [...Map.groupBy(names, (name) => name)].filter(([, all]) => all[1]).map(([name]) => name);

/** One day of a soak. It is checked by itself and then forgotten, so the harness does not grow with the run. */
export class Part {
  requests = 0;
  #endedAt;

  /** `next` has the next number for each letter that names begin with. It goes on from part to part. */
  constructor(nova, size, next) {
    Object.assign(this, { nova, size, next, first: { ...next } });
  }

  get goesOn() {
    if (this.requests >= this.size || this.nova.discord.gateway.identifies.length >= MAX_SESSIONS) {
      this.#endedAt ??= performance.now();
    }
    return this.#endedAt === undefined;
  }

  get hasPatience() {
    return this.goesOn || performance.now() < this.#endedAt + GRACE_MS;
  }

  /** A name that nothing else in the data folder has. */
  name(letter) {
    this.next[letter] ??= 0;
    return `${letter}${this.next[letter]++}`;
  }

  isOwn(name) {
    return Number(name.slice(1)) >= (this.first[name[0]] ?? 0);
  }

  /**
   * Does `work` about once for so many requests, one at a time. If the faults have kept it from ever working, it goes
   * on after them until it has.
   */
  async every(requests, work, hasWorked) {
    for (let due = 0; this.goesOn || (!hasWorked() && this.hasPatience); await delay(100)) {
      if (this.goesOn && this.requests < due) continue;
      due += requests;
      await work();
    }
  }

  /** The first truthy value of `test()`, or undefined if none comes in time. */
  async until(test, ms = Infinity) {
    for (const end = performance.now() + ms; this.hasPatience && performance.now() < end; await delay(100)) {
      const value = await test();
      if (value) return value;
    }
  }

  /** Mentions Nova as the owner, and gives its first message there since that passes the test. */
  ask(channel, words, test = ({ content }) => !content.startsWith("-# "), ms) {
    const { owner, mention, bot } = this.nova;
    channel.post(owner, `${mention} ${words}`);
    const from = channel.messages.length;
    return this.until(() => channel.messages.slice(from).find((one) => one.author === bot && test(one)), ms);
  }

  /** All matches of a global pattern in Nova's messages there, apart from those of progress. */
  said(channel, pattern) {
    return channel.messages.filter(({ author, content }) => author === this.nova.bot && !content.startsWith("-# "))
      .flatMap(({ content }) => content.match(pattern) ?? []);
  }
}

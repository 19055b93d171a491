import { setTimeout as delay } from "node:timers/promises";
import { partNonce } from "../../gateway/send/nonce.ts";
import { doubled, namesOf } from "./part.ts";

/** How long the simulated owner waits for an answer before writing again. */
const PATIENCE_MS = 8000;
const DM_EVERY = 13;
const REPORTS = /could not answer|not complete|interrupted|cannot tell|waiting already/;
/** The messages that can report on a request: a notice in its channel, one in the DM, and a question about a doubt. */
const REPORT_SLOTS = [["notice", 0], ["notice", 1], ["aside", 1]];
export const ANSWERED = /(?<=^Answering [q\d ]*)\bq\d+\b/g;
/** Only the owner's DM has this word. */
export const PRIVATE_WORD = "hushhush";

/** A word that is the same in a few requests in a row, so that memory has something to recall. */
export const topicOf = (number) =>
  `zu${[...`${Math.floor(number / 4)}`].map((digit) => "bdfgkmpvxz"[digit]).join("o")}a`;

/** The owner's requests, and a stranger's. Each has a unique name, by which the checks find it afterwards. */
export class Load {
  asked = [];
  strangersHeard = [];

  constructor(nova, part, { channels, lanes, random }) {
    Object.assign(this, { nova, part, channels, lanes, random });
  }

  /** The model names each request that it is asked, sometimes after a search, and sometimes in two messages. */
  reply({ toolResults }, { request, note = "", place }) {
    this.strangersHeard.push(...request.match(/\bx\d+\b/g) ?? []);
    // After a message has steered an answer, the model leaves out what it is told that it has posted.
    const posted = note.includes("after posting")
      ? this.part.said(this.nova.discord.channels.get(place.channelId), ANSWERED)
      : [];
    const names = (request.match(/\bq\d+\b/g) ?? []).filter((name) => !posted.includes(name));
    if (names.length === 0) return "Nothing more.";
    const number = Number(names[0].slice(1));
    if (number % 5 === 0 && toolResults.length === 0) {
      return [{ call: "discord_search_messages", input: { query: "leaked", limit: 5 } }];
    }
    return `Answering ${names.join(" ")}.${number % 3 === 0 ? `\n\nMore on ${names[0]}.` : ""}`;
  }

  run() {
    return Promise.all(Array.from({ length: this.lanes }, () => this.#ask()));
  }

  get answered() {
    return [this.nova.dm, ...this.channels].flatMap((channel) => this.part.said(channel, ANSWERED));
  }

  check(database) {
    const { nova: { discord, bot }, part, answered } = this;
    // The inbox only says which request a message belongs to. Whether a notice was posted for that request is read from
    // the emulator, by its nonce.
    const requestOf = database.prepare("SELECT request_id AS id FROM inbox WHERE message_id = ?");
    const posted = [...discord.channels.values()].flatMap(({ messages }) => messages);
    const texts = new Map(posted.filter(({ author }) => author === bot).map(({ nonce, content }) => [nonce, content]));
    const reportOf = ({ message }) =>
      REPORT_SLOTS.map(([kind, slot]) =>
        texts.get(partNonce(`${requestOf.get(message.id)?.id} ${kind}`, slot + 1)) ?? ""
      )
        .find((text) => REPORTS.test(text));
    const names = new Set(answered);
    const unanswered = this.asked.filter(({ name }) => !names.has(name));
    const seconds = [this.nova.dm, ...this.channels].flatMap((channel) => part.said(channel, /^More on q\d+/g));
    const told = [...Map.groupBy(unanswered, (one) => reportOf(one)?.slice(0, 80))];
    return {
      counts: { "requests answered": names.size },
      remarks: Object.fromEntries(told.map(([text, { length }]) => [`requests told "${text}"`, length])),
      failures: {
        "Requests neither answered nor reported": namesOf(unanswered.filter((one) => !reportOf(one))),
        "Answers doubled": [...doubled([...answered, ...seconds]), ...answered.filter((name) => !part.isOwn(name))],
        "Turns for a stranger": this.strangersHeard,
      },
    };
  }

  async #ask() {
    const { nova: { dm, owner, guest, mention, bot }, part, channels } = this;
    while (part.goesOn) {
      const name = part.name("q");
      const number = Number(name.slice(1));
      const channel = number % DM_EVERY === 0
        ? dm
        : channels[(number - Math.ceil(number / DM_EVERY)) % channels.length];
      if (channel !== dm && this.random() < 0.2) channel.post(guest, `${mention} x${number}`);
      const words = [mention, name, `what of ${topicOf(number)}?`];
      if (channel === dm) words.push(PRIVATE_WORD);
      if (number % 50 === 7) words.push(`leaked ${bot.token}`);
      this.asked.push({ name, message: channel.post(owner, words.join(" ")) });
      part.requests++;
      const from = channel.messages.length;
      const isReply = ({ author, content }) => author === bot && !content.startsWith("-# ");
      const reply = () => channel.messages.slice(from).find(isReply);
      for (const until = performance.now() + PATIENCE_MS; !reply() && performance.now() < until;) await delay(20);
      // Asking again at once would spend the run on refusals.
      if (reply()?.content.includes("waiting already")) await delay(3000);
    }
  }
}

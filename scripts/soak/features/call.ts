import { setTimeout as delay } from "node:timers/promises";
import { tone } from "../../../tests/support/model/speech.ts";
import { syllables } from "../../../tests/support/sounds.ts";
import { encode, joinCall } from "../../../tests/support/voice_people.ts";
import { doubled } from "../part.ts";

const REQUESTS_PER_QUESTION = 60;
const SPEECH = await encode(syllables(300, 700));

/** The owner stays in a call, and asks questions. Speech is not kept, so one that a fault cuts off may be lost. */
export class Call {
  spoken = 0;
  heard = 0;
  transcripts = [];
  left = [];

  constructor(nova, part, { monitor }) {
    Object.assign(this, { nova, part, monitor });
    nova.model.transcribe = () => `Hey Nova, what is ${this.transcripts[this.transcripts.push(part.name("c")) - 1]}?`;
    // The notice is kept short, since nobody is heard until it has been said.
    nova.model.speak = ({ text, sampleRate }) => tone(text.startsWith("That is c") ? 300 : 20, sampleRate);
  }

  reply(_, { request }) {
    const names = request.match(/(?<=what is )c\d+\b/gi);
    return names ? `That is ${names.at(-1)}.` : undefined;
  }

  /** The first question comes before the faults, since with kills throughout few calls last long enough for one. */
  async prepare() {
    this.person = await joinCall(this.nova.rooms.lounge, this.nova.owner);
    for (let tries = 0; tries < 3 && this.heard === 0; tries++) await this.#ask();
  }

  async run() {
    await this.part.every(REQUESTS_PER_QUESTION, () => this.#ask(), () => this.heard > 0);
    this.person[Symbol.dispose]();
  }

  /** With nobody there, Nova has to leave and end the call's process. */
  isSettled() {
    const { server, bot } = this.nova;
    this.left = this.monitor.processes.map(({ command }) => command).filter((command) => /voice-call/.test(command));
    if (server.voice.of(bot)) this.left.push("Nova in an empty call");
    return this.left.length === 0;
  }

  check(_, calls) {
    const { model } = this.nova;
    const answers = this.#answers;
    const wrong = Object.entries({ transcription: model.transcriptions, speech: model.speeches }).flatMap(
      ([kind, all]) => {
        const { length } = all.splice(0);
        const rows = calls.filter((call) => call.kind === kind);
        const done = rows.filter(({ outcome }) => outcome === "done").length;
        // A call is written down before it is sent, so one that was cut off may never have arrived.
        return done <= length && length <= rows.length
          ? []
          : `${length} of ${kind}, with ${done} of ${rows.length} rows done`;
      },
    );
    return {
      counts: { "answers heard in a call": this.heard },
      remarks: {
        "questions spoken": this.spoken,
        "questions transcribed": this.transcripts.length,
        "questions answered": answers.length,
      },
      failures: {
        "Speech transcribed or answered twice": [...doubled(answers), ...this.transcripts.slice(this.spoken)],
        "Calls that the meter has wrong": wrong,
        "Processes left behind": this.left,
      },
    };
  }

  get #answers() {
    return this.part.said(this.nova.rooms.lounge, /(?<=That is )c\d+/g);
  }

  async #ask() {
    const { nova, nova: { server, bot, owner, rooms }, part, person } = this;
    if (!server.voice.of(bot)) await part.ask(rooms.lounge, "join us in voice", undefined, 5000);
    const canHear = async () =>
      new RegExp(`${owner.username}: `).test(JSON.stringify((await nova.status()).details?.common?.activities));
    if (!await part.until(canHear, 5000)) return;
    const before = this.#answers.length;
    person.forget();
    this.spoken++;
    await person.say(SPEECH, { speed: 2 });
    if (await part.until(() => this.#answers.length > before && person.framesFrom(bot).length >= 10, 8000)) {
      this.heard++;
    }
    // Speaking at once would interrupt the answer.
    await delay(500);
  }
}

// How soon someone in a call hears an answer begin, and how soon they hear it stop.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { SERVER_KEYS } from "../../nova/features/voice/settings/settings.ts";
import { withCodex } from "../../tests/support/codex.ts";
import { joinCall, pitchOf } from "../../tests/support/voice_people.ts";
import { FRAME_MS, hum, invite, startScene, toneBytes } from "./call_scene.ts";
import { median, report } from "./report.ts";

/** Each round starts a new listener, so that its first request meets nothing that an earlier one has warmed up. */
const ROUNDS = Number(Deno.env.get("CALL_ROUNDS") ?? 7);
const DEFAULT_SILENCE_MS = SERVER_KEYS.voiceSilenceMs.parse(undefined);
const [QUESTION_MS, ANSWER_MS, LONG_ANSWER_MS, TARGET_MS] = [1500, 400, 20_000, 100];
/** Longer than the pause within which more words count as the rest of a request. */
const PAUSE_MS = 2000;
const REQUESTS = { first: "first request", followUp: "follow-up", renewed: "in a new agent session" };
/** Where a request arrives, in order. */
const STAGES = ["transcriber", "model", "speech service", "ear"];

export default async function () {
  for (const [name, agent] of [["OpenAI-compatible", undefined], ["Codex", withCodex()]]) {
    const rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await measureRound(agent));
    console.log(`  ${name}, median and range of ${ROUNDS}`);
    const show = (label, times, atMost) => {
      const range = `${Math.min(...times).toFixed(0)} to ${Math.max(...times).toFixed(0)}`;
      report(`  ${label} (${range})`, median(times), { unit: "ms", atMost });
    };
    for (const [key, label] of Object.entries(REQUESTS)) {
      show(label, rounds.map((round) => round[key].total), TARGET_MS);
      const stages = STAGES.map((name, at) => `${name} ${median(rounds.map((one) => one[key].stages[at])).toFixed(0)}`);
      console.log(`      to the ${stages.join(", ")}`);
    }
    show("recognised stop to silence", rounds.map(({ stop }) => stop), TARGET_MS);
    show("start of talking over to silence", rounds.map(({ talkOver }) => talkOver));
  }
}

async function measureRound(agent) {
  await using nova = await startScene({ agent });
  const call = await Dialogue.begin(nova);
  const holdsEarlierAnswer = () => JSON.stringify(nova.last().body).includes('"role":"assistant"');

  const first = await call.timeAnswer("Hey Nova, what time is it?");
  const followUp = await call.timeAnswer("And in Oslo?");
  assert.ok(holdsEarlierAnswer(), "The follow-up did not go to the same agent session");
  await nova.slash("reset", {}, nova.lounge);
  const renewed = await call.timeAnswer("Hey Nova, is it raining?");
  assert.ok(!holdsEarlierAnswer(), "The agent session was not renewed");
  return { first, followUp, renewed, stop: await call.timeStop(), talkOver: await call.timeTalkOver() };
}

/** The owner asks, and a member listens. Each answer has a pitch of its own. */
class Dialogue {
  #hertz = 400;
  /** When each service was last asked. */
  #askedAt = {};

  static async begin(nova) {
    const [asker, listener] = [await joinCall(nova.lounge, nova.owner), await joinCall(nova.lounge, nova.member)];
    await invite(nova, [asker, listener]);
    return Object.assign(new Dialogue(), { nova, asker, listener, speech: await hum(300, QUESTION_MS) });
  }

  /** From the end of the silence that closes the question to the answer's first frame. */
  async timeAnswer(question) {
    await this.#ask(question, ANSWER_MS);
    const frames = await this.#hearAll();
    assert.equal(frames.length * FRAME_MS, ANSWER_MS, "The audio was not the whole answer and nothing else");
    const { transcriber, model, speech } = this.#askedAt;
    const times = [this.#sentBy(this.asker).lastAt + DEFAULT_SILENCE_MS, transcriber, model, speech, frames[0].at];
    return { total: times.at(-1) - times[0], stages: times.slice(1).map((at, index) => at - times[index]) };
  }

  /** The listener says the phrase, since any speech of the asker's would stop the answer before it was transcribed. */
  async timeStop() {
    await this.#ask("Hey Nova, tell me a story.", LONG_ANSWER_MS);
    await this.#say(this.listener, "Nova, stop speaking.");
    const silentAt = await this.#cutOffAt();
    assert.ok(silentAt > this.#sentBy(this.listener).lastAt, "The answer stopped before the phrase had been said");
    return silentAt - this.#askedAt.transcriber;
  }

  async timeTalkOver() {
    await this.#ask("Hey Nova, tell me another.", LONG_ANSWER_MS);
    const beganAt = performance.now();
    await this.#say(this.asker, "Stop.");
    return await this.#cutOffAt() - beganAt;
  }

  /** Returns once the answer has begun. */
  async #ask(question, answerMs) {
    const { model, bot } = this.nova;
    await delay(PAUSE_MS);
    const hertz = this.#hertz += 50;
    const [answer, audio] = [`This answer is at ${hertz} hertz.`, toneBytes(hertz, answerMs, 24_000)];
    model.script = ({ prompt }) => {
      this.#askedAt.model = performance.now();
      return prompt.includes(question.slice(-10)) ? answer : "That was not the question.";
    };
    model.speak = ({ text }) => {
      this.#askedAt.speech = performance.now();
      return text === answer ? audio : toneBytes(200, ANSWER_MS, 24_000);
    };
    this.listener.forget();
    await this.#say(this.asker, question);
    await this.nova.discord.until(() => this.listener.framesFrom(bot).length > 0, `an answer to "${question}"`);
  }

  #say(person, words) {
    this.nova.model.transcribe = () => (this.#askedAt.transcriber = performance.now(), words);
    return person.say(this.speech);
  }

  /** The answer's frames, once a second has passed with no more. */
  async #hearAll() {
    const frames = this.listener.framesFrom(this.nova.bot);
    while (performance.now() - frames.at(-1).at < 1000) await delay(250);
    assert.equal(pitchOf(await this.listener.hear(this.nova.bot)), this.#hertz, "The audio was not the answer's");
    return frames;
  }

  /** When the last frame of a long answer had been played. */
  async #cutOffAt() {
    const frames = await this.#hearAll();
    assert.ok(frames.length * FRAME_MS < LONG_ANSWER_MS, "The answer was not stopped");
    return frames.at(-1).at + FRAME_MS;
  }

  #sentBy({ user }) {
    return this.nova.discord.voice.sessionOf(user).sent;
  }
}

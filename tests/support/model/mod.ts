// node:http rather than Deno.serve, because a script can cut the connection.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Waiters, withDeadline } from "../emulator/waiters.ts";
import { chat } from "./chat.ts";
import { gemini, geminiModelOf } from "./gemini.ts";
import { messages } from "./messages.ts";
import { play, sendError, sendFailure, sendJson } from "./reply.ts";
import { responses } from "./responses.ts";
import { answerSpeech, readFishSpeech, readOpenAiSpeech, tone } from "./speech.ts";
import { answerTranscription, readTranscription } from "./transcription.ts";

export { codexConfig } from "./codex_config.ts";

const FORMATS = { "POST /v1/chat/completions": chat, "POST /v1/responses": responses, "POST /v1/messages": messages };
const SPEECH_ROUTES = { "POST /v1/audio/speech": readOpenAiSpeech, "POST /v1/tts": readFishSpeech };

/**
 * Starts a model service on a loopback port. `script(request)` gives each reply, as `play` describes.
 * A script may set `request.tokens` to the `{ input, output }` that OpenAI's two formats then report.
 * Disposing it throws if a script threw, or if a client asked for something that is not emulated.
 */
export async function startModel(script) {
  const model = new Model(script);
  await once(model.server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${model.server.address().port}/v1`;
  return model;
}

class Model {
  /** Every request for a reply, in order of arrival. One that broke the format's rules has a `refusal`. */
  requests = [];
  /** What `GET /v1/models` lists: names, or whole entries. Undefined is a 404. A request may name any model. */
  models = ["scripted"];
  /** How often that list has been asked for. */
  listings = 0;
  /** If set, the only key that is accepted. */
  key;
  /** One of `services.ts`, to have that service's own rules and habits. */
  service;
  /** Every request for a transcript: `{ fields, file: { name, bytes }, headers, aborted }`. */
  transcriptions = [];
  /** The body of every web search that Codex has made for one of its newer models. */
  searches = [];
  /** Replace it to give transcripts, as `answerTranscription` describes. */
  transcribe = () => "This is a transcript.";
  /** Every request for speech, at `/audio/speech` or at Fish Audio's `/tts`: `{ text, model, voice, body, aborted }`. */
  speeches = [];
  /** Replace it to give other audio, as `answerSpeech` describes. By default, 20 ms of PCM for each character. */
  speak = ({ text, sampleRate }) => tone(20 * text.length, sampleRate);
  /** How many replies a script is holding back, as a promise that has not settled. */
  held = 0;
  #failures = [];
  #exchanges = new Set();
  waiters = new Waiters();

  server = createServer({ keepAliveTimeout: 0, noDelay: true }, (incoming, outgoing) => {
    const done = this.#exchange(incoming, outgoing).catch((error) => {
      this.#failures.push(error);
      if (outgoing.headersSent) outgoing.destroy();
      else sendError(outgoing, 500, "The scripted model failed.");
    }).finally(() => {
      this.#exchanges.delete(done);
      this.waiters.changed();
    });
    this.#exchanges.add(done);
  });

  constructor(script) {
    this.script = script;
  }

  /** The first truthy value of `test()`, checked now, when a request arrives and when its reply ends. */
  until(test, what) {
    return this.waiters.until(test, what);
  }

  async #exchange(incoming, outgoing) {
    const aborted = new Promise((resolve) => outgoing.on("close", () => outgoing.writableEnded || resolve()));
    const payload = await buffer(incoming).catch(() => undefined);
    if (payload === undefined) return;
    const endpoint = `${incoming.method} ${incoming.url.split("?")[0]}`;
    if (this.key && incoming.headers.authorization !== `Bearer ${this.key}`) {
      return sendError(outgoing, 401, "Incorrect API key provided.");
    }
    if (endpoint === "GET /v1/models") {
      this.listings++;
      this.waiters.changed();
      if (!this.models) return sendError(outgoing, 404, "Not found");
      const data = this.models.map((entry) => ({
        object: "model",
        created: 0,
        owned_by: "script",
        ...this.service?.listing,
        ...typeof entry === "string" ? { id: entry } : entry,
      }));
      return sendJson(outgoing, { status: 200, body: { object: "list", data } });
    }
    const own = this.service?.routes?.[endpoint];
    if (own) return sendJson(outgoing, { status: 200, body: own });
    const headers = new Headers(incoming.headers);
    if (endpoint === "POST /v1/audio/transcriptions") {
      const request = { ...await readTranscription(payload, headers), aborted };
      this.transcriptions.push(request);
      this.waiters.changed();
      return answerTranscription(this.transcribe, request, outgoing);
    }
    if (endpoint in SPEECH_ROUTES) {
      const body = JSON.parse(payload);
      const request = { ...SPEECH_ROUTES[endpoint](body, headers), body, headers, aborted };
      this.speeches.push(request);
      this.waiters.changed();
      return answerSpeech(this.speak, request, outgoing);
    }
    if (endpoint === "POST /v1/alpha/search") {
      this.searches.push(JSON.parse(payload));
      return sendJson(outgoing, { status: 200, body: { output: "A page was found." } });
    }
    if (/^POST \/v1beta\/models\/[^:]+:countTokens$/.test(endpoint)) {
      return sendJson(outgoing, { status: 200, body: { totalTokens: 100 } });
    }
    const geminiModel = geminiModelOf(endpoint);
    const format = geminiModel ? gemini : FORMATS[endpoint];
    if (!format) throw new Error(`${endpoint}: unknown route`);

    const body = JSON.parse(payload);
    if (!geminiModel && body.stream !== true) throw new Error(`${endpoint}: only streaming is emulated`);
    const { service } = this;
    const broken = format.check(body);
    const failure = broken ? { status: 400, message: broken } : service?.refuse?.(body, format.name);
    const request = { format: format.name, body, headers, model: geminiModel ?? body.model, aborted };
    this.requests.push(Object.assign(request, failure ? { refusal: broken ?? failure } : format.read(body)));
    this.waiters.changed();
    if (failure) return sendFailure(outgoing, failure, format);
    const reply = this.script(request);
    if (reply instanceof Promise) {
      this.held++;
      Promise.allSettled([reply]).then(() => this.held--);
    }
    await play(reply, { format, request, outgoing, service });
  }

  async [Symbol.asyncDispose]() {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await withDeadline(Promise.all([closed, ...this.#exchanges]), "the scripted model's port to close");
    const failures = this.#failures.splice(0);
    if (!failures.length) return;
    throw new Error(`The scripted model failed:\n${failures.map((error) => error?.stack ?? error).join("\n")}`);
  }
}

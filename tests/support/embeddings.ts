// A stand-in for an OpenAI-compatible /embeddings. It refuses whatever OpenAI, Ollama or llama.cpp would.
import { createHash } from "node:crypto";
import { Waiters } from "./emulator/waiters.ts";

const FIELDS = ["model", "input", "encoding_format", "dimensions", "user"];
const [MAX_INPUTS, MAX_TOTAL_TOKENS] = [2048, 300_000];
/** Words that this model takes for the first of their group. No search by words joins them. */
const SYNONYMS = [
  ["car", "vehicle", "hatchback"],
  ["doctor", "physician"],
  ["restart", "reboot"],
  ["dog", "puppy", "hound"],
];

const failure = (status, message, type = "invalid_request_error") =>
  Response.json({ error: { message, type } }, { status });
/** How each service refuses a text that is longer than its model takes. */
export const TOO_LONG = {
  "OpenAI": (_, most) => failure(400, `This model's maximum context length is ${most} tokens.`),
  "Ollama": () => failure(400, "the input length exceeds the context length"),
  "llama.cpp": (tokens) =>
    failure(500, `input (${tokens} tokens) is too large to process. increase the physical batch size`, "server_error"),
};

/**
 * Starts the service on a loopback port. The options are its fields, and can be changed while it runs:
 * - `weights` names the model's weights, and `dimensions` is the length of its vectors.
 * - `unrelated` is the cosine between texts that share no word.
 * - `intercept(input)` may give a `Response` in place of the usual one, or a promise to wait for first.
 */
export function startEmbeddings(options = {}) {
  const service = {
    weights: "first",
    dimensions: 512,
    unrelated: 0,
    maxTokens: 512,
    tooLong: TOO_LONG.OpenAI,
    ...options,
    /** The `input` of each request that was well formed. */
    inputs: [],
    waiters: new Waiters(),
    /** How many requests have had a text with these words. */
    countOf: (words) => service.inputs.filter((input) => input.some((text) => text.includes(words))).length,
    received: (words) => service.waiters.until(() => service.countOf(words) > 0, `"${words}" to be embedded`),
  };
  const closed = Promise.withResolvers();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) =>
      Promise.race([answer(service, request), closed.promise.then(() => failure(503, "Shutting down"))]).finally(() =>
        service.waiters.changed()
      ),
  );
  return Object.assign(service, {
    settings: { baseUrl: `http://127.0.0.1:${server.addr.port}/v1`, model: "sample-embed" },
    [Symbol.asyncDispose]: () => (closed.resolve(), server.shutdown()),
  });
}

async function answer(service, request) {
  if (`${request.method} ${new URL(request.url).pathname}` !== "POST /v1/embeddings") return failure(404, "Not Found");
  const sentKey = request.headers.get("authorization")?.replace(/^Bearer /, "");
  if (sentKey !== service.apiKey) return failure(401, `Incorrect API key provided: ${sentKey}`);
  const body = await request.json().catch(() => ({}));
  const input = [body.input].flat();
  const broken = brokenRule(body, input);
  if (broken) return failure(400, broken);
  if (!body.model.startsWith("sample-")) return failure(404, `model "${body.model}" not found, try pulling it first`);
  service.inputs.push(input);
  service.waiters.changed();
  const longest = Math.max(...input.map(tokensIn));
  if (longest > service.maxTokens) return service.tooLong(longest, service.maxTokens);
  const own = await service.intercept?.(input);
  if (own instanceof Response) return own;
  const encoded = (vector) =>
    body.encoding_format === "base64" ? new Uint8Array(Float32Array.from(vector).buffer).toBase64() : vector;
  const data = input.map((text, index) => ({
    object: "embedding",
    index,
    embedding: encoded(vectorOf(text, service)),
  }));
  // Only `index` says which text a vector is for.
  return Response.json({ object: "list", model: body.model, data: data.reverse() });
}

function brokenRule(body, input) {
  if (Object.keys(body).some((field) => !FIELDS.includes(field))) return "Unrecognized request argument";
  if (typeof body.model !== "string" || !body.model) return "you must provide a model parameter";
  if (![undefined, "float", "base64"].includes(body.encoding_format)) return "Invalid value for 'encoding_format'";
  if (input.length === 0 || input.length > MAX_INPUTS) return "'$.input' is invalid";
  if (!input.every((text) => typeof text === "string" && text && text.isWellFormed())) return "'$.input' is invalid";
  if (tokensIn(input.join("")) > MAX_TOTAL_TOKENS) return "Too many tokens for one request";
}

const tokensIn = (text) => Math.ceil(new TextEncoder().encode(text).length / 4);

/** The sum of a direction for each word, and of one that all texts share. Short words mostly say nothing. */
function vectorOf(text, { weights, dimensions, unrelated }) {
  const directionOf = (word) => {
    const bytes = createHash("shake128", { outputLength: dimensions }).update(`${weights} ${word}`).digest();
    return Array.from(bytes, (byte) => (byte & 1 ? 1 : -1) / Math.sqrt(dimensions));
  };
  const words = (text.toLowerCase().match(/\p{L}+/gu) ?? [])
    .map((word) => SYNONYMS.find((group) => group.includes(word))?.[0] ?? word)
    .filter((word) => SYNONYMS.flat().includes(word) || (word.length > 3 && !/^(wh|th|have|does|noted)/.test(word)));
  const directions = [...new Set(words.length > 0 ? words.map((word) => word.slice(0, 4)) : [text])].map(directionOf);
  return directionOf("").map((shared, place) => {
    const own = directions.reduce((sum, direction) => sum + direction[place], 0) / Math.sqrt(directions.length);
    return Math.sqrt(unrelated) * shared + Math.sqrt(1 - unrelated) * own;
  });
}

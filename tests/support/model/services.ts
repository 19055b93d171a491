// What sets real services apart, for `model.service`. Each refuses what that service refuses, in its words.
import { isDeepStrictEqual } from "node:util";
import { fragments, freshId, partsOf } from "./conversation.ts";

const invalid = (message, more) => ({
  status: 400,
  body: { error: { message, type: "invalid_request_error", ...more } },
});
const ofModel = ({ messages }) => messages.filter(({ role }) => role === "assistant");
const hasImages = ({ messages }) => messages.flatMap(partsOf).some(({ type }) => type === "image_url");

export function deepSeek() {
  const given = [];
  return {
    reasoningDeltas: (text) => (given.push(text), fragments(text).map((piece) => ({ reasoning_content: piece }))),
    refuse(body) {
      if (hasImages(body)) return invalid("Failed to deserialize: unknown variant `image_url`, expected `text`");
      const back = ofModel(body).map(({ reasoning_content }) => reasoning_content);
      if (!body.tools || (!back.includes(undefined) && given.every((text) => back.includes(text)))) return;
      return invalid("The `reasoning_content` in the thinking mode must be passed back to the API.");
    },
  };
}

/** With a model that signs its reasoning, and takes only text. */
export function openRouter({ contextTokens = 200_000 } = {}) {
  const given = [];
  return {
    listing: { context_length: contextTokens },
    reasoningDeltas(text) {
      const [head, signature] = [{ type: "reasoning.text", format: "anthropic-claude-v1", index: 0 }, freshId("sig")];
      const sealed = [1, 2].map(() => ({ type: "reasoning.encrypted", data: freshId("data"), index: 1 }));
      given.push([{ ...head, text, signature }, ...sealed]);
      const pieces = [...fragments(text).map((text) => ({ ...head, text })), { ...head, signature }, ...sealed];
      return pieces.map((piece) => ({ content: "", reasoning: piece.text, reasoning_details: [piece] }));
    },
    refuse(body) {
      if (hasImages(body)) {
        return { status: 404, body: { error: { code: 404, message: "No endpoints found that support image input" } } };
      }
      const back = ofModel(body).flatMap(({ reasoning_details }) => reasoning_details ? [reasoning_details] : []);
      if (!isDeepStrictEqual(back, given)) return invalid("Invalid `signature` in `thinking` block");
    },
  };
}

/** An entry of OpenRouter's list, from prices in dollars for a million tokens. It gives them for one, as text. */
export const openRouterModel = (id, input, output, more) => ({
  id,
  context_length: 200_000,
  pricing: {
    prompt: input < 0 ? "-1" : (input / 1e6).toFixed(10),
    completion: output < 0 ? "-1" : (output / 1e6).toFixed(10),
  },
  supported_parameters: ["max_tokens", "tools"],
  ...more,
});

export function gemini() {
  const signatures = new Map();
  return {
    callFields({ id, index }) {
      if (index > 0) return;
      signatures.set(id, freshId("thought"));
      return { extra_content: { google: { thought_signature: signatures.get(id) } } };
    },
    refuse(body) {
      const calls = ofModel(body).flatMap(({ tool_calls }) => tool_calls ?? []);
      if (calls.every(({ id, extra_content }) => extra_content?.google.thought_signature === signatures.get(id))) {
        return;
      }
      const error = { code: 400, message: "Function call is missing a thought_signature.", status: "INVALID_ARGUMENT" };
      return { status: 400, body: [{ error }] };
    },
  };
}

/** A current model, which calls tools only through Responses. Nothing that it sent is stored. */
export function openAi() {
  const given = new Map();
  return {
    reasoningFields({ id }, { include }) {
      if (!include?.includes("reasoning.encrypted_content")) return;
      given.set(id, freshId("sealed"));
      return { encrypted_content: given.get(id) };
    },
    refuse({ tools, input, store }, format) {
      if (format === "chat") {
        const words =
          "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.";
        return tools && invalid(words, { param: "reasoning_effort" });
      }
      if (store !== false) return invalid("This stand-in stores nothing.");
      const lost = input.find(({ id, encrypted_content }) => id && (encrypted_content ?? "") !== given.get(id));
      if (lost) return { ...invalid(`Item with id '${lost.id}' not found.`), status: 404 };
      const alone = input.find(({ type }, at) =>
        type === "reasoning" && (input[at + 1]?.role ?? "assistant") !== "assistant"
      );
      if (alone) {
        return invalid(`Item '${alone.id}' of type 'reasoning' was provided without its required following item.`);
      }
      const isLoose = ({ parameters: { properties = {}, required = [] } }) =>
        Object.keys(properties).length > required.length;
      if (tools?.some((tool) => tool.strict !== false && isLoose(tool))) {
        return invalid("'required' must list every key.");
      }
    },
  };
}

/** `count` gives the tokens in a text. With `isListed`, `GET /models` has the size of the context. */
export function llamaCpp({ contextTokens, count, isListed }) {
  return {
    listing: { owned_by: "llamacpp", meta: { n_ctx_train: 131_072, ...isListed && { n_ctx: contextTokens } } },
    refuse(body) {
      if (hasImages(body)) {
        return {
          status: 500,
          body: { error: { code: 500, message: "image input is not supported", type: "server_error" } },
        };
      }
      const texts = body.messages.flatMap(partsOf).map(({ text }) => text);
      const n_prompt_tokens = count(texts.join("\n") + JSON.stringify(body.tools ?? []));
      if (n_prompt_tokens <= contextTokens) return;
      const message =
        `request (${n_prompt_tokens} tokens) exceeds the available context size (${contextTokens} tokens)`;
      return invalid(message, { code: 400, type: "exceed_context_size_error", n_prompt_tokens, n_ctx: contextTokens });
    },
  };
}

/** Mistral's API, and the templates of Gemma and Mistral on any server: only the model may come before a user. */
export function takingTurns() {
  return {
    refuse({ messages }) {
      const before = messages.filter((_, at) => messages[at + 1]?.role === "user");
      const wrong = before.find(({ role }) => role === "user" || role === "tool");
      return wrong && invalid(`Unexpected role 'user' after role '${wrong.role}'`);
    },
  };
}

/** With a model that does not reason. `loaded` is the size of its context, once it is in memory. */
export function ollama({ loaded, parameters = "" } = {}) {
  return {
    listing: { owned_by: "library" },
    routes: {
      "GET /api/ps": { models: loaded ? [{ name: "scripted:latest", context_length: loaded }] : [] },
      "POST /api/show": { parameters },
    },
    refuse: ({ model, reasoning_effort }) => reasoning_effort && invalid(`"${model}" does not support thinking`),
  };
}

/** A server that checks requests against a schema of its own, as Mistral's and those built on FastAPI do. */
export function refusing(field, { isNamed = true } = {}) {
  const detail = [{
    type: "extra_forbidden",
    loc: ["body", isNamed ? field : ""],
    msg: "Extra inputs are not permitted",
  }];
  return { refuse: (body) => JSON.stringify(body).includes(`"${field}":`) && { status: 422, body: { detail } } };
}

import assert from "node:assert/strict";
import { join } from "node:path";
import { Waiters } from "../emulator/waiters.ts";
import { condaProgram, convertedModel } from "./downloads.ts";
import { asFloat, asText, asTexts, asWhole, asWholes, ggufFile, renamed } from "./gguf.ts";
import { readSafetensors } from "./tensors.ts";

const TENSOR_NAMES = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  "model.layers": "blk",
  "post_attention_layernorm": "ffn_norm",
  "input_layernorm": "attn_norm",
  "self_attn.o_proj": "attn_output",
  ...Object.fromEntries([..."qkv"].map((part) => [`self_attn.${part}_proj`, `attn_${part}`])),
  ...Object.fromEntries(["gate", "up", "down"].map((part) => [`mlp.${part}_proj`, `ffn_${part}`])),
};

export const llamaServer = () => condaProgram("llama-server", "llama.cpp", "9222", "cpu*");

/** The paths of llama.cpp's server and of SmolLM2-135M-Instruct. */
export function realLlama() {
  return {
    command: llamaServer(),
    model: convertedModel("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", toGguf),
  };
}

/** Starts that server on a loopback port. */
export function startLlama(contextTokens) {
  return startServer([
    ...["--model", realLlama().model, "--alias", "smol", "--ctx-size", `${contextTokens}`, "--temp", "0"],
    // The model's own template has no place for tools.
    ...["--chat-template-file", join(import.meta.dirname, "tools.jinja")],
  ]);
}

/** Starts llama.cpp's server on a loopback port, with the flags that choose its model. */
export async function startServer(flags) {
  const child = new Deno.Command(llamaServer(), {
    args: [
      ...["--host", "127.0.0.1", "--port", "0", "--offline", "--no-webui", "--parallel", "1", "--threads", "1"],
      ...flags,
    ],
    clearEnv: true,
    stdout: "null",
    stderr: "piped",
  }).spawn();
  const waiters = new Waiters();
  let [log, hasEnded] = ["", false];
  const ended = (async () => {
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
      log += text;
      waiters.changed();
    }
    await child.status;
    hasEnded = true;
    waiters.changed();
  })();
  /** The first match in the server's log, once there is one. */
  const logged = async (pattern) => {
    await waiters.until(() => hasEnded || pattern.test(log));
    return pattern.exec(log) ?? assert.fail(`llama-server ended:\n${log}`);
  };
  const [, origin] = await logged(/listening on (http:\/\/127\.0\.0\.1:\d+)\n/);
  return { origin, logged, [Symbol.asyncDispose]: () => (child.kill("SIGKILL"), ended) };
}

function toGguf(read) {
  const [config, { model: { vocab, merges }, added_tokens }] = [read("config.json"), read("tokenizer.json")];
  const tokens = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  const isControl = (token) => added_tokens.some(({ content }) => content === token);
  const metadata = {
    "general.architecture": asText("llama"),
    "llama.context_length": asWhole(config.max_position_embeddings),
    "llama.embedding_length": asWhole(config.hidden_size),
    "llama.feed_forward_length": asWhole(config.intermediate_size),
    "llama.block_count": asWhole(config.num_hidden_layers),
    "llama.attention.head_count": asWhole(config.num_attention_heads),
    "llama.attention.head_count_kv": asWhole(config.num_key_value_heads),
    "llama.attention.layer_norm_rms_epsilon": asFloat(config.rms_norm_eps),
    "llama.rope.freq_base": asFloat(config.rope_theta),
    "tokenizer.ggml.model": asText("gpt2"),
    "tokenizer.ggml.pre": asText("smollm"),
    "tokenizer.ggml.tokens": asTexts(tokens),
    "tokenizer.ggml.token_type": asWholes(tokens.map((token) => isControl(token) ? 3 : 1)),
    "tokenizer.ggml.merges": asTexts(merges.map((pair) => [pair].flat().join(" "))),
    "tokenizer.ggml.bos_token_id": asWhole(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": asWhole(config.eos_token_id),
  };
  const headRows = config.hidden_size / config.num_attention_heads;
  const tensors = readSafetensors(read("model.safetensors")).map(({ name, shape, values }) => (
    {
      name: renamed(name, TENSOR_NAMES),
      shape,
      values: /[qk]_proj/.test(name) ? pairRows(values, shape, headRows) : values,
    }
  ));
  return ggufFile(metadata, tensors);
}

/** Position encoding turns pairs of a head's rows. Hugging Face keeps the two of a pair half a head apart. */
function pairRows(values, [rows, columns], headRows) {
  const paired = new Float32Array(values.length);
  for (let row = 0; row < rows; row++) {
    const inHead = row % headRows;
    const source = row - inHead + (inHead >> 1) + (inHead % 2) * headRows / 2;
    paired.set(values.subarray(source * columns, (source + 1) * columns), row * columns);
  }
  return paired;
}

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { Waiters } from "../emulator/waiters.ts";
import { condaProgram, convertedModel } from "./downloads.ts";
import { bytesOf, readSafetensors, uint32, uint64 } from "./tensors.ts";

const ALIGNMENT = 32;
/** The weights stay this large, since conda-forge's build is several times slower with 16 bits. */
const FLOAT_32 = 0;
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

/** The paths of llama.cpp's server and of SmolLM2-135M-Instruct. */
export function realLlama() {
  return {
    command: condaProgram("llama-server", "llama.cpp", "9222", "cpu*"),
    model: convertedModel("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", toGguf),
  };
}

/** Starts that server on a loopback port. */
export async function startLlama(contextTokens) {
  const { command, model } = realLlama();
  const child = new Deno.Command(command, {
    args: [
      ...["--model", model, "--alias", "smol", "--host", "127.0.0.1", "--port", "0", "--offline", "--no-webui"],
      ...["--ctx-size", `${contextTokens}`, "--parallel", "1", "--temp", "0", "--threads", "1"],
      // The model's own template has no place for tools.
      ...["--chat-template-file", join(import.meta.dirname, "tools.jinja")],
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

/** https://github.com/ggml-org/ggml/blob/master/docs/gguf.md */
function toGguf(read) {
  const [config, { model: { vocab, merges }, added_tokens }] = [read("config.json"), read("tokenizer.json")];
  const text = (value) => Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)]);
  const [asText, asWhole] = [(value) => [uint32(8), text(value)], (value) => [uint32(4, value)]];
  const asFloat = (value) => [uint32(6), bytesOf(Float32Array.of(value))];
  const asList = (type, items) => [uint32(9, type), uint64(items.length), Buffer.concat(items)];
  const tokens = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  const isControl = (token) => added_tokens.some(({ content }) => content === token);
  const metadata = Object.entries({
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
    "tokenizer.ggml.tokens": asList(8, tokens.map(text)),
    "tokenizer.ggml.token_type": asList(5, tokens.map((token) => uint32(isControl(token) ? 3 : 1))),
    "tokenizer.ggml.merges": asList(8, merges.map((pair) => text([pair].flat().join(" ")))),
    "tokenizer.ggml.bos_token_id": asWhole(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": asWhole(config.eos_token_id),
  });

  const [entries, data] = [[], []];
  let offset = 0;
  for (const { name, shape, values } of readSafetensors(read("model.safetensors"))) {
    const ordered = /[qk]_proj/.test(name)
      ? pairRows(values, shape, config.hidden_size / config.num_attention_heads)
      : values;
    const bytes = padded(bytesOf(ordered));
    const ggufName = Object.entries(TENSOR_NAMES).reduce((so, [from, to]) => so.replace(from, to), name);
    entries.push(text(ggufName), uint32(shape.length), uint64(...shape.toReversed()), uint32(FLOAT_32), uint64(offset));
    data.push(bytes);
    offset += bytes.length;
  }
  const head = [Buffer.from("GGUF"), uint32(3), uint64(data.length, metadata.length)];
  const fields = metadata.flatMap(([key, value]) => [text(key), ...value]);
  return Buffer.concat([padded(Buffer.concat([...head, ...fields, ...entries])), ...data]);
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

function padded(bytes) {
  return Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
}

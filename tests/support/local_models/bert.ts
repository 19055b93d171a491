// Small embedding models, served by the real llama.cpp.
import { convertedModel } from "./downloads.ts";
import { asBoolean, asFloat, asText, asTexts, asWhole, asWholes, ggufFile, renamed } from "./gguf.ts";
import { startServer } from "./llama.ts";
import { readSafetensors } from "./tensors.ts";

/** Each model's repository, with its revision. */
export const EMBEDDING_MODELS = {
  "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
  "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
};
const [SMALLEST] = Object.keys(EMBEDDING_MODELS);
const MEAN_POOLING = 1;
const TENSOR_NAMES = {
  "embeddings.word_embeddings": "token_embd",
  "embeddings.position_embeddings": "position_embd",
  "embeddings.token_type_embeddings": "token_types",
  "embeddings.LayerNorm": "token_embd_norm",
  "encoder.layer": "blk",
  ...Object.fromEntries(["query", "key", "value"].map((part) => [`attention.self.${part}`, `attn_${part[0]}`])),
  "attention.output.dense": "attn_output",
  "attention.output.LayerNorm": "attn_output_norm",
  "intermediate.dense": "ffn_up",
  "output.dense": "ffn_down",
  "output.LayerNorm": "layer_output_norm",
};

/** The path of one of those models. */
export const realEmbeddingModel = (model = SMALLEST) => convertedModel(model, EMBEDDING_MODELS[model], toGguf);

/** Serves it on a loopback port. `settings` is the value for `memory.embeddings`. */
export async function startRealEmbeddings(model = SMALLEST) {
  const server = await startServer(["--model", realEmbeddingModel(model), "--embeddings"]);
  return { ...server, settings: { baseUrl: `${server.origin}/v1`, model } };
}

function toGguf(read) {
  const [config, { model: { vocab } }] = [read("config.json"), read("tokenizer.json")];
  const tokens = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  const isControl = (token) => /^\[\w+\]$/.test(token);
  // WordPiece marks the pieces that continue a word, and llama.cpp those that start one.
  const marked = (token) => isControl(token) ? token : token.startsWith("##") ? token.slice(2) : `▁${token}`;
  const metadata = {
    "general.architecture": asText("bert"),
    "bert.context_length": asWhole(config.max_position_embeddings),
    "bert.embedding_length": asWhole(config.hidden_size),
    "bert.feed_forward_length": asWhole(config.intermediate_size),
    "bert.block_count": asWhole(config.num_hidden_layers),
    "bert.attention.head_count": asWhole(config.num_attention_heads),
    "bert.attention.layer_norm_epsilon": asFloat(config.layer_norm_eps),
    "bert.attention.causal": asBoolean(false),
    "bert.pooling_type": asWhole(MEAN_POOLING),
    "tokenizer.ggml.model": asText("bert"),
    "tokenizer.ggml.tokens": asTexts(tokens.map(marked)),
    "tokenizer.ggml.token_type": asWholes(tokens.map((token) => isControl(token) ? 3 : 1)),
    "tokenizer.ggml.token_type_count": asWhole(config.type_vocab_size),
  };
  const tensors = readSafetensors(read("model.safetensors")).filter(({ name }) => !/position_ids|pooler/.test(name));
  return ggufFile(metadata, tensors.map((tensor) => ({ ...tensor, name: renamed(tensor.name, TENSOR_NAMES) })));
}

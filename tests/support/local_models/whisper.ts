import { Buffer } from "node:buffer";
import { condaProgram, convertedModel } from "./downloads.ts";
import { bytesOf, readSafetensors, uint32 } from "./tensors.ts";

const MAGIC = 0x67676d6c;
/** In this order. The names on the right are OpenAI's own, which whisper.cpp keeps. */
const TENSOR_NAMES = [
  [/^model\./, ""],
  ["layers", "blocks"],
  ["embed_positions.weight", "positional_embedding"],
  ["embed_tokens", "token_embedding"],
  ["encoder.layer_norm", "encoder.ln_post"],
  ["decoder.layer_norm", "decoder.ln"],
  ["final_layer_norm", "mlp_ln"],
  ["_layer_norm", "_ln"],
  ["self_attn", "attn"],
  ["encoder_attn", "cross_attn"],
  ["q_proj", "query"],
  ["k_proj", "key"],
  ["v_proj", "value"],
  ["out_proj", "out"],
  ["fc1", "mlp.0"],
  ["fc2", "mlp.2"],
];

/** For `voice` in nova.json: the real whisper.cpp, with OpenAI's whisper-tiny. */
export function realWhisper() {
  return {
    backend: "local",
    executable: condaProgram("whisper-cli", "whisper.cpp", "1.8.3"),
    model: convertedModel("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", toGgml),
  };
}

/** whisper.cpp's format: the sizes, the mel filters, the vocabulary, and then each tensor. */
function toGgml(read) {
  const [config, { mel_filters: filters }, vocab] = ["config", "preprocessor_config", "vocab"].map((name) =>
    read(`${name}.json`)
  );
  const tokens = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]).map(tokenBytes);
  const parts = [
    uint32(MAGIC, config.vocab_size),
    uint32(config.max_source_positions, config.d_model, config.encoder_attention_heads, config.encoder_layers),
    uint32(config.max_target_positions, config.d_model, config.decoder_attention_heads, config.decoder_layers),
    // The 1 says that matrices have 16-bit floats.
    uint32(config.num_mel_bins, 1, filters.length, filters[0].length),
    bytesOf(new Float32Array(filters.flat())),
    uint32(tokens.length),
    ...tokens.flatMap((token) => [uint32(token.length), token]),
  ];
  for (const tensor of readSafetensors(read("model.safetensors"))) {
    const name = TENSOR_NAMES.reduce((so, [from, to]) => so.replace(from, to), tensor.name);
    const isHalf = tensor.shape.length > 1 && !name.endsWith("positional_embedding");
    const shape = /conv\d\.bias/.test(name) ? [1, ...tensor.shape] : tensor.shape.toReversed();
    parts.push(uint32(shape.length, name.length, +isHalf, ...shape), Buffer.from(name));
    parts.push(bytesOf(isHalf ? new Float16Array(tensor.values) : tensor.values));
  }
  return Buffer.concat(parts);
}

/** The vocabulary writes each byte that is not a visible character as one from U+0100 up. */
const INVISIBLE = [...Array(256).keys()].filter((byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173);

function tokenBytes(token) {
  return Buffer.from(
    [...token].map((character) => INVISIBLE[character.charCodeAt(0) - 256] ?? character.charCodeAt(0)),
  );
}

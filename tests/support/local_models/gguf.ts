// llama.cpp's file format: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
import { Buffer } from "node:buffer";
import { bytesOf, uint32, uint64 } from "./tensors.ts";

const ALIGNMENT = 32;
/** The weights stay this large, since conda-forge's build is several times slower with 16 bits. */
const FLOAT_32 = 0;

const text = (value) => Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)]);
const asList = (type, items) => [uint32(9, type), uint64(items.length), Buffer.concat(items)];

export const asText = (value) => [uint32(8), text(value)];
export const asWhole = (value) => [uint32(4, value)];
export const asFloat = (value) => [uint32(6), bytesOf(Float32Array.of(value))];
export const asBoolean = (value) => [uint32(7), Buffer.of(Number(value))];
export const asTexts = (values) => asList(8, values.map(text));
export const asWholes = (values) => asList(5, values.map((value) => uint32(value)));

/** A tensor's name with each of these parts replaced, in order. */
export const renamed = (name, parts) => Object.entries(parts).reduce((so, [from, to]) => so.replace(from, to), name);

/** `metadata` has values made by the functions above, and each tensor is `{ name, shape, values }`. */
export function ggufFile(metadata, tensors) {
  const [entries, data] = [[], []];
  let offset = 0;
  for (const { name, shape, values } of tensors) {
    const bytes = padded(bytesOf(values));
    entries.push(text(name), uint32(shape.length), uint64(...shape.toReversed()), uint32(FLOAT_32), uint64(offset));
    data.push(bytes);
    offset += bytes.length;
  }
  const head = [Buffer.from("GGUF"), uint32(3), uint64(data.length, Object.keys(metadata).length)];
  const fields = Object.entries(metadata).flatMap(([key, value]) => [text(key), ...value]);
  return Buffer.concat([padded(Buffer.concat([...head, ...fields, ...entries])), ...data]);
}

function padded(bytes) {
  return Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
}

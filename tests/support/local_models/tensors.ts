import { Buffer } from "node:buffer";

/** The tensors of a safetensors file, as `{ name, shape, values }` with 32-bit floats. */
export function* readSafetensors(file) {
  const dataStart = 8 + Number(file.readBigUInt64LE(0));
  const { __metadata__, ...tensors } = JSON.parse(file.toString("utf8", 8, dataStart));
  for (const [name, { dtype, shape, data_offsets: [start, end] }] of Object.entries(tensors)) {
    const { buffer } = new Uint8Array(file.subarray(dataStart + start, dataStart + end));
    // A bfloat16 is the upper half of a float.
    const bits = dtype === "BF16" ? new Uint32Array(new Uint16Array(buffer)).map((half) => half << 16).buffer : buffer;
    yield { name, shape, values: new Float32Array(bits) };
  }
}

export const bytesOf = (typed) => Buffer.from(typed.buffer);
export const uint32 = (...numbers) => bytesOf(new Uint32Array(numbers));
export const uint64 = (...numbers) => bytesOf(new BigUint64Array(numbers.map(BigInt)));

export type Vector = Float32Array;
/** A vector as it is stored: one byte for each dimension, scaled so that the largest is ±127. */
export type StoredVector = Int8Array;

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let place = 0; place < a.length; place++) sum += (a[place] ?? 0) * (b[place] ?? 0);
  return sum;
}

/** The same direction with length 1, or undefined if it has none. */
export function normalised(values: ArrayLike<number>): Vector | undefined {
  const length = Math.sqrt(dot(values, values));
  return length > 0 && length < Infinity ? new Float32Array(values).map((value) => value / length) : undefined;
}

export function toStored(vector: Vector): StoredVector {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return new Int8Array(vector.map((value) => Math.round(value * 127 / largest)));
}

/** The cosine between a vector of length 1 and a stored one. */
export function cosine(vector: Vector, stored: StoredVector): number {
  let [product, squares] = [0, 0];
  for (let place = 0; place < stored.length; place++) {
    const value = stored[place] ?? 0;
    product += value * (vector[place] ?? 0);
    squares += value * value;
  }
  return product / Math.sqrt(squares || 1);
}

/** Reads a column that holds a stored vector. */
export function storedIn(value: unknown): StoredVector {
  return value instanceof Uint8Array ? new Int8Array(value.buffer, value.byteOffset, value.length) : new Int8Array();
}

/** Infinite for vectors of different dimensions. */
export function distance(a: Vector, b: Vector): number {
  if (a.length !== b.length) return Infinity;
  const difference = a.map((value, place) => value - (b[place] ?? 0));
  return Math.sqrt(dot(difference, difference));
}

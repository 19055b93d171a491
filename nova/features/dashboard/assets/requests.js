// @ts-check
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/**
 * The server's `FormResult`.
 * @typedef {object} Result
 * @property {boolean} ok
 * @property {string} text
 * @property {boolean} [unknown]
 * @property {string} [location]
 * @property {string[]} [saved]
 * @property {Record<string, string>} [errors]
 * @property {Record<string, { current: string }>} [conflict]
 * @property {Record<string, unknown>} [data]
 */

const TIMEOUT_MS = 60_000;

/** Undefined if no answer of Nova's came, which a proxy's error page is not. @param {string} path @param {RequestInit} [init] @returns {Promise<Result | undefined>} */
async function resultOf(path, init) {
  const body = await fetch(path, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => response.json()).catch(() => undefined);
  return typeof body?.ok === "boolean" ? body : undefined;
}

/** With an `id`, the server runs it once, even if the browser or a proxy repeats it. @param {string} path @param {object} body @param {string} [id] */
export function post(path, body, id) {
  const headers = { "Content-Type": "application/json", ...id && { "Idempotency-Key": id } };
  return resultOf(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** The result of an action whose answer was lost, if the server has it. @param {string} id @returns {Promise<Result | undefined>} */
export async function lookUp(id) {
  return /** @type {Result | undefined} */ ((await resultOf(`/api/results/${id}`))?.data?.result);
}

/** `crypto.randomUUID` is missing on a plain HTTP address other than loopback. */
export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

import { STATUS_CODES } from "node:http";
import { withDeadline } from "../waiters.ts";
import { tooManyRequests } from "./rate_limits.ts";

/**
 * Trouble that tests arrange for requests. A match has any of `method`, `path` (the whole path, or a pattern), `bot`
 * and `when(request)`; it lets `skip` matching requests through and then applies to the next `times`.
 */
export class Faults {
  #faults = new Set();
  #holds = new Set();

  /** Whether any fault or hold has been added, and not cleared. */
  get areArranged() {
    return this.#faults.size + this.#holds.size > 0;
  }

  /**
   * The effect is `{ status, body, headers }`, `{ rateLimit: { retryAfter, scope } }` or `{ drop: "before" | "after" }`.
   * When a reused connection drops, Deno's `fetch` silently sends the request once more, even a POST, unless its body
   * is a stream or a form. A single drop may therefore show up as two requests and no error.
   */
  add(match, effect) {
    const rule = { times: 1, skip: 0, ...match, effect };
    this.#faults.add(rule);
    return { clear: () => this.#faults.delete(rule) };
  }

  /** Stops requests before they take effect. `reached` and `aborted` resolve with the first to arrive and to hang up. */
  hold(match) {
    const [reached, released, aborted] = Array.from({ length: 3 }, () => Promise.withResolvers());
    this.#holds.add({ times: 1, skip: 0, ...match, reached, released, aborted });
    const request = `a held request for ${match.path ?? match.when ?? match.method}`;
    return {
      get reached() {
        return withDeadline(reached.promise, request);
      },
      get aborted() {
        return withDeadline(aborted.promise, `the client to hang up on ${request}`);
      },
      release: () => released.resolve(true),
    };
  }

  /** Waits at the gate that holds this request, if any. False if the client hung up there. */
  async passGate(request, hungUp) {
    const gate = take(this.#holds, request);
    if (!gate) return true;
    gate.reached.resolve(request);
    hungUp.then(() => gate.aborted.resolve(request));
    return await Promise.race([gate.released.promise, hungUp.then(() => false)]);
  }

  /** What to do to this request in place of the usual: `{ drop }`, `{ answer }` or nothing. */
  takeEffect(request) {
    const { drop, rateLimit, status, headers, body } = take(this.#faults, request)?.effect ?? {};
    if (rateLimit) return { answer: tooManyRequests(rateLimit) };
    if (!status) return { drop };
    const usualBody = status >= 400 ? { message: `${status}: ${STATUS_CODES[status]}`, code: 0 } : undefined;
    return { answer: { status, headers, body: body ?? usualBody } };
  }
}

function take(rules, request) {
  for (const rule of rules) {
    if (rule.times > 0 && matches(rule, request) && rule.skip-- <= 0) {
      rule.times--;
      return rule;
    }
  }
}

function matches({ method, path, bot, when }, request) {
  return (!method || method === request.method) &&
    (!path || (path instanceof RegExp ? request.path.search(path) >= 0 : path === request.path)) &&
    (!bot || bot === request.bot) &&
    (!when || when(request));
}

/** Real programs, real models, benchmarks and the soak use these waits too, and may take minutes. */
const isSlow = /\/(tests\/real|scripts)\//.test(Deno.mainModule);
/** In real time. It is generous, since it only keeps a broken test from hanging. */
const DEADLINE_MS = Number(Deno.env.get("TEST_DEADLINE_MS") ?? (isSlow ? 600_000 : 30_000));

/** Rejects, saying what was waited for, unless the promise settles in time. */
export function withDeadline(promise, what, ms = DEADLINE_MS) {
  // Made here, so that its stack shows the test's line.
  const late = new Error(`Waited ${ms / 1000} s for ${what}`);
  const { promise: result, resolve, reject } = Promise.withResolvers();
  const timer = setTimeout(() => reject(late), ms);
  Deno.unrefTimer(timer);
  promise.then(resolve, reject).finally(() => clearTimeout(timer));
  // A wait that nobody awaits any more fails no later test.
  result.catch(() => {});
  return result;
}

/** For what is not pushed: reads again and again, and gives the first value that passes the test. */
export async function poll(read, test, what = `${test}`) {
  let isOver = false;
  const reading = async () => {
    for (let ms = 1; !isOver; await new Promise((next) => setTimeout(next, ms = Math.min(ms * 1.5, 40)))) {
      const value = await read();
      if (test(value)) return value;
    }
  };
  return await withDeadline(reading(), what).finally(() => isOver = true);
}

/** Promises that wait for a condition, which is checked whenever their owner reports a change. */
export class Waiters {
  #waiting = new Set();
  #due = false;
  /** How many changes have been reported. */
  changes = 0;

  /** Resolves with the first truthy value of `test()`, and rejects if it throws or the deadline passes. */
  until(test, what = `${test}`) {
    const waiter = { test, ...Promise.withResolvers() };
    this.#waiting.add(waiter);
    this.#check(waiter);
    return withDeadline(waiter.promise, what).finally(() => this.#waiting.delete(waiter));
  }

  /** The check waits for a microtask, so that it never sees a change half made and a burst costs one look. */
  changed() {
    this.changes++;
    if (this.#due || !this.#waiting.size) return;
    this.#due = true;
    queueMicrotask(() => {
      this.#due = false;
      for (const waiter of this.#waiting) this.#check(waiter);
    });
  }

  #check(waiter) {
    try {
      const value = waiter.test();
      if (!value) return;
      waiter.resolve(value);
    } catch (error) {
      waiter.reject(error);
    }
    this.#waiting.delete(waiter);
  }
}

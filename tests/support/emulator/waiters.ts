/** Promises that wait for a condition, which is checked whenever their owner reports a change. */
export class Waiters {
  #waiting = new Set();
  #due = false;

  /** Resolves with the first truthy value of `test()`, and rejects if it throws. */
  until(test) {
    const waiter = { test, ...Promise.withResolvers() };
    this.#waiting.add(waiter);
    this.#check(waiter);
    return waiter.promise;
  }

  /** The check waits for a microtask, so that it never sees a change half made and a burst costs one look. */
  changed() {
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

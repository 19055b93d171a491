interface Flight<Result> {
  result: Promise<Result>;
  controller: AbortController;
  waiters: number;
}

/** Lets callers that want the same thing share one fetch, which stops only when the last of them has cancelled. */
export class SingleFlight<Result> {
  readonly #flights = new Map<string, Flight<Result>>();

  async run(key: string, signal: AbortSignal, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    const flight = this.#flights.get(key) ?? this.#start(key, work);
    const { promise: cancelled, reject } = Promise.withResolvers<never>();
    const leave = (): void => reject(signal.reason);
    signal.addEventListener("abort", leave);
    flight.waiters++;
    try {
      return await Promise.race([flight.result, cancelled]);
    } finally {
      signal.removeEventListener("abort", leave);
      if (--flight.waiters === 0) {
        this.#flights.delete(key);
        flight.controller.abort();
      }
    }
  }

  #start(key: string, work: (signal: AbortSignal) => Promise<Result>): Flight<Result> {
    const controller = new AbortController();
    const flight = { result: work(controller.signal), controller, waiters: 0 };
    this.#flights.set(key, flight);
    return flight;
  }
}

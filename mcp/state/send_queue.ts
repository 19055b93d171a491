import type { ChannelLocation } from "../../gateway/resolve/resolver.ts";

/** Keeps parallel sends to one channel in the order of their calls. Each finishes before the next begins. */
export class SendQueue {
  /** Resolves when every send so far has joined its channel's queue, or has failed to. */
  #allQueued = Promise.resolve();
  readonly #lastByChannel = new Map<string, Promise<unknown>>();

  /**
   * Queues a send. Call it before the tool's first `await`. `prepare` takes longer for one call than for another, so a
   * send joins its channel's queue only after the earlier calls have joined theirs.
   */
  async add<Ready extends { place: ChannelLocation }, Done>(
    prepare: () => Promise<Ready>,
    send: (ready: Ready) => Promise<Done>,
  ): Promise<Done> {
    const earlier = this.#allQueued;
    const queued = Promise.all([prepare(), earlier])
      .then(([ready]) => ({ done: this.#enqueue(ready.place.channelId, () => send(ready)) }));
    this.#allQueued = Promise.allSettled([earlier, queued]).then(() => {});
    return await (await queued).done;
  }

  #enqueue<Done>(channelId: string, work: () => Promise<Done>): Promise<Done> {
    const done = Promise.allSettled([this.#lastByChannel.get(channelId)]).then(work).finally(() => {
      if (this.#lastByChannel.get(channelId) === done) this.#lastByChannel.delete(channelId);
    });
    this.#lastByChannel.set(channelId, done);
    return done;
  }
}

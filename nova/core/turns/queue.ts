import { oldestFirst } from "../../../gateway/protocol/snowflake.ts";
import type { Timer } from "../../../host/clock.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";
import { Conversation } from "../chat/conversation.ts";
import { Job } from "./turn.ts";
import { conversationKey, type Heard, type Request } from "../../api/turns.ts";
import { MARKS } from "../output/progress.ts";
import { closeWithNotice } from "../messaging/notices.ts";
import { isClaimed } from "../../api/feature.ts";
import type { Nova } from "../environment.ts";
import type { Admitted } from "../access/admission.ts";
import type { Rule } from "../store/rules.ts";

/** Each lane is counted apart, so the owner never waits for members, nor chat for a feature's threads. */
const LANES = {
  chat: { atOnce: 2, maxWaiting: 5 },
  claimed: { atOnce: 2, maxWaiting: 5 },
  members: { atOnce: 3, maxWaiting: 30 },
};
const MAX_IDLE = 8;
const MINUTE_MS = 60_000;

/** Turns admitted messages into requests, and decides when each one runs. */
export class Queue {
  /** By `conversationKey`, as are the batches and the running jobs. In order of use, the oldest first. */
  readonly conversations = new Map<string, Conversation>();
  readonly #batches = new Map<string, { job: Job; timer: Timer }>();
  #waiting: Job[] = [];
  readonly #running = new Map<string, Job>();
  /** Requests that are being turned away, or moved to a thread. */
  readonly #inHand = new Set<string>();
  /** Recent answers, for the cooldown and the limit on each minute. Their times ignore a clock that is set back. */
  #answers: { channelId: string; place: string; endedAt: number }[] = [];
  /** The channels that are catching up, once for each time. */
  readonly #held: string[] = [];
  readonly #crowdsTold = new SlidingWindow(MINUTE_MS);
  #timer?: Timer;

  constructor(private readonly nova: Nova, private readonly onLeftOpen: () => void) {}

  get jobs(): Job[] {
    return [...this.#running.values(), ...this.#waiting, ...this.#batches.values().map(({ job }) => job)];
  }

  has(requestId: string): boolean {
    return this.#inHand.has(requestId) || this.jobs.some(({ request }) => request.id === requestId);
  }

  isBatching(key: string): boolean {
    return this.#batches.has(key);
  }

  isHeld(channelId: string): boolean {
    return this.#held.includes(channelId);
  }

  /** Also while the channel is catching up, which may find a request. */
  isOwnerWaitingIn(channelId: string): boolean {
    return this.isHeld(channelId) || this.jobs.some(({ request }) => request.channelId === channelId && !request.asker);
  }

  load(place: string): { queued: number; generating: boolean } {
    const isHere = ({ request }: Job): boolean => request.scope.place === place;
    return { queued: this.#waiting.filter(isHere).length, generating: this.#running.values().some(isHere) };
  }

  /** False if it has been here before. */
  add(message: Heard, { scope, addressed, asker }: Admitted): boolean {
    const { id, channel_id: channelId, guild_id: guildId } = message;
    const key = conversationKey({ channelId, asker });
    const open = this.#batches.get(key);
    const request = open?.job.request ?? { id, channelId, guildId, scope, messages: [], addressed, asker };
    if (!this.nova.inbox.add(id, { ...request, addressed })) return false;
    request.messages = oldestFirst([...request.messages, message]);
    request.addressed ||= addressed;

    const job = open?.job ?? this.#jobFor(request);
    open?.timer.cancel();
    this.#batches.set(key, { job, timer: this.nova.clock.after(scope.batchWindowMs, () => this.#enqueue(job)) });
    // A crowd must not open a thread each, only to wait or to be turned away.
    if (asker && this.#rivalsOf(job, this.jobs) > LANES.members.atOnce) return true;
    if (request.addressed) job.decoration.startTyping();
    job.prepare();
    return true;
  }

  /** For a button or a command. It needs no batch window. */
  addAgain(request: Request): void {
    if (this.nova.inbox.add(request.id, request)) this.#enqueue(this.#jobFor(request));
  }

  /** The same, for one that is to be answered in another place, if `move` can make one. */
  addMoving(request: Request, move: () => Promise<Request | undefined>): void {
    const { inbox, bot } = this.nova;
    if (!inbox.add(request.id, request)) return;
    this.#inHand.add(request.id);
    move().then((moved) => {
      if (moved) inbox.move(moved);
      if (inbox.outcomeOf(request.id) === "open") this.#enqueue(this.#jobFor(moved ?? request));
    }).catch((error) => bot.signal.aborted || Promise.reject(error)).finally(() => this.#inHand.delete(request.id));
  }

  /** All that a conversation has outstanding becomes one request, which is never turned away. */
  addBacklog(request: Request): void {
    const joined = this.#waiting.filter((job) => conversationKey(job.request) === conversationKey(request));
    for (const { request: { id, messages, addressed }, decoration } of joined) {
      this.nova.inbox.merge(id, request.id);
      request.messages = oldestFirst([...request.messages, ...messages]);
      request.addressed ||= addressed;
      decoration.finish("cancelled");
    }
    this.#waiting = [...this.#waiting.filter((job) => !joined.includes(job)), this.#jobFor(request)];
    this.#pump();
  }

  /** Starts nothing in a channel until this is disposed, so that what is new does not overtake what was missed. */
  hold(channelId: string): Disposable {
    this.#held.push(channelId);
    return {
      [Symbol.dispose]: () => {
        this.#held.splice(this.#held.indexOf(channelId), 1);
        this.#pump();
      },
    };
  }

  /** False if no request has this message. A link preview updates a message too, but is no edit. */
  edit(message: Heard): boolean {
    const job = this.#jobWith(message.id);
    const earlier = job?.request.messages.find(({ id }) => id === message.id);
    if (!job || !message.edited_timestamp || earlier?.content === message.content) return job !== undefined;
    job.request.messages = job.request.messages.map((one) => one === earlier ? message : one);
    job.revise();
    return true;
  }

  remove(messageId: string): void {
    const job = this.#jobWith(messageId);
    if (!job) return;
    job.request.messages = job.request.messages.filter(({ id }) => id !== messageId);
    if (job.request.messages.length > 0) job.revise();
    else this.cancel(job, "withdrawn");
  }

  cancel(job: Job, outcome: Rule): void {
    this.#closeBatch(job);
    this.#waiting = this.#waiting.filter((one) => one !== job);
    job.cancel(outcome);
    // Members may have been waiting for it. Not at once, since more may be about to be cancelled.
    queueMicrotask(() => this.#pump());
  }

  /** Stops one person's requests, and drops all that their conversations hold. */
  dismiss(askerId: string, isMeant: (where: { channelId: string; guildId?: string }) => boolean): void {
    for (const job of this.jobs) {
      if (job.request.asker?.id === askerId && isMeant(job.request)) this.cancel(job, "stopped");
    }
    for (const [key, conversation] of this.conversations) {
      if (conversation.askerId === askerId && isMeant(conversation)) this.#drop(key);
    }
  }

  #drop(key: string): void {
    this.conversations.get(key)?.retire();
    this.conversations.delete(key);
  }

  #closeBatch(job: Job): void {
    const key = conversationKey(job.request);
    if (this.#batches.get(key)?.job !== job) return;
    this.#batches.get(key)?.timer.cancel();
    this.#batches.delete(key);
  }

  #enqueue(job: Job): void {
    const { request, decoration } = job;
    this.#closeBatch(job);
    job.readyAt = performance.now();
    this.#waiting.push(job);
    this.#pump();
    if (!this.#waiting.includes(job)) return;

    decoration.stopTyping();
    job.forgetContext();
    const { maxWaiting } = this.#laneOf(job);
    if (this.#rivalsOf(job, this.#waiting) <= maxWaiting || this.#held.includes(request.channelId)) {
      return decoration.mark(request.addressed ? MARKS.waiting : undefined);
    }
    this.#waiting.pop();
    this.nova.statistics.count(request.scope.place, "skipped");
    if (!request.addressed || (request.asker && !this.#crowdsTold.take(request.channelId, 1))) {
      return job.cancel("too-many");
    }
    this.#inHand.add(request.id);
    const text = `${maxWaiting} requests are waiting already, so I have not taken this one. Try again later.`;
    closeWithNotice(this.nova, request, text, { outcome: "too-many" }).finally(() => this.#inHand.delete(request.id));
  }

  #pump(): void {
    this.#timer?.cancel();
    if (this.nova.bot.signal.aborted) return;
    const now = steadyNow();
    this.#answers = this.#answers.filter(({ endedAt }) => now - endedAt < MINUTE_MS);
    const passed = new Set(this.#running.keys());
    // A channel takes only a message a second, and the owner's go first.
    const owners = new Set(this.jobs.filter(({ request }) => !request.asker).map(({ request }) => request.channelId));
    let nextAt = Infinity;
    for (const job of this.#waiting) {
      const key = conversationKey(job.request);
      const { channelId, asker } = job.request;
      if (passed.has(key) || this.isHeld(channelId) || (asker && owners.has(channelId))) continue;
      if (this.#rivalsOf(job, [...this.#running.values()]) >= this.#laneOf(job).atOnce) continue;
      passed.add(key);
      // Members have limits of their own.
      const allowedAt = asker ? 0 : this.#allowedAt(job.request);
      if (allowedAt <= now) this.#run(job);
      else nextAt = Math.min(nextAt, allowedAt);
    }
    if (nextAt < Infinity) this.#timer = this.nova.clock.after(nextAt - now, () => this.#pump());
  }

  #laneOf({ request }: Job): typeof LANES.chat {
    return request.asker
      ? LANES.members
      : isClaimed(this.nova.features, request.channelId)
      ? LANES.claimed
      : LANES.chat;
  }

  #rivalsOf(job: Job, jobs: Job[]): number {
    return jobs.filter((other) => this.#laneOf(other) === this.#laneOf(job)).length;
  }

  #allowedAt({ channelId, scope: { place, cooldownMs, maxRepliesPerMinute } }: Request): number {
    const last = this.#answers.findLast((answer) => answer.channelId === channelId);
    const room = maxRepliesPerMinute -
      [...this.#running.values()].filter(({ request }) => request.scope.place === place && !request.asker).length;
    if (room <= 0) return Infinity;
    const blocking = this.#answers.filter((answer) => answer.place === place).at(-room);
    return Math.max(last ? last.endedAt + cooldownMs : 0, blocking ? blocking.endedAt + MINUTE_MS : 0);
  }

  async #run(job: Job): Promise<void> {
    const { id, channelId, scope: { place }, asker, addressed } = job.request;
    this.#waiting = this.#waiting.filter((one) => one !== job);
    this.#running.set(conversationKey(job.request), job);
    await job.run();
    this.#running.delete(conversationKey(job.request));
    // Silence is no reply, so it starts no cooldown.
    if (!asker && (addressed || this.nova.outbox.sentCount(id, "answer") > 0)) {
      this.#answers.push({ channelId, place, endedAt: steadyNow() });
    }
    const idle = [...this.conversations].filter(([, one]) =>
      !one.askerId === !asker && !this.jobs.some(({ conversation }) => conversation === one)
    );
    for (const [key] of idle.slice(0, -MAX_IDLE)) this.#drop(key);
    this.#pump();
    if (this.nova.inbox.open().some((request) => request.id === id)) this.onLeftOpen();
  }

  #jobFor(request: Request): Job {
    const key = conversationKey(request);
    const conversation = this.conversations.get(key) ??
      new Conversation(this.nova, request.channelId, request.guildId, request.asker?.id);
    this.conversations.delete(key);
    this.conversations.set(key, conversation);
    return new Job(this.nova, request, conversation);
  }

  #jobWith(messageId: string): Job | undefined {
    return this.jobs.find(({ request }) => request.messages.some(({ id }) => id === messageId));
  }
}

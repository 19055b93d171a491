import { oldestFirst } from "../../gateway/snowflake.ts";
import type { Scope } from "../../host/listener/scope.ts";
import { Conversation } from "../conversation/conversation.ts";
import { Job } from "../conversation/job.ts";
import type { Heard, Request } from "../conversation/request.ts";
import { MARKS } from "../delivery/decoration.ts";
import { closeWithNotice } from "../delivery/notice.ts";
import { isClaimed } from "../feature.ts";
import type { Nova } from "../nova.ts";
import type { Rule } from "./rules.ts";

const AT_ONCE = 2;
const MAX_WAITING = 5;
const MAX_IDLE = 8;
const MINUTE_MS = 60_000;
const TOO_MANY = `${MAX_WAITING} requests are waiting already, so I have not taken this one. Try again later.`;

/** Turns admitted messages into requests, and decides when each one runs. */
export class Queue {
  /** In order of use, the oldest first. */
  readonly conversations = new Map<string, Conversation>();
  readonly #batches = new Map<string, { job: Job; timer: ReturnType<typeof setTimeout> }>();
  #waiting: Job[] = [];
  readonly #running = new Map<string, Job>();
  /** Requests that are being turned away. */
  readonly #refused = new Set<string>();
  /** Recent answers, for the cooldown and the limit on each minute. */
  #answers: { channelId: string; place: string; endedAt: number }[] = [];
  /** The channels that are catching up, once for each time. */
  readonly #held: string[] = [];
  #timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly nova: Nova, private readonly onLeftOpen: () => void) {}

  get jobs(): Job[] {
    return [...this.#running.values(), ...this.#waiting, ...this.#batches.values().map(({ job }) => job)];
  }

  has(requestId: string): boolean {
    return this.#refused.has(requestId) || this.jobs.some(({ request }) => request.id === requestId);
  }

  isBatching(channelId: string): boolean {
    return this.#batches.has(channelId);
  }

  isHeld(channelId: string): boolean {
    return this.#held.includes(channelId);
  }

  load(place: string): { queued: number; generating: boolean } {
    const isHere = ({ request }: Job): boolean => request.scope.place === place;
    return { queued: this.#waiting.filter(isHere).length, generating: this.#running.values().some(isHere) };
  }

  /** False if it has been here before. */
  add(message: Heard, scope: Scope, addressed: boolean): boolean {
    const { id, channel_id: channelId, guild_id: guildId } = message;
    const open = this.#batches.get(channelId);
    const request = open?.job.request ?? { id, channelId, guildId, scope, messages: [], addressed };
    if (!this.nova.inbox.add(id, { ...request, addressed })) return false;
    request.messages = oldestFirst([...request.messages, message]);
    request.addressed ||= addressed;

    const job = open?.job ?? this.#jobFor(request);
    clearTimeout(open?.timer);
    this.#batches.set(channelId, { job, timer: setTimeout(() => this.#enqueue(job), scope.batchWindowMs) });
    if (request.addressed) job.decoration.startTyping();
    job.prepare();
    return true;
  }

  /** For a button or a command. It needs no batch window. */
  addAgain(request: Request): void {
    if (this.nova.inbox.add(request.id, request)) this.#enqueue(this.#jobFor(request));
  }

  /** All that a conversation has outstanding becomes one request, which is never turned away. */
  addBacklog(request: Request): void {
    const joined = this.#waiting.filter((job) => job.request.channelId === request.channelId);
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
    const batch = this.#batches.get(job.request.channelId);
    if (batch?.job === job) {
      clearTimeout(batch.timer);
      this.#batches.delete(job.request.channelId);
    }
    this.#waiting = this.#waiting.filter((one) => one !== job);
    job.cancel(outcome);
  }

  #enqueue(job: Job): void {
    const { request, decoration } = job;
    if (this.#batches.get(request.channelId)?.job === job) this.#batches.delete(request.channelId);
    job.readyAt = performance.now();
    this.#waiting.push(job);
    this.#pump();
    if (!this.#waiting.includes(job)) return;

    decoration.stopTyping();
    job.forgetContext();
    if (this.#rivalsOf(job, this.#waiting) <= MAX_WAITING || this.#held.includes(request.channelId)) {
      return decoration.mark(request.addressed ? MARKS.waiting : undefined);
    }
    this.#waiting.pop();
    this.nova.statistics.count(request.scope.place, "skipped");
    if (!request.addressed) return job.cancel("too-many");
    this.#refused.add(request.id);
    closeWithNotice(this.nova, request, TOO_MANY, { outcome: "too-many" }).finally(() =>
      this.#refused.delete(request.id)
    );
  }

  #pump(): void {
    clearTimeout(this.#timer);
    if (this.nova.bot.signal.aborted) return;
    const now = Date.now();
    this.#answers = this.#answers.filter(({ endedAt }) => now - endedAt < MINUTE_MS);
    const passed = new Set([...this.#running.keys(), ...this.#held]);
    let nextAt = Infinity;
    for (const job of this.#waiting) {
      const { channelId } = job.request;
      if (passed.has(channelId) || this.#rivalsOf(job, [...this.#running.values()]) >= AT_ONCE) continue;
      passed.add(channelId);
      const allowedAt = this.#allowedAt(job.request);
      if (allowedAt <= now) this.#run(job);
      else nextAt = Math.min(nextAt, allowedAt);
    }
    if (nextAt < Infinity) this.#timer = setTimeout(() => this.#pump(), nextAt - now);
  }

  /** A feature's threads and ordinary chat are counted apart. */
  #rivalsOf(job: Job, jobs: Job[]): number {
    const laneOf = ({ request }: Job): boolean => isClaimed(this.nova.features, request.channelId);
    return jobs.filter((other) => laneOf(other) === laneOf(job)).length;
  }

  #allowedAt({ channelId, scope: { place, cooldownMs, maxRepliesPerMinute } }: Request): number {
    const last = this.#answers.findLast((answer) => answer.channelId === channelId);
    const room = maxRepliesPerMinute -
      [...this.#running.values()].filter(({ request }) => request.scope.place === place).length;
    if (room <= 0) return Infinity;
    const blocking = this.#answers.filter((answer) => answer.place === place).at(-room);
    return Math.max(last ? last.endedAt + cooldownMs : 0, blocking ? blocking.endedAt + MINUTE_MS : 0);
  }

  async #run(job: Job): Promise<void> {
    const { id, channelId, scope: { place } } = job.request;
    this.#waiting = this.#waiting.filter((one) => one !== job);
    this.#running.set(channelId, job);
    await job.run();
    this.#running.delete(channelId);
    // Silence is no reply, so it starts no cooldown.
    if (job.request.addressed || this.nova.outbox.sentCount(id, "answer") > 0) {
      this.#answers.push({ channelId, place, endedAt: Date.now() });
    }
    const idle = [...this.conversations].filter(([, one]) =>
      !this.jobs.some(({ conversation }) => conversation === one)
    );
    for (const [idleId, conversation] of idle.slice(0, -MAX_IDLE)) {
      conversation.retire();
      this.conversations.delete(idleId);
    }
    this.#pump();
    if (this.nova.inbox.open().some((request) => request.id === id)) this.onLeftOpen();
  }

  #jobFor(request: Request): Job {
    const conversation = this.conversations.get(request.channelId) ??
      new Conversation(this.nova, request.channelId, request.guildId);
    this.conversations.delete(request.channelId);
    this.conversations.set(request.channelId, conversation);
    return new Job(this.nova, request, conversation);
  }

  #jobWith(messageId: string): Job | undefined {
    return this.jobs.find(({ request }) => request.messages.some(({ id }) => id === messageId));
  }
}

import { isDeepStrictEqual } from "node:util";
import type { APIMessage } from "discord-api-types/v10";
import { isOutcomeUnknown, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import type { Timer } from "../../../host/clock.ts";
import { UserError } from "../../../host/user_error.ts";
import {
  type ApprovalHandler,
  type Approvals,
  type Proposal,
  type ProposalDraft,
  type Question,
  Settled,
  UncertainOutcome,
  type WaitingCall,
} from "../../api/approvals.ts";
import { fetchMessage } from "../../api/messages.ts";
import type { Records } from "../../api/store.ts";
import type { TurnRequest } from "../../api/turns.ts";
import type { Environment } from "../environment.ts";
import type { CoreMessenger } from "../messaging/messenger.ts";
import { requestAfter } from "./calls.ts";
import { isChangedBy } from "./changes.ts";
import { isLastSaid } from "./last_said.ts";
import { closedText, describeAnswer, notificationOf, OUTCOMES } from "./notification.ts";
import { Reminders } from "./reminders.ts";

const MAX_PENDING = 20;
const MAX_PAYLOAD_LENGTH = 100_000;
const VALID_MS = 7 * DAY_MS;
const QUESTION_MINUTES = 30;
const NOT_AGAIN = "I will not try it again, so check for yourself.";
/** Keeps the proposals and questions that wait for the owner, and carries out those that they approve. */
export class ApprovalService implements Approvals {
  /** Starts the turn that makes an approved call. */
  submit: (request: TurnRequest) => void = () => {};
  readonly reminders: Reminders;
  readonly #records: Records<Proposal>;
  /** By the ID of such a turn's request, the ID of its proposal. */
  readonly #callsByRequest = new Map<string, string>();
  /** By a question's ID, the way to give its answer to whoever asked. */
  readonly #askers = new Map<string, (answer?: string) => void>();
  /** By ID, the requests that Nova's model is answering. */
  readonly #requests = new Map<string, TurnRequest>();
  /** By a proposal's ID, the request after whose answer it is shown, so that it is the last thing said. */
  readonly #shownAfter = new Map<string, string>();
  /** By a request's ID, what resolves when its answer has been posted. */
  readonly #holds = new Map<string, Promise<void>>();
  #nextExpiry?: Timer;

  constructor(private readonly environment: Environment, private readonly messenger: CoreMessenger) {
    this.#records = environment.store.records("proposals");
    this.reminders = new Reminders(environment.clock, messenger, this.#records);
    environment.events.on("approvals", "turnStart", (request) => {
      this.#requests.set(request.id, request);
      this.reminders.postIfDue(this.pending(), request);
    });
    environment.events.on("approvals", "turnEnd", async (id, { cause }) => {
      this.#requests.delete(id);
      this.#abandonCall(this.#callsByRequest.get(id) ?? "", cause ?? "It was stopped.");
      this.#callsByRequest.delete(id);
      await this.#holds.get(id);
      const held = this.pending().filter((one) => this.#shownAfter.get(one.id) === id);
      await Promise.all(held.map((one) => this.#show(one)));
    });
  }

  all(): Proposal[] {
    const now = this.environment.clock.now();
    return this.#records.all().map((one) =>
      one.state === "pending" && now - one.createdAt > VALID_MS ? { ...one, state: "expired" } : one
    );
  }

  pending(): Proposal[] {
    return this.all().filter(({ state }) => state === "pending");
  }

  async propose(draft: ProposalDraft): Promise<Proposal> {
    if (!draft.call && !this.#handlerOf(draft.kind)) {
      throw new Error(`No feature carries out a proposal of the kind ${draft.kind}`);
    }
    const json = JSON.stringify(draft.payload);
    if (json.length > MAX_PAYLOAD_LENGTH) throw new UserError("That is too long for anyone to check. Propose less.");
    const earlier = this.all().find(({ requestId, kind, payload, state, call }) =>
      (state === "pending" || (requestId && requestId === draft.requestId)) && kind === draft.kind &&
      isDeepStrictEqual(payload, JSON.parse(json)) && isSameCall(call, draft.call)
    );
    const isInTurn = this.#requests.has(draft.requestId);
    if (earlier?.state === "pending" && isInTurn) this.#shownAfter.set(earlier.id, draft.requestId);
    // The turn that goes on is that of the latest request for the call.
    if (earlier?.state === "pending" && draft.call) return this.#records.save({ ...earlier, ...draft });
    if (earlier) return earlier;
    this.#declineReplaced(draft);
    if (this.pending().length >= MAX_PENDING) {
      throw new UserError(`${MAX_PENDING} proposals are waiting already. \`nova approvals\` lists them.`);
    }
    if (!isInTurn) return await this.#show(this.#create(draft));
    const proposal = this.#records.save(this.#create(draft));
    this.#shownAfter.set(proposal.id, draft.requestId);
    return proposal;
  }

  hold(requestId: string): Disposable {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#holds.set(requestId, promise.then(() => void this.#holds.delete(requestId)));
    return { [Symbol.dispose]: resolve };
  }

  async ask(question: Question, signal: AbortSignal): Promise<string | undefined> {
    if (signal.aborted) return undefined;
    const proposal = this.#create({ kind: "question", payload: {}, summary: question.summary, requestId: "" });
    const { promise: answer, resolve } = Promise.withResolvers<string | undefined>();
    const withdraw = (): void => {
      // An agent may end after the store has closed. The next run's `recover` then closes the message.
      if (!this.environment.store.database.isOpen) return resolve(undefined);
      this.#closeQuestion(proposal.id, signal.reason instanceof Settled ? signal.reason.outcome : OUTCOMES.withdrawn);
    };
    this.#askers.set(proposal.id, resolve);
    signal.addEventListener("abort", withdraw);
    using _expiry = this.environment.clock.at(proposal.createdAt + QUESTION_MINUTES * 60_000, () => {
      const text = `Declined, after ${QUESTION_MINUTES} minutes with no answer: ${question.summary}`;
      this.messenger.notifications.add(`${proposal.id} outcome`, { channelId: question.channelId, text });
      this.#closeQuestion(proposal.id, OUTCOMES.expired);
    });
    this.#show({ ...proposal, question }).catch(withdraw);
    return await answer.finally(() => signal.removeEventListener("abort", withdraw));
  }

  runUnasked(draft: ProposalDraft): Promise<Proposal> {
    const payload = JSON.parse(JSON.stringify(draft.payload));
    // The same proposal, left waiting, would be done a second time.
    const same = this.pending().find((one) => one.kind === draft.kind && isDeepStrictEqual(one.payload, payload));
    if (same?.letterId) this.messenger.notifications.withdraw(same.letterId);
    if (!same) this.#declineReplaced(draft);
    return this.#run(same ? { ...same, ...draft } : this.#create(draft));
  }

  /** `seenIn` is the message whose button was pressed, which may be an earlier showing. */
  async approve(id: string, answer: string, seenIn?: APIMessage): Promise<void> {
    const isIntact = !seenIn?.edited_timestamp && await this.#isShownIntact(this.#requirePending(id));
    // Nothing is awaited from here until it is marked as running, so a second approval finds it taken.
    const proposal = this.#requirePending(id);
    if (isIntact && proposal.question) {
      return this.#closeQuestion(id, describeAnswer(proposal.question, answer), answer);
    }
    if (isIntact && proposal.call) {
      this.#records.save({ ...proposal, state: "running" });
      const request = await requestAfter(this.environment, id, proposal.call);
      this.#callsByRequest.set(request.id, id);
      return this.submit(request);
    }
    if (isIntact) return void await this.#run(proposal);
    await this.#show(proposal);
    throw new UserError("I cannot find that proposal as I showed it, so I have shown it again. Check it there.");
  }

  /** Gives an approved call's proposal to the turn that is about to make it. It does so only once. */
  startCall(id: string): Proposal | undefined {
    const proposal = this.#records.get(id);
    if (proposal?.state !== "running" || !proposal.call || proposal.call.hasStarted) return undefined;
    return this.#records.save({ ...proposal, call: { ...proposal.call, hasStarted: true } });
  }

  /** The model tells of a call that was done. Of any other Nova tells itself, since a model might claim success. */
  endCall(id: string, state: "done" | "failed" | "uncertain", why: string): void {
    const proposal = this.#records.get(id);
    if (proposal?.state !== "running") return;
    if (state === "done") this.#end(proposal, state);
    else this.#finish(proposal, state, state === "uncertain" ? `${why} ${NOT_AGAIN}` : why);
  }

  decline(id: string): Proposal {
    const proposal = this.#requirePending(id);
    if (!proposal.question) return this.#end(proposal, "declined");
    this.#closeQuestion(id, OUTCOMES.declined);
    return { ...proposal, state: "declined" };
  }

  isLastSaid(letterId: string, answer: { id: string; channelId?: string }): Promise<boolean> {
    const proposal = this.pending().find((one) => one.letterId === letterId);
    return isLastSaid(this.environment, this.messenger.outbox, proposal ?? { letterId }, answer);
  }

  remindOf(waiting: Proposal[], message: { id: string; channelId: string }): void {
    this.reminders.post(waiting, message);
  }

  /** Ends what an earlier run of the listener left under way, and forgets what is long over. */
  recover(): void {
    this.#expire();
    for (const proposal of this.all()) {
      if (proposal.question) this.#closeQuestion(proposal.id, OUTCOMES.withdrawn);
      else if (proposal.state === "running" && proposal.call) this.#abandonCall(proposal.id, "I was interrupted.");
      else if (proposal.state === "running") this.#finish(proposal, "uncertain", `I was interrupted. ${NOT_AGAIN}`);
      else if (this.environment.clock.now() - proposal.createdAt > 2 * VALID_MS) this.#records.delete(proposal.id);
      else if (proposal.state === "pending" && !proposal.letterId) this.#show(proposal).catch(() => {});
    }
  }

  /** Ends an approved call whose turn has ended first. */
  #abandonCall(id: string, why: string): void {
    if (this.#records.get(id)?.call?.hasStarted) this.endCall(id, "uncertain", why);
    else this.endCall(id, "failed", `${why} The call was not made.`);
  }

  /** Ends the proposals whose time is up, and waits for the next one's. */
  #expire(): void {
    const { clock } = this.environment;
    const endOf = ({ createdAt }: Proposal): number => createdAt + VALID_MS + 1;
    const now = clock.now();
    const waiting = this.#records.all().filter(({ state, question }) => state === "pending" && !question);
    for (const proposal of waiting.filter((one) => endOf(one) <= now)) this.#end(proposal, "expired");
    const next = Math.min(...waiting.map(endOf).filter((end) => end > now));
    this.#nextExpiry?.cancel();
    this.#nextExpiry = next < Infinity ? clock.at(next, () => this.#expire()) : undefined;
  }

  /** After "yes, but at six", the proposal for five must not stay, or both could be approved. */
  #declineReplaced({ kind, requestId }: ProposalDraft): void {
    const request = this.#requests.get(requestId);
    const [replaced, another] = this.pending().filter((one) =>
      request && one.kind === kind && isChangedBy(this.messenger.outbox, one, request)
    );
    if (replaced && !another) this.#end(replaced, "declined", OUTCOMES.replaced);
  }

  #closeQuestion(id: string, outcome: string, answer?: string): void {
    this.environment.store.transaction(() => {
      this.#closeMessage(this.#records.get(id), outcome);
      this.#records.delete(id);
    });
    this.#askers.get(id)?.(answer);
    this.#askers.delete(id);
  }

  #create(draft: ProposalDraft): Proposal {
    return { ...draft, id: crypto.randomUUID().slice(0, 8), state: "pending", createdAt: this.environment.clock.now() };
  }

  #requirePending(id: string): Proposal {
    const proposal = this.all().find((one) => one.id === id);
    if (proposal?.state === "pending") return proposal;
    throw new UserError(`That proposal is no longer waiting: it is ${proposal?.state ?? "gone"}.`);
  }

  async #show(proposal: Proposal): Promise<Proposal> {
    const { environment: { store, owner }, messenger: { notifications } } = this;
    const shown = { ...proposal, letterId: crypto.randomUUID() };
    this.#shownAfter.delete(proposal.id);
    store.transaction(() => {
      this.#closeMessage(proposal, OUTCOMES.shownAgain);
      this.#records.save(shown);
      notifications.add(shown.letterId, notificationOf(shown, owner.id));
    });
    this.#expire();
    await notifications.deliver(shown.letterId);
    return shown;
  }

  /** Has a proposal's message show its outcome in place of its buttons. If it has not been posted, it never will be. */
  #closeMessage(proposal: Proposal | undefined, outcome: string): void {
    if (proposal?.letterId) this.messenger.notifications.close(proposal.letterId, closedText(proposal, outcome));
  }

  #end(
    proposal: Proposal,
    state: Exclude<Proposal["state"], "pending" | "running">,
    shown = OUTCOMES[state],
  ): Proposal {
    this.#shownAfter.delete(proposal.id);
    return this.environment.store.transaction(() => {
      this.#closeMessage(proposal, shown);
      return this.#records.save({ ...proposal, state, call: undefined });
    });
  }

  /** Any MCP client with this bot's token can edit or delete the bot's messages, so they are read again. */
  async #isShownIntact(proposal: Proposal): Promise<boolean> {
    const { environment: { bot }, messenger: { outbox } } = this;
    const messages = await Promise.all(
      this.messenger.messagesOf(proposal.letterId ?? "", "notice").map((id) =>
        fetchMessage(bot, { channelId: outbox.channelOf(id) ?? "" }, id)
      ),
    );
    return messages.length > 0 && messages.every((message) => message && !message.edited_timestamp);
  }

  #handlerOf(kind: string): ApprovalHandler | undefined {
    return this.environment.features.all.map(({ approvalHandlers }) => approvalHandlers?.[kind]).find(Boolean);
  }

  async #run(proposal: Proposal): Promise<Proposal> {
    const { id, kind, payload } = this.#records.save({ ...proposal, state: "running" });
    try {
      const handler = this.#handlerOf(kind);
      if (!handler) throw new UserError("That is switched off in nova.json.");
      return this.#finish(proposal, "done", await handler(payload as never, id));
    } catch (error) {
      const why = error instanceof UserError ? withoutToolHints(error.message) : "It was cut off.";
      const isCertain = error instanceof UserError && !(error instanceof UncertainOutcome) &&
        !isOutcomeUnknown(error);
      return isCertain
        ? this.#finish(proposal, "failed", why)
        : this.#finish(proposal, "uncertain", `${why} ${NOT_AGAIN}`);
    }
  }

  #finish(proposal: Proposal, state: "done" | "failed" | "uncertain", outcome: string): Proposal {
    const lead = { done: "", failed: "**That failed:**", uncertain: "**I cannot tell whether this happened:**" }[state];
    const text = lead ? `${lead} ${proposal.summary}\n${outcome}` : outcome;
    return this.environment.store.transaction(() => {
      this.messenger.notifications.add(`${proposal.id} outcome`, { text });
      return this.#end({ ...proposal, outcome }, state);
    });
  }
}

/** The same arguments are another call if they go to a tool that has changed, or their result to other readers. */
function isSameCall(one?: WaitingCall, other?: WaitingCall): boolean {
  return !one ||
    (one.version === other?.version && one.request.audience.channelId === other?.request.audience.channelId);
}

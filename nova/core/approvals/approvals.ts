import { isDeepStrictEqual } from "node:util";
import type { APIMessage } from "discord-api-types/v10";
import type { ToolResult } from "../../../agents/mod.ts";
import { asDiscordError, DiscordError, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { atomically } from "../../../host/database.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Courier } from "../messaging/notification_queue.ts";
import type { Nova } from "../environment.ts";
import { Records } from "../store/store.ts";
import { type Draft, letterFor, type Proposal, type Question } from "./proposal.ts";

const MAX_PENDING = 20;
const MAX_PAYLOAD_LENGTH = 100_000;
const VALID_MS = 7 * 24 * 3_600_000;
const QUESTION_MINUTES = 30;
const NOT_AGAIN = "I will not try it again, so check for yourself.";

/** Carries a proposal out, and says what came of it. A `UserError` means that it failed, unless it is `Uncertain`. */
export type Deed = (payload: never, id: string) => Promise<string> | string;

/** It may have happened. */
export class Uncertain extends UserError {
  override name = "Uncertain";
}

/** The one way in which what a model proposes gets done: shown, approved by the owner, and run at most once. */
export class Approvals {
  readonly #records: Records<Proposal>;
  /** By proposal, who is waiting for the answer to a question. */
  readonly #askers = new Map<string, (answer?: string) => void>();

  constructor(private readonly nova: Nova, private readonly courier: Courier) {
    this.#records = new Records(nova, "proposals");
  }

  all(): Proposal[] {
    return this.#records.all().map((one) =>
      one.state === "pending" && Date.now() - one.createdAt > VALID_MS ? { ...one, state: "expired" } : one
    );
  }

  pending(): Proposal[] {
    return this.all().filter(({ state }) => state === "pending");
  }

  /** A request that is run again after a crash gets the proposal that it made before. */
  async propose(draft: Draft): Promise<Proposal> {
    const json = JSON.stringify(draft.payload);
    if (json.length > MAX_PAYLOAD_LENGTH) throw new UserError("That is too long for anyone to check. Propose less.");
    const earlier = this.all().find(({ requestId, kind, payload, state }) =>
      (state === "pending" || (requestId && requestId === draft.requestId)) && kind === draft.kind &&
      isDeepStrictEqual(payload, JSON.parse(json))
    );
    if (earlier) return earlier;
    if (this.pending().length >= MAX_PENDING) {
      throw new UserError(`${MAX_PENDING} proposals are waiting already. \`nova approvals\` lists them.`);
    }
    return await this.#show(this.#create(draft));
  }

  /** Gives "once", "session" or the owner's words. Undefined is no: they declined, or left it for half an hour. */
  async ask(question: Question, signal: AbortSignal): Promise<string | undefined> {
    if (signal.aborted) return undefined;
    const proposal = this.#create({ kind: "question", payload: {}, summary: question.summary, requestId: "" });
    const { promise: answer, resolve } = Promise.withResolvers<string | undefined>();
    const withdraw = (): void => this.#settle(proposal.id);
    this.#askers.set(proposal.id, resolve);
    signal.addEventListener("abort", withdraw);
    using _expiry = this.nova.clock.at(proposal.createdAt + QUESTION_MINUTES * 60_000, () => {
      const text = `Declined, after ${QUESTION_MINUTES} minutes with no answer: ${question.summary}`;
      this.courier.write(`${proposal.id} outcome`, { channelId: question.channelId, text });
      withdraw();
    });
    this.#show({ ...proposal, question }).catch(withdraw);
    return await answer.finally(() => signal.removeEventListener("abort", withdraw));
  }

  /** For what the owner's own message has already allowed. */
  runUnasked(draft: Draft): Promise<Proposal> {
    const payload = JSON.parse(JSON.stringify(draft.payload));
    // Left waiting, it would be done a second time.
    const same = this.pending().find((one) => one.kind === draft.kind && isDeepStrictEqual(one.payload, payload));
    if (same) this.courier.withdraw(same.letterId ?? "");
    return this.#run(same ? { ...same, ...draft } : this.#create(draft));
  }

  /** `seenIn` is the message whose button was pressed, which may be an earlier showing. */
  async approve(id: string, answer: string, seenIn?: APIMessage): Promise<void> {
    const isIntact = !seenIn?.edited_timestamp && await this.#isIntact(this.#waiting(id));
    // From here to its being marked as running nothing is awaited, so a second approval finds it taken.
    const proposal = this.#waiting(id);
    if (isIntact) return proposal.question ? this.#settle(id, answer) : void await this.#run(proposal);
    await this.#show(proposal);
    throw new UserError("I cannot find that proposal as I showed it, so I have shown it again. Check it there.");
  }

  decline(id: string): Proposal {
    const proposal = this.#waiting(id);
    const declined = this.#records.save({ ...proposal, state: "declined" });
    if (proposal.question) this.#settle(id);
    else this.courier.withdraw(proposal.letterId ?? "");
    return declined;
  }

  /** Where it is shown. */
  placeOf({ letterId = "" }: Proposal): { channelId?: string; messageId?: string } {
    const [messageId] = this.nova.outbox.messagesOf(letterId, "notice");
    return { messageId, channelId: messageId && this.nova.outbox.channelOf(messageId) };
  }

  /** At a start. */
  recover(): void {
    for (const proposal of this.all()) {
      if (proposal.question) this.#settle(proposal.id);
      else if (proposal.state === "running") this.#finish(proposal, "uncertain", `I was interrupted. ${NOT_AGAIN}`);
      else if (Date.now() - proposal.createdAt > 2 * VALID_MS) this.#records.delete(proposal.id);
    }
  }

  #settle(id: string, answer?: string): void {
    this.courier.withdraw(this.#records.get(id)?.letterId ?? "");
    this.#records.delete(id);
    this.#askers.get(id)?.(answer);
    this.#askers.delete(id);
  }

  #create(draft: Draft): Proposal {
    return { ...draft, id: crypto.randomUUID().slice(0, 8), state: "pending", createdAt: Date.now() };
  }

  #waiting(id: string): Proposal {
    const proposal = this.all().find((one) => one.id === id);
    if (proposal?.state === "pending") return proposal;
    throw new UserError(`That proposal is no longer waiting: it is ${proposal?.state ?? "gone"}.`);
  }

  async #show(proposal: Proposal): Promise<Proposal> {
    const shown = { ...proposal, letterId: crypto.randomUUID() };
    atomically(this.nova.database, () => {
      this.courier.withdraw(proposal.letterId ?? "");
      this.#records.save(shown);
      this.courier.write(shown.letterId, letterFor(shown, this.nova.ownerId));
    });
    await this.courier.deliver(shown.letterId);
    return shown;
  }

  /** Any MCP client with this bot's token can edit or delete the bot's messages. */
  async #isIntact(proposal: Proposal): Promise<boolean> {
    const { bot, outbox } = this.nova;
    const { channelId = "" } = this.placeOf(proposal);
    const messages = await Promise.all(
      outbox.messagesOf(proposal.letterId ?? "", "notice").map((id) =>
        bot.message(channelId, id).catch((error) =>
          asDiscordError(error).kind === "not_found" ? null : Promise.reject(error)
        )
      ),
    );
    return messages.length > 0 && messages.every((message) => message && !message.edited_timestamp);
  }

  async #run(proposal: Proposal): Promise<Proposal> {
    const { id, kind, payload } = this.#records.save({ ...proposal, state: "running" });
    try {
      const deed = this.nova.features.map(({ deeds }) => deeds?.[kind]).find(Boolean);
      if (!deed) throw new UserError("That is switched off in nova.json.");
      return this.#finish(proposal, "done", await deed(payload as never, id));
    } catch (error) {
      const why = error instanceof UserError ? withoutToolHints(error.message) : "It was cut off.";
      const isCertain = error instanceof UserError && !(error instanceof Uncertain) &&
        !(error instanceof DiscordError && error.kind === "outcome_unknown");
      return isCertain
        ? this.#finish(proposal, "failed", why)
        : this.#finish(proposal, "uncertain", `${why} ${NOT_AGAIN}`);
    }
  }

  #finish(proposal: Proposal, state: "done" | "failed" | "uncertain", outcome: string): Proposal {
    const lead = { done: "", failed: "**That failed:**", uncertain: "**I cannot tell whether this happened:**" }[state];
    return atomically(this.nova.database, () => {
      this.courier.write(`${proposal.id} outcome`, {
        text: lead ? `${lead} ${proposal.summary}\n${outcome}` : outcome,
      });
      return this.#records.save({ ...proposal, state, outcome });
    });
  }
}

/** What the model is told of its proposal. */
export function toldToModel({ id, state, outcome }: Proposal): ToolResult {
  const standing = state === "pending"
    ? "Nothing is done until the owner approves it"
    : `It is ${state}. ${outcome ?? ""}`;
  return {
    text: `Proposal ${id}. ${standing}\nThe owner has been shown this, so answer NO_REPLY unless there is more.`,
  };
}

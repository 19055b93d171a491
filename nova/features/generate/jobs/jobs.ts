import { HOUR_MS } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import { isAtLeast, type Member, type Owner, principalOf } from "../../../api/actor.ts";
import type { Audience } from "../../../api/audience.ts";
import type { CommandCall, Reply } from "../../../api/command.ts";
import { sha256 } from "../../../api/digest.ts";
import { spenderOf, SpendingRefusedError } from "../../../api/meter.ts";
import { screenWords } from "../../../api/services/screen_words.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import type { ToolContext } from "../../../api/tool.ts";
import { countOf } from "../../../api/wording.ts";
import { whyNot } from "../settings/access.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { isPersonsOwnWish } from "./consent.ts";
import { assertCanDeliver } from "./destination.ts";
import type { JobKind } from "./job.ts";
import { type JobRecord, JobStore } from "./job_store.ts";
import { Runner } from "./runner.ts";
import { addressed, buttonFor } from "./wording.ts";

const MAX_RUNNING_PER_PERSON = 4;
const COMMAND_NAMES = { image: "imagine", video: "video", music: "song" };
/** So many tries at one job count as one against an hourly limit. */
const TRIES_PER_START = 3;
const PRUNE_EVERY_MS = HOUR_MS;

/** The ways to start a kind of job. Each checks who may, the limits, AutoMod and the budget, or throws a `UserError`. */
export interface JobStarter<Input> {
  /** For a command that a person gave. Gives its reply. */
  fromCommand(input: Input, call: CommandCall): Promise<Reply>;
  /**
   * The one way for a model's tool. Unless the job is plainly the person's own wish, it waits for their button. Gives
   * the tool's result.
   */
  fromTool(input: Input, turn: ToolContext, options?: ToolStart): Promise<{ text: string }>;
}

export interface ToolStart {
  /** Whether some of what the person has just typed plainly asks for such a job, whatever else Nova has read. */
  asksForIt?(ownText: string): boolean;
}

/** Decides which jobs start, and who may confirm, stop and retry them. */
export class Jobs {
  readonly #kinds = new Map<string, JobKind<unknown>>();
  readonly #store: JobStore;
  readonly #runner: Runner;

  constructor(private readonly context: GenerateContext) {
    this.#store = new JobStore(context.store.database, () => context.clock.now());
    this.#runner = new Runner(context, this.#store);
    context.on("userErase", (userId) => {
      for (const { id, actor } of this.running()) if (actor.id === userId) this.#runner.stop(id);
    });
  }

  define<Input>(kind: JobKind<Input>): JobStarter<Input> {
    this.#kinds.set(kind.name, kind);
    return {
      fromCommand: (input, call) => this.#fromCommand(kind, input, call),
      fromTool: (input, turn, options = {}) => this.#fromTool(kind, input, turn, options),
    };
  }

  running(): JobRecord[] {
    return this.#store.inState("running");
  }

  /** Whether a paid request is under way, which a restart would lose. */
  get isPaying(): boolean {
    return this.#runner.isPaying;
  }

  /** Whether a person may start any kind of job. */
  isOpenTo(person: Owner | Member): boolean {
    return this.#kinds.values().some(({ name }) => !whyNot(this.context, person, name));
  }

  nounOf({ kind }: JobRecord): string {
    return this.#kinds.get(kind)?.noun ?? kind;
  }

  /** Goes on with the jobs that the last listener left. */
  resumeAll(): void {
    this.#store.prune();
    this.context.clock.every(PRUNE_EVERY_MS, () => this.#store.prune());
    for (const record of this.running()) this.#runner.resume(record, this.#kinds.get(record.kind));
  }

  /** Returns when no job is running. */
  ended(): Promise<void> {
    return this.#runner.ended();
  }

  /** For the owner's `nova stop`. */
  stopIn(channelId: string): boolean {
    return this.running().filter(({ audience }) => audience.channelId === channelId)
      .map(({ id }) => this.#runner.stop(id)).includes(true);
  }

  /** The owner's job that a notification offers, while it is still on offer. */
  offeredBy(notificationId: string | undefined): JobRecord | undefined {
    const [, id] = /^generate (\w+) offer$/.exec(notificationId ?? "") ?? [];
    const record = id ? this.#store.get(id) : undefined;
    return record?.state === "offered" && record.actor.kind === "owner" ? record : undefined;
  }

  /** Starts a job that is on offer, or again one that has failed or was stopped. */
  async confirm(id: string, actor: Owner | Member): Promise<void> {
    const { kind: name, audience } = this.#waiting(id, actor);
    const kind = this.#kinds.get(name);
    if (!kind) throw new UserError("That is turned off now.");
    await assertCanDeliver(this.context.discord.bot, audience);
    // It is read again, since a second press may have come meanwhile.
    const record = this.#waiting(id, actor);
    this.#start(kind, { ...record, actor });
    if (record.state === "halted") return this.#runner.closeFailure(record, "Trying again.");
    this.#closeOffer(record, `Shall I make ${kind.describe(record.input)}\n-# Confirmed.`);
  }

  cancel(id: string, actor: Owner | Member): void {
    const record = this.#waiting(id, actor, { ownerMay: true });
    this.context.store.transaction(() => {
      this.#store.end(record);
      this.#closeOffer(record, `Cancelled. I have made no ${this.nounOf(record)}.`);
    });
  }

  stop(id: string, actor: Owner | Member): void {
    const record = this.#store.get(id);
    if (record && !mayStop(actor, record)) {
      throw new UserError("Only whoever asked for it, or a moderator, can stop it.");
    }
    if (!this.#runner.stop(id)) throw new UserError("That is not being made any more.");
  }

  async #fromCommand<Input>(kind: JobKind<Input>, input: Input, call: CommandCall): Promise<Reply> {
    const { id, actor, channelId, guildId, byTool, isEphemeral } = call;
    const commandName = COMMAND_NAMES[kind.name];
    if (!channelId) throw new UserError("That needs a channel to post in.");
    const draft = { ...draftOf(kind, input, id, actor, { channelId, guildId }), hasReadOthers: Boolean(byTool) };
    await this.#admit(kind, draft);
    await screenWords(this.context, call, commandName, [call.value, ...Object.values(call.fields)].join("\n").trim());
    if (byTool) {
      this.#offer(kind, draft);
      return { text: "It is not made until it is confirmed in Discord." };
    }
    this.#start(kind, draft);
    return { text: `Making your ${kind.noun}. It will be posted here.`, isToldAnyway: !isEphemeral };
  }

  async #fromTool<Input>(
    kind: JobKind<Input>,
    input: Input,
    turn: ToolContext,
    { asksForIt }: ToolStart,
  ): Promise<{ text: string }> {
    const { request } = turn;
    // One job of a kind for each request, so that a turn that is run again after a crash or an edit pays once.
    const { hasReadOthers } = turn.exposure;
    const draft = { ...draftOf(kind, input, request.id, principalOf(request.actor), request.audience), hasReadOthers };
    const refusal = whyNot(this.context, request.actor, kind.name);
    if (refusal) throw new UserError(refusal);
    const ending = "so answer NO_REPLY unless there is more to say.";
    if (!this.#store.get(draft.id)) await this.#admit(kind, draft);
    turn.signal.throwIfAborted();
    if (this.#store.get(draft.id)) {
      return { text: `This request has had its one ${kind.noun} started or offered already, and gets no other.` };
    }
    // One plain request is consent to one job, whatever else the same words could be taken to ask for.
    const isSecond = [...this.#kinds.keys()].some((name) => this.#store.get(jobIdOf(name, request.id)));
    if ((isSecond && hasReadOthers) || !isPersonsOwnWish(turn, asksForIt)) {
      this.#offer(kind, draft);
      return { text: `Nothing is made until they press the button that they have now been shown, ${ending}` };
    }
    this.#start(kind, draft);
    return { text: `The ${kind.noun} is not made yet. They see its progress, and it is posted when ready, ${ending}` };
  }

  async #admit(kind: JobKind<unknown>, draft: JobRecord): Promise<void> {
    this.#assertMayStart(kind, draft);
    const { actor, audience, input } = draft;
    const cost = { ...spenderOf(actor, audience), ...kind.estimate(input, () => false) };
    const refusal = this.context.meter.refusalOf({ ...cost, kind: kind.name, takesOwnKey: true });
    if (refusal) throw new SpendingRefusedError(refusal);
    await assertCanDeliver(this.context.discord.bot, draft.audience);
  }

  #assertMayStart({ name, noun }: JobKind<unknown>, { actor, audience, attempt }: JobRecord): void {
    const refusal = whyNot(this.context, actor, name);
    if (refusal) throw new UserError(refusal);
    if (this.running().filter((one) => one.actor.id === actor.id).length >= MAX_RUNNING_PER_PERSON) {
      throw new UserError(`I am making ${MAX_RUNNING_PER_PERSON} things for you already. Wait for one, or stop one.`);
    }
    const settings = actor.kind === "member" && this.context.servers.settingsOf(actor.guildId);
    if (settings && this.context.conversations.isPaused(audience)) throw new UserError("I am paused here.");
    if (!settings || name === "music" || attempt % TRIES_PER_START > 0) return;
    const [limit, userId] = name === "video" ? [settings.videosPerHour] : [settings.imagesPerHour, actor.id];
    const liftsAt = this.#store.limitLiftsAt(name, limit, actor.guildId, userId);
    if (liftsAt === undefined) return;
    throw new UserError(
      `${userId ? "You have" : "This server has"} reached the limit of ${countOf(limit, noun)} an ` +
        `hour. Ask again ${timestampTag(liftsAt, "R")}.`,
    );
  }

  #start(kind: JobKind<unknown>, draft: JobRecord): void {
    this.#assertMayStart(kind, draft);
    const record: JobRecord = { ...draft, state: "running", attempt: draft.attempt + 1, restarts: 0 };
    this.#runner.start(record, kind, () => {
      this.#store.save(record);
      this.#store.forgetSentSteps(record.id);
      const isCounted = draft.attempt % TRIES_PER_START === 0;
      if (isCounted && record.actor.kind === "member") this.#store.countStart(kind.name, record.actor);
    });
  }

  #offer(kind: JobKind<unknown>, record: JobRecord): void {
    const { store, messenger } = this.context;
    const { id, actor, audience, input } = record;
    store.transaction(() => {
      this.#store.save(record);
      messenger.notifications.add(`generate ${id} offer`, {
        channelId: audience.channelId,
        text: addressed(record, `Shall I make ${kind.describe(input)}`),
        mentions: audience.guildId ? [actor.id] : undefined,
        isFixedText: !record.hasReadOthers,
        buttons: [buttonFor("Make it", "start", record), buttonFor("Cancel", "cancel", record)],
      });
    });
  }

  #closeOffer(record: JobRecord, text: string): void {
    this.context.messenger.notifications.close(`generate ${record.id} offer`, addressed(record, text));
  }

  /** A job that waits for this person. */
  #waiting(id: string, actor: Owner | Member, { ownerMay = false } = {}): JobRecord {
    const record = this.#store.get(id);
    if (!record) throw new UserError("That has expired. Ask for it again.");
    if (record.actor.id !== actor.id && !(ownerMay && actor.kind === "owner")) {
      throw new UserError(`Only <@${record.actor.id}>, who asked for it, can decide that.`);
    }
    if (record.state === "running") throw new UserError("I am making it already.");
    if (record.state === "ended") throw new UserError("That has been made or cancelled already.");
    return record;
  }
}

export function mayStop(actor: Owner | Member, record: JobRecord): boolean {
  return actor.kind === "owner" || actor.id === record.actor.id ||
    (actor.guildId === record.audience.guildId && isAtLeast(actor.level, "moderator"));
}

function jobIdOf(kind: string, requestId: string): string {
  return sha256(`${kind} ${requestId}`).slice(0, 12);
}

function draftOf<Input>(
  { name: kind }: JobKind<Input>,
  input: Input,
  requestId: string,
  person: Owner | Member,
  { channelId, guildId }: Audience,
): Omit<JobRecord, "hasReadOthers"> {
  const id = jobIdOf(kind, requestId);
  const actor: Owner | Member = person.kind === "owner" ? { kind: "owner", id: person.id } : person;
  return { id, kind, state: "offered", actor, audience: { channelId, guildId }, input, attempt: 0, restarts: 0 };
}

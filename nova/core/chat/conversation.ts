import type { AgentSession, TokenUsage } from "../../../agents/mod.ts";
import type { CallMeter } from "../../../host/metering.ts";
import { UserError } from "../../../host/user_error.ts";
import { Runner } from "../../../mcp/runner.ts";
import { type Actor, isOwner, type Member, type Owner, principalOf } from "../../api/actor.ts";
import type { ConversationInfo, ConversationSettings } from "../../api/conversations.ts";
import { KeptFiles } from "../../api/kept_files.ts";
import type { Membership } from "../../api/membership.ts";
import { type CallKind, meterFor, spenderOf } from "../../api/meter.ts";
import { ConversationExposure } from "../access/exposure.ts";
import type { OpenFeatures } from "../open_features.ts";
import type { Background } from "./background.ts";
import { describeCapabilities } from "./capabilities.ts";
import { transcribeFile } from "./attachments.ts";
import { Compaction } from "./compaction.ts";
import type { ChatDependencies } from "./dependencies.ts";
import { FollowUpFiles } from "./follow_up_files.ts";
import { readInstructions } from "./instructions.ts";
import { type OfferedTool, toolsFor } from "./offered_tools.ts";

const RECORDS_KEPT = 20;

/** What `nova details` shows of an answer: names, counts and times, and nothing that anyone wrote. */
export interface TurnRecord {
  requestId: string;
  model: string;
  tools: { name: string; ms: number; failed?: boolean }[];
  stages: Record<string, number>;
  messages: number;
  usage?: TokenUsage;
}

/** The agent session and state that last between one person's turns in one channel. None of it is shared. */
export class Conversation {
  readonly exposure: ConversationExposure;
  readonly runner: Runner;
  readonly files: FollowUpFiles;
  readonly keptFiles = new KeptFiles();
  /** The tools that its agent session was opened with. */
  tools: OfferedTool[] = [];
  readonly records: TurnRecord[] = [];
  /** Whether it is closed once it has no turn. */
  endsWhenIdle = false;
  /** What its agent session was last shown: a message's ID, a request's ID, and the notes and servers of then. */
  shown: { upTo?: string; requestId?: string; notes?: string; servers?: string } = {};
  /** Replaced whenever the model may have lost earlier prompts. See `PromptContext.modelContext`. */
  modelContext: object = {};
  /** Set while the last turn has failed: what people saw of its answer, which the model may remember otherwise. */
  unfinishedAnswer?: string;
  /** The messages that a service has refused for their content. They are not shown again as background. */
  readonly refusedIds = new Set<string>();
  /** Set from when a service refuses all that a new session started with, until a turn is answered. */
  isHistoryRefused = false;
  /** The warnings about its notes that its person was last given. */
  toldOfNotes: string[] = [];
  /** The ID of the latest message in the channel that is not an aside of Nova's. */
  latestMessageId?: string;
  /** Whether a turn is using its agent session, which must not be closed under it. */
  isBusy = false;
  #session?: { opening: Promise<AgentSession>; key: string };
  readonly #compactions = new WeakMap<AgentSession, Compaction>();

  constructor(private readonly dependencies: ChatDependencies, readonly key: string, readonly info: ConversationInfo) {
    const { plan, accounts, askHelper, log, self, store } = dependencies;
    const { guildId } = info;
    this.exposure = new ConversationExposure(self.id, guildId ? undefined : store.database, guildId);
    // Another bot might see more of a server than the reading scope was worked out for.
    const readers = guildId ? { ...accounts, all: accounts.all.filter(({ id }) => id === plan.accountId) } : accounts;
    this.runner = new Runner(
      plan.configuration,
      askHelper,
      log,
      readers,
      (file, signal) => transcribeFile(file, plan, signal, this.#meterFor("transcription")),
    );
    this.files = new FollowUpFiles(dependencies.inbox);
  }

  /** Its agent session. A new one is opened if it has died, or has other settings, instructions or tools by now. */
  async session(settings: ConversationSettings, actor: Actor): Promise<AgentSession> {
    const person = principalOf(actor);
    const { agent, model, effort, tier } = settings;
    const tools = toolsFor(this.dependencies, { ...this.info, actor }, agent);
    const toolNames = tools.map(({ spec }) => spec.name);
    const instructions = this.#instructionsFor(person, toolNames);
    const member = person.kind === "member" && [person.level, person.roles];
    const key = JSON.stringify([agent, model, effort, tier, member, toolNames, instructions]);
    const held = this.#session;
    const session = await held?.opening.catch(() => undefined);
    if (held !== this.#session) return this.session(settings, actor);
    if (session?.isAlive && held?.key === key) return session;
    this.closeSession();
    this.tools = tools;
    this.#session = { opening: this.#open(settings, actor, instructions), key };
    return this.#session.opening;
  }

  /** Rejects if its latest agent session could not be opened. */
  get opened(): Promise<unknown> | undefined {
    return this.#session?.opening;
  }

  compactionOf(session: AgentSession): Compaction {
    return this.#compactions.getOrInsertComputed(session, () => new Compaction(this.dependencies, this, session));
  }

  /** Has its agent session replace all of its turns with a summary. False if there is nothing to sum up. */
  async compact(timeoutMs: number): Promise<boolean> {
    const session = this.shown.upTo && await this.#session?.opening;
    if (!session || !session.isAlive) return false;
    this.isBusy = true;
    try {
      const late = AbortSignal.timeout(timeoutMs);
      await session.compact(late, this.#meterFor("background")).catch((cause) => {
        throw late.aborted ? new UserError(`The model did not sum up within ${timeoutMs / 1000} s.`, { cause }) : cause;
      });
      this.compactionOf(session).onForget();
      return true;
    } finally {
      this.isBusy = false;
    }
  }

  /** The model may have dropped or summarised earlier prompts, so what it must know is shown again. */
  forgetShown(): void {
    [this.shown.notes, this.shown.servers, this.modelContext] = [undefined, undefined, {}];
  }

  closeSession(): void {
    this.#session?.opening.then((session) => session.close(), () => {});
    [this.#session, this.shown, this.modelContext] = [undefined, {}, {}];
    this.keptFiles.clear();
  }

  /** Has the next turn open a new agent session. A turn that is under way goes on in the old one. */
  expireSession(): void {
    if (this.#session) this.#session.key = "";
  }

  /** Keeps what a service has refused out of later prompts: the request and, if `mayBeHistory`, all that came before. */
  onContentRefused({ asked, recent = [] }: Background, mayBeHistory: boolean): void {
    for (const { id } of mayBeHistory ? [...asked, ...recent] : asked) this.refusedIds.add(id);
    this.isHistoryRefused ||= mayBeHistory;
    this.unfinishedAnswer = "";
  }

  /** Drops all that the model knows of it. */
  reset(): void {
    this.closeSession();
    this.unfinishedAnswer = undefined;
  }

  addRecord(record: TurnRecord): void {
    if (this.records.push(record) > RECORDS_KEPT) this.records.shift();
  }

  #meterFor(kind: CallKind): CallMeter {
    return meterFor(this.dependencies.meter, { ...spenderOf(this.info.actor, this.info), kind });
  }

  /** Instructions hold nothing that changes from turn to turn, so that services can cache them. */
  #instructionsFor(person: Owner | Member, toolNames: string[]): string {
    const { plan, preferences, features, commands } = this.dependencies;
    const written = person.kind === "owner"
      ? readInstructions(plan.configuration.instructionsFolder, preferences.values.character)
      : requireMembership(features).instructionsFor(person);
    return `${written}\n\n${describeCapabilities(commands, person, { guildId: this.info.guildId, toolNames })}`;
  }

  #open(
    { agent, model, effort, tier }: ConversationSettings,
    actor: Actor,
    instructions: string,
  ): Promise<AgentSession> {
    const { agents, features, plan: { configuration: { settings } } } = this.dependencies;
    // A live search can open any address, and so carry out what a private source has told the model.
    const readsPrivateData = features.all.some((feature) => feature.readsPrivateData?.({ ...this.info, actor }));
    const hasOtherSearch = features.all.some(({ searchesWeb }) => searchesWeb);
    const automatic = hasOtherSearch ? "disabled" : readsPrivateData ? "cached" : "live";
    const ownersSearch = settings.webSearch === "auto" ? automatic : settings.webSearch;
    return agents.get(agent).open({
      profile: "chat",
      model,
      effort,
      tier,
      webSearch: isOwner(actor) ? ownersSearch : "disabled",
      tools: this.tools.map(({ spec }) => spec),
      instructions,
      isForOthers: !isOwner(actor),
    });
  }
}

/** The membership service. Without it this throws, since a member's turn must never get the owner's settings. */
export function requireMembership({ membership }: OpenFeatures): Membership {
  if (!membership) throw new UserError("Members cannot chat with me.");
  return membership;
}

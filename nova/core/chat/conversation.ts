import type { AgentSession, TokenUsage, ToolSpec } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import { Runner } from "../../../mcp/runner.ts";
import { briefingFor } from "../../features/community/abilities.ts";
import type { Person } from "../../api/actor.ts";
import { Profiles } from "../../features/community/profiles.ts";
import { type MemoryFile, memoryFileOf } from "../../features/memory/memory_file.ts";
import type { Nova } from "../environment.ts";
import { readInstructions } from "./instructions.ts";
import { KnownLinks } from "../access/exposure.ts";
import type { ConversationSettings } from "../store/conversation_settings.ts";
import { toolsFor } from "./turn_tools.ts";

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

/** What stays warm between one person's turns in one channel. Nothing in it is shared with another, result handles included. */
export class Conversation {
  readonly links: KnownLinks;
  readonly runner: Runner;
  /** Those that its thread was opened with. */
  tools: ToolSpec[] = [];
  readonly memory: MemoryFile;
  readonly records: TurnRecord[] = [];
  /** What its thread has been shown: the last message, and the memory as it then was. */
  shown: { upTo?: string; memory?: string } = {};
  /** Set while the last turn has failed: what people saw of its answer, which the model may remember otherwise. */
  unfinishedAnswer?: string;
  /** The messages that a service has refused for their content. They are not shown again as background. */
  readonly refusedIds = new Set<string>();
  /** The length of its notes when the owner was last told that they are too long. */
  toldOfMemoryLength?: number;
  /** The latest message in the channel, Nova's asides aside. */
  latestId?: string;
  /** A turn is using its thread, which must not be closed under it. */
  isBusy = false;
  #thread?: { opening: Promise<AgentSession>; key: string };

  constructor(
    private readonly nova: Nova,
    readonly channelId: string,
    readonly guildId: string | undefined,
    readonly askerId?: string,
  ) {
    const { plan, accounts, askHelper, log, self } = nova;
    this.links = new KnownLinks(self.id);
    // Another bot might see more of a server than the scope was worked out for.
    const readers = guildId ? { ...accounts, all: accounts.all.filter(({ id }) => id === plan.accountId) } : accounts;
    this.runner = new Runner(plan.configuration, askHelper, log, readers);
    this.memory = memoryFileOf(nova, { channelId, guildId });
  }

  /** Its thread, which is opened anew if there is none, or if it has died or was opened for other settings. */
  async thread(settings: ConversationSettings, asker?: Person): Promise<AgentSession> {
    const briefing = asker && briefingFor(this.nova, asker);
    const key = JSON.stringify([
      settings.agent,
      settings.model,
      settings.effort,
      settings.tier,
      asker?.level,
      asker?.roles,
      briefing,
    ]);
    const held = this.#thread;
    const thread = await held?.opening.catch(() => undefined);
    if (held !== this.#thread) return this.thread(settings, asker);
    if (thread?.isAlive && held?.key === key) return thread;
    this.retire();
    return this.#open(settings, key, asker, briefing);
  }

  /** What its person has saved for Nova to know. */
  notes(): string {
    const { nova, guildId = "", askerId } = this;
    return askerId ? new Profiles(nova.database).read(guildId, askerId) : this.memory.read();
  }

  /** Whether a message of Nova's is one of this conversation's own answers, and not one to someone else. */
  hasWritten(messageId: string): boolean {
    const { outbox, inbox } = this.nova;
    return outbox.kindOf(messageId) === "answer" && inbox.askerOf(outbox.requestOf(messageId) ?? "") === this.askerId;
  }

  /** False if there is nothing to sum up. */
  async compact(timeoutMs: number): Promise<boolean> {
    const thread = this.shown.upTo && await this.#thread?.opening;
    if (!thread || !thread.isAlive) return false;
    this.isBusy = true;
    try {
      const late = AbortSignal.timeout(timeoutMs);
      await thread.compact(late).catch((cause) => {
        throw late.aborted ? new UserError(`The model did not sum up within ${timeoutMs / 1000} s.`, { cause }) : cause;
      });
      // A summary may have left the notes out.
      this.shown.memory = undefined;
      return true;
    } finally {
      this.isBusy = false;
    }
  }

  retire(): void {
    this.#thread?.opening.then((thread) => thread.close(), () => {});
    [this.#thread, this.shown] = [undefined, {}];
  }

  /** Drops all that it knows, at someone's wish. */
  reset(): void {
    this.retire();
    this.unfinishedAnswer = undefined;
  }

  retireWhenIdle(): void {
    if (this.#thread) this.#thread.key = "";
  }

  record(record: TurnRecord): void {
    if (this.records.push(record) > RECORDS_KEPT) this.records.shift();
  }

  #open(
    { agent, model, effort, tier }: ConversationSettings,
    key: string,
    asker?: Person,
    briefing?: string,
  ): Promise<AgentSession> {
    const { agents, plan: { configuration: { settings, instructionsFolder } } } = this.nova;
    // A live search can open any address, and the DM is where the private things are.
    const automatic = !this.guildId && settings.apps ? "cached" : "live";
    const webSearch = asker ? "disabled" : settings.webSearch === "auto" ? automatic : settings.webSearch;
    const instructions = briefing ?? readInstructions(instructionsFolder);
    this.tools = toolsFor(this.nova, { isDirect: !this.guildId, agent, guildId: this.guildId, asker });
    const opening = agents.get(agent).open({
      profile: "chat",
      model,
      effort,
      tier,
      webSearch,
      tools: this.tools,
      instructions,
      isForOthers: asker !== undefined,
    });
    this.#thread = { opening, key };
    return opening;
  }
}

import type { Scope } from "../../host/listener/scope.ts";
import { Runner } from "../../mcp/runner.ts";
import type { Thread, ThreadSetup, ToolSpec, Usage } from "../agents/agent.ts";
import type { Nova } from "../nova.ts";
import { readInstructions } from "./instructions.ts";
import { KnownLinks } from "./known_links.ts";
import { toolsFor } from "./tools.ts";

export interface ConversationSettings extends Pick<ThreadSetup, "model" | "effort" | "tier"> {
  timeoutMs: number;
  toolTimeoutMs: number;
  maxToolCalls: number;
  paused: boolean;
}

/** A conversation's own settings come first, then its scope's, then the agent's. */
export function settingsFor({ plan }: Nova, scope: Scope, channelId: string): ConversationSettings {
  const own = plan.configuration.settings.conversations?.[`${plan.accountId}:${channelId}`] ?? {};
  const { timeoutMs = 120_000, toolTimeoutMs = 30_000, maxToolCalls = 24, paused = false } = own;
  return {
    model: own.model || scope.model || plan.agent.model,
    effort: own.reasoningEffort ?? scope.reasoningEffort,
    tier: own.serviceTier ?? scope.serviceTier,
    timeoutMs,
    toolTimeoutMs,
    maxToolCalls,
    paused,
  };
}

/** What stays warm between the turns in one channel. Nothing in it is shared with another, result handles included. */
export class Conversation {
  readonly links: KnownLinks;
  readonly runner: Runner;
  readonly tools: ToolSpec[];
  /** The last message that the thread has been shown. */
  seenUpTo?: string;
  /** The latest message in the channel, Nova's asides aside. */
  latestId?: string;
  usage?: Usage;
  #thread?: { opening: Promise<Thread>; key: string };

  constructor(private readonly nova: Nova, readonly isDirect: boolean) {
    const { plan: { configuration, accountId }, accounts, askHelper, log, self } = nova;
    this.links = new KnownLinks(self.id);
    // Another bot might see more of a server than the scope was worked out for.
    const readers = isDirect ? accounts : { ...accounts, all: accounts.all.filter(({ id }) => id === accountId) };
    this.runner = new Runner(configuration, askHelper, log, readers);
    this.tools = toolsFor(configuration, isDirect);
  }

  /** Its thread, which is opened anew if there is none, or if it has died or was opened for other settings. */
  async thread({ model, effort, tier }: ConversationSettings): Promise<Thread> {
    const key = JSON.stringify([model, effort, tier]);
    const held = this.#thread;
    const thread = await held?.opening.catch(() => undefined);
    if (held !== this.#thread) return this.#thread?.opening ?? this.#open({ model, effort, tier }, key);
    if (thread?.isAlive && held?.key === key) return thread;
    this.retire();
    return this.#open({ model, effort, tier }, key);
  }

  retire(): void {
    this.#thread?.opening.then((thread) => thread.close(), () => {});
    this.#thread = this.seenUpTo = undefined;
  }

  #open(choice: Pick<ThreadSetup, "model" | "effort" | "tier">, key: string): Promise<Thread> {
    const { agent, plan: { configuration: { settings, instructionsFolder } } } = this.nova;
    // A live search can open any address, and the DM is where the private things are.
    const automatic = this.isDirect && settings.apps ? "cached" : "live";
    const webSearch = settings.webSearch === "auto" ? automatic : settings.webSearch;
    const opening = agent.open({
      ...choice,
      webSearch,
      tools: this.tools,
      instructions: readInstructions(instructionsFolder),
    });
    this.#thread = { opening, key };
    return opening;
  }
}

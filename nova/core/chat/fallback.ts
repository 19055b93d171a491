import { modelLabel, QuotaError, stillLimited } from "../../../agents/mod.ts";
import { isOwner } from "../../api/actor.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import type { Notice } from "../../api/messenger.ts";
import type { Turn } from "../turns/turn.ts";
import type { ChatDependencies } from "./dependencies.ts";

export interface FallbackOptions {
  /** Whether the request is the actor's own new messages, and not made by a button, a command or a feature. */
  isTyped: boolean;
  /** Whether the model has written any of the answer. */
  hasWritten(): boolean;
}

/** What one turn does at a usage limit: it moves to another model by itself, or offers the owner a choice. */
export class Fallback {
  #limited?: ConversationSettings;

  constructor(
    private readonly chat: ChatDependencies,
    private readonly turn: Pick<Turn, "request" | "isAddressed">,
    private readonly options: FallbackOptions,
  ) {}

  /** Runs `askModel` with these settings and, if nobody is waiting, with each fallback in turn. */
  async ask(
    settings: ConversationSettings,
    signal: AbortSignal,
    askModel: (settings: ConversationSettings) => Promise<void>,
  ): Promise<void> {
    const { chat: { usageLimits, log }, turn: { request: { actor } } } = this;
    for (const tried = new Set<string>();;) {
      try {
        const liftsAt = usageLimits.liftsAt(settings);
        if (liftsAt) throw stillLimited(liftsAt);
        return await askModel(settings);
      } catch (error) {
        if (!(error instanceof QuotaError) || signal.aborted) throw error;
        if (error.liftsAt) usageLimits.record(settings, error.liftsAt);
        tried.add(modelLabel(this.#limited = settings));
        const isUnattended = !this.turn.isAddressed || actor.kind === "system" && isOwner(actor);
        const next = isUnattended && usageLimits.alternativesTo(settings).find((one) => !tried.has(modelLabel(one)));
        if (!next || this.options.hasWritten()) throw error;
        log.info("fell back", { from: modelLabel(settings), to: modelLabel(next) });
        settings = { ...settings, ...next, effort: undefined };
      }
    }
  }

  offerAfter(error: unknown): Notice | undefined {
    if (!(error instanceof QuotaError) || !this.#limited) return undefined;
    const buttons = this.chat.usageLimits.alternativesTo(this.#limited).map(modelLabel)
      .map((label) => ({ label: `Use ${label}`, command: "fallback", value: `${this.turn.request.id} ${label}` }));
    return { text: "", buttons };
  }
}

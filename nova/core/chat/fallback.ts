import { modelLabel, QuotaError } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { abortable } from "../../../host/wait.ts";
import { isOwner } from "../../api/actor.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import type { Notice } from "../../api/messenger.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import { chooseAlternatives, sharesLimit } from "../models/alternatives.ts";
import type { CatalogueModel } from "../models/find_model.ts";
import { mayReroute } from "../models/reroute.ts";
import type { Turn } from "../turns/turn.ts";
import type { ChatDependencies } from "./dependencies.ts";
import { limitError } from "./limit_error.ts";

/** The owner is waiting to hear of the limit, so a back end that is slow to list its models is not waited for. */
const LIST_MS = 4000;

export interface FallbackOptions {
  /** Whether the request is the actor's own new messages, and not made by a button, a command or a feature. */
  isTyped: boolean;
  /** Whether the model has written any of the answer. */
  hasWritten(): boolean;
}

/** What one turn does at a usage limit: it moves to another model by itself, or offers the owner a choice. */
export class Fallback {
  #alternatives?: CatalogueModel[];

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
    const { chat: { plan, usageLimits, statistics, log }, turn: { request: { actor, audience, live } }, options } =
      this;
    // A button such as Retry is the owner's way to find out whether a limit of unknown length has lifted.
    const isButton = !options.isTyped && !live;
    if (actor.kind === "owner" && isButton && usageLimits.of(settings)?.isGuess) usageLimits.forget(settings);
    for (const tried = new Set<string>();;) {
      const parked = limitError(this.chat, settings, audience.guildId);
      try {
        if (parked) throw parked;
        return await statistics.health.watch(settings, signal, () => askModel(settings));
      } catch (error) {
        if (!(error instanceof QuotaError) || signal.aborted) throw error;
        if (!parked) usageLimits.park(settings, error);
        tried.add(modelLabel(settings));
        if (!isOwner(actor)) throw error;
        const isUnattended = (!this.turn.isAddressed && !live) || actor.kind === "system";
        const next = isUnattended &&
          usageLimits.fallbacksFor(settings).find((one) =>
            !tried.has(modelLabel(one)) && mayReroute(plan.agents, settings, one, error)
          );
        if (!isUnattended) await this.#findAlternatives(settings, error, signal);
        if (!next || options.hasWritten()) throw error;
        log.info("fell back", { from: modelLabel(settings), to: modelLabel(next) });
        settings = { ...settings, ...next, effort: undefined };
      }
    }
  }

  /** What to add to the notice of a failure, if that was a usage limit. From now on the owner can answer it. */
  offerAfter(error: unknown): Notice | undefined {
    if (!(error instanceof QuotaError) || !this.#alternatives) return undefined;
    const { id, audience: { channelId } } = this.turn.request;
    const { text, buttons } = this.chat.modelOffers.open(id, channelId, this.#alternatives);
    const guessedAt = !error.liftsAt && error.retryAt;
    const guess = guessedAt ? ` New messages go to it again ${waitEndTag(guessedAt, "R")}.` : "";
    return { text: guess + text, buttons };
  }

  async #findAlternatives(limited: ModelChoice, { kind }: QuotaError, signal: AbortSignal): Promise<void> {
    const { catalogue, usageLimits, plan: { agents: { usual, fallbacks, utility } } } = this.chat;
    // A back end that nova.json has only for members is theirs.
    const names = new Set([limited, usual, ...fallbacks, utility].flatMap((one) => one?.agent ?? []));
    const models = await abortable(catalogue.list([...names], LIST_MS), signal);
    const parked = usageLimits.all().map(({ choice, kind }) => ({ model: catalogue.describe(choice), kind }));
    const isOpen = (one: CatalogueModel): boolean => !parked.some(({ model, kind }) => sharesLimit(one, model, kind));
    this.#alternatives = chooseAlternatives({
      limited: catalogue.describe(limited),
      kind,
      preferred: usageLimits.fallbacksFor(limited).map((one) => catalogue.describe(one)).filter(isOpen),
      models: models.filter(isOpen),
    });
  }
}

import { defaultScope } from "../../../host/listener/scope.ts";
import { isOwner } from "../../api/actor.ts";
import type { ConversationInfo } from "../../api/conversations.ts";
import { messagesOf, type TurnHandle, type TurnRequest, type Turns } from "../../api/turns.ts";
import { conversationKey } from "../store/conversation_settings.ts";
import type { InboxRequest, Origin } from "../store/inbox.ts";
import { FeatureTurn } from "../turns/feature_turn.ts";
import { needsResubmit } from "../turns/queue.ts";
import type { Turn } from "../turns/turn.ts";
import { ChatTurn, type ChatTurnOptions, chatTurnsIn } from "./chat_turn.ts";
import { ConversationPool } from "./conversations.ts";
import type { ChatDependencies } from "./dependencies.ts";
import { Pacing } from "./pacing.ts";

/** Takes every request: records it in the inbox, makes the turn that answers it, and queues that turn. */
export class TurnService implements Turns {
  readonly conversations: ConversationPool;
  readonly #pacing = new Pacing();

  constructor(private readonly dependencies: ChatDependencies) {
    this.conversations = new ConversationPool(dependencies);
  }

  submit(request: TurnRequest): TurnHandle {
    const { inbox, queue } = this.dependencies;
    if (inbox.add(request.id, inboxRequestOf(request))) {
      if (request.openThread) this.#enqueueInThread(request);
      else this.enqueue(this.#turnFor(request), request);
    } else if (inbox.outcomeOf(request.id) === "open" && needsResubmit(request) && !queue.find(request.id)) {
      // An earlier run may have posted some of its answer, which recovery finds out before it lets the turn run.
      const turn = this.#turnFor(request);
      turn.phase = "deferred";
      queue.add(turn);
    }
    return this.#handleOf(request);
  }

  prepare(info: ConversationInfo): void {
    const { conversations, dependencies: { queue } } = this;
    const key = conversationKey(info, info.actor);
    if (conversations.isPaused(info) || queue.turns.some((turn) => turn.conversationKey === key)) return;
    const conversation = isOwner(info.actor) ? conversations.use(key, info) : conversations.find(key);
    // The turn meets the same failure, and reports it.
    if (conversation) conversations.prepareSession(conversation, info).catch(() => {});
  }

  all(): TurnHandle[] {
    return this.dependencies.queue.turns.map(({ request }) => this.#handleOf(request));
  }

  hold(channelId: string): Disposable {
    return this.dependencies.queue.hold(channelId);
  }

  outcomeOf(id: string): string | undefined {
    return this.dependencies.inbox.outcomeOf(id);
  }

  memberRequestTimes(guildId: string, memberId?: string): number[] {
    return this.dependencies.inbox.memberRequestTimes(guildId, memberId);
  }

  /** The turns of Nova's own model that have not ended, the running ones first. */
  get chatTurns(): ChatTurn[] {
    return chatTurnsIn(this.dependencies.queue);
  }

  /** Makes a turn for a request that is in the inbox already. */
  chatTurnFor(request: TurnRequest, how: Pick<ChatTurnOptions, "isAddressed" | "isTyped">): ChatTurn {
    const { dependencies, conversations } = this;
    // A feature may ask for an answer in a channel where Nova does not listen.
    const { channelId, guildId } = request.audience;
    const scope = dependencies.listening.of(request.audience) ?? defaultScope(guildId ? channelId : "dms");
    return new ChatTurn(dependencies, { ...request }, { ...how, scope, conversations, pacing: this.#pacing });
  }

  enqueue(turn: Turn, options?: { isOwed?: boolean }): void {
    if (turn instanceof ChatTurn) turn.readyAt = performance.now();
    this.dependencies.queue.enqueue(turn, options);
  }

  #turnFor(request: TurnRequest): Turn {
    return request.responder
      ? new FeatureTurn(this.dependencies, request, request.responder)
      : this.chatTurnFor(request, { isAddressed: !request.live?.isOptional, isTyped: false });
  }

  async #enqueueInThread(request: TurnRequest): Promise<void> {
    const { inbox, queue, signal } = this.dependencies;
    using _ = queue.reserve(request.id);
    const threadId = await request.openThread?.().catch(() => undefined);
    if (signal.aborted) return;
    const moved = threadId ? { ...request, audience: { ...request.audience, channelId: threadId } } : request;
    if (threadId) inbox.move(inboxRequestOf(moved));
    if (inbox.outcomeOf(request.id) === "open") this.enqueue(this.#turnFor(moved));
  }

  /** A handle goes by the request's ID, since recovery may make a new turn for the same request. */
  #handleOf(request: TurnRequest): TurnHandle {
    const { inbox, queue } = this.dependencies;
    return {
      request,
      get isRunning() {
        return queue.find(request.id)?.isRunning ?? false;
      },
      get isClosing() {
        return queue.find(request.id)?.phase === "closing";
      },
      extend(input) {
        const turn = queue.find(request.id);
        return turn instanceof ChatTurn && turn.extend(input);
      },
      stop(cause) {
        queue.find(request.id)?.cancel("stopped", cause);
        inbox.finish(request.id, "stopped", { cause });
      },
    };
  }
}

function inboxRequestOf(request: TurnRequest): InboxRequest {
  const { id, actor, audience, note, retry, afterCrash, output, responder } = request;
  const messages = messagesOf(request);
  const origin: Origin = {
    messageIds: messages.map((message) => message.id),
    from: messages.find((message) => message.channel_id !== audience.channelId)?.channel_id,
    note,
    retry,
    crashReport: afterCrash === "rerun" ? undefined : afterCrash.report,
    needsResubmit: needsResubmit(request) || undefined,
    hasOwnOutput: Boolean(output || responder) || undefined,
  };
  return { id, actor, audience, isAddressed: !request.live?.isOptional, origin };
}

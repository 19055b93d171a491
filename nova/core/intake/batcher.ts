import type { Timer } from "../../../host/clock.ts";
import type { Actor } from "../../api/actor.ts";
import type { Audience } from "../../api/audience.ts";
import { audienceOf, type IncomingMessage } from "../../api/messages.ts";
import { inputOf, messagesOf } from "../../api/turns.ts";
import type { Admitted } from "../access/admission.ts";
import type { ChatTurn } from "../chat/chat_turn.ts";
import { conversationKey } from "../store/conversation_settings.ts";
import type { IntakeDependencies } from "./dependencies.ts";

/** Joins the messages that one person sends in quick succession into one request. */
export class Batcher {
  /** By conversation, the turn that more messages may still join. */
  readonly #open = new Map<string, { turn: ChatTurn; timer: Timer }>();

  constructor(private readonly dependencies: IntakeDependencies) {}

  isOpen(audience: Audience, actor: Actor): boolean {
    return this.#open.get(conversationKey(audience, actor))?.turn.phase === "preparing";
  }

  /** False if the message has been here before. */
  add(message: IncomingMessage, { actor, scope, isAddressed }: Admitted): boolean {
    const { inbox, queue, turns, clock } = this.dependencies;
    const audience = audienceOf(message);
    const key = conversationKey(audience, actor);
    const open = this.isOpen(audience, actor) ? this.#open.get(key) : undefined;
    const id = open?.turn.request.id ?? message.id;
    if (!inbox.add(message.id, { id, actor, audience, isAddressed })) return false;

    const input = inputOf([...open ? messagesOf(open.turn.request) : [], message]);
    const turn = open?.turn ??
      turns.chatTurnFor({ id, actor, audience, input, afterCrash: "rerun" }, { isAddressed, isTyped: true });
    turn.revise(input);
    turn.isAddressed ||= isAddressed;
    queue.add(turn);
    this.#open.get(key)?.timer.cancel();
    const timer = clock.after(scope.batchWindowMs, () => {
      this.#open.delete(key);
      if (turn.phase === "preparing") turns.enqueue(turn);
    });
    this.#open.set(key, { turn, timer });

    // A crowd must not open an agent session each, only to wait or to be turned away.
    const inLane = queue.turns.filter(({ lane }) => lane === turn.lane).length;
    if (actor.kind === "member" && inLane > turn.lane.maxRunning) return true;
    turn.output.showState?.("preparing");
    turn.prepare();
    return true;
  }
}

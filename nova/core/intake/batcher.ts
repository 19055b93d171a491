import type { Timer } from "../../../host/clock.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import type { Actor } from "../../api/actor.ts";
import type { Audience } from "../../api/audience.ts";
import { audienceOf, type IncomingMessage } from "../../api/messages.ts";
import { inputOf, messagesOf } from "../../api/turns.ts";
import type { Admitted } from "../access/admission.ts";
import type { ChatTurn } from "../chat/chat_turn.ts";
import { conversationKey } from "../store/conversation_settings.ts";
import type { IntakeDependencies } from "./dependencies.ts";

/** Joins into one request the messages that one person sends in quick succession, or during its answer. */
export class Batcher {
  /** By conversation, the turn that more messages may still join. */
  readonly #open = new Map<string, { turn: ChatTurn; timer: Timer }>();

  constructor(private readonly dependencies: IntakeDependencies) {}

  isOpen(audience: Audience, actor: Actor): boolean {
    const turn = this.#open.get(conversationKey(audience, actor))?.turn;
    return turn !== undefined && (turn.phase === "preparing" || turn.canBeJoined);
  }

  /** False if the message has been here before. */
  add(message: IncomingMessage, admitted: Admitted): boolean {
    const { inbox, queue, turns } = this.dependencies;
    const { actor, scope, isAddressed } = admitted;
    // The window counts from here, so that it also covers the inbox's wait for the disk.
    const closesAt = steadyNow() + scope.batchWindowMs;
    const audience = audienceOf(message);
    const key = conversationKey(audience, actor);
    const [running, behind] = turns.chatTurns.filter((turn) => turn.conversationKey === key);
    // What Nova only overhears interrupts nothing, and a message never overtakes one that is waiting.
    const steers = running?.canBeJoined && !behind && (isAddressed || this.isOpen(audience, actor));
    if (steers) return this.#steer(running, message, admitted, closesAt);
    const open = this.isOpen(audience, actor) && !this.#open.get(key)?.turn.isRunning ? this.#open.get(key) : undefined;
    const id = open?.turn.request.id ?? message.id;
    if (!inbox.add(message.id, { id, actor, audience, isAddressed })) return false;

    const input = inputOf([...open ? messagesOf(open.turn.request) : [], message]);
    const turn = open?.turn ??
      turns.chatTurnFor({ id, actor, audience, input, afterCrash: "rerun" }, { isAddressed, isTyped: true });
    turn.revise(input);
    turn.isAddressed ||= isAddressed;
    queue.add(turn);
    this.#keepOpen(turn, closesAt);

    // A crowd must not open an agent session each, only to wait or to be turned away.
    const inLane = queue.turns.filter(({ lane }) => lane === turn.lane).length;
    if (actor.kind === "member" && inLane > turn.lane.maxRunning) return true;
    turn.output.showState?.("preparing");
    turn.prepare();
    return true;
  }

  #steer(turn: ChatTurn, message: IncomingMessage, { actor, isAddressed }: Admitted, closesAt: number): boolean {
    const { inbox } = this.dependencies;
    const { id, audience } = turn.request;
    if (!inbox.add(message.id, { id, actor, audience, isAddressed })) return false;
    turn.isAddressed ||= isAddressed;
    turn.join(message);
    turn.output.showState?.("running");
    this.#keepOpen(turn, closesAt);
    return true;
  }

  #keepOpen(turn: ChatTurn, closesAt: number): void {
    const { turns, clock } = this.dependencies;
    const key = turn.conversationKey;
    this.#open.get(key)?.timer.cancel();
    const timer = clock.after(closesAt - steadyNow(), () => {
      this.#open.delete(key);
      if (turn.phase === "preparing") turns.enqueue(turn);
    });
    this.#open.set(key, { turn, timer });
  }
}

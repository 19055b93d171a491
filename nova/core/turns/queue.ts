import type { Timer } from "../../../host/clock.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import type { TurnRequest } from "../../api/turns.ts";
import type { Turn, TurnDependencies, TurnPhase } from "./turn.ts";

/** Decides when each turn runs: one at a time in a conversation, and a few at a time in each lane. */
export class Queue {
  /** Asks for another try at the requests that have been left open because Discord was out of reach. */
  onLeftOpen: () => void = () => {};
  /** Set before a reload. A turn that the next listener can make again from the inbox is then left to it. */
  isDraining = false;
  /** Whether a feature has work that holds a reload up. */
  isFeatureBusy = (): boolean => false;
  /** In the order in which they joined the line. */
  readonly #turns = new Set<Turn>();
  /** The IDs of requests whose turn does not exist yet. */
  readonly #reserved = new Set<string>();
  /** The channels in which nothing may start, once for each hold. */
  readonly #held: string[] = [];
  #timer?: Timer;

  constructor(private readonly dependencies: TurnDependencies) {}

  /** The turns that have not ended, the running ones first. */
  get turns(): Turn[] {
    const all = [...this.#turns];
    return (["running", "deferred", "waiting", "preparing"] as const)
      .flatMap((phase) => all.filter((turn) => turn.phase === phase));
  }

  /** The turns that a restart would cut off or lose. */
  get turnsToFinish(): Turn[] {
    return [...this.#turns].filter((turn) => turn.isRunning || turn.phase === "closing" || !outlastsRestart(turn));
  }

  get isBusy(): boolean {
    return this.turnsToFinish.length > 0 || this.#reserved.size > 0;
  }

  find(requestId: string): Turn | undefined {
    return this.#turns.values().find(({ request }) => request.id === requestId);
  }

  /** Whether a request has a turn that is not deferred, or is about to get one. Recovery skips such a request. */
  isInHand(requestId: string): boolean {
    return this.#reserved.has(requestId) || (this.find(requestId)?.phase ?? "deferred") !== "deferred";
  }

  reserve(requestId: string): Disposable {
    this.#reserved.add(requestId);
    return { [Symbol.dispose]: () => this.#reserved.delete(requestId) };
  }

  isHeld(channelId: string): boolean {
    return this.#held.includes(channelId);
  }

  hold(channelId: string): Disposable {
    this.#held.push(channelId);
    return {
      [Symbol.dispose]: () => {
        this.#held.splice(this.#held.indexOf(channelId), 1);
        this.#startDue();
      },
    };
  }

  /** Adds a turn in its present phase, without starting it. */
  add(turn: Turn): void {
    this.#turns.delete(turn);
    this.#turns.add(turn);
    turn.onDone = (isOpen) => this.#finish(turn, isOpen);
  }

  /** Removes a turn without ending its request, which has been merged into another turn's. */
  remove(turn: Turn): void {
    this.#turns.delete(turn);
    turn.phase = "closing";
    turn.output.showState?.("stopping");
  }

  /** Lets a turn run when its time comes. Unless it `isOwed`, it is refused if too many are waiting in its lane. */
  enqueue(turn: Turn, { isOwed = false } = {}): void {
    if (turn.phase !== "deferred") this.add(turn);
    turn.phase = "waiting";
    this.#startDue();
    if (turn.isRunning) return;
    // A new request suggests that Discord is back, so a deferred turn ahead of it need not wait for a heartbeat.
    const [ahead] = this.turns.filter(({ conversationKey }) => conversationKey === turn.conversationKey);
    if (ahead?.phase === "deferred") this.onLeftOpen();
    const { maxWaiting } = turn.lane;
    const hasRoom = isOwed || this.#isLeavingTurns || this.isHeld(turn.request.audience.channelId) ||
      this.#count(turn, "waiting") <= maxWaiting;
    if (hasRoom) return turn.onWait();
    turn.refuse(
      "too-many",
      `${maxWaiting} requests are waiting already, so I have not taken this one. Try again later.`,
    );
  }

  /** A coding turn can hold a reload up for hours, and a paid job for minutes. Until then the chat goes on. */
  get #isLeavingTurns(): boolean {
    return this.isDraining && [...this.#turns].every(outlastsRestart) && !this.isFeatureBusy();
  }

  #count({ lane }: Turn, phase: TurnPhase): number {
    return [...this.#turns].filter((turn) => turn.lane === lane && turn.phase === phase).length;
  }

  #finish(turn: Turn, isOpen: boolean): void {
    if (isOpen && needsResubmit(turn.request)) {
      // Recovery could not make this turn again, so it keeps its place until Discord is back.
      if (turn.isRunning) this.dependencies.inbox.countTurn(turn.request.id, -1);
      turn.phase = "deferred";
    } else {
      this.#turns.delete(turn);
      turn.phase = "closing";
      if (isOpen) this.onLeftOpen();
    }
    this.#startDue();
  }

  #startDue(): void {
    const { clock, signal } = this.dependencies;
    this.#timer?.cancel();
    if (signal.aborted || this.#isLeavingTurns) return;
    const now = steadyNow();
    const busy = new Set<string>();
    let nextAt = Infinity;
    for (const turn of this.turns) {
      const { conversationKey, lane, request } = turn;
      const isNext = turn.phase === "waiting" && !busy.has(conversationKey);
      if (turn.phase !== "preparing") busy.add(conversationKey);
      if (!isNext || this.isHeld(request.audience.channelId) || this.#count(turn, "running") >= lane.maxRunning) {
        continue;
      }
      const startsAt = turn.startsAt();
      if (startsAt <= now) turn.run();
      else nextAt = Math.min(nextAt, startsAt);
    }
    if (nextAt < Infinity) this.#timer = clock.after(nextAt - now, () => this.#startDue());
  }
}

function outlastsRestart({ request, corrections }: Turn): boolean {
  return request.afterCrash === "rerun" && !needsResubmit(request) && corrections.length === 0;
}

/** Whether a request holds what cannot be stored, so that it cannot be made again from the inbox and Discord. */
export function needsResubmit(request: TurnRequest): boolean {
  const { input, output, responder, conversation, actor, about, approvedCallId } = request;
  return Boolean(output || responder || conversation || about || approvedCallId) || actor.kind === "system" ||
    input.some((one) => "text" in one);
}

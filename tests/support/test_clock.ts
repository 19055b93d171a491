import { Clock } from "../../host/clock.ts";
import { resetDiscordClock } from "./discord_clock.ts";

/** The shortest batch window and the first back-off are within this. A test moves the clock past any longer wait. */
const SHORT_WAIT_MS = 320;
/** Everything talks over loopback in this one thread, so a request that is being made arrives within this many turns. */
const QUIET_TURNS = 4;

const [realNow, realTicks] = [Date.now, performance.now.bind(performance)];
let elapsedMs = 0;

/**
 * The time for a test, its emulator and a listener in the same process. It runs at the real rate, and the test can
 * move it. A short wait, such as the batch window, ends as soon as Discord and the model have gone quiet.
 */
export class TestTime {
  #aheadMs = 0;
  #pauses = 0;
  #clocks = [];
  /** The emulator and the model, whose quiet ends a short wait. */
  peers = [];

  /** For one listener, or one supervisor. */
  newClock() {
    const clock = new SkippingClock(this);
    this.#clocks.push(clock);
    return clock;
  }

  /** Lets this much time pass at once, and fires the timers that are due. */
  advance(ms) {
    elapsedMs += ms;
    performance.now = () => realTicks() + elapsedMs;
    this.jumpTo(Date.now() + ms);
  }

  /** Sets the wall clock, as the end of a suspend does, and fires the timers that are due. */
  jumpTo(time) {
    this.#aheadMs = new Date(time).getTime() - realNow();
    Date.now = this.#now;
    for (const clock of this.#clocks) clock.runDue();
  }

  #now = () => realNow() + this.#aheadMs;

  /** Until this is disposed, a short wait does not end, even in real time. */
  pause() {
    this.#pauses++;
    return { [Symbol.dispose]: () => this.#pauses-- };
  }

  /** A value that is the same for as long as nothing happens. It equals no other while a Gateway event is on its way. */
  get activity() {
    if (this.peers.some(({ gateway }) => gateway && !gateway.isDelivered())) return NaN;
    return this.peers.reduce((sum, { waiters }) => sum + waiters.changes, 0);
  }

  /** Returns when all that was sent has arrived, and has led to nothing more. */
  async quiet() {
    for (let seen, turns = 0; turns < QUIET_TURNS; await new Promise((next) => setTimeout(next, 1))) {
      [seen, turns] = [this.activity, this.activity === seen ? turns + 1 : 0];
    }
  }

  get isPaused() {
    return this.#pauses > 0;
  }

  [Symbol.dispose]() {
    if (Date.now === this.#now) Date.now = realNow;
    resetDiscordClock();
  }
}

class SkippingClock extends Clock {
  constructor(time) {
    super();
    this.time = time;
  }

  after(ms, callback) {
    if (ms > SHORT_WAIT_MS) return super.after(ms, callback);
    const endsAt = performance.now() + ms;
    let [seen, quietTurns] = [undefined, 0];
    const look = () => {
      const { activity, isPaused } = this.time;
      [seen, quietTurns] = [activity, activity === seen && !isPaused ? quietTurns + 1 : 0];
      if (!isPaused && (quietTurns >= QUIET_TURNS || performance.now() >= endsAt)) callback();
      else next = super.after(1, look);
    };
    let next = super.after(1, look);
    const cancel = () => next.cancel();
    return { cancel, [Symbol.dispose]: cancel };
  }
}

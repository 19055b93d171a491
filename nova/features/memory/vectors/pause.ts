import { SpendingRefusedError } from "../../../api/meter.ts";
import type { MemoryContext } from "../api/part.ts";
import { EmbeddingError } from "./client.ts";

const FIRST_PAUSE_MS = 30_000;
const LONGEST_PAUSE_MS = 10 * 60_000;

/** Leaves the service alone after a failure, for twice as long each time that it fails again. */
export class Pause {
  isOn = false;
  #failures = 0;

  /** `event` is logged at each pause. */
  constructor(
    private readonly context: MemoryContext,
    private readonly event: string,
    private readonly onEnd?: () => void,
  ) {}

  begin(error: unknown): void {
    const { clock, log, signal } = this.context;
    if (this.isOn || signal.aborted) return;
    const ms = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.#failures++);
    const reason = error instanceof EmbeddingError ? error.reason : "internal";
    if (!(error instanceof SpendingRefusedError)) log.warn(this.event, { reason, seconds: ms / 1000 });
    this.isOn = true;
    clock.after(ms, () => {
      this.isOn = false;
      this.onEnd?.();
    });
  }

  /** After a success, the next pause is a short one again. */
  reset(): void {
    this.#failures = 0;
  }
}

import { UncertainOutcome } from "../../../api/approvals.ts";
import type { Job } from "./job.ts";
import type { JobStore } from "./job_store.ts";

/** The steps of one run of a job. */
export class Steps {
  readonly #underWay = new Set<Promise<unknown>>();
  #isClosed = false;
  #paidUnderWay = 0;

  constructor(private readonly store: JobStore, private readonly jobId: string, private readonly signal: AbortSignal) {}

  readonly run: Job["step"] = (name, work, { isPaid = false } = {}) => {
    const running = this.#run(name, work, isPaid);
    this.#underWay.add(running);
    const forget = (): boolean => this.#underWay.delete(running);
    running.then(forget, forget);
    return running;
  };

  /** Whether a restart would now lose something that is being paid for. */
  get isPaying(): boolean {
    return this.#paidUnderWay > 0;
  }

  /** Starts no more steps, and waits for those under way, whose results may have been paid for. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#underWay);
  }

  async #run<Result>(name: string, work: () => Promise<Result>, isPaid: boolean): Promise<Result> {
    const { store, jobId, signal } = this;
    signal.throwIfAborted();
    if (this.#isClosed) throw new DOMException("The job has ended.", "AbortError");
    const kept = store.step<Result>(jobId, name);
    if (kept === "sent") throw new UncertainOutcome("I was restarted while the service was working on it.");
    if (kept) return kept.result;
    if (isPaid) store.saveStep(jobId, name, "sent");
    let result: Result;
    if (isPaid) this.#paidUnderWay++;
    try {
      result = await work();
    } catch (error) {
      if (isPaid && !signal.aborted && !(error instanceof UncertainOutcome)) store.forgetStep(jobId, name);
      throw error;
    } finally {
      if (isPaid) this.#paidUnderWay--;
    }
    store.saveStep(jobId, name, { result });
    return result;
  }
}

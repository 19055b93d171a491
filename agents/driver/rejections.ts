import { RejectedError } from "../api/agent.ts";

/** When a thread's turns are refused one after another, its history is the likely cause, and only a new one will work. */
export class Rejections {
  #inARow = 0;

  /** The default suits Codex and Claude Code, which keep a refused turn in their history. */
  constructor(private readonly limit: number = 2) {}

  get isStuck(): boolean {
    return this.#inARow >= this.limit;
  }

  async count<Result>(turn: Promise<Result>): Promise<Result> {
    try {
      const result = await turn;
      this.#inARow = 0;
      return result;
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      this.#inARow++;
      if (this.isStuck) error.message += ` That is ${this.#inARow} refusals in a row, so I will start afresh.`;
      throw error;
    }
  }
}

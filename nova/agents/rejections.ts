import { AgentError, RejectedError } from "./agent.ts";

/**
 * Codex and Claude Code keep a refused turn in their history, and it cannot be taken out. When two turns in a row are
 * refused, the history itself is the likely cause, and only a new thread will work.
 */
export class Rejections {
  #inARow = 0;

  get isStuck(): boolean {
    return this.#inARow >= 2;
  }

  async count<Result>(turn: Promise<Result>): Promise<Result> {
    try {
      const result = await turn;
      this.#inARow = 0;
      return result;
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      this.#inARow++;
      throw this.isStuck ? new AgentError(`${error.message} That is twice in a row, so I will start afresh.`) : error;
    }
  }
}

import type { CallMeter } from "../../host/metering.ts";
import { AgentError, RejectedError } from "../api/errors.ts";
import type { ChatOptions, HeldTurns } from "../api/session.ts";
import { type AgentTurn, type AgentTurnResult, NO_OUTPUT } from "../api/turn.ts";
import { BaseSession } from "../driver/base_session.ts";
import { earlierTurnsBudget, History, type Message, type ToolCall } from "./history.ts";
import { messageTokenBudget, type ModelEndpoint, ReplyFetcher } from "./reply_fetcher.ts";
import { parseArguments } from "./wire_format.ts";

const SUMMARY_REQUEST: Message = {
  role: "user",
  text: "Sum this conversation up for yourself: what was asked, found and decided, with the links. Call no tool.",
  pictures: [],
};

/**
 * A session with a stateless service. It keeps the history itself, and runs the loop of model replies and tool calls.
 */
export class OpenAiSession extends BaseSession {
  /**
   * A refused turn is removed from the history, so two refusals in a row may be just one request that was asked twice.
   */
  protected override readonly maxRejections = 3;
  readonly keepsCutOffText = true;
  #history = new History();

  constructor(private readonly endpoint: ModelEndpoint, options: ChatOptions) {
    super(crypto.randomUUID(), options);
  }

  get turns(): HeldTurns {
    const tokenBudget = messageTokenBudget(this.endpoint);
    return {
      maxTokens: earlierTurnsBudget(tokenBudget),
      maxFileTokens: tokenBudget / 2,
      ids: this.#history.turnIds,
      idsWithPictures: this.#history.idsKeepingPictures,
      excess: () => this.#history.excessTurnIds(tokenBudget),
      drop: (ids) => this.#history.dropTurns(ids),
    };
  }

  protected async takeTurn(turn: AgentTurn): Promise<AgentTurnResult> {
    const before = this.#history.clone();
    if (turn.continues) this.#history.endWithAssistantMessage();
    else this.#history.startTurn(messageTokenBudget(this.endpoint), turn.id);
    this.#history.add({ role: "user", text: turn.prompt, pictures: turn.pictures ?? [] });
    const replies = new ReplyFetcher(this.endpoint, this.#history, turn);
    try {
      for (;;) {
        const { text, calls } = await replies.next();
        turn.onTextEnd();
        if (calls.length === 0) return { text, usage: replies.usage };
        await this.#callTools(calls, turn);
        turn.signal.throwIfAborted();
      }
    } catch (error) {
      if (error instanceof RejectedError) this.#undoTurn(before, turn);
      throw error;
    }
  }

  async compact(signal: AbortSignal, meter: CallMeter): Promise<void> {
    const history = this.#history.clone();
    history.dropPictures();
    history.dropEarlierPictures();
    history.endWithAssistantMessage();
    history.add(SUMMARY_REQUEST);
    const { text } = await new ReplyFetcher(this.endpoint, history, { ...NO_OUTPUT, prompt: "", signal, meter }).next();
    if (!text.trim()) throw new AgentError("The model gave no summary, so the conversation stays as it was.");
    this.#history = new History();
    this.#history.add(SUMMARY_REQUEST, { role: "assistant", text, calls: [] });
  }

  close(): void {}

  async #callTools(calls: ToolCall[], turn: AgentTurn): Promise<void> {
    const results = await Promise.all(
      calls.map(async ({ id, name, arguments: input }) => ({
        id,
        ...await turn.callTool(name, parseArguments(input)),
      })),
    );
    this.#history.add(...results.map(({ id, text }): Message => ({ role: "tool", callId: id, text })));
    // A tool message cannot hold an image, so the images follow in a user message.
    const pictures = results.flatMap(({ pictures = [] }) => pictures);
    if (pictures.length > 0) this.#history.add({ role: "user", text: "", pictures });
  }

  /** Takes out a turn that the service refused, which would otherwise be refused again with every later one. */
  #undoTurn(before: History, turn: AgentTurn): void {
    this.#history = before;
    turn.onForget?.();
    // Only the first prompt tells the model where it is, so losing that one calls for a new session.
    this.isAbandoned = before.messages.length === 0;
  }
}

import type { AgentSession, AgentTurn, AgentTurnResult } from "../../agents/mod.ts";
import { oldestFirst } from "../../gateway/protocol/snowflake.ts";
import type { Actor } from "./actor.ts";
import type { Audience } from "./audience.ts";
import type { ConversationInfo } from "./conversations.ts";
import type { LiveRequest } from "./live.ts";
import type { IncomingMessage } from "./messages.ts";
import type { Button } from "./messenger.ts";
import type { Purpose } from "./meter.ts";
import type { Output } from "./output.ts";

/**
 * The actor's words: a message in Discord, or text that came another way. With `byTool`, an MCP client worded it. Text
 * that `isLive` came through an open microphone, so it may be misheard or someone else's, and approves nothing.
 */
export type TurnInput = { message: IncomingMessage; byTool?: boolean } | { text: string; isLive?: boolean };

/** Turns in one lane are limited together, and never wait for another lane's. Lanes are compared by identity. */
export interface Lane {
  maxRunning: number;
  maxWaiting: number;
}

/** Something for a model to answer. It needs no Discord message. */
export interface TurnRequest {
  /** A request with this ID is answered once, however often it is submitted. */
  id: string;
  actor: Actor;
  audience: Audience;
  input: TurnInput[];
  /** A message that the request is about, read like one that it replies to. The audience must be allowed to see it. */
  about?: IncomingMessage;
  /** The button that asks again after a failure, for a request that is not made of only messages. */
  retry?: Button;
  /** What the model is told about the request, which is not the actor's words. */
  note?: string;
  /**
   * The name of a conversation apart from the actor's usual one in that channel. One turn at a time runs in each.
   * Nova's own model keeps a separate one for each person and channel, whatever its name.
   */
  conversation?: string;
  /** Whether that conversation is closed after this turn, in place of being kept for another. */
  endsConversation?: boolean;
  /** In place of the conversation's own limits. */
  limits?: { timeoutMs: number; maxToolCalls: number };
  /** Whether the model may answer NO_REPLY, which otherwise fails the turn. The answer's text is then empty. */
  maySayNothing?: boolean;
  /** Whether it waits even in a full lane, since nobody is there to ask again. The feature has to limit how many do. */
  isOwed?: boolean;
  /** By default, the answer is posted in the audience's channel. */
  output?: Output;
  live?: LiveRequest;
  /**
   * What happens if the listener restarts first. With `report`, the audience is told that text.
   * With `rerun`, a request of only messages and defaults is read again from Discord. Any other holds what cannot
   * be stored, so it runs again only if the feature submits the same ID in its `start`.
   */
  afterCrash: "rerun" | { report: string };
  /** Opens a thread to answer in, and gives its ID. It runs once the request has been written down. */
  openThread?(): Promise<string | undefined>;
  /** Set by the core: the proposal whose call the turn makes before it asks the model. */
  approvedCallId?: string;
  /**
   * How the meter records it. By default it is the actor's and the submitting feature's, and an `answer`, or
   * `background` if Nova acts by itself.
   */
  purpose?: Partial<Purpose>;
  /** By default, Nova's own model answers. */
  responder?: TurnResponder;
}

/** Answers a turn with an agent of a feature's own. Its answer goes only to the request's `output`. */
export interface TurnResponder {
  lane: Lane;
  /** It may give the answer's text, if that is not all that the agent said. To fail the turn, throw a `UserError`. */
  respond(attempt: Attempt): Promise<string | void>;
}

/** One try at answering a turn. A correction or an edit aborts it, and starts another. */
export interface Attempt {
  signal: AbortSignal;
  /** Runs one turn of an agent within a time limit, meters it, and passes its text and steps to the output. */
  ask(session: AgentSession, turn: AgentRequest, limit: TimeLimit): Promise<AgentTurnResult>;
}

/** An agent's turn without the listeners that `Attempt.ask` supplies. */
export type AgentRequest =
  & Omit<AgentTurn, "signal" | "meter" | "onReconnect" | `onText${string}`>
  & Partial<Pick<AgentTurn, "onText">>;

export interface TimeLimit {
  ms: number;
  /** Whether the time that the machine spends suspended counts too. */
  countsSuspend?: boolean;
  /** What the turn fails with when the time is up. */
  message: string;
}

export interface TurnHandle {
  readonly request: TurnRequest;
  readonly isRunning: boolean;
  /** Whether it is on its way out. Straight after `submit`, that means that its lane had no room. */
  readonly isClosing: boolean;
  /** Adds more of the actor's words to a request of Nova's own model. False if its answer has been written. */
  extend(input: TurnInput): boolean;
  /** `cause` becomes the result's. */
  stop(cause?: string): void;
}

export interface Turns {
  submit(request: TurnRequest): TurnHandle;
  /**
   * Opens the agent session of the actor's usual conversation there, for a request that may be about to come. A
   * member's is opened only if their conversation is warm, so that people who never ask cost nothing.
   */
  prepare(info: ConversationInfo): void;
  /** The turns that are running or waiting, the running ones first. */
  all(): TurnHandle[];
  /** Starts no turn in that channel until the result is disposed of. */
  hold(channelId: string): Disposable;
  /** What became of a message or a request: a `TurnOutcome`, "open", "command", "passed-on" and so on. */
  outcomeOf(id: string): string | undefined;
  /** When members' requests were taken in a server over the last day, oldest first. */
  memberRequestTimes(guildId: string, memberId?: string): number[];
}

export function messagesOf({ input }: Pick<TurnRequest, "input">): IncomingMessage[] {
  return input.flatMap((one) => "message" in one ? [one.message] : []);
}

/** Oldest first, and without repeats. */
export function inputOf(messages: IncomingMessage[]): TurnInput[] {
  return oldestFirst(messages).map((message) => ({ message }));
}

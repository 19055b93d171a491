import type { StatusRow } from "../../host/listener/scope.ts";
import type { RoleHolder } from "../../gateway/protocol/permissions.ts";
import type { Member } from "./actor.ts";
import type { ApprovalHandler } from "./approvals.ts";
import type { Command, CommandCall, Reply, Suggestion } from "./command.ts";
import type { ConversationInfo } from "./conversations.ts";
import type { DashboardContent } from "./dashboard.ts";
import type { IncomingMessage } from "./messages.ts";
import type { Button } from "./messenger.ts";
import type { PromptContext, PromptFields, Summary, SummaryRequest, UpcomingTurn } from "./prompt.ts";
import type { ModelTool } from "./tool.ts";

/** All that a feature hands to the core. Its work stops with `context.signal`. */
export interface Feature extends Partial<AsyncDisposable> {
  commands?: Command[];
  tools?: ModelTool[];
  /** By a proposal's kind, what carries it out once the owner has approved it. */
  approvalHandlers?: Record<string, ApprovalHandler>;
  channelHandler?: ChannelHandler;
  /** Whether the feature opened this thread. There the owner needs no mention, and a long turn holds up no chat. */
  ownsThread?(channelId: string): boolean;
  /** Whether a text of the owner's asks Nova's model something, so that it needs no mention and is no mistyped command. */
  isRequest?(text: string): boolean;
  /** Saved notes for a conversation's prompt. If it throws a `UserError`, the turn goes on and its actor is told. */
  notesFor?(conversation: ConversationInfo): Notes | undefined;
  /**
   * Does slow work for `promptFields` ahead, while more messages may still join the request. It must store, show and
   * pay for nothing, since the request may change or never run.
   */
  prepareTurn?(turn: UpcomingTurn): void;
  /** Adds to a turn's prompt, which waits for it. If it fails, that is logged, and the turn goes on without. */
  promptFields?(turn: PromptContext): Promise<PromptFields> | PromptFields;
  /** Turns stay in a full context, as long as they fit, until this has resolved. Undefined if it keeps no summary. */
  summarise?(request: SummaryRequest): Promise<Summary | undefined>;
  /** Those who can see a channel just now though their permissions say not. Answers there must suit them too. */
  outsidersIn?(channelId: string): RoleHolder[];
  /** For `nova stop`: ends an answer there that outlasts its turn, as a spoken one does. True if there was one. */
  stopAnswersIn?(channelId: string): boolean;
  /** Buttons for the owner's answers. Each runs its command with the request's ID as the value. */
  answerButtons?: Omit<Button, "value">[];
  /** Whether its tools bring in private data, which a live web search could carry out. */
  readsPrivateData?(conversation: ConversationInfo): boolean;
  /** Whether it gives the model a web search. `webSearch: "auto"` then turns off the back end's own, which has no gate. */
  searchesWeb?: boolean;
  /** Imports the feature's pages and cards. It is called only while the dashboard is on. */
  pages?(): Promise<DashboardContent>;
  /** By name, what a subcommand can ask from the owner's terminal. An MCP client cannot ask this way. */
  terminalRequests?: Record<string, () => unknown>;
  /** More fields for a scope's status. `channelId` is undefined for the scope of every server. */
  describeScope?(scope: { place: string; channelId?: string; guildId?: string }): object;
  /** Rows for `discord-nova status`, in plain text. MCP clients see these too. */
  statusRows?(): StatusRow[];
  /** By the name of one of the core's commands, such as `status`, what it adds to that command's reply. */
  addsToReply?: Record<string, (call: CommandCall) => Pick<Reply, "text" | "data">>;
  /** The Gateway intents that it needs beyond the core's. Read at each connection. */
  readonly intents?: number;
  /** Called when every feature has opened. The Gateway is connected once all have started. */
  start?(): Promise<void> | void;
  /** Whether a restart now would lose some of its work, such as a paid request. A reload waits until it would not. */
  isBusy?(): boolean;
  /** Which of its parts do not work now, for the status and a reload. MCP clients see these, so quote nothing private. */
  problems?(): string[];
  /** Asked after a reload. It rejects with a `UserError` if part of the feature has not started, though Nova has. */
  confirmStarted?(): Promise<unknown>;
}

export interface Notes {
  text: string;
  /** Something that the actor should know about their notes. They are told each warning once. */
  warning?: string;
}

/** Takes the messages of some channels in place of Nova's own model. */
export interface ChannelHandler {
  handles(channelId: string): boolean;
  /** Whether a member may write to it there. The owner always may. */
  admits(channelId: string, member: Member): boolean;
  /** Called once for each message, inside the transaction that records the message as seen. */
  take(message: IncomingMessage): void;
  /** By a command's name, what it does in these channels in place of its usual work, however it is given. */
  readonly overrides?: Record<string, CommandOverride>;
  /** For `nova steer`. False if nothing is under way. */
  steer(channelId: string, correction: string): boolean;
}

export interface CommandOverride {
  /** `usual` runs the command as it is elsewhere. Keep the fields of its `data`, which MCP clients rely on. */
  run(call: CommandCall, usual: () => Promise<Reply>): Promise<Reply> | Reply;
  suggest?(call: CommandCall): Promise<Suggestion[]>;
}

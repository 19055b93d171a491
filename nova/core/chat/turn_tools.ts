import { isDeepStrictEqual } from "node:util";
import type { Result } from "@modelcontextprotocol/sdk/types.js";
import type { ToolResult } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import { abortable } from "../../../host/wait.ts";
import { changesNothing } from "../../../mcp/api/availability.ts";
import type { ToolDefinition } from "../../../mcp/api/tool.ts";
import { fitResult } from "../../../mcp/results/size.ts";
import { isOwner } from "../../api/actor.ts";
import { type Approvals, type CallApproval, proposalResult, UncertainOutcome } from "../../api/approvals.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import { type ExposureRecord, serverSource } from "../../api/exposure.ts";
import type { Output } from "../../api/output.ts";
import type { CallContext, ModelTool, ToolContext, TurnContext } from "../../api/tool.ts";
import { visibleText } from "../../api/visible_text.ts";
import { addressOf } from "../access/bare_links.ts";
import type { ReadingScope } from "../access/reading_scope.ts";
import { draftOf, type ToolCall } from "../approvals/calls.ts";
import type { Conversation, TurnRecord } from "./conversation.ts";
import { RESERVED_ARGUMENTS } from "./offered_tools.ts";

const MAX_RESULT_BYTES = 32 * 1024;
const PREVIEW_CHARACTERS = 24_000;
/** A model that ignores the limit this often is not going to answer. */
const CALLS_PAST_LIMIT = 8;
/** By tool, the result's field with text from outside Discord's messages, which the reading scope does not see. */
const OUTSIDE_TEXT_FIELDS: Record<string, string> = {
  web_read_link: "text",
  discord_read_attachment: "text",
  discord_read_pdf: "pages",
  project_read_file: "text",
  project_search: "matches",
};

export interface TurnToolsOptions {
  conversation: Conversation;
  readingScope: ReadingScope;
  output: Output;
  context: Omit<TurnContext, "exposure" | "reader" | "mayRead">;
  limits: Pick<ConversationSettings, "toolTimeoutMs" | "maxToolCalls">;
  timeZone: string;
  signal: AbortSignal;
  /** Ends the turn. */
  fail(error: UserError): void;
  propose: Approvals["propose"];
  /** Records that a notice in the owner's DM quotes what was read here. */
  exposeDirect(record: ExposureRecord): void;
  /** Called when a reading tool says that one of its calls is about to change something. */
  onAct(): void;
  /** Each call is noted here, without its arguments. */
  uses: TurnRecord["tools"];
}

export interface CallRecord {
  name: string;
  input: Result;
  failed?: boolean;
  /** Why it failed. */
  error?: string;
  /** Whether it changes something. A reading tool says so with `willAct`. */
  acts?: boolean;
  /** A call that changes something and got no answer may still take effect. */
  mayHaveActed?: boolean;
}

/** Carries out one attempt's tool calls, within the turn's limits. */
export class TurnTools {
  /** Whether a tool has changed something, which is an answer of a kind. */
  hasActed = false;
  /** Whether the model has read something and said nothing since. Then all that it has said was a preamble. */
  owesAnswer = false;
  readonly #calls: CallRecord[] = [];

  /** `approved` is the call that the turn began with. */
  constructor(private readonly options: TurnToolsOptions, approved?: CallRecord) {
    if (!approved) return;
    this.#calls.push(approved);
    // The owner has been told of a failure.
    this.hasActed = Boolean(approved.acts || approved.failed);
  }

  /** Never throws: a failure is a result that says so. */
  async call(name: string, written: unknown): Promise<ToolResult> {
    const tool = this.options.conversation.tools.find(({ spec }) => spec.name === name)?.tool;
    const isObject = written !== null && typeof written === "object" && !Array.isArray(written);
    const given = isObject ? Object.entries(written) : [];
    const input = Object.fromEntries(
      given.filter(([key, value]) => value !== null && !RESERVED_ARGUMENTS.includes(key)),
    );
    if (name === "web_read_link" && input.url && typeof input.url === "string") input.url = addressOf(input.url);
    return await this.#call({ name, input }, tool, { isObject });
  }

  /** The same for a call that the owner has approved. `tool` is undefined if it has been switched off since. */
  async callApproved(
    { tool: name, arguments: input }: ToolCall,
    tool: ModelTool | undefined,
    approval: CallContext["approval"],
  ): Promise<{ result: ToolResult; record: CallRecord }> {
    const record: CallRecord = { name, input };
    return { result: await this.#call(record, tool, { isObject: true, approval }), record };
  }

  async #call(
    record: CallRecord,
    tool: ModelTool | undefined,
    { isObject, approval }: { isObject: boolean } & Pick<CallContext, "approval">,
  ): Promise<ToolResult> {
    const { limits, signal, uses } = this.options;
    const started = performance.now();
    const deadline = AbortSignal.timeout(limits.toolTimeoutMs);
    try {
      this.#admit(record, tool, isObject);
      record.acts = !changesNothing(tool.effect);
      this.owesAnswer = !record.acts;
      const stop = AbortSignal.any([signal, deadline]);
      return await abortable(this.#run(tool, record, stop, approval), stop);
    } catch (error) {
      record.failed = true;
      record.mayHaveActed ||= record.acts && (deadline.aborted || signal.aborted);
      const late = deadline.aborted && `It took longer than ${limits.toolTimeoutMs / 1000} s.`;
      record.error = late || (error instanceof UserError ? error.message : "It was stopped.");
      const advice = record.mayHaveActed
        ? " It may have taken effect, so do not repeat it."
        : late
        ? " Ask for less."
        : "";
      return { text: visibleText(`The call failed. ${record.error}${advice}`), failed: true };
    } finally {
      uses.push({
        name: tool?.name ?? "unknown tool",
        ms: Math.round(performance.now() - started),
        failed: record.failed,
      });
    }
  }

  /** Counts a call, and throws if it may not be made. */
  #admit(record: CallRecord, tool: ModelTool | undefined, isObject: boolean): asserts tool {
    const { limits: { maxToolCalls }, signal, fail } = this.options;
    const { name, input } = record;
    const earlier = this.#calls.filter((call) => call.name === name);
    const count = this.#calls.push(record);
    if (count > maxToolCalls + CALLS_PAST_LIMIT) fail(new UserError("The model kept calling tools without answering."));
    signal.throwIfAborted();
    if (count > maxToolCalls) throw new UserError("No tool calls are left. Answer now with what you have.");
    if (!tool) throw new UserError("There is no such tool.");
    if (!isObject) throw new UserError("The arguments must be a JSON object.");
    // A failure may pass, so a call that failed can be made again, unless that could act twice.
    // So can a read, once the same tool has changed something.
    const changedAt = earlier.findLastIndex((call) => call.acts);
    const standing = earlier.filter((call, index) => call.acts || index > changedAt);
    if (standing.some((call) => (!call.failed || call.mayHaveActed) && isDeepStrictEqual(call.input, input))) {
      throw new UserError("You have made this exact call already. Use its result, or change the call.");
    }
    const { maxCallsPerTurn = Infinity } = tool;
    if (earlier.filter((call) => !call.failed).length >= maxCallsPerTurn) {
      throw new UserError(`One answer may use ${name} ${maxCallsPerTurn} time(s).`);
    }
  }

  async #run(
    tool: ModelTool,
    record: CallRecord,
    signal: AbortSignal,
    approval: CallContext["approval"],
  ): Promise<ToolResult> {
    const { conversation: { runner, exposure }, readingScope, output, context, timeZone } = this.options;
    const [{ name, step }, { input }] = [tool, record];
    // Known links are forgotten at a restart, and the owner has seen this one.
    if (!approval) await this.#checkLink(name, input);
    signal.throwIfAborted();
    const reword = step && output.showStep?.(step(input));
    // An overview sheds detail better than a preview could, and has a handle of its own.
    const sized = name === "discord_read_activity" ? { ...input, maxCharacters: MAX_RESULT_BYTES } : input;
    const { reader, mayRead } = readingScope;
    const turn = { ...context, exposure, mayRead, bot: context.bot.until(signal), reader: reader.until(signal) };
    // This comes first, since an error can quote someone too.
    if (changesNothing(tool.effect) && !tool.recordsExposure) exposure.addOthersText();
    let isProposed = false;
    const run = async (checked: Result, full: ToolContext): Promise<Result> => {
      const needed = !approval && await tool.needsApproval?.(checked, full);
      full.signal.throwIfAborted();
      if (!needed) return await tool.run(checked, full);
      isProposed = true;
      return await this.#propose({ tool: name, arguments: input }, needed);
    };
    const willAct = (): void => {
      record.acts = true;
      this.options.onAct();
    };
    const bound: ToolDefinition = {
      ...tool,
      run: (checked, call) =>
        run(checked, { ...call, ...turn, approval, willAct }).catch((error) => {
          record.mayHaveActed ||= error instanceof UncertainOutcome;
          throw error;
        }),
    };
    const { json, pictures, error } = await runner.call(bound, sized, { signal, guard: readingScope.guard, timeZone });
    if (changesNothing(tool.effect)) readingScope.recordTitlesIn(error || json);
    if (error) {
      if (reword) reword(`${step(input)} ${signal.aborted ? "stopped" : "failed"}`);
      throw new UserError(error);
    }
    const result: Result = JSON.parse(visibleText(json));
    if (isProposed) {
      if (reword) reword("Asked for approval");
      [this.hasActed, this.owesAnswer] = [true, false];
      return { text: `${result.text}` };
    }
    if (reword) reword(step(input, result));
    this.hasActed ||= Boolean(record.acts);
    this.#recordExposure(name, result);
    const fitted = fitResult(result, undefined, MAX_RESULT_BYTES, runner.results, PREVIEW_CHARACTERS);
    const imageIds = pictures.map((picture) => context.keptFiles.keep(picture));
    if (imageIds.some((id) => !json.includes(id))) fitted.imageIds = imageIds;
    const isPlainText = Object.keys(fitted).join() === "text";
    return { text: isPlainText ? `${fitted.text}` : JSON.stringify(fitted), pictures };
  }

  async #propose(call: ToolCall, approval: CallApproval): Promise<Result> {
    const { conversation: { exposure }, context, propose, exposeDirect } = this.options;
    if (!isOwner(context.request.actor)) {
      throw new UserError("That call needs the approval of Nova's owner, so only the owner can ask for it.");
    }
    const proposal = await propose(draftOf(call, approval, context, exposure.record()));
    exposeDirect(exposure.record());
    if (proposal.state !== "pending") return proposalResult(proposal);
    return {
      text: "This call is not made until the owner approves it. They are shown it after your answer, and you get its " +
        "result in a later turn. Do what does not depend on it, and answer NO_REPLY unless there is more.",
    };
  }

  #recordExposure(name: string, result: Result): void {
    const { conversation: { exposure }, context: { request } } = this.options;
    const guildId = result.guildId ?? Object(result.guild).id;
    const channelId = result.channelId ?? Object(result.channel).id;
    if (typeof guildId === "string") exposure.add(serverSource(guildId, channelId));
    if (name.startsWith("project_")) exposure.add("project");
    if (channelId === request.audience.channelId) exposure.restoreEarlierSources();
    // Only these fields, since others echo the model's own arguments.
    if (!exposure.isOwnMessage(result.messageId)) {
      exposure.learnLinks([result[OUTSIDE_TEXT_FIELDS[name] ?? ""], name === "web_read_link" && result.url]);
    }
  }

  /** A tool may open only a link that someone else wrote, and an attachment only where its channel may be read. */
  async #checkLink(name: string, input: Result): Promise<void> {
    const { conversation: { exposure }, readingScope } = this.options;
    const isWeb = name === "web_read_link";
    const written = isWeb ? input.url : input.attachmentUrl;
    if (written === undefined || written === "") return;
    const link = `${written}`.trim().replace(/^<(.*)>$/, "$1");
    if (!exposure.isKnownLink(link)) {
      throw new UserError("Only a link that appeared, exactly, in someone's message or in a result can be opened.");
    }
    const channelId = !isWeb && /\/attachments\/(\d+)\//.exec(link)?.[1];
    if (channelId) this.#recordExposure(name, { channelId, guildId: await readingScope.assertReadable(channelId) });
  }
}

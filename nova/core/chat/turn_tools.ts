import { isDeepStrictEqual } from "node:util";
import type { ToolResult, ToolSpec } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import { aborting } from "../../../host/wait.ts";
import { whyOff } from "../../../mcp/api/availability.ts";
import type { Result } from "../../../mcp/api/tool.ts";
import { readArguments } from "../../../mcp/input/read_arguments.ts";
import { listSchema } from "../../../mcp/listing.ts";
import { fitResult } from "../../../mcp/results/size.ts";
import type { Runner } from "../../../mcp/runner.ts";
import TOOL_LIST from "../../../mcp/tool_list.json" with { type: "json" };
import { type Level, may } from "../../api/actor.ts";
import type { Decoration } from "../output/progress.ts";
import { describeStep } from "./step_words.ts";
import type { Nova } from "../environment.ts";
import { type Action, ACTIONS, type Stage, type Venue } from "./conversation_tools.ts";
import type { TurnRecord } from "./conversation.ts";
import type { KnownLinks } from "../access/exposure.ts";
import type { ReadingScope } from "../access/reading_scope.ts";
import { visibleText } from "../../api/visible_text.ts";

const MAX_RESULT_BYTES = 32 * 1024;
const PREVIEW_CHARACTERS = 24_000;
/** A model that ignores the limit this often is not going to answer. */
const CALLS_PAST_LIMIT = 8;
const HOSTS_ARGUMENTS = ["accountId", "format", "maxCharacters"];
/** Their results hold text from outside Discord's messages, which the reading scope does not see. */
const TEXT_FIELDS: Record<string, string> = {
  web_read_link: "text",
  discord_read_attachment: "text",
  discord_read_pdf: "pages",
  project_read_file: "text",
  project_search: "matches",
};

/** The catalogue's reading tools and Nova's actions. Projects are for the DM alone, and the web for the owner. */
export function toolsFor(nova: Nova, venue: Venue): ToolSpec[] {
  const { configuration } = nova.plan;
  const isFor = (level?: Level): boolean => !venue.asker || may(venue.asker, { level });
  const readers = TOOL_LIST.filter((tool) =>
    !whyOff(tool, configuration) && (venue.isDirect || tool.toolset !== "projects")
  )
    .filter(({ listing }) => listing.name !== "discord_check_access")
    .filter(({ toolset, listing }) =>
      isFor(toolset === "read" && listing.name !== "discord_list_servers" ? "member" : undefined)
    )
    .map(({ listing: { name, description, inputSchema } }) => {
      const properties = Object.entries(inputSchema.properties).filter(([key]) => !HOSTS_ARGUMENTS.includes(key));
      return { name, description, inputSchema: { ...inputSchema, properties: Object.fromEntries(properties) } };
    });
  const actions = actionsOf(nova).filter((action) => isFor(action.level) && (action.isOffered?.(venue) ?? true))
    .map(({ name, description, input }) => ({ name, description, inputSchema: listSchema(input) }));
  return [...readers, ...actions];
}

function actionsOf({ features }: Nova): Action[] {
  return [...ACTIONS, ...features.flatMap(({ actions = [] }) => actions)];
}

export interface TurnToolsOptions {
  offered: ToolSpec[];
  runner: Runner;
  scope: ReadingScope;
  links: KnownLinks;
  decoration: Decoration;
  stage: Stage;
  limits: { toolTimeoutMs: number; maxToolCalls: number };
  signal: AbortSignal;
  giveUp(error: UserError): void;
  /** Each call is noted here, without its arguments. */
  uses: TurnRecord["tools"];
}

interface Call {
  name: string;
  input: Result;
  failed?: boolean;
  /** An action that ran out of time may still take effect. */
  mayHaveActed?: boolean;
}

/** Carries out one turn's tool calls, within its limits. */
export class TurnTools {
  /** Whether an action was carried out, which is an answer of a kind. */
  hasActed = false;
  /** Whether the model has read something and said nothing since. Then all that it has said was a preamble. */
  owesAnswer = false;
  readonly #calls: Call[] = [];

  constructor(private readonly options: TurnToolsOptions) {}

  async call(name: string, written: unknown): Promise<ToolResult> {
    const { offered, limits, signal, giveUp, stage } = this.options;
    const given = written && typeof written === "object" && !Array.isArray(written)
      ? Object.entries(written)
      : undefined;
    const input = Object.fromEntries(
      given?.filter(([key, value]) => value !== null && !HOSTS_ARGUMENTS.includes(key)) ?? [],
    );
    // A failure may pass, so a call that failed can be made again, unless that could act twice.
    const isRepeat = this.#calls.some((call) =>
      (!call.failed || call.mayHaveActed) && call.name === name && isDeepStrictEqual(call.input, input)
    );
    const record: Call = { name, input };
    const count = this.#calls.push(record);
    const started = performance.now();
    try {
      if (count > limits.maxToolCalls + CALLS_PAST_LIMIT) {
        giveUp(new UserError("The model kept calling tools without answering."));
      }
      signal.throwIfAborted();
      if (count > limits.maxToolCalls) throw new UserError("No tool calls are left. Answer now with what you have.");
      if (!offered.some((tool) => tool.name === name)) throw new UserError("There is no such tool.");
      if (!given) throw new UserError("The arguments must be a JSON object.");
      if (isRepeat) throw new UserError("You have made this exact call already. Use its result, or change the call.");
      const action = actionsOf(stage.job.nova).find((one) => one.name === name);
      this.owesAnswer = !action || action.step !== undefined;
      const deadline = AbortSignal.timeout(limits.toolTimeoutMs);
      const stop = AbortSignal.any([signal, deadline]);
      return await aborting(action ? this.#act(action, input, stop) : this.#read(name, input, stop), stop).catch(
        (error) => {
          record.mayHaveActed = action && !action.step && deadline.aborted;
          throw deadline.aborted
            ? new UserError(`It took longer than ${limits.toolTimeoutMs / 1000} s. Ask for less.`)
            : error;
        },
      );
    } catch (error) {
      record.failed = true;
      return {
        text: visibleText(`The call failed. ${error instanceof UserError ? error.message : "It was stopped."}`),
        failed: true,
      };
    } finally {
      const known = offered.some((tool) => tool.name === name) ? name : "unknown tool";
      this.options.uses.push({ name: known, ms: Math.round(performance.now() - started), failed: record.failed });
    }
  }

  async #act(
    { name, input: schema, limit, step, run }: Action,
    input: Result,
    signal: AbortSignal,
  ): Promise<ToolResult> {
    const { stage, runner, decoration } = this.options;
    const used = this.#calls.filter((call) => call.name === name && !call.failed).length;
    if (used > limit) throw new UserError(`One answer may use ${name} ${limit} time(s).`);
    const checked = readArguments(schema, input, `Wrong arguments for ${name}`);
    if (step) decoration.step(step(checked));
    const { text = "Done.", pictures } =
      await run(checked, { ...stage, bot: stage.bot.until(signal), reader: stage.reader.until(signal) }) ?? {};
    this.hasActed ||= !step;
    const shown = visibleText(text);
    const whole = { text: shown };
    const fitted = fitResult(whole, undefined, MAX_RESULT_BYTES, runner.results, PREVIEW_CHARACTERS);
    return { text: fitted === whole ? shown : JSON.stringify(fitted), pictures };
  }

  async #read(name: string, input: Result, signal: AbortSignal): Promise<ToolResult> {
    const { runner, scope, links, decoration } = this.options;
    await this.#checkLink(name === "web_read_link" ? input.url : input.attachmentUrl, name);
    signal.throwIfAborted();
    const reword = decoration.step(describeStep(name, input));
    // An overview sheds detail better than a preview could, and has a handle of its own.
    const sized = name === "discord_read_activity" ? { ...input, maxCharacters: MAX_RESULT_BYTES } : input;
    const { json, pictures, error } = await runner.call(name, sized, {
      signal,
      guard: scope.guard,
    });
    if (error) {
      reword(`${describeStep(name, input)} ${signal.aborted ? "stopped" : "failed"}`);
      throw new UserError(error);
    }
    const result: Result = JSON.parse(visibleText(json));
    reword(describeStep(name, input, result));
    this.#noteSources(name, result);
    // Only these fields: others echo the model's own arguments.
    if (!links.isOwnMessage(result.messageId)) {
      links.learn([result[TEXT_FIELDS[name] ?? ""], name === "web_read_link" && result.url]);
    }
    return {
      text: JSON.stringify(fitResult(result, undefined, MAX_RESULT_BYTES, runner.results, PREVIEW_CHARACTERS)),
      pictures,
    };
  }

  #noteSources(tool: string, { guildId, guild, channelId, channel }: Result): void {
    const { job: { nova: { sources } }, request } = this.options.stage;
    if (request.guildId) return;
    const server = guildId ?? Object(guild).id;
    if (typeof server === "string") sources.add(server);
    if (tool.startsWith("project_")) sources.add("project");
    if ((channelId ?? Object(channel).id) === request.channelId) sources.reachBack();
  }

  async #checkLink(written: unknown, tool: string): Promise<void> {
    if (written === undefined || written === "") return;
    if (tool === "web_read_link" && this.options.stage.job.isSealed) {
      throw new UserError("This answer has read a connected app, so it cannot open links. The owner can ask again.");
    }
    const link = `${written}`.trim().replace(/^<(.*)>$/, "$1");
    if (!this.options.links.has(link)) {
      throw new UserError("Only a link that appeared, exactly, in someone's message or in a result can be opened.");
    }
    const channelId = tool !== "web_read_link" && /\/attachments\/(\d+)\//.exec(link)?.[1];
    if (channelId) this.#noteSources(tool, { channelId, guildId: await this.options.scope.assertReadable(channelId) });
  }
}

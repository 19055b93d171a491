import type {
  ContentBlock,
  RequestPermissionOutcome,
  RequestPermissionRequest,
  SessionNotification,
} from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import type { CallMeter } from "../../host/metering.ts";
import { AgentError, SessionLostError } from "../api/errors.ts";
import type { CodingOptions, SessionChoices } from "../api/session.ts";
import { type AgentTurn, type AgentTurnResult, NO_OUTPUT } from "../api/turn.ts";
import { DECLINE_ALL } from "../api/user_requests.ts";
import { BaseSession, untilTurnEnds } from "../driver/base_session.ts";
import { OUTPUT_LIMIT, withQuote } from "../driver/error_messages.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import { ProgramCalls } from "../driver/program_calls.ts";
import { Choices } from "./choices.ts";
import type { AcpConnection } from "./connection.ts";
import { RefusedError } from "./errors.ts";
import { answerPermission } from "./permissions.ts";
import { listSessions, sessionIdSchema } from "./saved_sessions.ts";
import { MAX_MESSAGE_LENGTH, TurnEvents } from "./turn_events.ts";

const MAX_WAITING_REQUESTS = 10;
const MODELS_NAMED = 12;
const CUT_SHORT: Record<string, string | undefined> = {
  max_tokens: OUTPUT_LIMIT,
  max_turn_requests: "The agent reached its limit on the steps of one turn.",
  refusal: "The agent refused to go on.",
  cancelled: "The agent cancelled the turn by itself.",
};

const openedSchema = z.looseObject({ sessionId: sessionIdSchema });
const endSchema = lenientObject({
  stopReason: z.string(),
  usage: lenientObject({ inputTokens: z.number(), outputTokens: z.number(), cachedReadTokens: z.number() }),
});

interface RunningTurn {
  turn: AgentTurn;
  events: TurnEvents;
  calls: ProgramCalls;
  /** Whether the agent has said what this turn costs. */
  hasCost?: boolean;
  /** Aborts when the turn ends, which withdraws its requests. */
  signal: AbortSignal;
  waitingRequests: number;
  wasDeclined?: boolean;
}

/** A coding session in a process of its own. Updates outside a turn, such as a replayed history, are dropped. */
export class AcpSession extends BaseSession {
  readonly #choices: Choices;
  #wanted: SessionChoices;
  #running?: RunningTurn;
  /** The protocol has no instructions, so they go with a new session's first message. */
  #unsentInstructions?: string;
  #hasWarned = false;
  /** What the session has cost so far. Undefined until the agent says, if it goes on from a saved one. */
  #dollars?: number;

  private constructor(
    private readonly connection: AcpConnection,
    id: string,
    protected override readonly options: CodingOptions,
    state: unknown,
  ) {
    super(id, options, connection);
    this.#choices = new Choices(connection, id, state);
    this.#wanted = options;
    if (!options.resumeId && !options.forkOf) [this.#unsentInstructions, this.#dollars] = [options.instructions, 0];
    connection.onUpdate = (notification) => this.#take(notification);
    connection.onPermission = (request, withdrawn) => this.#answer(request, withdrawn);
  }

  static async open(connection: AcpConnection, options: CodingOptions): Promise<AcpSession> {
    const { mcpCapabilities, sessionCapabilities } = connection.capabilities;
    const { cwd, tools = [], attachmentsFolder } = options;
    const callTool: AgentTurn["callTool"] = (...call) =>
      ((session && session.#running?.turn) ?? NO_OUTPUT).callTool(...call);
    let session: AcpSession | undefined = undefined;
    const mcpServers = tools.length > 0 && mcpCapabilities?.http
      ? [(await import("./tool_server.ts")).serveTools(tools, callTool, connection.ended)]
      : [];
    const takesFolders = sessionCapabilities?.additionalDirectories;
    if (takesFolders) await Deno.mkdir(attachmentsFolder, { recursive: true, mode: 0o700 });
    const place = { cwd, mcpServers, ...takesFolders && { additionalDirectories: [attachmentsFolder] } };
    const { sessionId, ...state } = await openSaved(connection, options, place) ?? await newSession(connection, place);
    return session = new AcpSession(connection, sessionId, options, state);
  }

  choose(wanted: SessionChoices): void {
    this.#wanted = wanted;
  }

  protected async takeTurn(turn: AgentTurn): Promise<AgentTurnResult> {
    await this.#applyChoices(turn);
    const model = this.#wanted.model ?? this.#choices.get("model")?.initial ?? "default";
    return await ProgramCalls.run(
      turn,
      { service: this.#name, model },
      (calls) => this.#prompt({ ...turn, signal: AbortSignal.any([turn.signal, calls.refused]) }, calls),
    );
  }

  async #prompt(turn: AgentTurn, calls: ProgramCalls): Promise<AgentTurnResult> {
    const { connection, id: sessionId } = this;
    const [over, events] = [new AbortController(), new TurnEvents(turn)];
    const running: RunningTurn = {
      turn,
      events,
      calls,
      signal: AbortSignal.any([turn.signal, over.signal]),
      waitingRequests: 0,
    };
    this.#running = running;
    try {
      // The tokens are counted here, since a turn that was cancelled reports them too.
      const end = connection.send("session/prompt", { sessionId, prompt: this.#promptFor(turn) }).then((response) => {
        const { stopReason = "", usage: { inputTokens, outputTokens, cachedReadTokens } = {} } = parseLenient(
          endSchema,
          response,
        );
        const usage = { inputTokens, outputTokens, cachedInputTokens: cachedReadTokens };
        // They are the whole turn's, so they must not be priced on top of what its steps have cost.
        calls.add({ ...usage, dollars: running.hasCost ? 0 : undefined });
        return { stopReason, usage };
      });
      const ending = { interrupt: () => connection.cancel(sessionId), giveUp: () => this.close() };
      const { stopReason, usage } = await untilTurnEnds(end, turn.signal, ending);
      if (!turn.command) this.#unsentInstructions = undefined;
      const cutShort = CUT_SHORT[stopReason];
      if (cutShort && !events.text) throw new AgentError(cutShort);
      if (cutShort) turn.onNotice?.(cutShort);
      else if (running.wasDeclined && events.isAfterCall) {
        turn.onNotice?.("It stopped there, since its request was declined.");
      }
      return { text: events.text.trim(), usage, context: events.context };
    } finally {
      this.#running = undefined;
      over.abort();
      this.#warnOfUnasked(running);
    }
  }

  /** The protocol has no method for this, so it works only if the agent lists a command of the usual name. */
  async compact(signal: AbortSignal, meter: CallMeter): Promise<void> {
    const listed = (await this.connection.commands()).find(({ name }) => ["compact", "compress"].includes(name));
    if (!listed) {
      throw new AgentError(`${this.#name} offers no way to compact a session. \`code new\` starts a fresh one.`);
    }
    await this.runTurn({ ...NO_OUTPUT, prompt: "", command: { name: listed.name, args: "" }, signal, meter });
  }

  close(): void {
    this.connection.stop();
  }

  get #name(): string {
    return this.connection.program.name;
  }

  async #applyChoices({ onNotice }: AgentTurn): Promise<void> {
    const [choices, { model, effort, permissionMode }] = [this.#choices, this.#wanted];
    const models = choices.get("model");
    if (model && !models) throw new AgentError(`${this.#name} lets me choose no model. Use \`code model default\`.`);
    // A list in the older form is only a selection.
    if (model && models?.configId && !models.values.includes(model)) {
      throw new AgentError(
        `${this.#name} has no such model. \`code model <name>\` takes ${someOf(models.values, model)}.`,
      );
    }
    if (models) await choices.set("model", model ?? models.initial);

    const efforts = choices.get("thought_level");
    if (effort && !efforts?.values.includes(effort)) {
      onNotice?.(`${this.#name} has no effort \`${effort}\` for this model.`);
    } else if (efforts?.values.includes(effort ?? efforts.initial)) {
      await choices.set("thought_level", effort ?? efforts.initial);
    }

    // Only a mode for planning is chosen. In any wider one, the agent would stop asking.
    const { current, initial, values = [] } = choices.get("mode") ?? {};
    if (permissionMode === "plan" && values.includes("plan")) await choices.set("mode", "plan");
    const usual = [initial, "default", ...values].find((one) => one && one !== "plan" && values.includes(one));
    if (permissionMode !== "plan" && current === "plan" && usual) await choices.set("mode", usual);
  }

  #promptFor({ prompt, command, pictures = [], onNotice }: AgentTurn): ContentBlock[] {
    if (command) return [{ type: "text", text: `/${command.name} ${command.args}`.trim() }];
    // Agents take a message that starts with one of these for a command.
    const lead = this.#unsentInstructions?.trim() || (/^\s*[/$!]/.test(prompt) ? "Your user writes:" : "");
    const takesImages = this.connection.capabilities.promptCapabilities?.image;
    if (pictures.length > 0 && !takesImages) onNotice?.(`${this.#name} takes no images, so it got only their paths.`);
    return [
      { type: "text", text: lead ? `${lead}\n\n${prompt}` : prompt },
      ...takesImages ? pictures.map(({ mimeType, data }) => ({ type: "image" as const, mimeType, data })) : [],
    ];
  }

  #take({ sessionId, update }: SessionNotification): void {
    if (sessionId !== this.id) return;
    this.#choices.take(update);
    this.#meter(update);
    const { events } = this.#running ?? {};
    events?.take(update);
    if (events && events.text.length > MAX_MESSAGE_LENGTH) {
      events.text = "";
      this.connection.stop("wrote an answer of over a million characters");
    }
  }

  /** An agent may give the session's cost so far. What it reports between turns is added to the next one. */
  #meter(update: SessionNotification["update"]): void {
    const running = this.#running;
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
      const [before, { amount }] = [this.#dollars, update.cost];
      if (running || before === undefined) this.#dollars = amount;
      if (!running || before === undefined || !(amount > before)) return;
      running.hasCost = true;
      running.calls.add({ dollars: amount - before });
    } else if (update.sessionUpdate === "tool_call_update" && ["completed", "failed"].includes(update.status ?? "")) {
      running?.calls.nextStep();
    }
  }

  async #answer(request: RequestPermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionOutcome> {
    const running = this.#running;
    if (!running || running.signal.aborted || running.waitingRequests >= MAX_WAITING_REQUESTS) {
      return { outcome: "cancelled" };
    }
    running.waitingRequests++;
    const { outcome, isAllowed } = await answerPermission(
      { ...request, toolCall: running.events.noteRequest(request.toolCall) },
      this.options.cwd,
      running.turn.user ?? DECLINE_ALL,
      AbortSignal.any([running.signal, withdrawn]),
    ).finally(() => running.waitingRequests--);
    running.wasDeclined = !isAllowed;
    return outcome;
  }

  #warnOfUnasked({ turn, events: { unasked } }: RunningTurn): void {
    // While planning, the owner was told that nothing would change, so it is news each time.
    if (!unasked || (this.#hasWarned && this.#wanted.permissionMode !== "plan")) return;
    this.#hasWarned = true;
    turn.onNotice?.(`-# ⚠️ ${this.#name} ${unasked} without asking. Only its own settings can make it ask.`);
  }
}

export function newSession(connection: AcpConnection, place: object): Promise<z.output<typeof openedSchema>> {
  return connection.request("session/new", place, openedSchema);
}

/** Resumes or forks a saved session. Undefined if the options name none. */
async function openSaved(
  connection: AcpConnection,
  { resumeId, forkOf, cwd }: CodingOptions,
  place: object,
): Promise<z.output<typeof openedSchema> | undefined> {
  const { program: { name }, capabilities: { loadSession, sessionCapabilities: { resume, fork, list } = {} } } =
    connection;
  if (!resumeId) {
    if (forkOf && !fork) throw new AgentError(`${name} cannot fork a session.`);
    return forkOf ? await connection.request("session/fork", { ...place, sessionId: forkOf }, openedSchema) : undefined;
  }
  if (!resume && !loadSession) {
    throw new SessionLostError(name, `${name} cannot resume a session once its process has ended.`);
  }
  // An agent may accept another folder, and then go on working in the session's old one.
  const listed = list && await listSessions(connection, [cwd]).catch(() => undefined);
  if (listed && !listed.some(({ id }) => id === resumeId)) {
    throw new SessionLostError(name, `${name} does not have this session in this folder, and cannot move one.`);
  }
  try {
    const state = await connection.request(
      `session/${resume ? "resume" : "load"}`,
      { ...place, sessionId: resumeId },
      z.unknown(),
    );
    return { ...Object(state), sessionId: resumeId };
  } catch (error) {
    // Agents report a missing session as they do any other failure.
    if (!(error instanceof RefusedError)) throw error;
    throw new SessionLostError(name, withQuote(`${name} could not resume this session`, error.detail));
  }
}

/** A few of the models, with those first that hold what was written. */
function someOf(models: string[], written: string): string {
  const sorted = new Set([...models.filter((one) => one.toLowerCase().includes(written.toLowerCase())), ...models]);
  const named = [...sorted].slice(0, MODELS_NAMED).map((one) => `\`${one.replaceAll("`", "").slice(0, 100)}\``);
  return named.join(", ") + (sorted.size > MODELS_NAMED ? ` and ${sorted.size - MODELS_NAMED} more` : "");
}

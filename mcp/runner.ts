import { Archive } from "../archive/archive.ts";
import { type Accounts, openAccounts } from "../gateway/account.ts";
import { RecentHistory } from "../gateway/activity/recent_history.ts";
import type { Guard } from "../gateway/bot.ts";
import type { ProgressCallback } from "../gateway/channels/thread_scan.ts";
import { Discord } from "../gateway/discord.ts";
import { offerNearMatches } from "../gateway/names/match.ts";
import { DiscordError } from "../gateway/protocol/errors.ts";
import { Resolver } from "../gateway/resolve/resolver.ts";
import { Watcher } from "../gateway/watch/watcher.ts";
import type { Configuration } from "../host/configuration.ts";
import type { Log } from "../host/log.ts";
import { type Redact, redactorFor } from "../host/redact.ts";
import type { ResultFormat } from "../host/result_format.ts";
import type { AskHelper } from "../host/sandbox/mode_worker.ts";
import { messageOf, UserError } from "../host/user_error.ts";
import type { Picture } from "../media/image.ts";
import { changesNothing, howToTurnOn, whyOff } from "./api/availability.ts";
import type { Call, Result, Tool, ToolDefinition } from "./api/tool.ts";
import * as arg from "./input/arguments.ts";
import { readArguments } from "./input/read_arguments.ts";
import { READ_TOOLS } from "./read_tools.ts";
import { failureView } from "./results/failure.ts";
import { DEFAULT_MAX_BYTES, fitResult, LARGE_MAX_BYTES, takesLargeResults } from "./results/size.ts";
import { AskedQuestions, Askers } from "./state/asked_questions.ts";
import { DocumentLoader } from "./state/document_loader.ts";
import { ImageLoader } from "./state/image_loader.ts";
import { ResultStore } from "./state/result_store.ts";
import { SendQueue } from "./state/send_queue.ts";
import { SplitMessages } from "./state/split_messages.ts";
import { type Transcribe, transcribeInLauncher, TranscriptLoader } from "./state/transcript_loader.ts";
import { UnconfirmedSends } from "./state/unconfirmed_sends.ts";

export interface ToolOutput {
  /** The result as JSON. */
  json: string;
  pictures: Picture[];
  /** The error message, if the call failed. */
  error?: string;
}

/** One of several clients of a `Runner`, which tells them apart by this object's identity. */
export interface Caller {
  /** How many shortened results to keep for it, if not the usual number. */
  keptResults?: number;
}

/** What a `Runner` keeps apart for each caller. Its caches are shared, since all callers may read the same. */
type CallerState = Pick<Call, "results" | "unconfirmed" | "sendQueue" | "asked">;

export interface CallOptions {
  /** If its reason is a `UserError`, that is the call's error. */
  signal: AbortSignal;
  caller?: Caller;
  progress?: ProgressCallback;
  clientName?: string;
  /** Limits what the call can read of Discord. */
  guard?: Guard;
  /** An IANA zone in which to read and show times, in place of the one in the settings. */
  timeZone?: string;
}

/** The arguments that mean the same in every tool that has them. */
interface CommonArguments {
  accountId?: string;
  format?: ResultFormat;
  maxCharacters?: number;
}

const ONLY_CALLER: Caller = {};

/** One promise for all calls, so that those which wait for it go on in the order in which they came. */
let catalogue: Promise<typeof import("./catalogue.ts")> | undefined;

/** Runs tool calls, and holds the state that lasts between them. */
export class Runner {
  readonly #redact: Redact;
  readonly #history = new RecentHistory();
  readonly #archive: Archive;
  readonly images: ImageLoader;
  readonly documents: DocumentLoader;
  readonly transcripts: TranscriptLoader;
  readonly #callers = new WeakMap<Caller, CallerState>();
  readonly #askers = new Askers();
  readonly #splitMessages = new SplitMessages();
  readonly watcher: Watcher;

  constructor(
    private readonly configuration: Configuration,
    private readonly askHelper: AskHelper,
    private readonly log: Log,
    readonly accounts: Accounts = openAccounts(configuration, log),
    transcribe?: Transcribe,
  ) {
    this.#redact = redactorFor(configuration.credentials, configuration.mcpToken);
    this.#archive = new Archive(configuration);
    this.watcher = new Watcher(configuration, askHelper, log);
    this.images = new ImageLoader(configuration, askHelper);
    this.documents = new DocumentLoader(configuration.apiUrl, askHelper, configuration.settings.pdf);
    this.transcripts = new TranscriptLoader(transcribe ?? transcribeInLauncher(configuration, askHelper));
  }

  /** The stored results of calls that name no caller. */
  get results(): ResultStore {
    return this.#stateOf().results;
  }

  /** Calls a tool by name. Never throws: a failure is returned in `error`. */
  async call(tool: string | ToolDefinition, input: Result, options: CallOptions): Promise<ToolOutput> {
    const name = typeof tool === "string" ? tool : tool.name;
    const started = performance.now();
    const logged = (outcome: string) => ({
      tool: name.slice(0, 64),
      outcome,
      ms: Math.round(performance.now() - started),
    });
    const finished = new AbortController();
    try {
      const signal = AbortSignal.any([options.signal, finished.signal]);
      const { result, pictures } = await this.#run(typeof tool === "string" ? await this.#find(tool) : tool, input, {
        ...options,
        signal,
      });
      this.log.info("tool", logged("ok"));
      return { json: this.#redact(JSON.stringify(result)), pictures };
    } catch (thrown) {
      const error = options.signal.aborted ? cancellation(options.signal) : this.#explain(thrown);
      const cause = error.cause instanceof DiscordError ? error.cause : error;
      this.log.info(
        "tool",
        logged(options.signal.aborted ? "cancelled" : cause instanceof DiscordError ? cause.kind : "failed"),
      );
      return {
        json: this.#redact(JSON.stringify(failureView(error))),
        pictures: [],
        error: this.#redact(error.message),
      };
    } finally {
      // When one of several parallel reads fails, the others need not go on.
      finished.abort();
    }
  }

  #stateOf(caller: Caller = ONLY_CALLER): CallerState {
    return this.#callers.getOrInsertComputed(caller, () => ({
      results: new ResultStore(this.#redact, caller.keptResults),
      unconfirmed: new UnconfirmedSends(),
      sendQueue: new SendQueue(),
      asked: new AskedQuestions(this.#askers),
    }));
  }

  async #find(name: string): Promise<Tool> {
    const isReader = READ_TOOLS.some((candidate) => candidate.name === name);
    const tools = isReader ? READ_TOOLS : (await (catalogue ??= import("./catalogue.ts"))).CATALOGUE;
    const tool = tools.find((candidate) => candidate.name === name);
    if (!tool) {
      const names = tools.filter((one) => !whyOff(one, this.configuration)).map((one) => one.name);
      const near = offerNearMatches(names, name.slice(0, 100), (one) => [one], (one) => one);
      throw new UserError(`There is no such tool. ${near}The tools are: ${names.join(", ")}.`);
    }
    const reason = whyOff(tool, this.configuration);
    if (reason) throw new UserError(`${name} is off: ${reason}. ${howToTurnOn(tool, this.configuration)}`);
    return tool;
  }

  async #run(
    tool: ToolDefinition,
    written: Result,
    options: CallOptions,
  ): Promise<{ result: Result; pictures: Picture[] }> {
    const input = readArguments(tool.input, written, `Wrong arguments for ${tool.name}`);
    const { configuration } = this;
    const { accountId, format = configuration.resultFormat, maxCharacters }: CommonArguments = input;
    const isLarge = takesLargeResults(options.clientName) && tool.wantsLargeResult?.(input, format);
    // `web_read_link` has its own `maxCharacters`, which limits its text and not its result.
    const maxBytes = (tool.input.shape.maxCharacters === arg.maxCharacters && maxCharacters) ||
      (isLarge ? LARGE_MAX_BYTES : DEFAULT_MAX_BYTES);
    const { signal, progress = () => {} } = options;
    const timeZone = options.timeZone || configuration.settings.timeZone || Temporal.Now.timeZoneId();
    const discord = new Discord(this.accounts, signal, options.guard);
    const pictures: Picture[] = [];
    const state = this.#stateOf(options.caller);

    const resolve = new Resolver(discord, accountId, !changesNothing(tool.effect));
    const result = await tool.run(input, {
      configuration,
      discord,
      resolve,
      clock: { now: Date.now(), timeZone },
      signal,
      progress,
      format,
      maxBytes,
      history: this.#history,
      archive: this.#archive,
      images: this.images,
      documents: this.documents,
      transcripts: this.transcripts,
      ...state,
      splitMessages: this.#splitMessages,
      watcher: this.watcher,
      clientName: options.clientName,
      askHelper: this.askHelper,
      redact: this.#redact,
      show: ({ mimeType, data }) => pictures.push({ mimeType, data }),
    });
    return { result: fitResult({ ...result, ...resolve.notes }, tool.mainList, maxBytes, state.results), pictures };
  }

  #explain(error: unknown): UserError {
    if (error instanceof UserError) return error;
    // Log only the stack frames: the message may quote what someone wrote.
    const frames = error instanceof Error ? error.stack?.split("\n").filter((line) => /^\s+at /.test(line)) : [];
    this.log.error("bug", { at: frames?.slice(0, 3).map((frame) => frame.trim()).join(" ") });
    return new UserError(`Something went wrong inside discord-nova (${messageOf(error)}). Please report it.`);
  }
}

function cancellation({ reason }: AbortSignal): UserError {
  return reason instanceof UserError ? reason : new UserError("The call was cancelled.");
}

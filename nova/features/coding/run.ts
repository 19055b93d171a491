import { join, relative, resolve } from "node:path";
import type { APIMessage } from "discord-api-types/v10";
import {
  type AgentTurn,
  DECLINE_ALL,
  NO_OUTPUT,
  PROGRAM_NAMES,
  SessionLostError,
  type UserRequests,
} from "../../../agents/mod.ts";
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { isDiskFull } from "../../../host/storage.ts";
import { UserError } from "../../../host/user_error.ts";
import { plainText } from "../../api/plain_text.ts";
import type { AgentPool } from "./agent_pool.ts";
import { changedSince, takeSnapshot } from "./changes.ts";
import { type Checkout, openCheckout } from "./checkout.ts";
import { changesOnly, OwnerRequests } from "./owner_requests.ts";
import { Preview } from "./preview.ts";
import { writePrompt } from "./prompt.ts";
import type { TurnReport } from "./report.ts";
import { type CodingContext, type Session, type Sessions, today } from "./sessions.ts";
import type { StoredTurn } from "./turns.ts";

export const MEMORY_FOLDER = "AGENT_MEMORY";

export interface RunDependencies {
  context: CodingContext;
  sessions: Sessions;
  pool: AgentPool;
  /** Sends the session the answer to a question that the agent did not wait for. */
  followUp(session: Session, text: string): void;
}

/** One turn of a coding session, from its prompt to what the owner is told. */
export class TurnRun {
  readonly startedAt = Date.now();
  readonly #stopping = new AbortController();
  readonly #edited = new Set<string>();
  #preview?: Preview;
  #hasActed = false;

  constructor(
    private readonly dependencies: RunDependencies,
    readonly session: Session,
    readonly turns: [StoredTurn, ...StoredTurn[]],
  ) {}

  /** Stops the turn. Its report says `why`. */
  stop(why: string): void {
    this.#stopping.abort(new UserError(why));
  }

  get isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** Runs the turn. A failure becomes its report, so this never throws. */
  async perform(messages: APIMessage[]): Promise<TurnReport> {
    const { dependencies: { context, sessions, pool }, session, turns } = this;
    const [turn] = turns;
    const signal = AbortSignal.any([this.#stopping.signal, context.signal]);
    const report: TurnReport = { channelId: turn.channelId, heading: headingOf(session), text: "", isAnswer: false };
    let listChanges = (): Promise<string[]> => Promise.resolve([]);
    try {
      if (session.isHandedBack) return { ...report, ...handedBack(session) };
      if (!turn.closesDay) await (this.#preview = new Preview(context, turn, report.heading ?? "")).open();
      const checkout = await openCheckout(session, sessions);
      const prompt = await writePrompt(
        { turns, messages, session, folder: sessions.attachmentsOf(session) },
        context,
        signal,
      );
      if (!prompt.text) throw new UserError(prompt.skipped.join("\n") || "There is nothing in that to ask.");
      report.remarks = prompt.skipped;

      const [agentSession, before] = await Promise.all([
        pool.open(session, checkout),
        takeSnapshot(checkout).catch(() => undefined),
      ]);
      signal.throwIfAborted();
      const { base = before?.head, day = today(context) } = session;
      sessions.change(session.id, { nativeId: agentSession.id, base, day });
      listChanges = async () => before ? await changedSince(before, checkout) : [];
      const over = new AbortController();
      const work = this.#workFor(prompt.text, checkout, signal, AbortSignal.any([signal, over.signal]));
      report.text = (await agentSession.runTurn(work).finally(() => over.abort())).text ||
        "It finished without a word.";
      report.isAnswer = true;
    } catch (error) {
      Object.assign(report, this.#explain(signal.reason ?? error));
    } finally {
      // Codex may leave an interrupted command running for as long as its own process lives.
      if (this.isStopped && this.#hasActed) await pool.close(session.id);
      else pool.release(session.id);
      await this.#preview?.close();
    }
    const changed = [...new Set([...await listChanges().catch(() => []), ...this.#edited])].sort();
    return { ...report, changed, tookMs: Date.now() - this.startedAt };
  }

  #workFor(prompt: string, checkout: Checkout, signal: AbortSignal, asked: AbortSignal): AgentTurn {
    const { dependencies, session, turns: [{ closesDay }] } = this;
    const { root, cwd } = checkout;
    const requests = new OwnerRequests(dependencies.context, dependencies.sessions, session, checkout);
    const until = (withdrawn?: AbortSignal): AbortSignal => withdrawn ? AbortSignal.any([asked, withdrawn]) : asked;
    const owner: UserRequests = {
      requestPermission: (request, withdrawn) => requests.permit(request, until(withdrawn)),
      ask: (question, withdrawn) => requests.choose(question, until(withdrawn)),
      askWithoutWaiting: (question) =>
        requests.choose(question, signal).then((answer) =>
          answer && dependencies.followUp(session, `${question.question}\n${answer}`)
        ),
    };
    // The turn that closes a day runs at midnight, so it asks nobody, and may only write its notes.
    const unattended: UserRequests = {
      ...DECLINE_ALL,
      requestPermission: (request) =>
        Promise.resolve(changesOnly(request, cwd, join(root, MEMORY_FOLDER)) ? "once" : "no"),
    };
    let text = "";
    return {
      ...NO_OUTPUT,
      prompt,
      signal,
      user: closesDay ? unattended : owner,
      onText: (delta) => this.#preview?.showText(text += delta),
      onTextEnd: () => text = "",
      onTextLost: () => text = "",
      onCommentary: (remark) => this.#preview?.showText(remark),
      onStep: (step) => {
        this.#hasActed = true;
        this.#preview?.showStep(step.replaceAll(`${root}/`, ""));
      },
      onEdit: (path) => this.#edited.add(relative(root, resolve(cwd, path))),
    };
  }

  #explain(error: unknown): Pick<TurnReport, "text" | "buttons"> {
    if (error instanceof SessionLostError) {
      return { text: `${error.message} Your message was not run.`, buttons: [newSessionButton(this.session)] };
    }
    if (error instanceof UserError) return { text: withoutToolHints(error.message) };
    if (isDiskFull(error)) return { text: "The disk is full. Free some space, and ask again." };
    const { log, signal } = this.dependencies.context;
    if (!signal.aborted) {
      log.error("coding turn failed", { at: Object(error).stack?.match(/^\s+at .*/m)?.[0].trim() });
    }
    return { text: "Something went wrong inside Nova. Its log says where." };
  }
}

export function headingOf({ harness, nativeId, workspaceId, mode, title }: Session): string {
  const parts = [
    !mode && plainText(title),
    !nativeId && `An AI is answering: ${PROGRAM_NAMES[harness]}, in ${plainText(workspaceId)}.`,
  ];
  return parts.some(Boolean) ? `-# ${parts.filter(Boolean).join(" · ")}` : "";
}

function newSessionButton({ id }: Session): NonNullable<TurnReport["buttons"]>[number] {
  return { label: "Start a new session", command: "code new", value: `session:${id}` };
}

function handedBack(session: Session): Pick<TurnReport, "text" | "buttons"> {
  return {
    text: "This session is with your terminal, so your message was not run.",
    buttons: [
      { label: "Take it back", command: "code resume-local", value: session.nativeId },
      newSessionButton(session),
    ],
  };
}

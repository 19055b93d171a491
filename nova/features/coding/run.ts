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
import { plain } from "../../core/chat/step_words.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { Asking, changesOnly } from "./asking.ts";
import { changedSince, takeSnapshot } from "./changes.ts";
import { type Checkout, openCheckout } from "./checkout.ts";
import type { Pool } from "./pool.ts";
import { Preview } from "./preview.ts";
import { writePrompt } from "./prompt.ts";
import type { Report } from "./report.ts";
import { type Session, type Sessions, today } from "./sessions.ts";
import type { Turn } from "./turns.ts";

export const MEMORY_FOLDER = "AGENT_MEMORY";

export interface Means extends Parts {
  sessions: Sessions;
  pool: Pool;
  /** For the answer to a question that the agent did not wait for. */
  followUp(session: Session, text: string): void;
}

/** One turn of a coding session, from its prompt to what the owner is told. */
export class Run {
  readonly startedAt = Date.now();
  readonly #stopping = new AbortController();
  readonly #edited = new Set<string>();
  #preview?: Preview;
  #hasActed = false;

  constructor(private readonly means: Means, readonly session: Session, readonly turns: [Turn, ...Turn[]]) {}

  /** The owner is told `why`. */
  stop(why: string): void {
    this.#stopping.abort(new UserError(why));
  }

  get isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** It never throws. */
  async perform(messages: APIMessage[]): Promise<Report> {
    const { means: { nova, sessions, pool }, session, turns } = this;
    const [turn] = turns;
    const signal = AbortSignal.any([this.#stopping.signal, nova.bot.signal]);
    const report: Report = { channelId: turn.channelId, heading: headingOf(session), text: "", isAnswer: false };
    let listChanges = (): Promise<string[]> => Promise.resolve([]);
    try {
      if (session.isHandedBack) return { ...report, ...handedBack(session) };
      if (!turn.closesDay) await (this.#preview = new Preview(nova, turn, report.heading ?? "")).open();
      const checkout = await openCheckout(session, sessions);
      const prompt = await writePrompt(
        { turns, messages, session, folder: sessions.attachmentsOf(session) },
        nova,
        signal,
      );
      if (!prompt.text) throw new UserError(prompt.skipped.join("\n") || "There is nothing in that to ask.");
      report.remarks = prompt.skipped;

      const [coder, before] = await Promise.all([
        pool.open(session, checkout),
        takeSnapshot(checkout).catch(() => undefined),
      ]);
      signal.throwIfAborted();
      const { base = before?.head, day = today(nova) } = session;
      sessions.change(session.id, { nativeId: coder.id, base, day });
      listChanges = async () => before ? await changedSince(before, checkout) : [];
      const over = new AbortController();
      const work = this.#workFor(prompt.text, checkout, signal, AbortSignal.any([signal, over.signal]));
      report.text = (await coder.runTurn(work).finally(() => over.abort())).text || "It finished without a word.";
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
    const { means, session, turns: [{ closesDay }] } = this;
    const { root, cwd } = checkout;
    const asking = new Asking(means, means.sessions, session, checkout);
    const until = (withdrawn?: AbortSignal): AbortSignal => withdrawn ? AbortSignal.any([asked, withdrawn]) : asked;
    const owner: UserRequests = {
      requestPermission: (request, withdrawn) => asking.permit(request, until(withdrawn)),
      ask: (question, withdrawn) => asking.choose(question, until(withdrawn)),
      askWithoutWaiting: (question) =>
        asking.choose(question, signal).then((answer) =>
          answer && means.followUp(session, `${question.question}\n${answer}`)
        ),
    };
    // Nobody is pinged at midnight.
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
      onText: (delta) => this.#preview?.text(text += delta),
      onTextEnd: () => text = "",
      onTextLost: () => text = "",
      onCommentary: (remark) => this.#preview?.text(remark),
      onStep: (step) => {
        this.#hasActed = true;
        this.#preview?.step(step.replaceAll(`${root}/`, ""));
      },
      onEdit: (path) => this.#edited.add(relative(root, resolve(cwd, path))),
    };
  }

  #explain(error: unknown): Pick<Report, "text" | "buttons"> {
    if (error instanceof SessionLostError) {
      return { text: `${error.message} Your message was not run.`, buttons: [newSessionButton(this.session)] };
    }
    if (error instanceof UserError) return { text: withoutToolHints(error.message) };
    if (isDiskFull(error)) return { text: "The disk is full. Free some space, and ask again." };
    const { log, bot } = this.means.nova;
    if (!bot.signal.aborted) {
      log.error("coding turn failed", { at: Object(error).stack?.match(/^\s+at .*/m)?.[0].trim() });
    }
    return { text: "Something went wrong inside Nova. Its log says where." };
  }
}

export function headingOf({ harness, nativeId, workspaceId, mode, title }: Session): string {
  const parts = [
    !mode && plain(title),
    !nativeId && `An AI is answering: ${PROGRAM_NAMES[harness]}, in ${plain(workspaceId)}.`,
  ];
  return parts.some(Boolean) ? `-# ${parts.filter(Boolean).join(" · ")}` : "";
}

function newSessionButton({ id }: Session): NonNullable<Report["buttons"]>[number] {
  return { label: "Start a new session", command: "code new", value: `session:${id}` };
}

function handedBack(session: Session): Pick<Report, "text" | "buttons"> {
  return {
    text: "This session is with your terminal, so your message was not run.",
    buttons: [
      { label: "Take it back", command: "code resume-local", value: session.nativeId },
      newSessionButton(session),
    ],
  };
}

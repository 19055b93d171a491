import { join, relative, resolve, sep } from "node:path";
import type { APIMessage } from "discord-api-types/v10";
import { DECLINE_ALL, NO_OUTPUT, SessionLostError, type Todo, type UserRequests } from "../../../../agents/mod.ts";
import { isRetryable, withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { isWithin } from "../../../../host/roots.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Button } from "../../../api/messenger.ts";
import type { TurnResult } from "../../../api/output.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { AgentRequest, Attempt } from "../../../api/turns.ts";
import { assertAllowed, listCommands } from "./agent_commands.ts";
import { agentLabel, caveatOf } from "../settings/agent_names.ts";
import { changedSince, takeSnapshot } from "../checkout/changes.ts";
import { type Checkout, openCheckout } from "../checkout/checkout.ts";
import { changesOnly, OwnerRequests } from "./owner_requests.ts";
import { offerPlan } from "../permissions/plans.ts";
import { ModeFollower } from "./mode_follower.ts";
import { Preview } from "./preview.ts";
import { type Prompt, writePrompt } from "./prompt.ts";
import type { TurnReport } from "./report.ts";
import type { CodingService } from "./service.ts";
import { type Session, today } from "../sessions/sessions.ts";
import { outboxOf, showFileTool } from "../checkout/shown_files.ts";
import { Steering } from "./steering.ts";
import { TodoMessage } from "./todos.ts";
import type { StoredTurn } from "./turns.ts";
import { SetupError } from "./worktree_prepare.ts";

export const MEMORY_FOLDER = "AGENT_MEMORY";

/** The stored turns that run as one turn of the agent, oldest first. */
export type JoinedTurns = [StoredTurn, ...StoredTurn[]];

/** One turn of a coding session, from its prompt to its report. */
export class TurnRun {
  preview?: Preview;
  /** Set once the agent has been asked. */
  steering?: Steering;
  readonly startedAt = Date.now();
  #todos?: TodoMessage;
  readonly #edited = new Set<string>();
  readonly #report: Partial<TurnReport> = {};
  #listChanges = (): Promise<string[]> => Promise.resolve([]);
  #endCheckpoint?: () => Promise<void>;
  #signal?: AbortSignal;
  #hasActed = false;

  constructor(private readonly coding: CodingService, readonly session: Session, readonly turns: JoinedTurns) {}

  /** Gives the agent's answer. An outage is made an ordinary failure, or the queue would run the turn a second time. */
  respond(attempt: Attempt, messages: APIMessage[]): Promise<string> {
    this.#signal = attempt.signal;
    return this.#ask(attempt, messages).catch((error) =>
      Promise.reject(isRetryable(error) ? new UserError(error.message) : error)
    );
  }

  /** Lets go of the agent and the preview, and gives the report. */
  async close({ outcome, text, cause = "", error }: TurnResult): Promise<TurnReport> {
    const { coding: { pool }, session } = this;
    const isCutOff = outcome === "stopped" || this.#signal?.aborted;
    // An interrupted command may run for as long as its agent's process lives. Codex can start one before it says so.
    if (isCutOff && (this.#hasActed || session.harness === "codex")) await pool.close(session.id);
    else pool.release(session.id);
    await Promise.all([this.preview?.close(), this.#todos?.close()]);
    await this.#endCheckpoint?.();
    this.#report.checkpointId = this.coding.landing.checkpoints.idSince(session.id, this.startedAt);
    const changed = [...new Set([...await this.#listChanges().catch(() => []), ...this.#edited])].sort();
    const why = error instanceof UserError ? withoutToolHints(error.message) : cause;
    const remarks = [...this.#report.remarks ?? [], ...this.steering?.skipped ?? []];
    const report = { ...this.#report, remarks, changed, tookMs: Date.now() - this.startedAt };
    if (outcome === "answered") return { ...report, text, outcome: "completed" };
    const lost = error instanceof SessionLostError &&
      { text: `${why} Your message was not run.`, buttons: [newSessionButton(session)] };
    return {
      ...report,
      text: why,
      ...lost,
      isRetryable: outcome === "failed",
      outcome: isCutOff ? "interrupted" : "failed",
    };
  }

  async #ask({ signal, ask }: Attempt, messages: APIMessage[]): Promise<string> {
    const { coding: { context, sessions, worktrees }, session, turns } = this;
    const heading = this.#report.heading = headingOf(session);
    if (session.isHandedBack) {
      const takeBack = { label: "Take it back", command: "code resume-local", value: session.nativeId };
      this.#report.buttons = [takeBack, newSessionButton(session)];
      throw new UserError("This session is with your terminal, so your message was not run.");
    }
    if (!turns[0].closesDay) await (this.preview = new Preview(context, turns[0], heading)).open();
    const prepared = await worktrees.beforeTurn(session, turns, this.preview, signal).catch((error) => {
      if (error instanceof SetupError) this.#report.buttons = worktrees.setupButtons(session, turns, error);
      throw error;
    });
    this.#report.remarks = prepared.remarks;
    if (prepared.turns.every(({ text }) => text === "")) return "The worktree is ready. Say what to do.";
    const checkout = await openCheckout(session, sessions);
    const [{ command }] = turns;
    // The turns that a command waited for may have changed its file.
    if (command) assertAllowed(await listCommands(session, this.coding, checkout.cwd), command);
    const folder = sessions.attachmentsOf(session);
    const prompt = await writePrompt({ turns: prepared.turns, messages, session, folder }, context, signal);
    if (!prompt.text) throw new UserError(prompt.skipped.join("\n") || "There is nothing in that to ask.");
    this.#report.remarks = [...prepared.remarks, ...prompt.skipped];

    const follower = new ModeFollower(this.coding, session, checkout, turns[0].closesDay);
    const [agentSession, before] = await Promise.all([
      follower.open(signal),
      takeSnapshot(checkout).catch(() => undefined),
    ]);
    this.#report.hasWorktree = checkout.worktree !== undefined;
    this.#endCheckpoint = await this.coding.landing.beginTurn(session, checkout);
    signal.throwIfAborted();
    const { base = before?.head, day = today(context) } = session;
    sessions.change(session.id, { nativeId: agentSession.id, base, day });
    if (before) this.#listChanges = () => changedSince(before, checkout);
    const over = new AbortController();
    const request = this.#requestFor(prompt, checkout, follower, signal, AbortSignal.any([signal, over.signal]));
    const ms = sessions.plan.timeoutMs;
    const message = `It did not finish within its ${Number((ms / 60_000).toFixed(1))} minutes, so I stopped it.`;
    const asking = ask(agentSession, request, { ms, message, countsSuspend: true }).finally(() => over.abort());
    this.steering = new Steering(this.coding, session, turns, agentSession, AbortSignal.any([signal, over.signal]));
    this.steering.offerWaiting();
    const { text, usage, context: contextUsage } = await asking;
    Object.assign(this.#report, { usage, context: contextUsage });
    sessions.change(session.id, { context: contextUsage });
    // A command runs in place of the prompt, so the agent has not read the notes.
    if (!command) sessions.dropNotes(session);
    const isPlan = follower.openedIn === "plan" && !command;
    if (isPlan) this.#report.buttons = offerPlan(sessions, session, turns[0].id);
    else sessions.change(session.id, { planId: undefined });
    return text || "It finished without a word.";
  }

  /** The list is stored too, for its last edit after a crash. */
  #showTodos(given: Todo[]): void {
    const { coding: { context, turns }, turns: [first] } = this;
    if (context.signal.aborted) return;
    const todos = given.map(({ text, status }) => ({ text: context.host.redact(text), status }));
    turns.change(first.id, { todos });
    (this.#todos ??= new TodoMessage(context, first)).show(todos);
  }

  /** `untilOver` also aborts when the agent has finished, which withdraws the questions that it was waiting on. */
  #requestFor(
    prompt: Prompt,
    checkout: Checkout,
    follower: ModeFollower,
    signal: AbortSignal,
    untilOver: AbortSignal,
  ): AgentRequest {
    const { coding, session, turns: [turn] } = this;
    const [{ context, sessions }, { closesDay }] = [coding, turn];
    const { root, cwd } = checkout;
    const requests = new OwnerRequests(coding, session, checkout, follower);
    const until = (withdrawn?: AbortSignal): AbortSignal =>
      withdrawn ? AbortSignal.any([untilOver, withdrawn]) : untilOver;
    const owner: UserRequests = {
      requestPermission: (request, withdrawn) => requests.permit(request, until(withdrawn)),
      ask: (question, withdrawn) => requests.choose(question, until(withdrawn)),
      askWithoutWaiting: (question) =>
        requests.choose(question, signal).then((answer) =>
          answer && coding.turns.ask(session, `${question.question}\n${answer}`)
        ),
    };
    // The turn that closes a day runs at midnight, so it asks nobody, and may only write its notes.
    const unattended: UserRequests = {
      ...DECLINE_ALL,
      requestPermission: (request) =>
        Promise.resolve(changesOnly(request, cwd, join(root, MEMORY_FOLDER)) ? "once" : "no"),
    };
    return {
      ...NO_OUTPUT,
      prompt: prompt.text,
      pictures: prompt.pictures,
      command: turn.command,
      ...!closesDay && { callTool: showFileTool({ context, sessions, session, checkout }, turn) },
      user: closesDay ? unattended : owner,
      onCommentary: (remark) => this.preview?.showText(remark),
      onStep: (step) => {
        this.#hasActed = true;
        this.preview?.showStep(step.replaceAll(`${root}${sep}`, ""));
      },
      onTodos: closesDay ? undefined : (todos) => this.#showTodos(todos),
      onNotice: (notice) => this.#report.remarks = [...this.#report.remarks ?? [], notice],
      onEdit: (written) => {
        const path = resolve(cwd, written);
        if (!isWithin(outboxOf(session, sessions), path)) this.#edited.add(relative(root, path).replaceAll(sep, "/"));
      },
    };
  }
}

export function headingOf({ harness, nativeId, workspaceId, mode, title }: Session): string {
  const parts = [
    !mode && plainText(title),
    !nativeId && `An AI is answering: ${agentLabel(harness)}, in ${plainText(workspaceId)}.${caveatOf(harness)}`,
  ];
  return parts.some(Boolean) ? `-# ${parts.filter(Boolean).join(" · ")}` : "";
}

function newSessionButton({ id }: Session): Button {
  return { label: "Start a new session", command: "code new", value: `session:${id}` };
}

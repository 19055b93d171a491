import type { ModelInfo } from "../../../../agents/mod.ts";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { idAt } from "../../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { CommandCall, Reply } from "../../../api/command.ts";
import type { CommandOverride } from "../../../api/feature.ts";
import { meterFor } from "../../../api/meter.ts";
import { plainText } from "../../../api/plain_text.ts";
import { asCodeList, joinLines } from "../../../api/wording.ts";
import { agentLabel } from "../settings/agent_names.ts";
import { openCheckout } from "../checkout/checkout.ts";
import { describeSetup, readModel } from "./code_command.ts";
import { Git } from "../checkout/git.ts";
import { contextText, durationText } from "./report.ts";
import type { CodingService } from "./service.ts";
import type { Session } from "../sessions/sessions.ts";
import { StoredWorktree } from "../checkout/worktree_store.ts";

const DEFAULT = "default";

/** Nova's own commands, as they act where a coding session is. */
export class NovaCommands {
  /** By session, the compaction that is under way. */
  readonly #compactions = new Map<string, AbortController>();

  readonly overrides: Record<string, CommandOverride> = {
    status: { run: (call, usual) => this.#status(call, usual) },
    stop: { run: (call, usual) => this.#stop(call, usual) },
    reset: { run: (call, usual) => this.#reset(call, usual) },
    compact: { run: (call) => this.#compact(this.#sessionOf(call)) },
    model: {
      run: (call) => this.#model(call),
      suggest: async (call) => [...await this.coding.pool.modelsOf(this.#sessionOf(call).harness), DEFAULT],
    },
    effort: {
      run: (call) => this.#effort(call),
      suggest: async (call) => [...await this.#effortsOf(this.#sessionOf(call)), DEFAULT],
    },
  };

  constructor(private readonly coding: CodingService) {}

  isCompacting({ id }: Session): boolean {
    return this.#compactions.has(id);
  }

  #sessionOf({ channelId }: CommandCall): Session {
    return this.coding.current(channelId, this.coding.context.owner.id);
  }

  #modelOf({ model, harness }: Session): string {
    return model ?? this.coding.sessions.plan.programs[harness]?.model ?? DEFAULT;
  }

  async #status(call: CommandCall, usual: () => Promise<Reply>): Promise<Reply> {
    const { turns, context: { approvals } } = this.coding;
    const { text, data } = await usual();
    const session = await Promise.try(() => this.#sessionOf(call)).catch(() => undefined);
    if (!session) return { text: `No coding task is active here: see \`code task list\`. My chat:\n${text}`, data };
    if (!data) return { text };
    const { id, harness: agent, workspaceId, task, effort = DEFAULT, context, isHandedBack } = session;
    const [run, queued, model] = [turns.runOf(id), turns.waiting(id).length, this.#modelOf(session)];
    const state = [
      data.paused && "paused",
      isHandedBack && "with your terminal",
      this.isCompacting(session) && "compacting",
      approvals.pending().some(({ question }) => question?.askerId === id) && "waiting for your answer",
      run && `working for ${durationText(Date.now() - run.startedAt)}`,
    ].find(Boolean) || "ready";
    const todos = turns.all(id).find((turn) => turn.todos?.length)?.todos;
    const lines = [
      `The coding session${task ? ` of ${plainText(task)}` : ""} is ${state}${
        queued > 0 ? `, with ${queued} waiting` : ""
      }.`,
      `${describeSetup({ ...session, model: undefined })}. Model ${asCodeList([model])}, effort ${
        asCodeList([effort])
      }${context ? `, ${contextText(context)}` : ""}.`,
      await this.#describeModeAndBranch(session),
      todos && `To do: ${todos.filter(({ status }) => status === "completed").length} of ${todos.length} done.`,
      ...Array.isArray(data.problems) ? data.problems : [],
    ];
    return {
      text: joinLines(...lines),
      buttons: [
        ...run ? [{ label: "Stop", command: "code stop", value: `turn:${run.turns[0].id}` }] : [],
        ...queued > 0 ? [{ label: "Queue", command: "code queue" }] : [],
      ],
      data: {
        ...data,
        generating: Boolean(data.generating || run),
        queued: Number(data.queued) + queued,
        coding: { agent, workspaceId, task, model, effort, state, queued, context },
      },
    };
  }

  /** Undefined if the session's workspace is no longer in the settings. */
  async #describeModeAndBranch(session: Session): Promise<string | undefined> {
    const { sessions, permissions } = this.coding;
    const workspace = sessions.plan.workspaces.find(({ id }) => id === session.workspaceId);
    if (!workspace) return undefined;
    // Opening the checkout of a session that has not run could make its worktree.
    const branch = StoredWorktree.of(session, sessions)?.branch ??
      await new Git(sessions.plan.git, workspace.real).ask("symbolic-ref", "--short", "HEAD");
    return `Mode \`${permissions.modeOf(session)}\`${branch ? `, on the branch ${asCodeList([branch])}` : ""}.`;
  }

  async #stop(call: CommandCall, usual: () => Promise<Reply>): Promise<Reply> {
    const reply = await usual();
    // A value names requests to Nova's own model.
    if (call.value) return reply;
    const compactions = [...this.#compactions].filter(([id]) =>
      this.coding.sessions.get(id)?.channelId === call.channelId
    );
    for (const [, compaction] of compactions) compaction.abort(new UserError("The compaction was stopped."));
    const stopped = this.coding.stop(call.channelId ?? "") + compactions.length;
    if (stopped === 0) return reply;
    return { text: "Stopped the coding session's work.", data: { stopped: stopped + Number(reply.data?.stopped) } };
  }

  async #reset(call: CommandCall, usual: () => Promise<Reply>): Promise<Reply> {
    const { sessions, turns, pool } = this.coding;
    const session = this.#sessionOf(call);
    const others = call.value.toLowerCase() === "all" && await usual();
    this.#compactions.get(session.id)?.abort(new UserError("The compaction was stopped."));
    const stopped = turns.stop(({ sessionId }) => sessionId === session.id);
    sessions.renew(session, call.id || idAt(discordNow()));
    await pool.close(session.id);
    const sentences = [
      stopped > 0 && "Stopped.",
      `The coding session of ${describeSetup(session)} starts afresh with your next message. The files stay.`,
      others && others.text,
    ];
    return { text: sentences.filter(Boolean).join(" ") };
  }

  async #compact(session: Session): Promise<Reply> {
    const { sessions, pool, context } = this.coding;
    this.coding.assertIdle(session);
    if (session.isHandedBack) throw new UserError("The coding session is with your terminal. Compact it there.");
    if (!session.nativeId) return { text: "The coding session has nothing to compact yet." };
    const stop = new AbortController();
    const timer = context.clock.after(
      sessions.plan.timeoutMs,
      () => stop.abort(new UserError("The coding session did not finish compacting in time.")),
    );
    this.#compactions.set(session.id, stop);
    // A message that comes meanwhile waits, since a session does one thing at a time.
    using _ = context.turns.hold(session.channelId);
    try {
      const agentSession = await pool.open(session, await openCheckout(session, sessions));
      const { memberId: userId = context.owner.id, guildId, channelId } = session;
      const meter = meterFor(context.meter, { userId, guildId, channelId, kind: "background" });
      await agentSession.compact(AbortSignal.any([stop.signal, context.signal]), meter);
    } finally {
      timer.cancel();
      this.#compactions.delete(session.id);
      pool.release(session.id);
    }
    sessions.change(session.id, { context: undefined });
    return { text: "Compacted the coding session." };
  }

  async #model(call: CommandCall): Promise<Reply> {
    const before = this.#sessionOf(call);
    const session = call.value ? { ...before, model: readModel(call.value) } : before;
    const model = this.#modelOf(session);
    if (!call.value) return { text: `The coding session's model is ${asCodeList([model])}.`, data: { model } };
    const [models, efforts] = [await this.coding.pool.modelsOf(session.harness), await this.#effortsOf(session)];
    const losesEffort = session.effort !== undefined && efforts.length > 0 && !efforts.includes(session.effort);
    this.coding.sessions.change(session.id, { model: session.model, ...losesEffort && { effort: undefined } });
    const sentences = [
      `The coding session's model is now ${asCodeList([model])}, from its next turn.`,
      losesEffort && "Its effort is back at the default.",
      // An agent also takes names that it does not list, such as those of another provider.
      session.model && models.length > 0 && !models.includes(model) &&
      `${agentLabel(session.harness)} does not list that one. It lists ${asCodeList(models.slice(0, 8))}.`,
    ];
    return { text: sentences.filter(Boolean).join(" "), data: { model } };
  }

  async #effort(call: CommandCall): Promise<Reply> {
    const session = this.#sessionOf(call);
    const effort = call.value.toLowerCase() || (session.effort ?? DEFAULT);
    const shown = asCodeList([effort]);
    if (!call.value) return { text: `The coding session's effort is ${shown}.`, data: { effort } };
    const efforts = effort === DEFAULT ? [DEFAULT] : await this.#effortsOf(session);
    if (efforts.length === 0) {
      throw new UserError(`${agentLabel(session.harness)} offers no choice of effort for the coding session's model.`);
    }
    if (!efforts.includes(effort)) {
      throw new UserError(`The coding session's effort can be ${asCodeList([...efforts, DEFAULT])}.`);
    }
    this.coding.sessions.change(session.id, { effort: effort === DEFAULT ? undefined : effort });
    return { text: `The coding session's effort is now ${shown}, from its next turn.`, data: { effort } };
  }

  /** Those of the session's model or, if the agent does not list that, of any of its models. */
  async #effortsOf(session: Session): Promise<string[]> {
    const models: ModelInfo[] = await this.coding.pool.modelInfoOf(session.harness);
    const own = models.filter(({ id }) => id === this.#modelOf(session));
    return [...new Set((own.length > 0 ? own : models).flatMap(({ efforts = [] }) => efforts))];
  }
}

import { join } from "node:path";
import type { CodingPlan } from "../../../host/listener/coding_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import rollover from "../../../instructions/coding/rollover.md" with { type: "text" };
import { remindOf } from "../../core/approvals/commands.ts";
import { workspacesOpenIn } from "../community/elevate.ts";
import type { Person } from "../../api/actor.ts";
import type { Heard } from "../../api/turns.ts";
import type { Desk } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { Pool } from "./pool.ts";
import { TASK_PREFIX } from "./prompt.ts";
import { MEMORY_FOLDER } from "./run.ts";
import { type Session, Sessions, taskId, today } from "./sessions.ts";
import { Turns } from "./turns.ts";

/** The coding sessions, and which of them each message of the owner's is for. */
export class Studio implements Desk {
  readonly sessions: Sessions;
  readonly pool: Pool;
  readonly turns: Turns;

  constructor(readonly parts: Parts, plan: CodingPlan) {
    const sessions = this.sessions = new Sessions(parts.nova, plan);
    const pool = this.pool = new Pool(parts.nova, sessions);
    this.turns = new Turns({ ...parts, sessions, pool, followUp: (session, text) => this.ask(session, text) });
  }

  serves(channelId: string): boolean {
    return this.sessions.get(channelId) !== undefined;
  }

  admits(channelId: string, { id, isElevated }: Person): boolean {
    return isElevated && this.sessions.get(channelId)?.memberId === id;
  }

  take({ id, channel_id: channelId, guild_id: guildId, author, content }: Heard): void {
    const { parts } = this;
    try {
      this.#closeDays();
      const named = TASK_PREFIX.exec(content.replace(/^\s*<@!?\d+>[\s,:]*/, ""))?.[1];
      const session = this.current(channelId, author.id, named);
      this.turns.add(session, { id, channelId, guildId });
      const waiting = parts.approvals.pending().filter(({ question }) => question?.askerId === session.id);
      if (waiting.length > 0) remindOf(waiting, { id, channelId }, parts);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      parts.courier.write(`${id} answer`, { channelId, text: error.message });
    }
  }

  stop(channelId: string): number {
    return this.turns.stop((turn) => turn.channelId === channelId && !this.sessions.get(turn.sessionId)?.isHandoff);
  }

  steer(channelId: string, correction: string): boolean {
    const session = this.current(channelId, this.parts.nova.ownerId);
    const isRunning = this.turns.stateOf(session) === "running";
    if (isRunning) this.turns.steer(session, correction);
    return isRunning;
  }

  /** For a request that is no message of its own. */
  ask(session: Session, text: string): void {
    this.turns.add(session, { channelId: session.channelId, guildId: session.guildId, text });
  }

  binding(channelId = ""): Session {
    const binding = this.sessions.get(channelId);
    if (binding) return binding;
    throw new UserError("There is no coding session here. `/code start` opens one, and `/code attach` makes one here.");
  }

  /** The session that a person's message goes to: the channel's own, the task named, or their active one. */
  current(channelId: string | undefined, personId: string, named?: string): Session {
    const binding = this.binding(channelId);
    if (binding.mode !== "tasks") return binding;
    const name = named?.toLowerCase() ?? binding.activeTasks?.[personId];
    const task = name && this.sessions.get(taskId(binding.workspaceId, name));
    if (task) return task;
    const lead = named ? "There is no such task." : "You have no active task here.";
    throw new UserError(`${lead} \`code task list\` shows them, and \`code task new <name>\` makes one.`);
  }

  assertIdle(session: Session): void {
    if (this.turns.stateOf(session)) throw new UserError("That session is working. Wait for it, or use `code stop`.");
  }

  /** No turn starts in that channel until this is disposed. */
  hold(channelId: string): Disposable {
    const held = new DisposableStack();
    held.defer(() => this.turns.wake());
    held.use(this.parts.queue.hold(channelId));
    return held;
  }

  wake(): void {
    this.#closeLapsed();
    this.#closeDays();
    this.turns.wake();
    this.pool.wake();
  }

  #closeLapsed(): void {
    const { sessions, turns, pool, parts: { nova } } = this;
    for (const { id, memberId, guildId = "", workspaceId } of sessions.all()) {
      const isOpen = workspacesOpenIn(nova, guildId).includes(workspaceId) &&
        nova.community.of(guildId)?.chat !== "off";
      if (!memberId || (isOpen && nova.community.elevations.has(guildId, memberId))) continue;
      turns.stop(({ sessionId }) => sessionId === id, "The elevation has ended, so I stopped.");
      sessions.delete(id);
      pool.close(id);
    }
  }

  #closeDays(): void {
    const { sessions, turns } = this;
    for (const session of sessions.all().filter(({ mode }) => mode === "daily")) {
      const { id, day, channelId, guildId, workspaceId } = session;
      if (!day || day >= today(this.parts.nova) || turns.all(id).some(({ closesDay }) => closesDay)) continue;
      const root = sessions.plan.workspaces.find((one) => one.id === workspaceId)?.real ?? ".";
      const text = rollover.replaceAll("{day}", day).replaceAll("{folder}", () => join(root, MEMORY_FOLDER));
      turns.add(session, { channelId, guildId, text, closesDay: true, at: 0 });
    }
  }
}

import * as z from "zod";
import { HARNESSES } from "../../../../host/listener/coding_plan.ts";
import { messageOf, UserError } from "../../../../host/user_error.ts";
import { findById, shortId } from "../../../api/operation.ts";
import { plain } from "../../../core/chat/step_words.ts";
import { seatFrom } from "../commands/code_command.ts";
import type { Session } from "../sessions.ts";
import type { Studio } from "../studio.ts";
import { T3Tasks } from "./t3_tasks.ts";

const MAX_KEPT = 50;

const line = z.string().trim().min(1).max(200);
export const requestSchema = z.string().trim().min(1).max(12_000);
export const handoffSchema = z.strictObject({
  projectId: line,
  harness: z.enum(["codex", "claude-code"]),
  model: line,
  title: line,
  request: requestSchema,
});
export type Handoff = z.output<typeof handoffSchema>;

export interface Task extends Omit<Handoff, "request"> {
  id: string;
  runner: "local" | "t3";
  state: "queued" | "running" | "completed" | "failed" | "interrupted";
  createdAt: number;
}

export interface Catalog {
  projects: { id: string; title: string; runner: Task["runner"] }[];
  models: { runner: Task["runner"]; harness: Handoff["harness"]; models: string[] }[];
  warnings: string[];
}

const harnessOf = ({ harness }: Pick<Session, "harness">): Handoff["harness"] =>
  harness === "codex" ? harness : "claude-code";

/** Coding work that is started from the DM and reports there, whether a workspace's agent or T3 Code runs it. */
export class Handoffs {
  readonly t3?: T3Tasks;

  constructor(private readonly studio: Studio) {
    const { t3 } = studio.sessions.plan;
    this.t3 = t3 && new T3Tasks(studio.parts, t3);
  }

  all(): Task[] {
    const { sessions, turns } = this.studio;
    const local = sessions.all().filter(({ isHandoff }) => isHandoff).map((session): Task => {
      const { id, workspaceId: projectId, model = "default", title, createdAt, outcome = "interrupted" } = session;
      const state = turns.stateOf(session) ?? outcome;
      return { id, projectId, harness: harnessOf(session), model, title, runner: "local", state, createdAt };
    });
    return [...local, ...this.t3?.all() ?? []].sort((one, other) => one.createdAt - other.createdAt);
  }

  async catalog(): Promise<Catalog> {
    const { workspaces, programs } = this.studio.sessions.plan;
    const models = await Promise.all(
      HARNESSES.filter((harness) => programs[harness]).map(async (harness) => {
        const listed = await this.studio.pool.modelsOf(harness);
        return { runner: "local" as const, harness: harnessOf({ harness }), models: ["default", ...listed] };
      }),
    );
    const t3: Partial<Catalog> = await this.t3?.catalog().catch((error) => ({ warnings: [messageOf(error)] })) ?? {};
    return {
      projects: [
        ...workspaces.map(({ id, name }) => ({ id, title: name, runner: "local" as const })),
        ...t3.projects ?? [],
      ],
      models: [...models, ...t3.models ?? []],
      warnings: t3.warnings ?? [],
    };
  }

  /** Refuses what could not be started. Gives one line that says what would be. */
  async check(handoff: Handoff): Promise<string> {
    const { projectId, harness, model, title } = handoff;
    const t3 = this.#t3For(handoff);
    if (!t3) seatFrom({ workspace: projectId, agent: harness, model }, this.studio);
    const where = t3 ? `${plain(await t3.check(handoff))} (T3 Code)` : plain(projectId);
    return `Start the coding task "${plain(title, 100)}" in ${where}, with ${harness} (${plain(model)}).`;
  }

  async start(handoff: Handoff): Promise<Task> {
    const { studio } = this;
    const { projectId, harness, model, title, request } = handoff;
    const [id, channelId] = [crypto.randomUUID(), await studio.parts.nova.directChannelId()];
    const t3 = this.#t3For(handoff);
    if (t3) await t3.start(id, handoff);
    else {
      const seat = seatFrom({ workspace: projectId, agent: harness, model }, studio);
      studio.ask(studio.sessions.create({ ...seat, id, title, channelId, isHandoff: true }), request);
    }
    for (const old of this.all().slice(0, -MAX_KEPT).filter(({ state }) => state !== "running" && state !== "queued")) {
      (old.runner === "t3" ? this.t3?.records : studio.sessions)?.delete(old.id);
    }
    return findById(this.all(), id, "tasks");
  }

  async stop({ id, runner, state }: Task): Promise<void> {
    if (state !== "running" && state !== "queued") throw new UserError("That task is not running.");
    if (runner === "t3") await this.t3?.stop(id);
    else this.studio.turns.stop(({ sessionId }) => sessionId === id);
  }

  /** One that has ended goes on, in the same session. */
  async steer(id: string, request: string): Promise<void> {
    const session = this.studio.sessions.get(id);
    if (session?.isHandoff) return this.studio.turns.steer(session, request);
    if (!this.t3?.records.get(id)) throw new UserError("That task is gone.");
    await this.t3.steer(id, request);
  }

  #t3For({ projectId }: Handoff): T3Tasks | undefined {
    return this.studio.sessions.plan.workspaces.some(({ id }) => id === projectId) ? undefined : this.t3;
  }
}

export function lineOf(task: Task): string {
  const { title, state, projectId, harness, runner } = task;
  return `\`${shortId(task)}\` "${plain(title, 100)}": ${state}, ${harness} in ${
    runner === "t3" ? "T3 Code" : plain(projectId)
  }`;
}

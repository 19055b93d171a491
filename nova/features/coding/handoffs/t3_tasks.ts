import PQueue from "p-queue";
import * as z from "zod/mini";
import { asJson, lenientObject, parseResponse } from "../../../../agents/mod.ts";
import { atomically } from "../../../../host/database.ts";
import type { T3Plan } from "../../../../host/listener/t3_plan.ts";
import { UserError } from "../../../../host/user_error.ts";
import { aborting } from "../../../../host/wait.ts";
import { Uncertain } from "../../../core/approvals/approvals.ts";
import { plain } from "../../../core/chat/step_words.ts";
import type { Parts } from "../../../core/runtime/parts.ts";
import { Records } from "../../../core/store/store.ts";
import { letterOf } from "../report.ts";
import type { Catalog, Handoff, Task } from "./handoffs.ts";
import { T3Link, T3Refusal } from "./t3_link.ts";

const DRIVERS: Record<string, Handoff["harness"]> = { codex: "codex", claudeAgent: "claude-code" };
const ENDINGS: Partial<Record<string, Task["state"]>> = {
  completed: "completed",
  failed: "failed",
  interrupted: "interrupted",
  cancelled: "interrupted",
  rolled_back: "interrupted",
};

interface Provider {
  instanceId: string;
  driver: string;
  enabled: boolean;
  installed: boolean;
  auth: { status: string };
  models: { slug: string }[];
}

const projectionSchema = z.object({
  runs: z.array(z.object({ id: z.string(), ordinal: z.number(), status: z.string() })),
  turnItems: z.array(lenientObject({
    type: z.string(),
    text: z.string(),
    requestId: z.string(),
    prompt: z.unknown(),
    options: z.array(z.object({ decision: z.string() })),
  })),
  runtimeRequests: z.array(z.object({ id: z.string(), kind: z.string(), status: z.string() })),
});
type Projection = z.output<typeof projectionSchema>;

/** Its ID is its thread's, which we choose, so that a launch whose answer was lost can be looked up. */
interface Watched extends Task {
  /** The last run that the owner has been told of. */
  reported: number;
}

/** Tasks that T3 Code runs. They go on while the listener is down, and are then observed again, never relaunched. */
export class T3Tasks {
  readonly records: Records<Watched>;
  readonly #observed = new Set<string>();

  constructor(private readonly parts: Parts, private readonly plan: T3Plan) {
    this.records = new Records(parts.nova, "t3_tasks");
  }

  all(): Task[] {
    return this.records.all().map(({ reported: _, ...task }) => task);
  }

  async catalog(): Promise<Omit<Catalog, "warnings">> {
    using link = await this.#connect();
    const { projects, providers } = await readCatalog(link);
    return {
      projects: projects.map(({ id, title }) => ({ id, title, runner: "t3" })),
      models: providers.flatMap(({ driver, models }) =>
        DRIVERS[driver] ? [{ runner: "t3", harness: DRIVERS[driver], models: models.map(({ slug }) => slug) }] : []
      ),
    };
  }

  /** Gives the project's title. */
  async check(handoff: Handoff): Promise<string> {
    using link = await this.#connect();
    return (await choose(link, handoff)).project;
  }

  async start(id: string, handoff: Handoff): Promise<void> {
    const { request, ...task } = handoff;
    using link = await this.#connect();
    const { instanceId } = await choose(link, handoff);
    this.#observed.add(id);
    this.records.save({ ...task, id, runner: "t3", state: "running", createdAt: Date.now(), reported: -1 });
    try {
      await link.request("orchestration.launchThread", {
        commandId: crypto.randomUUID(),
        threadId: id,
        projectId: task.projectId,
        title: task.title,
        modelSelection: { instanceId, model: task.model },
        runtimeMode: "approval-required",
        interactionMode: "default",
        workspaceStrategy: { type: "root" },
        initialMessage: { messageId: crypto.randomUUID(), text: request, attachments: [] },
      });
    } catch (cause) {
      if (!(cause instanceof T3Refusal)) {
        throw new Uncertain("T3 Code did not confirm it. If it started, I will report on it.", { cause });
      }
      this.records.delete(id);
      throw cause;
    } finally {
      this.#observed.delete(id);
      this.wake();
    }
  }

  async stop(id: string): Promise<void> {
    using link = await this.#connect();
    const open = (await project(link, id)).runs.filter(({ status }) => !ENDINGS[status]);
    for (const { id: runId } of open.filter(isQueued)) await dispatch(link, id, "queued-run.cancel", { runId });
    for (const run of open.filter((one) => !isQueued(one))) {
      await dispatch(link, id, "run.interrupt", { runId: run.id, holdQueue: true });
    }
  }

  async steer(id: string, text: string): Promise<void> {
    using link = await this.#connect();
    const active = (await project(link, id)).runs.find((run) => !ENDINGS[run.status] && !isQueued(run));
    await dispatch(link, id, "message.dispatch", {
      messageId: crypto.randomUUID(),
      text,
      attachments: [],
      createdBy: "user",
      creationSource: "mcp",
      dispatchMode: active ? { type: "steer_active", targetRunId: active.id } : { type: "start_immediately" },
    });
    const task = this.records.get(id);
    if (task) this.records.save({ ...task, state: "running" });
    this.wake();
  }

  /** One that cannot be reached is tried again at the next call. */
  wake(): void {
    for (const { id } of this.records.all().filter((one) => one.state === "running" && !this.#observed.has(one.id))) {
      this.#observed.add(id);
      this.#observe(id).catch(() => {}).finally(() => this.#observed.delete(id));
    }
  }

  async #observe(id: string): Promise<void> {
    using link = await this.#connect();
    const asked = new Map<string, AbortController>();
    const looks = new PQueue({ concurrency: 1 });
    const look = async (): Promise<void> => {
      const projection = await project(link, id).catch((error) =>
        error instanceof T3Refusal ? undefined : Promise.reject(error)
      );
      if (projection) this.#relay(link, id, projection, asked);
      if (this.#settle(id, projection)) link[Symbol.dispose]();
    };
    const lookAgain = (): unknown => looks.size === 0 && looks.add(look).catch(() => link[Symbol.dispose]());
    await looks.add(look);
    await aborting(
      link.request("orchestration.subscribeThread", { threadId: id }, lookAgain),
      this.parts.nova.bot.signal,
    );
  }

  /** Puts its open requests to the owner, and withdraws those that were answered in T3 Code itself. */
  async #relay(
    link: T3Link,
    id: string,
    { runtimeRequests, turnItems }: Projection,
    asked: Map<string, AbortController>,
  ): Promise<void> {
    const { nova, approvals } = this.parts;
    const pending = runtimeRequests.filter(({ status }) => status === "pending");
    for (const [requestId, asking] of asked) if (!pending.some((one) => one.id === requestId)) asking.abort();
    await Promise.all(
      pending.filter((one) => !asked.has(one.id)).map(async ({ id: requestId, kind }) => {
        const signal = AbortSignal.any([asked.getOrInsert(requestId, new AbortController()).signal, link.closed]);
        const index = turnItems.findIndex((item) => item.requestId === requestId);
        const about = turnItems.slice(0, Math.max(0, index)).findLast(({ type = "" }) =>
          /^(command_execution|file_change)$/.test(type)
        );
        const answer = await approvals.ask({
          askerId: id,
          channelId: await nova.directChannelId(),
          summary: `T3 Code (${plain(this.records.get(id)?.title)}) asks for leave.`,
          exactly: asJson({ kind, prompt: turnItems[index]?.prompt, latestStep: about }),
        }, signal);
        if (signal.aborted) return;
        // A request lists the decisions that it takes, and may lack one of the two that mean no.
        const offered = turnItems[index]?.options?.map(({ decision }) => decision) ?? [];
        const no = ["decline", "cancel"].find((word) => offered.includes(word)) ?? "decline";
        await dispatch(link, id, "runtime-request.respond", { requestId, decision: answer ? "accept" : no });
      }),
    ).catch(() => link[Symbol.dispose]());
  }

  /** Tells the owner, once, if it has ended. Without a projection, T3 Code does not know it. */
  #settle(id: string, projection: Projection | undefined): boolean {
    const { nova, courier } = this.parts;
    const task = this.records.get(id);
    if (task?.state !== "running") return true;
    const last = projection?.runs.toSorted((one, other) => one.ordinal - other.ordinal).at(-1);
    const isOver = last && last.ordinal > task.reported && projection?.runs.every(({ status }) => ENDINGS[status]);
    const state = projection ? isOver && ENDINGS[last.status] : "failed";
    if (!state) return false;
    const answer = state === "completed" &&
      projection?.turnItems.findLast(({ type }) => type === "assistant_message")?.text;
    const text = answer ||
      (projection ? `It has ended: ${state}.` : "T3 Code does not have this task, and I will not launch it again.");
    const report = {
      heading: `-# ${plain(task.title)} · An AI is answering, in T3 Code.`,
      text: nova.redact(text),
      isAnswer: state === "completed",
    };
    atomically(nova.database, () => {
      this.records.save({ ...task, state, reported: last?.ordinal ?? task.reported });
      nova.sources.add("project");
      courier.write(crypto.randomUUID(), letterOf(report, nova.ownerId));
    });
    return true;
  }

  #connect(): Promise<T3Link> {
    return T3Link.open(this.plan, this.parts.nova.processes);
  }
}

const isQueued = ({ status }: { status: string }): boolean => status === "queued";

async function project(link: T3Link, threadId: string): Promise<Projection> {
  return parseResponse(
    projectionSchema,
    await link.request("orchestration.getThreadProjection", { threadId }),
    "T3 Code",
  );
}

function dispatch(link: T3Link, threadId: string, type: string, fields: object): Promise<unknown> {
  return link.request("orchestration.dispatchCommand", { type, commandId: crypto.randomUUID(), threadId, ...fields });
}

async function readCatalog(
  link: T3Link,
): Promise<{ projects: { id: string; title: string }[]; providers: Provider[] }> {
  const shell = Promise.withResolvers<{ projects: { id: string; title: string }[] }>();
  const hear = ({ snapshot }: { snapshot?: Awaited<typeof shell.promise> }): unknown =>
    snapshot && shell.resolve(snapshot);
  link.request("orchestration.subscribeShell", {}, hear).then(() => shell.resolve({ projects: [] }), shell.reject);
  const [{ projects }, { providers }] = await Promise.all([
    link.inTime(shell.promise),
    link.request<{ providers: Provider[] }>("server.getConfig", {}),
  ]);
  return {
    projects,
    providers: providers.filter(({ enabled, installed, auth }) =>
      enabled && installed && auth.status === "authenticated"
    ),
  };
}

async function choose(
  link: T3Link,
  { projectId, harness, model }: Handoff,
): Promise<{ project: string; instanceId: string }> {
  const { projects, providers } = await readCatalog(link);
  const project = projects.find(({ id }) => id === projectId)?.title;
  const provider = providers.find(({ driver, models }) =>
    DRIVERS[driver] === harness && models.some(({ slug }) => slug === model)
  );
  if (project !== undefined && provider) return { project, instanceId: provider.instanceId };
  throw new UserError(
    `There is no such ${project === undefined ? "project" : "model in T3 Code"}. \`nova tasks catalog\` lists them.`,
  );
}

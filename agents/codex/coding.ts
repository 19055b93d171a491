import * as z from "zod/mini";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import { messageOf } from "../../host/user_error.ts";
import { NO_OUTPUT } from "../api/agent.ts";
import {
  type Coder,
  type SavedSession,
  SessionInUseError,
  SessionLostError,
  type Setup,
  type Work,
} from "../api/user_requests.ts";
import { lenientObject } from "../driver/lenient_json.ts";
import { AppServer } from "./app_server.ts";
import { CodexEvents } from "./coding_events.ts";
import { CodexSession, startedSchema } from "./session.ts";

/** Starting a thread starts the owner's MCP servers. */
const OPEN_MS = 60_000;
const THREADS_SEARCHED = 100;

const threadsSchema = z.object({
  data: z.array(z.object({ id: z.string(), cwd: z.string(), preview: z.string(), updatedAt: z.number() })),
});
const pastItem = lenientObject({ type: z.string(), content: z.array(lenientObject({ text: z.string() })) });
const turnsSchema = z.object({ data: z.array(z.object({ items: z.array(pastItem) })) });

/** A process of its own for each session, since only its ending lets a terminal resume the thread. */
export class CodexCoder implements Coder {
  readonly #thread: CodexSession;

  private constructor(private readonly server: AppServer, readonly nativeId: string, private readonly setup: Setup) {
    this.#thread = new CodexSession(server, nativeId);
    // No other session will use this process, so it ends with this thread.
    server.retire();
  }

  static async open(setup: Setup): Promise<Coder> {
    const { program, workspace, cwd, model, instructions, nativeId } = setup;
    const server = await AppServer.startForCoding(program, cwd);
    // A resumed thread forgets its sandbox and its config, so they are given every time.
    const params = {
      cwd,
      model,
      developerInstructions: instructions,
      sandbox: workspace.sandbox,
      approvalPolicy: workspace.approvalPolicy,
      // Otherwise another model may answer in the owner's place.
      approvalsReviewer: "user",
      config: {
        sandbox_workspace_write: { network_access: workspace.network, writable_roots: workspace.writableRoots },
        "features.default_mode_request_user_input": true,
      },
    };
    try {
      const { thread } = await server.ask(
        nativeId ? "thread/resume" : "thread/start",
        nativeId ? { ...params, threadId: nativeId, excludeTurns: true } : { ...params, ephemeral: false },
        startedSchema,
        OPEN_MS,
      );
      return new CodexCoder(server, thread.id, setup);
    } catch (error) {
      server.stop();
      const why = messageOf(Object(error).cause);
      if (/active writer/.test(why)) throw new SessionInUseError();
      throw /no rollout found|thread not found|is archived/.test(why) ? new SessionLostError("Codex") : error;
    }
  }

  get isAlive(): boolean {
    return this.server.isAlive;
  }

  get ended(): Promise<unknown> {
    return this.server.ended;
  }

  async work(work: Work): Promise<string> {
    const { cwd, instructions, nativeId: isResumed } = this.setup;
    const events = new CodexEvents(work, cwd);
    // A resumed thread ignores `developerInstructions`, and one from a terminal has never had ours. Codex adds this once.
    const additionalContext = isResumed ? { nova: { kind: "application", value: instructions } } : undefined;
    this.server.threads.set(
      "",
      (method, params) => events.request(method, params) ?? Promise.reject(new Error(method)),
    );
    try {
      await this.#thread.run("turn/start", { input: [{ type: "text", text: work.prompt }], additionalContext }, {
        ...NO_OUTPUT,
        signal: work.signal,
        hear: (method, params) => events.hear(method, params),
      });
      return events.answer;
    } finally {
      this.server.threads.delete("");
    }
  }

  close(): void {
    this.server.stop();
  }
}

/** The newest `limit` whose folder is wanted. */
export async function codexSessions(
  program: ProgramPlan,
  emptyFolder: string,
  isWanted: (session: Pick<SavedSession, "cwd" | "nativeId">) => boolean,
  limit: number,
): Promise<SavedSession[]> {
  const server = await AppServer.startForCoding(program, emptyFolder);
  try {
    const { data } = await server.ask("thread/list", {
      limit: THREADS_SEARCHED,
      sortKey: "updated_at",
      sourceKinds: ["cli", "vscode", "exec", "appServer"],
    }, threadsSchema);
    const wanted = data.filter(({ cwd, id }) => isWanted({ cwd, nativeId: id })).slice(0, limit);
    return await Promise.all(wanted.map(async ({ id, cwd, preview, updatedAt }) => {
      const turns = await server.ask("thread/turns/list", { threadId: id, limit: 1 }, turnsSchema)
        .catch(() => undefined);
      const last = turns?.data[0]?.items.findLast(({ type }) => type === "userMessage")?.content?.[0]?.text;
      return { nativeId: id, cwd, lastPrompt: last ?? preview, at: updatedAt * 1000 };
    }));
  } finally {
    server.stop();
  }
}

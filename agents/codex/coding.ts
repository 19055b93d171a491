import * as z from "zod/mini";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import { messageOf } from "../../host/user_error.ts";
import type { SavedSession } from "../api/agent.ts";
import { AgentError, SessionInUseError, SessionLostError } from "../api/errors.ts";
import type { AgentSession, CodingOptions } from "../api/session.ts";
import { lenientObject } from "../driver/lenient_json.ts";
import { AppServer } from "./app_server.ts";
import { PROFILE, sandboxParams } from "./permissions.ts";
import { CodexSession, threadStartedSchema, TOKEN_USAGE } from "./session.ts";
import { billedModel, loginSchema, UsageCounter } from "./spending.ts";

/** Opening a coding thread can be slow, since it starts the owner's MCP servers. */
const OPEN_TIMEOUT_MS = 60_000;
const MAX_THREADS_LISTED = 100;

const codingThreadSchema = z.extend(threadStartedSchema, {
  activePermissionProfile: z.nullish(z.object({ id: z.string() })),
});
const configSchema = lenientObject({ config: z.unknown() });
const threadsSchema = z.object({
  data: z.array(z.object({ id: z.string(), cwd: z.string(), preview: z.string(), updatedAt: z.number() })),
});
const pastItemSchema = lenientObject({ type: z.string(), content: z.array(lenientObject({ text: z.string() })) });
const turnsSchema = z.object({ data: z.array(z.object({ items: z.array(pastItemSchema) })) });

/**
 * Starts a process for this session alone: a terminal can resume a thread only after the process that had it has ended.
 */
export async function openCodingSession(plan: ProgramPlan, options: CodingOptions): Promise<AgentSession> {
  const { workspace, cwd, model, instructions, resumeId, forkOf } = options;
  const threadId = resumeId ?? forkOf;
  const server = await AppServer.start(plan, cwd);
  const confinement = sandboxParams(workspace);
  // A resumed thread forgets its sandbox and its config, so they are given every time.
  const params = {
    cwd,
    model,
    developerInstructions: instructions,
    ...confinement,
    approvalPolicy: workspace.approvalPolicy,
    // Send requests for permission to us. The owner's config could have a model answer them instead.
    approvalsReviewer: "user",
    config: {
      ...confinement.config,
      "tools.update_plan.enabled": true,
      ...options.effort && { model_reasoning_effort: options.effort },
      "features.default_mode_request_user_input": true,
    },
  };
  // A thread keeps the tools that it started with, and can be given none later.
  const dynamicTools = options.tools?.map((tool) => ({ type: "function", ...tool }));
  const asked = Promise.all([
    server.requestParsed("account/read", {}, loginSchema).catch(() => undefined),
    server.requestParsed("config/read", { cwd }, configSchema).then(({ config }) => config, () => undefined),
  ]);
  // Codex reports a saved thread's last request again when it loads the thread, and that must not count twice.
  const usage = new UsageCounter();
  server.handlers.set(
    "",
    (method, event) => method === TOKEN_USAGE ? void usage.newUsageIn(event) : Promise.reject(method),
  );
  try {
    const started = await server.requestParsed(
      resumeId ? "thread/resume" : forkOf ? "thread/fork" : "thread/start",
      threadId ? { ...params, threadId, excludeTurns: true } : { ...params, ephemeral: false, dynamicTools },
      codingThreadSchema,
      OPEN_TIMEOUT_MS,
    );
    // A Codex that ignored the profile would use the sandbox of the owner's own config, which may be none.
    if (confinement.permissions && started.activePermissionProfile?.id !== PROFILE) {
      throw new AgentError("This Codex cannot be confined as `auto` needs. Update it, or use `code mode edits`.");
    }
    const [login, config] = await asked;
    const billed = billedModel({ login, config, thread: { model, ...started } }, plan.environment);
    return new CodexSession(server, started.thread.id, options, billed, usage);
  } catch (error) {
    const why = messageOf(Object(error).cause);
    if (/active writer/.test(why)) throw new SessionInUseError();
    throw /no rollout found|thread not found|is archived/.test(why) ? new SessionLostError("Codex") : error;
  } finally {
    // A retired process stops as soon as no session holds it: now if opening failed, or else when this session closes.
    server.retire();
  }
}

export async function listSavedSessions(
  plan: ProgramPlan,
  emptyFolder: string,
  isWanted: (session: SavedSession) => boolean,
  limit: number,
): Promise<SavedSession[]> {
  const server = await AppServer.start(plan, emptyFolder);
  try {
    const { data } = await server.requestParsed("thread/list", {
      limit: MAX_THREADS_LISTED,
      sortKey: "updated_at",
      sourceKinds: ["cli", "vscode", "exec", "appServer"],
    }, threadsSchema);
    const found = data.map((thread) => ({ ...thread, lastPrompt: thread.preview, updatedAt: thread.updatedAt * 1000 }));
    return await Promise.all(
      found.filter(isWanted).slice(0, limit).map(async (session) => {
        const turns = await server.requestParsed("thread/turns/list", { threadId: session.id, limit: 1 }, turnsSchema)
          .catch(() => undefined);
        const last = turns?.data[0]?.items.findLast(({ type }) => type === "userMessage")?.content?.[0]?.text;
        return { ...session, lastPrompt: last ?? session.lastPrompt };
      }),
    );
  } finally {
    server.stop();
  }
}

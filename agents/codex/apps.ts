import * as z from "zod/mini";
import type { AppResult, AppTool, ConnectedApps } from "../api/apps.ts";
import { AgentError } from "../api/errors.ts";
import { lenientObject } from "../driver/lenient_json.ts";
import type { AppServer } from "./app_server.ts";

const APPS_SERVER = "codex_apps";

const toolSchema = lenientObject({
  title: z.string(),
  description: z.string(),
  annotations: z.looseObject({}),
  _meta: z.looseObject({}),
});
const statusesSchema = z.object({
  data: z.array(
    lenientObject({ runtimeStatus: z.string(), toolsError: z.string(), tools: z.record(z.string(), toolSchema) }),
  ),
});
const resultSchema = lenientObject({
  content: z.array(
    lenientObject({
      type: z.string(),
      text: z.string(),
      data: z.string(),
      resource: lenientObject({ text: z.string() }),
    }),
  ),
});

type AppsThread = { server: AppServer; threadId: string };

/**
 * Calls the owner's ChatGPT apps through a thread that never runs a turn. Codex asks for no approval on these calls.
 */
export class CodexApps implements ConnectedApps {
  #opening?: Promise<AppsThread>;

  constructor(private readonly open: () => Promise<AppsThread>) {}

  async list(signal: AbortSignal): Promise<AppTool[]> {
    const { server, threadId } = await this.#thread();
    const params = { threadId, serverName: APPS_SERVER, detail: "toolsAndAuthOnly" };
    const { data: [status] } = await server.requestApp("mcpServerStatus/list", params, statusesSchema, signal);
    const tools = Object.entries(status?.tools ?? {}).map(([name, tool]) => ({ ...tool, name }));
    if (tools.length > 0) return tools;
    // Keep this thread: a new one would start loading the apps all over again.
    if (status?.runtimeStatus === "starting") throw new AgentError("The connected apps are still loading. Try again.");
    // A thread tries to connect to the apps only once, so the next call needs a new thread.
    this.#opening = undefined;
    server.request("thread/unsubscribe", { threadId }).catch(() => {});
    throw new AgentError(
      !status || status.runtimeStatus === "authenticationRequired"
        ? 'Connected apps need Codex to be signed in with ChatGPT. Run "codex login" where Nova runs.'
        : status.toolsError || status.runtimeStatus !== "connected"
        ? "Codex cannot reach the connected apps just now."
        : "No app is connected. Connect some in ChatGPT's settings.",
    );
  }

  async call(tool: string, input: object, signal: AbortSignal): Promise<AppResult> {
    const { server, threadId } = await this.#thread();
    return server.requestApp(
      "mcpServer/tool/call",
      { threadId, server: APPS_SERVER, tool, arguments: input },
      resultSchema,
      signal,
    );
  }

  async #thread(): Promise<AppsThread> {
    const held = this.#opening;
    const opened = await held?.catch(() => undefined);
    if (opened?.server.acceptsThreads) return opened;
    if (held === this.#opening) this.#opening = undefined;
    return this.#opening ??= this.open();
  }
}

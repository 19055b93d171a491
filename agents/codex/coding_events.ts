import { type AgentQuestion, asJson, type PermissionRequest, type Work } from "../api/user_requests.ts";
import type { Change, Event as Notice } from "./events.ts";

const STEPS = new Map([["fileChange", "Editing files"], ["webSearch", "Searching the web"]]);

/** What its requests add. These are not checked: one that is wrong fails its request, which Codex takes for a no. */
interface Event extends Notice {
  kind?: string;
  command?: string | null;
  cwd?: string | null;
  reason?: string | null;
  grantRoot?: string | null;
  networkApprovalContext?: object | null;
  additionalPermissions?: object | null;
  permissions?: object;
  questions?: { id: string; question: string; isSecret?: boolean; options: AgentQuestion["options"] | null }[];
  serverName?: string;
  message?: string;
  mode?: string;
  requestedSchema?: { properties?: object };
  _meta?: unknown;
}

/** One turn of Codex's, as the work that it shows and the things that it asks. */
export class CodexEvents {
  readonly #parts: string[] = [];
  #last = "";
  #commentary = "";
  #text = "";
  /** A request to change files names only its item. */
  readonly #changes = new Map<string, Change[]>();

  constructor(private readonly work: Work, private readonly cwd: string) {}

  /** The parts of its answer and its last message. Commentary counts only if it said nothing else. */
  get answer(): string {
    return [...this.#parts, this.#last].filter(Boolean).join("\n\n") || this.#commentary;
  }

  hear(method: string, event: Event): Promise<object> | undefined {
    const { item, delta = "" } = event;
    if (method === "item/agentMessage/delta") this.work.onText(this.#text += delta);
    if (method === "item/started" && item?.type === "agentMessage") this.#text = "";
    if (method === "item/completed" && item?.type === "agentMessage") {
      for (const { title, options } of item.questions ?? []) {
        this.work.chooseLater({ question: title, options: options?.map((label) => ({ label })) ?? [] });
      }
      if (item.text && !item.questions?.length) this.#keep(item.text, item.phase);
    }
    return this.request(method, event);
  }

  /** Also for a subagent's thread, whose words are not shown. Undefined if it is no request. */
  request(method: string, event: Event): Promise<object> | undefined {
    const { item, reason, permissions = {} } = event;
    if (item) this.#follow(method, item);
    switch (method) {
      case "item/commandExecution/requestApproval":
        return this.#decide(this.#command(event));
      case "item/fileChange/requestApproval":
        return this.#decide(this.#edit(event));
      case "item/permissions/requestApproval":
        return this.work.permit({ action: "have these permissions", reason, exactly: asJson(permissions) }).then(
          (verdict) => ({
            permissions: verdict === "no" ? {} : permissions,
            scope: verdict === "session" ? "session" : "turn",
          }),
        );
      case "item/tool/requestUserInput":
        return this.#answers(event);
      case "mcpServer/elicitation/request":
        return this.#elicit(event);
    }
  }

  #keep(text: string, phase?: string): void {
    if (phase === "commentary") this.#commentary = text;
    else if (phase === "partial_answer") this.#parts.push(text);
    else this.#last = text;
    this.work.onText(text);
  }

  #follow(
    method: string,
    { type = "", id = "", status, command, changes = [], tool }: NonNullable<Event["item"]>,
  ): void {
    if (type === "fileChange") this.#changes.set(id, changes);
    if (method === "item/completed" && status === "completed") {
      pathsOf(changes).forEach((path) => this.work.onEdit(path));
    }
    const step = command ?? tool ?? STEPS.get(type);
    if (method === "item/started" && step) this.work.onStep(step);
  }

  /** What is allowed for the session is remembered by the host, so that it outlasts this process. */
  async #decide(permit: PermissionRequest): Promise<object> {
    return { decision: await this.work.permit(permit) === "no" ? "decline" : "accept" };
  }

  #command(
    { kind = "command", command, cwd, reason, networkApprovalContext, additionalPermissions }: Event,
  ): PermissionRequest {
    const isPlain = kind === "command" && command && (cwd ?? this.cwd) === this.cwd && !networkApprovalContext &&
      !additionalPermissions;
    return {
      // Codex runs an approved command again without its sandbox if that stopped it, and does not ask a second time.
      action: "run this command, outside its sandbox if need be",
      reason,
      exactly: isPlain
        ? { language: "sh", text: command }
        : asJson({ kind, command, cwd, network: networkApprovalContext, additionalPermissions }),
    };
  }

  #edit({ itemId = "", reason, grantRoot }: Event): PermissionRequest {
    const changes = this.#changes.get(itemId) ?? [];
    const diffs = changes.map(({ path, kind: { type, move_path }, diff }) => {
      // A new or deleted file comes as its bare text.
      const sign = { add: "+", delete: "-" }[type];
      const lines = sign ? diff.replace(/\n$/, "").replace(/^/gm, sign) : diff.trimEnd();
      return `*** ${type} ${path}${move_path ? `, moved to ${move_path}` : ""}\n${lines}`;
    });
    const text = [...grantRoot ? [`*** allow all writes under ${grantRoot}`] : [], ...diffs].join("\n");
    const paths = grantRoot || changes.length === 0 ? undefined : pathsOf(changes);
    return { action: "change files", reason, exactly: { language: "diff", text }, paths, isOnceOnly: !paths };
  }

  async #answers({ questions = [] }: Event): Promise<object> {
    const answers: Record<string, { answers: string[] }> = {};
    // A secret has no place in a chat.
    for (const { id, question, options } of questions.filter(({ isSecret }) => !isSecret)) {
      const answer = await this.work.choose({ question, options: options ?? [] });
      if (answer === undefined) break;
      answers[id] = { answers: [answer] };
    }
    return { answers };
  }

  /** An MCP server's yes or no. A form with fields cannot be filled in with buttons. */
  async #elicit({ serverName, message, mode, requestedSchema, _meta: details }: Event): Promise<object> {
    const exactly = asJson({ server: serverName, message, details });
    const isAccepted = mode === "form" && Object.keys(requestedSchema?.properties ?? {}).length === 0 &&
      await this.work.permit({ action: "use an MCP server", exactly, isOnceOnly: true }) !== "no";
    return { action: isAccepted ? "accept" : "decline", content: isAccepted ? {} : null, _meta: null };
  }
}

function pathsOf(changes: Change[]): string[] {
  return changes.flatMap(({ path, kind }) => kind.move_path ? [path, kind.move_path] : [path]);
}

import { join } from "node:path";
import * as z from "zod/mini";
import type { ProgramPlan } from "../../host/listener/agent_plan.ts";
import { parseJson, readLines } from "../../host/peer.ts";
import { AgentError } from "../api/agent.ts";
import {
  type Coder,
  type SavedSession,
  SessionInUseError,
  SessionLostError,
  type Setup,
  type Work,
} from "../api/user_requests.ts";
import { lenientObject } from "../driver/lenient_json.ts";
import { askProgram } from "../driver/program.ts";
import { assertRecentClaude, DID_NOT_START } from "./agent.ts";
import type { Frame } from "./frames.ts";
import { answerPermission, editedPath } from "./permissions.ts";
import { ClaudeProcess } from "./process.ts";
import { ClaudeSession, explain } from "./session.ts";

const HISTORY_TAIL_BYTES = 4 * 2 ** 20;
const CD_DOES_NOT_LAST = "Each Bash command starts in the working directory: a `cd` lasts for that command only.";

const openSchema = z.array(lenientObject({ sessionId: z.string(), pid: z.number() }));

export class ClaudeCoder implements Coder {
  private constructor(
    private readonly process: ClaudeProcess,
    readonly nativeId: string,
    private readonly setup: Setup,
  ) {}

  static async open(setup: Setup): Promise<Coder> {
    const { program, cwd, nativeId } = setup;
    const [open] = await Promise.all([nativeId ? openSessions(program, cwd) : [], assertRecentClaude(program, cwd)]);
    // Claude Code itself would let two processes write to one session.
    for (const { pid } of open.filter(({ sessionId }) => sessionId === nativeId)) {
      if (!pid || await setup.isAlive(pid)) throw new SessionInUseError();
    }
    const id = nativeId ?? crypto.randomUUID();
    const environment = {
      ...program.environment,
      // Between turns nobody would hear of a background task's end.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      // A request does not say where its command would run, and a bare `cd` is never asked about.
      CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
    };
    const args = [`--${nativeId ? "resume" : "session-id"}=${id}`, ...argumentsFor(setup)];
    const process = new ClaudeProcess({ ...program, environment }, cwd, args, []);
    let early: Frame | undefined;
    process.onFrame = (frame) => frame?.type === "result" && (early = frame);
    // Otherwise a session keeps the instructions that it began with, in a terminal or here. Not as a flag, which an
    // older version would refuse.
    await process.request({ subtype: "initialize", systemPromptSnapshot: false }).catch((cause) => {
      process.stop();
      if (/No conversation found/.test(`${early?.errors}`)) throw new SessionLostError("Claude Code");
      throw early ? explain(early) : new AgentError(DID_NOT_START, { cause });
    });
    return new ClaudeCoder(process, id, setup);
  }

  get isAlive(): boolean {
    return this.process.isAlive;
  }

  get ended(): Promise<unknown> {
    return this.process.ended;
  }

  async work(work: Work): Promise<string> {
    let text = "";
    const edits = new Map<string | undefined, string | undefined>();
    const hear = ({ event, message, parent_tool_use_id: isSubagent }: Frame): void => {
      if (!isSubagent && event?.type === "message_start") text = "";
      if (!isSubagent && event?.delta?.type === "text_delta") work.onText(text += event.delta.text ?? "");
      for (const block of message?.content ?? []) {
        const { type, id, name = "", input = {} } = block;
        const edited = type === "tool_result" && !block.is_error && edits.get(block.tool_use_id);
        if (edited) work.onEdit(edited);
        if (type !== "tool_use") continue;
        edits.set(id, editedPath(name, input));
        work.onStep(input.command ?? `${name} ${input.file_path ?? input.pattern ?? ""}`);
      }
    };
    this.process.onPermission = (request, signal) => answerPermission(request, work, this.setup.workspace, signal);
    const message = { client_composed: true, message: { role: "user", content: work.prompt } };
    const result = await new ClaudeSession(this.process).exchange(message, work.signal, hear)
      .finally(() => this.process.onPermission = undefined);
    return result.result ?? text;
  }

  close(): void {
    this.process.finish();
  }
}

/** A workspace's settings are in Codex's words. These are the nearest that Claude Code has. */
function argumentsFor({ workspace, cwd, attachments, model, instructions }: Setup): string[] {
  const { sandbox, approvalPolicy, writableRoots } = workspace;
  const [isUnconfined, isReadOnly] = [sandbox === "danger-full-access", sandbox === "read-only"];
  const asksAlways = approvalPolicy === "untrusted";
  const mode = asksAlways || isReadOnly ? "manual" : "acceptEdits";
  const settings = {
    permissions: { allow: [`Read(/${join(attachments, "**")})`] },
    sandbox: {
      enabled: !isUnconfined,
      failIfUnavailable: false,
      autoAllowBashIfSandboxed: !asksAlways,
      filesystem: isReadOnly ? { denyWrite: [cwd] } : { allowWrite: writableRoots },
    },
  };
  return [
    "--permission-prompt-tool=stdio",
    `--permission-mode=${mode}`,
    `--settings=${JSON.stringify(settings)}`,
    `--append-system-prompt=${instructions}\n${CD_DOES_NOT_LAST}`,
    ...model ? [`--model=${model}`] : [],
    ...isReadOnly ? ["--disallowedTools=Edit,Write,NotebookEdit"] : writableRoots.map((root) => `--add-dir=${root}`),
  ];
}

async function openSessions(program: ProgramPlan, cwd: string): Promise<z.output<typeof openSchema>> {
  const { printed } = await askProgram(program, ["agents", "--json"], cwd);
  const { data } = openSchema.safeParse(parseJson(printed));
  if (data) return data;
  throw new AgentError('Claude Code did not say whether that session is open. Run "claude update".');
}

/** From the list of what was typed in terminals, the newest first. */
export async function claudeSessions(historyFile: string): Promise<SavedSession[]> {
  const file = await Deno.open(historyFile).catch(() => undefined);
  if (!file) return [];
  await file.seek(Math.max(0, (await file.stat()).size - HISTORY_TAIL_BYTES), Deno.SeekMode.Start);
  const sessions = new Map<string, SavedSession>();
  for await (const line of readLines(file.readable)) {
    try {
      const { sessionId: nativeId, project: cwd, display, timestamp } = JSON.parse(line);
      const isCommand = /^(\/\w+|exit|quit)\s*$/.test(display);
      if (isCommand || !/^[\da-f-]{36}$/.test(nativeId) || typeof cwd !== "string") continue;
      sessions.set(nativeId, { nativeId, cwd, lastPrompt: `${display}`, at: Number(timestamp) });
    } catch {
      // The first line may be cut, and the format is Claude Code's to change.
    }
  }
  return [...sessions.values()].sort((one, other) => other.at - one.at);
}

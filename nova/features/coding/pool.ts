import { type Agent, type AgentSession, createAgent, PROGRAM_NAMES } from "../../../agents/mod.ts";
import type { Harness } from "../../../host/listener/coding_plan.ts";
import { markOf } from "../../../host/listener/strays.ts";
import { UserError } from "../../../host/user_error.ts";
import dailyInstructions from "../../../instructions/coding/daily.md" with { type: "text" };
import codingInstructions from "../../../instructions/coding/session.md" with { type: "text" };
import type { Nova } from "../../core/environment.ts";
import type { Checkout } from "./checkout.ts";
import { type Session, type Sessions } from "./sessions.ts";

const IDLE_MS = 10 * 60_000;
/** Each takes about 140 MB. */
const MAX_IDLE = 3;

interface Held {
  coder: AgentSession;
  /** All that it was opened with, which a command may have changed since. */
  key: string;
  /** Comes when nothing is left of it. */
  gone: Promise<unknown>;
  idleSince?: number;
}

/** The agents' processes, one for each session in use. */
export class Pool {
  readonly #held = new Map<string, Held>();
  readonly #models = new Map<Harness, string[]>();

  /** Of what a supervisor that was killed has left behind. */
  readonly #cleared: Promise<unknown>;

  constructor(private readonly nova: Nova, private readonly sessions: Sessions) {
    this.#cleared = nova.processes.endStrays().catch(() => {});
  }

  get size(): number {
    return this.#held.size;
  }

  programOf(harness: Harness): NonNullable<Sessions["plan"]["programs"][Harness]> {
    const program = this.sessions.plan.programs[harness];
    if (program) return program;
    throw new UserError(
      `${PROGRAM_NAMES[harness]} is not installed. Install it, or set coding.${harness}.command in nova.json.`,
    );
  }

  /** A new instance, so closing it ends no session. It starts no process until it is used. */
  agentFor(harness: Harness, variables: Record<string, string> = {}): Agent {
    const program = this.programOf(harness);
    const [environment, historyFile] = [{ ...program.environment, ...variables }, this.sessions.plan.claudeHistory];
    // In "direct" mode Codex would rewrite the model catalog that chat sessions use.
    return createAgent(
      { ...program, environment, historyFile, toolMode: "namespace" },
      this.nova.plan.folder,
      this.nova.log,
    );
  }

  /** Empty if the agent does not say. */
  async modelsOf(harness: Harness): Promise<string[]> {
    if (!this.#models.has(harness)) {
      const agent = this.agentFor(harness);
      const models = await agent.models().catch(() => undefined).finally(() => agent.close());
      if (models) this.#models.set(harness, models.map(({ id }) => id));
    }
    return this.#models.get(harness) ?? [];
  }

  /** It is in use until `release`. */
  async open(session: Session, { workspace, root, cwd }: Checkout): Promise<AgentSession> {
    const { id, harness, nativeId, mode } = session;
    const model = session.model ?? this.programOf(harness).model;
    const key = JSON.stringify([harness, model, cwd, mode]);
    const held = this.#held.get(id);
    if (held?.coder.isAlive && held.idleSince && held.key === key && held.coder.id === nativeId) {
      held.idleSince = undefined;
      return held.coder;
    }
    await Promise.all([this.close(id), this.#cleared]);

    const run = crypto.randomUUID();
    const agent = this.agentFor(harness, { ...workspace.variables, ...markOf(this.nova.plan, run) });
    const sweep = (): Promise<unknown> => this.nova.processes.endStrays(run).catch(() => {});
    const coder = await agent.open({
      profile: "coding",
      // Both agents take the folder that they start in for the whole workspace.
      workspace: { ...workspace, writableRoots: [...workspace.writableRoots, ...cwd === root ? [] : [root]] },
      cwd,
      attachmentsFolder: this.sessions.attachmentsOf(session),
      instructions: [codingInstructions, mode === "daily" ? dailyInstructions : ""].join("\n"),
      model,
      resumeId: nativeId,
      isProcessAlive: this.nova.processes.isAlive,
    }).catch((error) => sweep().then(() => Promise.reject(error)));
    const gone = coder.ended.then(sweep).then(() => this.#held.get(id)?.coder === coder && this.#held.delete(id));
    this.#held.set(id, { coder, key, gone });
    return coder;
  }

  release(id: string): void {
    const held = this.#held.get(id);
    if (held) held.idleSince = Date.now();
    this.wake();
  }

  /** Returns when the session is free for a terminal. */
  async close(id: string): Promise<void> {
    const held = this.#held.get(id);
    if (held) held.idleSince = undefined;
    held?.coder.close();
    await held?.gone;
  }

  closeAll(): Promise<unknown> {
    return Promise.all([...this.#held.keys()].map((id) => this.close(id)));
  }

  wake(): void {
    const idle = [...this.#held].flatMap(([id, { idleSince }]) => idleSince ? [{ id, idleSince }] : []);
    for (const [index, { id, idleSince }] of idle.sort((one, other) => other.idleSince - one.idleSince).entries()) {
      if (index >= MAX_IDLE || Date.now() - idleSince >= IDLE_MS) this.close(id);
    }
  }
}

import { ClaudeAgent, ClaudeCoder, type Coder, CodexAgent, CodexCoder, PROGRAM_NAMES } from "../../agents/mod.ts";
import type { Harness } from "../../host/listener/coding_plan.ts";
import { markOf } from "../../host/listener/strays.ts";
import { UserError } from "../../host/user_error.ts";
import dailyInstructions from "../../instructions/coding/daily.md" with { type: "text" };
import codingInstructions from "../../instructions/coding/session.md" with { type: "text" };
import type { Nova } from "../nova.ts";
import type { Checkout } from "./checkout.ts";
import { type Session, type Sessions } from "./sessions.ts";

const IDLE_MS = 10 * 60_000;
/** Each takes about 140 MB. */
const MAX_IDLE = 3;

interface Held {
  coder: Coder;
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

  /** Empty if the agent does not say. */
  async modelsOf(harness: Harness): Promise<string[]> {
    const { plan: { folder }, log } = this.nova;
    if (!this.#models.has(harness)) {
      const program = { ...this.programOf(harness), toolMode: "namespace" } as const;
      const agent = harness === "codex" ? new CodexAgent(program, folder, log) : new ClaudeAgent(program, folder);
      const models = await agent.models().catch(() => undefined).finally(() => agent.close());
      if (models) this.#models.set(harness, models.map(({ id }) => id));
    }
    return this.#models.get(harness) ?? [];
  }

  /** It is in use until `release`. */
  async open(session: Session, { workspace, root, cwd }: Checkout): Promise<Coder> {
    const { id, harness, nativeId, mode } = session;
    const { model: usual, ...program } = this.programOf(harness);
    const model = session.model ?? usual;
    const key = JSON.stringify([harness, model, cwd, mode]);
    const held = this.#held.get(id);
    if (held?.coder.isAlive && held.idleSince && held.key === key && held.coder.nativeId === nativeId) {
      held.idleSince = undefined;
      return held.coder;
    }
    await Promise.all([this.close(id), this.#cleared]);

    const run = crypto.randomUUID();
    const environment = { ...program.environment, ...workspace.variables, ...markOf(this.nova.plan, run) };
    const sweep = (): Promise<unknown> => this.nova.processes.endStrays(run).catch(() => {});
    const coder = await (harness === "codex" ? CodexCoder : ClaudeCoder).open({
      program: { ...program, environment },
      // Both agents take the folder that they start in for the whole workspace.
      workspace: { ...workspace, writableRoots: [...workspace.writableRoots, ...cwd === root ? [] : [root]] },
      cwd,
      attachments: this.sessions.attachmentsOf(session),
      instructions: [codingInstructions, mode === "daily" ? dailyInstructions : ""].join("\n"),
      model,
      nativeId,
      isAlive: this.nova.processes.isAlive,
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

import { join } from "node:path";
import type { ContextUsage, PermissionMode } from "../../../../agents/mod.ts";
import { wallClock } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { FeatureContext } from "../../../api/context.ts";
import type { Records } from "../../../api/store.ts";
import { asCodeList } from "../../../api/wording.ts";
import type { CodingServerSettings } from "../settings/server_settings.ts";
import type { AgentName, CodingPlan, Workspace } from "../settings/plan.ts";

export type CodingContext = FeatureContext<CodingPlan, CodingServerSettings>;

const MAX_NOTES = 10;

export const MODES = ["session", "tasks", "daily"] as const;

/** Where a session works, and with which agent and model. */
export interface SessionSetup {
  workspaceId: string;
  /** The agent. The field keeps the name under which it is stored. */
  harness: AgentName;
  model?: string;
  /** The working folder, from the top of the workspace, or of its copy in a worktree. */
  folder: string;
}

/** A conversation with a coding agent: that of a channel, of a task, or of a handoff. Stored as JSON. */
export interface Session extends SessionSetup {
  /** A channel's own session has the channel's ID. */
  id: string;
  title: string;
  /** The channel in which the session last answered. */
  channelId: string;
  guildId?: string;
  createdAt: number;
  /** Set only on a channel's own session. A `tasks` session never runs: it holds the defaults for new tasks. */
  mode?: typeof MODES[number];
  /** By person, the task that their messages go to. */
  activeTasks?: Record<string, string>;
  task?: string;
  /** The name of its own worktree. A task's has the task's name. */
  worktreeName?: string;
  /** Requests that wait for its worktree to be prepared. */
  heldRequests?: string[];
  /** When its last turn began. */
  usedAt?: number;
  isHandoff?: boolean;
  /** The elevated member who started the session, which ends with their elevation. */
  memberId?: string;
  /** The agent's own ID for the session, once it has had a turn. */
  nativeId?: string;
  /** Messages before this ID belong to an earlier session, and are no context. */
  startsAfter?: string;
  /** The commit that `code diff` starts from. */
  base?: string;
  /** The rules that the owner has allowed with "For this session". */
  allowed: string[];
  /** What `code mode` chose. The mode in force may be lower: see `modeOf`. */
  permissionMode?: PermissionMode;
  /** The mode that a plan's Go ahead returns to. */
  modeBeforePlan?: PermissionMode;
  /** The turn whose answer is the plan that waits for Go ahead. */
  planId?: string;
  /** Set while a terminal has the session, after `code handback`. */
  isHandedBack?: boolean;
  /** The local date of its first turn. A daily session is closed when that has passed. */
  day?: string;
  /** What the agent is told at its next turn, such as that its last turn was undone. */
  notes?: string[];
  /** Set by `nova effort`. */
  effort?: string;
  /** How full its context was after its last turn. */
  context?: ContextUsage;
  outcome?: "completed" | "failed" | "interrupted";
}

/** The stored sessions, with the workspaces and folders that they use. */
export class Sessions {
  readonly plan: CodingPlan;
  readonly #records: Records<Session>;

  constructor(private readonly context: CodingContext) {
    this.plan = context.settings;
    this.#records = context.store.records("coding_sessions");
  }

  all(): Session[] {
    return this.#records.all();
  }

  get(id: string): Session | undefined {
    return this.#records.get(id);
  }

  save(session: Session): Session {
    return this.#records.save(session);
  }

  create(session: Omit<Session, "createdAt" | "allowed">): Session {
    return this.save({ ...session, createdAt: Date.now(), allowed: [] });
  }

  /** Does nothing to a session that has been removed. */
  change(id: string, changes: Partial<Session>): Session | undefined {
    const session = this.get(id);
    return session && this.save({ ...session, ...changes });
  }

  /** Leaves a note for the agent's next turn. */
  addNote(id: string, note: string): void {
    this.change(id, { notes: [...this.get(id)?.notes ?? [], note].slice(-MAX_NOTES) });
  }

  /** Forgets the notes that the agent has been told. */
  dropNotes({ id, notes: told }: Session): void {
    if (told?.length) this.change(id, { notes: this.get(id)?.notes?.slice(told.length) });
  }

  /** Starts a session afresh. The agent keeps the old conversation, which a terminal can still resume. */
  renew({ id, task, worktreeName, base }: Session, startsAfter: string): Session | undefined {
    const fresh = { nativeId: undefined, isHandedBack: undefined, day: undefined, outcome: undefined, allowed: [] };
    return this.change(id, {
      ...fresh,
      context: undefined,
      planId: undefined,
      startsAfter,
      heldRequests: undefined,
      base: (task ?? worktreeName) && base,
    });
  }

  workspace(written: string | undefined): Workspace {
    const { workspaces } = this.plan;
    const [only, another] = workspaces;
    const found = written
      ? workspaces.find(({ id }) => id === written) ??
        workspaces.find(({ id, name }) => [id, name].some((one) => one.toLowerCase() === written.toLowerCase()))
      : !another && only;
    if (found) return found;
    const lead = written ? "That workspace is not in nova.json." : "Say which workspace.";
    throw new UserError(`${lead} There are: ${asCodeList(workspaces.map(({ id }) => id)) || "none"}.`);
  }

  /** A path in Nova's own folder, which is outside every repository. */
  ownFolder(kind: "worktrees" | "checkpoints" | "scratch" | `attachments${string}`, ...names: string[]): string {
    return join(this.context.host.folder, kind, ...names);
  }

  attachmentsOf({ id }: Session): string {
    return this.ownFolder(`attachments${this.context.owner.folderSuffix}`, id.replace(/[^\w-]/g, "."));
  }

  delete(id: string): void {
    const session = this.get(id);
    this.#records.delete(id);
    if (session) Deno.remove(this.attachmentsOf(session), { recursive: true }).catch(() => {});
  }
}

export const today = ({ host }: CodingContext): string => wallClock(Date.now(), host.timeZone).date;
export const taskId = (workspaceId: string, name: string): string => `${workspaceId}/${name}`;

export function whyMissing({ id, real }: Workspace): string | undefined {
  try {
    if (Deno.statSync(real).isDirectory) return undefined;
  } catch {
    // A root that cannot be read counts as missing.
  }
  return `The workspace \`${id}\` is missing: its root in nova.json is not a folder.`;
}

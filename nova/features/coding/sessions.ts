import { join } from "node:path";
import { wallClock } from "../../../gateway/time/time.ts";
import type { CodingPlan, Harness, Workspace } from "../../../host/listener/coding_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import { inCode } from "../../api/nearest.ts";
import { type Nova, ownersZone } from "../../core/environment.ts";
import { Records } from "../../core/store/store.ts";

export const MODES = ["session", "tasks", "daily"] as const;

/** Where a session works, and with what. */
export interface Seat {
  workspaceId: string;
  harness: Harness;
  model?: string;
  /** From the top of the workspace, or of its copy in a task's worktree. */
  folder: string;
}

/** A conversation with a coding agent: that of a channel, of a task, or of a handoff. */
export interface Session extends Seat {
  /** For a channel's own, the channel's ID. */
  id: string;
  title: string;
  /** Where it last answered. */
  channelId: string;
  guildId?: string;
  createdAt: number;
  /** Only a channel's own has one. With `tasks`, it is never run, and only seats the channel's new tasks. */
  mode?: typeof MODES[number];
  /** By person, the task that their messages go to. */
  activeTasks?: Record<string, string>;
  task?: string;
  isHandoff?: boolean;
  /** The elevated member who started it. It ends with their elevation. */
  memberId?: string;
  /** The agent's own ID for it, once it has had a turn. */
  nativeId?: string;
  /** Messages before this one belong to an earlier session, and are no context. */
  startsAfter?: string;
  /** The commit that its diff starts from. */
  base?: string;
  /** What the owner has allowed for the session. */
  allowed: string[];
  isHandedBack?: boolean;
  /** The local date of its first turn. A daily session is closed when that has passed. */
  day?: string;
  outcome?: "completed" | "failed" | "interrupted";
}

export class Sessions extends Records<Session> {
  constructor(private readonly host: Nova, readonly plan: CodingPlan) {
    super(host, "coding_sessions");
  }

  create(session: Omit<Session, "createdAt" | "allowed">): Session {
    return this.save({ ...session, createdAt: Date.now(), allowed: [] });
  }

  /** Does nothing to one that has been removed. */
  change(id: string, changes: Partial<Session>): Session | undefined {
    const session = this.get(id);
    return session && this.save({ ...session, ...changes });
  }

  /** The agent keeps the old conversation, which a terminal can still resume. */
  renew({ id, task, base }: Session, startsAfter: string): Session | undefined {
    const fresh = { nativeId: undefined, isHandedBack: undefined, day: undefined, outcome: undefined, allowed: [] };
    return this.change(id, { ...fresh, startsAfter, base: task && base });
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
    throw new UserError(`${lead} There are: ${inCode(workspaces.map(({ id }) => id)) || "none"}.`);
  }

  /** Outside every repository. */
  ownFolder(kind: "worktrees" | `attachments${string}`, ...names: string[]): string {
    return join(this.host.plan.folder, kind, ...names);
  }

  attachmentsOf({ id }: Session): string {
    return this.ownFolder(`attachments${this.host.ownerSuffix}`, id.replace(/[^\w-]/g, "."));
  }

  override delete(id: string): void {
    const session = this.get(id);
    super.delete(id);
    if (session) Deno.remove(this.attachmentsOf(session), { recursive: true }).catch(() => {});
  }
}

export const today = (nova: Nova): string => wallClock(Date.now(), ownersZone(nova)).date;
export const taskId = (workspaceId: string, name: string): string => `${workspaceId}/${name}`;

export function whyMissing({ id, real }: Workspace): string | undefined {
  try {
    if (Deno.statSync(real).isDirectory) return undefined;
  } catch {
    // The same as a file in its place.
  }
  return `The workspace \`${id}\` is missing: its root in nova.json is not a folder.`;
}

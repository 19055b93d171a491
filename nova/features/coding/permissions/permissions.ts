import { type ParsedCommands, type PermissionMode, startsWithWords } from "../../../../agents/mod.ts";
import { sha256 } from "../../../api/digest.ts";
import type { Records } from "../../../api/store.ts";
import { modeOf } from "./modes.ts";
import { ruleKey } from "./tables.ts";
import type { Workspace } from "../settings/plan.ts";
import type { CodingContext, Session, Sessions } from "../sessions/sessions.ts";

/** Commands that start with these words run without asking. Stored as JSON. */
export interface CommandRule {
  id: string;
  workspaceId: string;
  /** The workspace's folder, so that the rule does not follow an ID that is given to another project. */
  root: string;
  prefix: string[];
  /** Whether the request that it came from could leave the sandbox. */
  leavesSandbox: boolean;
}

/** What the owner has allowed in advance: each session's mode, and each workspace's rules. */
export class Permissions {
  readonly #rules: Records<CommandRule>;
  readonly #listeners = new Set<() => void>();

  constructor(private readonly context: CodingContext, private readonly sessions: Sessions) {
    this.#rules = context.store.records("coding_rules");
  }

  /** The mode that a session has now, which may have changed since `session` was read. */
  modeOf(session: Session): PermissionMode {
    return modeOf(this.sessions.get(session.id) ?? session, this.sessions.workspace(session.workspaceId));
  }

  changeSession(id: string, changes: Partial<Session>): void {
    this.sessions.change(id, changes);
    this.#announce();
  }

  rules(): CommandRule[] {
    return this.#rules.all();
  }

  addRule({ id: workspaceId, real: root }: Workspace, prefix: string[], leavesSandbox: boolean): void {
    const rule = { workspaceId, root, prefix, leavesSandbox };
    this.#rules.save({ id: sha256(JSON.stringify(rule)).slice(0, 6), ...rule });
    this.#announce();
  }

  removeRule(id: string): void {
    this.#rules.delete(id);
    this.context.store.recordChoice(ruleKey(id));
  }

  /** Whether a workspace has a rule for this one of a request's commands. */
  hasRuleFor({ id, real }: Workspace, words: string[], { leavesSandbox }: ParsedCommands): boolean {
    return this.rules().some((rule) =>
      rule.workspaceId === id && rule.root === real && (rule.leavesSandbox || !leavesSandbox) &&
      startsWithWords(words, rule.prefix)
    );
  }

  /** Calls the listener whenever a mode changes or more is allowed, until the result is disposed of. */
  onChange(listener: () => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => this.#listeners.delete(listener) };
  }

  #announce(): void {
    for (const listener of [...this.#listeners]) listener();
  }
}

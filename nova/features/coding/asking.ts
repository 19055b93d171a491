import { createHash } from "node:crypto";
import { relative, resolve } from "node:path";
import { type AgentQuestion, type PermissionRequest, PROGRAM_NAMES } from "../../../agents/mod.ts";
import { isWithin, realPathOf } from "../../../host/roots.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { type Checkout, statOf } from "./checkout.ts";
import { type Session, type Sessions } from "./sessions.ts";

const EDITS = "edits";
/** Whoever can change these can have commands run. */
const GUARDED = /(^|[\\/])\.(git|claude|codex|agents|mcp\.json)($|[\\/])/i;

/** Puts one turn's requests and questions to the owner, but for those that they have allowed for the session. */
export class Asking {
  constructor(
    private readonly parts: Parts,
    private readonly sessions: Sessions,
    private readonly session: Session,
    private readonly checkout: Checkout,
  ) {}

  async permit(permit: PermissionRequest, signal: AbortSignal): Promise<"once" | "session" | "no"> {
    const { sessions, session: { id }, checkout: { root, cwd, workspace } } = this;
    const { action, reason, exactly } = permit;
    const isOnceOnly = permit.isOnceOnly || this.session.memberId !== undefined;
    // A reason is part of the rule, since an agent gives one when it wants more than it usually has.
    const rule = changesOnly(permit, cwd, root)
      ? EDITS
      : createHash("sha256").update(JSON.stringify([action, exactly.text, cwd, Boolean(reason)])).digest("hex");
    const allowed = (): string[] => sessions.get(id)?.allowed ?? [];
    if (!isOnceOnly && allowed().includes(rule)) return "session";
    if (workspace.approvalPolicy === "never") return "no";

    const { redact } = this.parts.nova;
    const answer = await this.parts.approvals.ask({
      ...this.#place,
      summary: redact(`${this.#name} wants to ${action}.${reason ? ` It says: ${plain(reason, 300)}` : ""}`),
      exactly: { ...exactly, text: redact(exactly.text) },
      lasting: isOnceOnly ? undefined : rule === EDITS ? "any edit inside the workspace" : "exactly this again",
    }, signal);
    if (answer === "session") sessions.change(id, { allowed: [...allowed(), rule] });
    return answer === "session" || answer === "once" ? answer : "no";
  }

  choose({ question, options, takesSeveral }: AgentQuestion, signal: AbortSignal): Promise<string | undefined> {
    const lines = options.map(({ label, description }, index) =>
      `${index + 1}. ${label}${description ? `: ${description}` : ""}`
    );
    const { redact } = this.parts.nova;
    return this.parts.approvals.ask({
      ...this.#place,
      summary: `${this.#name} asks you to ${takesSeveral ? "choose one or, by typing, several" : "choose"}.`,
      exactly: { language: "txt", text: redact([question, ...lines].join("\n")) },
      options: options.map(({ label }) => redact(label)),
    }, signal);
  }

  get #place(): { askerId: string; channelId: string } {
    return { askerId: this.session.id, channelId: this.session.channelId };
  }

  get #name(): string {
    const { harness, mode, title } = this.session;
    return PROGRAM_NAMES[harness] + (mode ? "" : ` (${plain(title)})`);
  }
}

/** Whether it is an edit of ordinary files in one folder, with links followed. */
export function changesOnly({ paths = [] }: PermissionRequest, cwd: string, folder: string): boolean {
  return paths.length > 0 &&
    paths.map((path) => resolve(cwd, path)).every((path) =>
      isWithin(folder, path) && !isBrokenLink(path) &&
      [path, realPathOf(path)].every((one) => isWithin(folder, one) && !GUARDED.test(relative(folder, one)))
    );
}

/** Where such a link leads cannot be checked, and writing to it would make a file there. */
function isBrokenLink(path: string): boolean {
  return statOf(realPathOf(path))?.isSymlink ?? false;
}

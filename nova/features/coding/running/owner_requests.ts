import { once } from "node:events";
import { relative, resolve } from "node:path";
import type { AgentQuestion, PermissionRequest } from "../../../../agents/mod.ts";
import { isWithin, realPathOf } from "../../../../host/roots.ts";
import { Settled } from "../../../api/approvals.ts";
import { sha256 } from "../../../api/digest.ts";
import { plainText } from "../../../api/plain_text.ts";
import { agentLabel } from "../settings/agent_names.ts";
import { type Checkout, statOf } from "../checkout/checkout.ts";
import { followsPolicy, isProtected } from "../permissions/modes.ts";
import { filesReadBy, prefixToOffer } from "../permissions/prefixes.ts";
import type { ModeFollower } from "./mode_follower.ts";
import type { CodingService } from "./service.ts";
import type { Session } from "../sessions/sessions.ts";
import { outboxOf } from "../checkout/shown_files.ts";

const EDITS = "edits";

type Verdict = "once" | "session" | "no";

/** Puts one turn's requests and questions to the owner, except what the mode, a rule or an earlier answer settles. */
export class OwnerRequests {
  constructor(
    private readonly coding: CodingService,
    private readonly session: Session,
    private readonly checkout: Checkout,
    private readonly follower: ModeFollower,
  ) {}

  async permit(request: PermissionRequest, signal: AbortSignal): Promise<Verdict> {
    const { follower, coding: { permissions } } = this;
    const { interrupted } = follower;
    const settled = new AbortController();
    let verdict: Verdict | undefined;
    const reconsider = (): void => {
      if (follower.catchUp()) return settled.abort(new Settled(`The mode is now \`${follower.mode}\`.`));
      verdict = this.#verdictInAdvance(request);
      if (verdict) settled.abort(new Settled(verdict === "no" ? "Declined by the new mode." : "Now allowed."));
    };
    using _changes = permissions.onChange(reconsider);
    reconsider();
    const answer = await this.#askOwner(request, AbortSignal.any([signal, settled.signal]));
    // An interrupted agent is not answered, or it would take the request for declined and not make it again.
    if (interrupted.aborted && !signal.aborted) await once(signal, "abort");
    return verdict ?? answer;
  }

  /** Undefined if the owner has to be asked. */
  #verdictInAdvance(request: PermissionRequest): Verdict | undefined {
    const { checkout: { root, cwd, workspace }, follower: { mode }, coding: { permissions } } = this;
    const { commands, isSandboxed, isReadOnly } = request;
    const isRepeatable = this.#isRepeatable(request);
    const reads = (words: string[]): boolean => filesReadBy(words)?.every((path) => staysIn(root, cwd, path)) ?? false;
    // `never` holds in every mode, or choosing `ask` in Discord would open a way out of the sandbox.
    const mayAsk = workspace.approvalPolicy !== "never";
    if (mode === "plan") {
      if (isSandboxed || commands?.words.every(reads)) return "once";
      return isReadOnly && mayAsk ? undefined : "no";
    }
    if (isRepeatable && this.#allowed.includes(this.#sessionRuleFor(request))) return "session";
    const isFree = isRepeatable && mode !== "ask" && !followsPolicy(mode, workspace);
    const writable = workspace.sandbox === "read-only" ? [] : [root, outboxOf(this.session, this.coding.sessions)];
    if (isFree && writable.some((folder) => changesOnly(request, cwd, folder))) return "once";
    if (isFree && mode === "auto" && isSandboxed) return "once";
    const isCovered = isRepeatable &&
      commands?.words.every((words) =>
        (isFree && mode === "edits" && !isUnusual(request) && reads(words)) ||
        (mayAsk && !words.some(isProtected) && permissions.hasRuleFor(workspace, words, commands))
      );
    return isCovered ? "once" : mayAsk ? undefined : "no";
  }

  async #askOwner(request: PermissionRequest, signal: AbortSignal): Promise<Verdict> {
    const { coding: { context: { host: { redact }, approvals }, permissions }, checkout: { workspace } } = this;
    const { action, reason, warning, exactly, commands } = request;
    const isRepeatable = this.#isRepeatable(request) && this.follower.mode !== "plan";
    const rule = this.#sessionRuleFor(request);
    const prefix = isRepeatable && commands && !commands.words.flat().some(isProtected) && prefixToOffer(commands);
    const what = prefix && `${prefix.join(" ")} …`;
    const terms = `covers any arguments, in this workspace, ${
      commands?.leavesSandbox ? "even outside" : "inside"
    } the sandbox`;
    const says = reason && `It says: ${plainText(reason, 300)}`;
    const answer = await approvals.ask({
      ...this.#place,
      summary: redact([`${this.#name} wants to ${action}.`, warning, says].filter(Boolean).join(" ")),
      exactly: { ...exactly, text: redact(exactly.text) },
      lasting: !isRepeatable ? undefined : rule === EDITS ? "any edit inside the workspace" : "exactly this again",
      always: what && redact(what) === what ? { what, terms } : undefined,
    }, signal);
    if (answer === "session") permissions.changeSession(this.session.id, { allowed: [...this.#allowed, rule] });
    if (answer === "always" && prefix) permissions.addRule(workspace, prefix, commands.leavesSandbox);
    return answer === "session" ? answer : answer === "once" || answer === "always" ? "once" : "no";
  }

  /** Whether such a request may be allowed in advance. Nothing of a member's may. */
  #isRepeatable({ isOnceOnly, paths = [] }: PermissionRequest): boolean {
    const { root, cwd } = this.checkout;
    const named = paths.map((path) => resolve(cwd, path)).map((path) => relative(root, path));
    return !isOnceOnly && this.session.memberId === undefined && !named.some(isProtected);
  }

  /** What "For this session" stores. */
  #sessionRuleFor(request: PermissionRequest): string {
    const { action, exactly } = request;
    const { root, cwd } = this.checkout;
    return changesOnly(request, cwd, root)
      ? EDITS
      : sha256(JSON.stringify([action, exactly.text, cwd, isUnusual(request)]));
  }

  get #allowed(): string[] {
    return this.coding.sessions.get(this.session.id)?.allowed ?? [];
  }

  choose({ question, options, takesSeveral }: AgentQuestion, signal: AbortSignal): Promise<string | undefined> {
    const lines = options.map(({ label, description }, index) =>
      `${index + 1}. ${label}${description ? `: ${description}` : ""}`
    );
    const { redact } = this.coding.context.host;
    return this.coding.context.approvals.ask({
      ...this.#place,
      summary: `${this.#name} asks you to ${takesSeveral ? "choose one or, by typing, several" : "choose"}.`,
      exactly: { language: "txt", text: redact([question, ...lines].join("\n")) },
      options: options.map(({ label }) => redact(label)),
    }, AbortSignal.any([signal, this.follower.interrupted]));
  }

  get #place(): { askerId: string; channelId: string } {
    return { askerId: this.session.id, channelId: this.session.channelId };
  }

  get #name(): string {
    const { harness, mode, title } = this.session;
    return agentLabel(harness) + (mode ? "" : ` (${plainText(title)})`);
  }
}

/** Stored rules include this, so that allowing a usual request does not allow the same one with more rights. */
function isUnusual(request: PermissionRequest): boolean {
  return request.isUnusual ?? Boolean(request.reason);
}

/** Whether a request only edits ordinary files in one folder, with links followed. */
export function changesOnly({ paths = [] }: PermissionRequest, cwd: string, folder: string): boolean {
  const isOrdinary = (path: string): boolean =>
    [path, realPathOf(path)].every((one) => !isProtected(relative(folder, one)));
  return paths.length > 0 && paths.every((path) => staysIn(folder, cwd, path) && isOrdinary(resolve(cwd, path)));
}

/**
 * Whether a path leads into a folder, with links followed. Where a broken link leads cannot be checked, nor can a ".."
 * after a name, which `resolve` drops although that name may be a link.
 */
function staysIn(folder: string, cwd: string, written: string): boolean {
  const path = resolve(cwd, written);
  const real = realPathOf(path);
  const stepsBack = written.replace(/^(\.\.?([\\/]|$))+/, "").split(/[\\/]/).includes("..");
  return !stepsBack && isWithin(folder, path) && isWithin(folder, real) && !statOf(real)?.isSymlink;
}

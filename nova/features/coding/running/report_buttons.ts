import type { Button } from "../../../api/messenger.ts";
import { landingButton } from "../landing/request.ts";
import type { TurnReport } from "./report.ts";
import { retryButtons } from "./retry.ts";
import type { Session } from "../sessions/sessions.ts";
import type { StoredTurn } from "./turns.ts";

/** The next steps after a turn, in the order of their buttons. To offer another, add a line. */
export function reportButtons(report: TurnReport, session: Session, turns: StoredTurn[]): Button[] {
  const hasChanges = Boolean(report.changed?.length);
  const { checkpointId, hasWorktree = false, outcome } = report;
  const sessionId = session.id;
  return [
    ...report.buttons ?? (report.isRetryable && retryButtons(session, turns) || []),
    hasChanges && session.base !== undefined && { label: "Diff", command: "code diff", value: `session:${sessionId}` },
    // It names its checkpoint, so that an older answer's button never takes back a later turn.
    checkpointId !== undefined && landingButton("Undo", "undo", { sessionId, checkpointId, isRedo: false }),
    hasChanges && hasWorktree && outcome === "completed" && landingButton("Merge", "merge", { sessionId }),
  ].filter((button) => button !== false);
}

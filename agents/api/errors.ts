import { UserError } from "../../host/user_error.ts";

export const BROKE_OFF = "The model's answer broke off.";

/** Its message is fit to post in Discord. */
export class AgentError extends UserError {
  override name = "AgentError";
}

/** This model cannot be used for now, so another may stand in. */
export class QuotaError extends AgentError {
  /** `liftsAt` is in Unix milliseconds, and only ever the service's own word. */
  constructor(readonly liftsAt?: number, cause = "The model's usage limit has been reached.") {
    super(`${cause}${liftsAt ? ` It lifts <t:${Math.ceil(liftsAt / 1000)}:R>.` : ""}`);
  }
}

/** For a model that is not asked, because an earlier answer said when its limit lifts. */
export function stillLimited(liftsAt: number | undefined): QuotaError {
  return new QuotaError(liftsAt, "The model is still at its rate or usage limit.");
}

/** The service refused a request for what is in it, and would refuse every later one that still has that. */
export class RejectedError extends AgentError {}

/** The words themselves were refused, as harmful or as too many, so a new thread must not be shown them either. */
export class ContentError extends RejectedError {}

export class SessionLostError extends AgentError {
  constructor(agentName: string) {
    super(`${agentName} no longer has this session.`);
  }
}

export class SessionInUseError extends AgentError {
  constructor() {
    super("That session is open in a terminal or another program. Close it there first.");
  }
}

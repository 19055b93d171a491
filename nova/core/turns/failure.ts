import { AgentError, modelLabel, QuotaError, RejectedError } from "../../../agents/mod.ts";
import { DiscordError, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { RateLimited } from "../../../gateway/rest/rate_limited.ts";
import { fitToPost } from "../../../host/fit_to_post.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { isDiskFull } from "../../../host/storage.ts";
import { UserError } from "../../../host/user_error.ts";
import { retryButton } from "../messaging/buttons.ts";
import { closeWithNotice, isPassing } from "../messaging/notices.ts";
import type { Nova } from "../environment.ts";
import type { Request } from "../../api/turns.ts";

/** Tells whoever asked, once, why a turn failed. A request that only Discord's absence stopped stays open. */
export async function reportFailure(
  nova: Nova,
  request: Request,
  failure: unknown,
  choice: ModelChoice,
): Promise<void> {
  const { statistics, log, outbox, inbox, limits, bot } = nova;
  const cause = causeOf(failure);
  statistics.count(request.scope.place, "errors", cause);
  log.warn("turn failed", {
    requestId: request.id,
    kind: failure instanceof DiscordError ? failure.kind : failure instanceof Error ? failure.name : "",
    cause: failure instanceof AgentError ? cause : undefined,
    at: failure instanceof Error && !(failure instanceof UserError) && !isDiskFull(failure)
      ? failure.stack?.match(/^\s+at .*/m)?.[0].trim()
      : undefined,
  });
  // Another turn before the limit has lifted would only use up one of the request's few tries.
  if (failure instanceof RateLimited) {
    await failure.waitOut(() => inbox.outcomeOf(request.id) === "open", bot.signal).catch(() => {});
  }
  if (isPassing(failure)) return;
  const isPartial = outbox.sentCount(request.id, "answer") > 0;
  // Nobody asked, so nobody is owed an apology.
  if (!request.addressed && !isPartial) return inbox.finish(request.id, "failed", cause);

  const lead = isPartial ? "That answer is not complete." : "I could not answer.";
  // A turn that the service refused is no longer there to go on from.
  const canContinue = isPartial && failure instanceof AgentError && !(failure instanceof RejectedError);
  const advice = canContinue ? ' Say "continue" for the rest.' : "";
  // The cause is the owner's business, and so is which model may stand in.
  if (request.asker) return closeWithNotice(nova, request, `${lead}${advice || " Try again later."}`);
  const offers = (failure instanceof QuotaError ? limits.alternativesTo(choice) : []).map(modelLabel)
    .map((label) => ({ label: `Use ${label}`, command: "fallback", value: `${request.id} ${label}` }));
  await closeWithNotice(nova, request, `${lead} ${cause}${advice}`, {
    buttons: [...offers, retryButton(request.id)],
    cause,
  });
}

function causeOf(failure: unknown): string {
  if (failure instanceof DiscordError) return withoutToolHints(failure.message);
  if (failure instanceof AgentError) return failure.message;
  if (failure instanceof UserError) return fitToPost(failure.message);
  return isDiskFull(failure)
    ? "The disk is full. Free some space, and ask again."
    : "Something went wrong inside Nova. Its log says where.";
}

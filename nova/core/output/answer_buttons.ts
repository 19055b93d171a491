import type { Feature } from "../../api/feature.ts";
import type { Button } from "../../api/messenger.ts";

/** A shorter answer is small talk or a confirmation: not worth keeping, deepening or asking for again. */
const MIN_SUBSTANTIAL_LENGTH = 200;

const detailsButton = (requestId: string): Button => ({ label: "Details", command: "details", value: requestId });

export function retryButton(requestId: string): Button {
  return { label: "Retry request", command: "retry", value: requestId };
}

export function progressButtons(requestId: string, isWorking: boolean): Button[] {
  return [detailsButton(requestId), ...isWorking ? [{ label: "Stop answer", command: "stop", value: requestId }] : []];
}

/** The buttons that are of use under the owner's answer: the features' first, and then the core's. */
export function answerButtons(
  requestId: string,
  features: Feature[],
  { length, hasSteps, canAskAgain }: { length: number; hasSteps: boolean; canAskAgain: boolean },
): Button[] {
  const details = hasSteps ? [detailsButton(requestId)] : [];
  if (length < MIN_SUBSTANTIAL_LENGTH) return details;
  const again = [{ label: "Read more", command: "more", value: requestId }, retryButton(requestId)];
  return [
    ...features.flatMap(({ answerButtons = [] }) => answerButtons.map((button) => ({ ...button, value: requestId }))),
    ...canAskAgain ? again : [],
    ...details,
  ];
}

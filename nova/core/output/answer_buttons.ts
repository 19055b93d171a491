import type { Feature } from "../../api/feature.ts";
import type { Button } from "../../api/messenger.ts";

const detailsButton = (requestId: string): Button => ({ label: "Details", command: "details", value: requestId });

export function retryButton(requestId: string): Button {
  return { label: "Retry request", command: "retry", value: requestId };
}

export function progressButtons(requestId: string, isWorking: boolean): Button[] {
  return [detailsButton(requestId), ...isWorking ? [{ label: "Stop answer", command: "stop", value: requestId }] : []];
}

/** The buttons under the owner's answer: the features' first, and then the core's. */
export function answerButtons(requestId: string, features: Feature[], canAskAgain: boolean): Button[] {
  const again = [{ label: "Read more", command: "more", value: requestId }, retryButton(requestId)];
  return [
    ...features.flatMap(({ answerButtons = [] }) => answerButtons.map((button) => ({ ...button, value: requestId }))),
    ...canAskAgain ? again : [],
    detailsButton(requestId),
  ];
}

import { type Finding, findingFromError } from "../../../host/finding.ts";
import { UNMETERED } from "../../../host/metering.ts";
import { messageOf } from "../../../host/user_error.ts";
import { serviceFor } from "./backends.ts";
import type { SearchSettings } from "./manifest.ts";

const TIMEOUT_MS = 20_000;

export async function checkSearch(settings: SearchSettings): Promise<Finding[]> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const finding = await serviceFor(settings).check(signal, UNMETERED).then(
    (detail): Finding => ({ check: "search", status: "ok", detail }),
    (error) => {
      const message = signal.aborted ? `The search service took more than ${TIMEOUT_MS / 1000} s.` : messageOf(error);
      return findingFromError("search", "fail", message, "Check the service, and search in nova.json.");
    },
  );
  return [finding];
}

import { VERSION } from "../version.ts";
import type { ListenerReport } from "./scope.ts";

/** A warning if the listener was started by another version than this one, as it is after an upgrade. */
export function otherVersionWarning({ state, version }: ListenerReport): string | undefined {
  if (state !== "running" || version === VERSION) return undefined;
  return `It still runs ${version ? `version ${version}` : "an earlier version"}, and ${VERSION} is installed. ` +
    'Run "discord-nova stop" and then "discord-nova listen", or for a service "discord-nova service install".';
}

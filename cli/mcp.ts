import { type Flags, loadConfiguration } from "../host/configuration.ts";
import { launch } from "../host/sandbox/launcher.ts";
import { workerUrl } from "../host/sandbox/self.ts";

export function startMcp(flags: Flags): void {
  launch("mcp", workerUrl("mcp"), loadConfiguration(flags), undefined);
}

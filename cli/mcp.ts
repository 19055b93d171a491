import { type Flags, loadConfiguration } from "../host/configuration.ts";
import { launch } from "../host/sandbox/launcher.ts";
import { toolPolicy } from "../host/sandbox/policy.ts";
import { workerUrl } from "../host/sandbox/self.ts";

export function startMcp(flags: Flags): void {
  const configuration = loadConfiguration(flags);
  launch(toolPolicy(configuration), workerUrl("mcp"), configuration, undefined);
}

import { runInSandbox } from "../../host/sandbox/mode_worker.ts";
import { serve } from "../../mcp/server.ts";
import { StdioTransport } from "../../mcp/stdio.ts";
import { Toolbox } from "../../mcp/toolbox.ts";

runInSandbox(async ({ configuration, askHelper }) => {
  await serve(new Toolbox(configuration, askHelper), new StdioTransport(), configuration.instructions);
  return 0;
});

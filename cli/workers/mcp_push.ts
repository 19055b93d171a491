import { runInSandbox } from "../../host/sandbox/mode_worker.ts";
import { servePush } from "../../mcp/push/serve.ts";
import { StdioTransport } from "../../mcp/stdio.ts";
import { Toolbox } from "../../mcp/toolbox.ts";

runInSandbox<string>(async ({ configuration, askHelper, task: place, onLine }) => {
  const transport = new StdioTransport();
  onLine(() => transport.close());
  await servePush({ place, configuration, toolbox: new Toolbox(configuration, askHelper) }, transport);
  return 0;
});

import { enterCompartment } from "../../host/sandbox/compartment.ts";
import { serve } from "../../mcp/server.ts";
import { Toolbox } from "../../mcp/toolbox.ts";

enterCompartment(async ({ configuration, askHelper }) => {
  await serve(new Toolbox(configuration, askHelper), configuration.instructions);
  return 0;
});

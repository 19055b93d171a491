// Starts the probe by the product's own launcher or helper process, where the MCP server or a parser would be.
import { loadConfiguration } from "../../../host/configuration.ts";
import { runHelper } from "../../../host/sandbox/helper_process.ts";
import { launch } from "../../../host/sandbox/launcher.ts";

const [role, json] = Deno.args;
if (role === "mcp") launch("mcp", new URL("./compartment.ts", import.meta.url), loadConfiguration(), JSON.parse(json));
else await runHelper(role, new URL("./helper.ts", import.meta.url), json && JSON.parse(json));

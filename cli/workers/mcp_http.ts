import { type Endpoint, isLoopback, PATH } from "../../host/mcp_endpoint.ts";
import { runInSandbox } from "../../host/sandbox/mode_worker.ts";
import { HttpServer } from "../../mcp/http/server.ts";
import { Toolbox } from "../../mcp/toolbox.ts";

runInSandbox<Endpoint>(async ({ configuration, askHelper, task: endpoint, onLine }) => {
  const toldToStop = new Promise(onLine);
  const toolbox = new Toolbox(configuration, askHelper);
  const { log } = toolbox;
  const server = new HttpServer(toolbox, endpoint, configuration);
  const publicUrl = endpoint.publicHosts.map((host) => `https://${host}${PATH}`).join(" ") || undefined;
  log.info("listening", { url: server.url, publicUrl, tools: toolbox.listed.length });
  if (!isLoopback(endpoint.hostname)) {
    log.warn("unencrypted", {
      why: "Other machines can connect, and HTTP shows the token. Use a TLS proxy or a VPN.",
    });
  }
  for (const one of configuration.credentials) if ("problem" in one) log.warn("settings", { why: one.problem });
  await toldToStop;
  log.info("stopping");
  await server.stop();
  return 0;
});

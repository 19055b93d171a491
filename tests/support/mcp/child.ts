import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** Runs `discord-nova mcp` as a child process, from when a client connects to `transport`. */
export function serveInChild(program, args, home) {
  const transport = new StdioClientTransport({
    command: program.command,
    args: [...program.args, "mcp", ...args],
    env: home.env,
    cwd: home.path,
    stderr: "pipe",
  });
  const server = { transport, log: "", ended: new Promise((done) => transport.stderr.on("end", done)) };
  transport.stderr.on("data", (chunk) => server.log += chunk);
  return server;
}

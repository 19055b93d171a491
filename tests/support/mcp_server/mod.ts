// A scripted MCP server for `mcpServers`, as a program or over HTTP. script.js says what a script is.
// Put `server.block` in nova.json. `server.calls` has the `{ name, arguments }` of each call that reached it.
import { join } from "node:path";
import { removeFolder } from "../../../host/held_files.ts";
import { answer, faultOf } from "./script.js";

export { DEFAULT_TOOLS } from "./script.js";

const callsIn = (messages) => messages.filter(({ method }) => method === "tools/call").map(({ params }) => params);

/**
 * A server that Nova starts. Each start costs a process, so prefer `startHttpServer` where the transport is no matter.
 * A tool's `does` and the script's `atStart` name one of the faults in program.js.
 */
export function stdioServer(script = {}) {
  const folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "nova-mcp-" }));
  const write = () => Deno.writeTextFileSync(join(folder, "script.json"), JSON.stringify(script));
  const events = (kind) =>
    Deno.readTextFileSync(join(folder, "events.jsonl")).split("\n").slice(0, -1)
      .flatMap((line) => JSON.parse(line)[kind] ?? []);
  write();
  Deno.writeTextFileSync(join(folder, "events.jsonl"), "");
  const flags = ["--quiet", "--no-config", "--allow-read", "--allow-write", "--allow-env", "--allow-run"];
  return {
    block: { command: Deno.execPath(), args: ["run", ...flags, join(import.meta.dirname, "program.js"), folder] },
    /** Each start's `pid`, `childPid`, `args`, `env` and `cwd`. */
    get starts() {
      return events("start");
    },
    get messages() {
      return events("message");
    },
    get calls() {
      return callsIn(events("message"));
    },
    /** Empties `starts`, `messages` and `calls`. */
    forget: () => Deno.truncateSync(join(folder, "events.jsonl")),
    /** Changes the script, without telling the client. */
    change(changes) {
      script = { ...script, ...changes };
      write();
    },
    [Symbol.dispose]: () => removeFolder(folder),
  };
}

/**
 * A server on loopback, with sessions. `intercept(request, message, body)` may answer in its place, as a check of
 * a token would. A tool's `does` may be "hang", "floodLine", "floodLines" or "announceChange".
 */
export function startHttpServer({ intercept, ...script } = {}) {
  const [requests, messages, sessions, streams] = [[], [], new Set(), new Set()];
  const event = (message) => new TextEncoder().encode(`data: ${JSON.stringify(message)}\n\n`);
  const asEvents = (source) =>
    new Response(new ReadableStream(source), { headers: { "content-type": "text/event-stream" } });
  const held = () => {
    let own;
    return asEvents({
      start: (controller) => void streams.add(own = controller),
      cancel: () => void streams.delete(own),
    });
  };
  const CHANGED = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };

  async function handle(request) {
    const body = await request.text();
    const message = body.startsWith("{") ? JSON.parse(body) : undefined;
    requests.push({ method: request.method, url: request.url, headers: Object.fromEntries(request.headers), message });
    const intercepted = await intercept?.(request, message, body);
    if (intercepted) return intercepted;
    const session = request.headers.get("mcp-session-id");
    if (message?.method === "initialize") {
      const id = crypto.randomUUID();
      sessions.add(id);
      messages.push(message);
      return Response.json(answer(script, message), { headers: { "mcp-session-id": id } });
    }
    if (!sessions.has(session)) return new Response("No such session", { status: session ? 404 : 400 });
    if (request.method === "DELETE") return sessions.delete(session), new Response(null);
    if (!message) return new Response(null, { status: 405 });
    messages.push(message);
    if (message.id === undefined) return new Response(null, { status: 202 });
    const fault = faultOf(script, message);
    if (fault === "hang") return held();
    if (fault?.startsWith("flood")) {
      const bytes = new TextEncoder().encode((fault === "floodLine" ? "xxxx" : ":x\n\n").repeat(16_384));
      return asEvents({ pull: (controller) => controller.enqueue(bytes) });
    }
    if (fault !== "announceChange") return Response.json(answer(script, message));
    return asEvents({
      start(controller) {
        for (const one of [CHANGED, answer(script, message)]) controller.enqueue(event(one));
        controller.close();
      },
    });
  }

  const stop = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} }, handle);
  const url = `http://127.0.0.1:${server.addr.port}/mcp`;
  return {
    url,
    block: { url },
    /** Every HTTP request, and the JSON-RPC messages that were accepted. */
    requests,
    messages,
    sessions,
    get calls() {
      return callsIn(messages);
    },
    /** Changes the script, without telling the client. Nova lists the tools again after a minute on its clock. */
    change: (changes) => void (script = { ...script, ...changes }),
    async [Symbol.asyncDispose]() {
      for (const controller of streams) controller.close();
      streams.clear();
      stop.abort();
      await server.finished;
    },
  };
}

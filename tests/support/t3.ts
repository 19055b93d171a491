// A stand-in for T3 Code, written from the description of its protocol. It has never met the real one.
import { mkdirSync, writeFileSync } from "node:fs";
import { Waiters } from "./emulator/waiters.ts";

const TOKEN = "t3-session-token";
const PROVIDER = {
  instanceId: "one",
  driver: "codex",
  enabled: true,
  installed: true,
  auth: { status: "authenticated" },
};

/** The `t3` program, as far as pairing uses it. It logs its arguments in `~/t3.log`. */
export const T3_PROGRAM = `#!/bin/sh
echo "$@" >> "$HOME/t3.log"
echo '{"token": "${TOKEN}", "sessionId": "s1", "expiresAt": "2099-01-01"}'
`;

export function startT3(home) {
  const waiters = new Waiters();
  const subscribers = new Set();
  const t3 = { threads: new Map(), launches: [], commands: [], dropsLaunch: false, pongs: 0, protocol: "2" };
  t3.change = (id, changes) => {
    Object.assign(t3.threads.get(id), changes);
    for (const notify of subscribers) notify();
  };

  function answer({ id: requestId, tag, payload }, socket, acks) {
    const send = (frame) =>
      socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify([{ _tag: "Ping" }, { requestId, ...frame }]));
    const exit = (value) => send({ _tag: "Exit", exit: value ? { _tag: "Success", value } : { _tag: "Failure" } });
    // A stream sends no more until its last chunk is acknowledged.
    let acknowledged = Promise.resolve();
    const chunk = (value) =>
      acknowledged = acknowledged.then(() =>
        new Promise((next) => (acks.set(requestId, next), send({ _tag: "Chunk", values: [value] })))
      );
    const thread = t3.threads.get(payload.threadId);
    switch (tag) {
      case "server.getConfig":
        return exit({ providers: [{ ...PROVIDER, models: [{ slug: "big" }] }] });
      case "orchestration.subscribeShell":
        return chunk({ kind: "snapshot", snapshot: { projects: [{ id: "p1", title: "Site" }] } });
      case "orchestration.launchThread":
        t3.launches.push(payload);
        t3.threads.set(payload.threadId, {
          runs: [{ id: "r1", ordinal: 1, status: "running" }],
          turnItems: [],
          runtimeRequests: [],
        });
        return t3.dropsLaunch
          ? socket.close()
          : exit({ threadId: payload.threadId, projection: t3.threads.get(payload.threadId) });
      case "orchestration.getThreadProjection":
        return exit(thread);
      case "orchestration.subscribeThread":
        subscribers.add(() => chunk({ kind: "event" }));
        return chunk({ kind: "snapshot", projection: thread });
      case "orchestration.dispatchCommand":
        t3.commands.push(payload);
        return exit({});
    }
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { pathname, searchParams: query } = new URL(request.url);
    if (pathname === "/api/auth/websocket-ticket" && request.headers.get("authorization") === `Bearer ${TOKEN}`) {
      return Response.json({ ticket: "ticket" });
    }
    if (pathname !== "/ws" || query.get("wsTicket") !== "ticket") return new Response(null, { status: 401 });
    if (query.get("orchestrationProtocol") !== t3.protocol) return new Response(null, { status: 426 });
    const { socket, response } = Deno.upgradeWebSocket(request);
    const acks = new Map();
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if (frame._tag === "Request" && typeof frame.id === "string" && frame.headers) answer(frame, socket, acks);
      if (frame._tag === "Ack") acks.get(frame.requestId)?.();
      if (frame._tag === "Pong") t3.pongs++;
      waiters.changed();
    };
    return response;
  });
  mkdirSync(`${home.path}/.t3/userdata`, { recursive: true });
  const runtime = { origin: `http://127.0.0.1:${server.addr.port}`, pid: Deno.pid };
  writeFileSync(`${home.path}/.t3/userdata/server-runtime.json`, JSON.stringify(runtime));
  server.unref();
  return Object.assign(t3, {
    until: (test, what) => waiters.until(test, what),
    [Symbol.dispose]: () => void server.shutdown(),
  });
}

// From spawn to the answer to tools/list, and resident memory at that moment, beside a peer in the same run.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { makeHome, PRODUCT } from "../../tests/support/product.ts";
import { median, report } from "./report.ts";

const PEER = "mcp-discord@1.3.4";
const WARM_UPS = 3;
const RUNS = 21;

export default async function () {
  const folder = join(tmpdir(), "discord-nova-bench-peer");
  execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", "--silent", PEER]);
  const node = execFileSync("node", ["-p", "process.execPath + ' ' + process.version"], { encoding: "utf8" }).trim()
    .split(" ");
  using ours = makeHome({
    files: { ".env": "DISCORD_TOKEN=never.sent.anywhere" },
    settings: { timeZone: "Europe/Berlin" },
  });
  using theirs = makeHome();
  const contenders = [
    { command: PRODUCT.command, args: ["mcp"], home: ours, runs: [] },
    { command: node[0], args: [join(folder, "node_modules/mcp-discord/build/index.js")], home: theirs, runs: [] },
  ];
  // The two servers alternate, so that changes in the machine's load affect both alike.
  for (let run = -WARM_UPS; run < RUNS; run++) {
    for (const contender of contenders) {
      const figures = await start(contender);
      if (run >= 0) contender.runs.push(figures);
    }
  }
  const [nova, peer] = contenders.map(({ runs }) => ({
    ms: median(runs.map(({ ms }) => ms)),
    mib: median(runs.map(({ mib }) => mib)),
  }));
  report("discord-nova, spawn to tools/list", nova.ms, { unit: "ms" });
  report(`${PEER} on Node ${node[1]}`, peer.ms, { unit: "ms" });
  report("ratio", nova.ms / peer.ms, { digits: 3, atMost: 0.2 });
  report("discord-nova, resident", nova.mib, { unit: "MiB", digits: 1, atMost: 80 });
  report(`${PEER}, resident`, peer.mib, { unit: "MiB", digits: 1 });
}

async function start({ command, args, home }) {
  const started = performance.now();
  const child = spawn(command, args, { env: home.env, cwd: home.path, stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const clientInfo = { name: "bench", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 1) {
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/list" });
    } else if (id === 2 && result.tools.length > 0) {
      const ms = performance.now() - started;
      const kib = Number(execFileSync("ps", ["-o", "rss=", "-p", `${child.pid}`], { encoding: "utf8" }));
      child.kill("SIGKILL");
      await once(child, "exit");
      return { ms, mib: kib / 1024 };
    }
  }
  throw new Error(`${command} ended without listing its tools`);
}

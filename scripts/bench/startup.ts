// From spawn to the tool list and to the first read, with resident memory, beside a peer and Deno's own floor.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { runFlags } from "../../host/sandbox/self.ts";
import { addCrowd, chatter } from "../../tests/support/chatter.ts";
import { startDiscord } from "../../tests/support/emulator/mod.ts";
import { makeHome, PRODUCT } from "../../tests/support/product.ts";
import { median, report } from "./report.ts";

const PEER = "mcp-discord@1.3.4";
const WARM_UPS = 3;
const RUNS = Number(Deno.env.get("STARTUP_RUNS") ?? 21);
const MESSAGES = 50;

/** The least that Deno can do: print a line and stay, from its main thread or from a worker with no permission. */
const EMPTY = {
  "~/script.js": "Deno.stdout.writeSync(new Uint8Array([10])); while (await Deno.stdin.read(new Uint8Array(1)));",
  "~/worker.js": 'new Worker(import.meta.resolve("./script.js"), { type: "module", deno: { permissions: "none" } });',
};

export default async function () {
  const folder = join(tmpdir(), "discord-nova-bench-peer");
  execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", "--silent", PEER]);
  const node = execFileSync("node", ["-p", "process.execPath"], { encoding: "utf8" }).trim();

  await using discord = await startDiscord({ validate: false });
  const bot = discord.addBot("nova");
  const server = discord.addServer("Acme", { members: [bot] });
  chatter(server.addChannel("general"), addCrowd(discord, server), MESSAGES, Date.now() - 3_600_000, Date.now());
  const homeWith = (settings) =>
    makeHome({
      files: { ".env": `DISCORD_TOKEN=${bot.token}` },
      settings: { timeZone: "Europe/Berlin", ...settings },
      env: { DISCORD_API_BASE_URL: discord.apiUrl },
    });
  using plain = homeWith({});
  // A key of one of Nova's features makes the launcher load every feature's manifest.
  using featured = homeWith({ dashboard: {} });
  using bare = makeHome({ files: EMPTY });

  const deno = (file) => [Deno.execPath(), "run", ...runFlags(file), file];
  const [script, worker, list, read, featuredList, peer] = await takeTurns([
    [deno("script.js"), bare, ({ lines }) => lines.next()],
    [deno("worker.js"), bare, ({ lines }) => lines.next()],
    [[PRODUCT.command, "mcp"], plain, listTools],
    [[PRODUCT.command, "mcp"], plain, readChannel],
    [[PRODUCT.command, "mcp"], featured, listTools],
    [[node, join(folder, "node_modules/mcp-discord/build/index.js")], bare, listTools],
  ]);

  const show = (label, { ms, cpuMs, mib }, targets = {}) => {
    report(label, ms, { unit: "ms" });
    if (ms !== peer.ms) report("  as a share of the peer's", ms / peer.ms, { digits: 3, atMost: targets.share });
    if (cpuMs) report("  processor time", cpuMs, { unit: "ms" });
    report("  resident", mib, { unit: "MiB", digits: 1, atMost: targets.mib });
  };
  show(`${PEER} on Node ${execFileSync(node, ["-v"], { encoding: "utf8" }).trim()}, spawn to tools/list`, peer);
  show("an empty Deno script", script);
  show("an empty worker", worker);
  show("discord-nova, spawn to tools/list", list, { share: 0.15, mib: 55 });
  show("the same, with a feature's key in nova.json", featuredList, { share: 0.15, mib: 55 });
  show(`discord-nova, spawn to a read of ${MESSAGES} messages`, read, { share: 0.35 });
  report("  the call alone", read.callMs, { unit: "ms" });
}

/** The medians of each contender. They alternate, so that changes in the machine's load affect all alike. */
async function takeTurns(contenders) {
  const runs = contenders.map(() => []);
  for (let run = -WARM_UPS; run < RUNS; run++) {
    for (const [index, contender] of contenders.entries()) {
      const figures = await measure(...contender);
      if (run >= 0) runs[index].push(figures);
    }
  }
  return runs.map((all) =>
    Object.fromEntries(Object.keys(all[0]).map((key) => [key, median(all.map((figures) => figures[key]))]))
  );
}

async function measure([command, ...args], home, converse) {
  const started = performance.now();
  const child = spawn(command, args, { env: home.env, cwd: home.path, stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(child, "exit");
  try {
    const { callMs = 0 } = await converse(connect(child));
    const ms = performance.now() - started;
    const cpuMs = threadsCpuMs(child.pid);
    const kib = Number(execFileSync("ps", ["-o", "rss=", "-p", `${child.pid}`], { encoding: "utf8" }));
    return { ms, callMs, cpuMs, mib: kib / 1024 };
  } finally {
    child.kill("SIGKILL");
    await exited;
  }
}

/** Finer than `/proc/<pid>/stat`, which counts in steps of 10 ms. It is 0 on systems other than Linux. */
function threadsCpuMs(pid) {
  return globSync(`/proc/${pid}/task/*/schedstat`)
    .reduce((sum, file) => sum + parseInt(readFileSync(file, "utf8")) / 1e6, 0);
}

function connect(child) {
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  let lastId = 0;
  const ask = async (method, params) => {
    send({ id: ++lastId, method, params });
    for (let line; !(line = await lines.next()).done;) {
      const { id, result } = JSON.parse(line.value);
      if (id === lastId) return result;
    }
    throw new Error(`${child.spawnfile} ended without answering ${method}`);
  };
  return { lines, send, ask };
}

async function listTools({ send, ask }) {
  const clientInfo = { name: "bench", version: "1" };
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  if (!(await ask("tools/list")).tools.length) throw new Error("The list has no tools");
  return {};
}

/** Calls as soon as it has the list, and names the channel as a person would, which takes look-ups. */
async function readChannel(client) {
  await listTools(client);
  const started = performance.now();
  const input = { channelId: "#general", limit: MESSAGES };
  const { structuredContent: result } = await client.ask("tools/call", { name: "discord_read", arguments: input });
  if (result.transcript?.match(/^[^#\n]/gm).length !== MESSAGES) throw new Error(JSON.stringify(result).slice(0, 300));
  return { callMs: performance.now() - started };
}

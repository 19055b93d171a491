import { spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

const SENDS = { method: "POST", path: /\/messages$/ };
const LONG_FULL_DISK = "disk full for ten seconds";
const WRONG_CLOCK = "clock wrong";
/** The long full disk comes once in this many faults. */
const LONG_FULL_DISK_EVERY = 40;
const CHILDREN = /mcp_server\/program\.js|acp_agent\.js|voice-call/;
const CLOCK_ERRORS_MS = [5 * 60_000, -3_600_000, 400 * 86_400_000];

/** Injects random faults, one at a time. */
export class Faults {
  counts = {};
  /** What `status` said at the end of each long full disk, where that did not name the disk. */
  unexplained = [];
  /** When each fault of the latest part came. */
  history = [];
  #number = 0;

  /** `kills` is "throughout", "early" or "none". `gapMs` is the mean time between two faults. */
  constructor(nova, monitor, clock, random, { kills, gapMs }) {
    const { discord, discord: { gateway } } = nova;
    const some = (most) => 1 + Math.floor(random() * most);
    const during = async (rule, ms) => {
      await delay(ms);
      rule.clear();
    };
    const withListener = async (work) => {
      const { listenerPid } = await nova.status();
      if (monitor.processes.some(({ pid }) => pid === listenerPid)) await work(listenerPid);
    };
    // A process that was started meanwhile has inherited the limit, and may start another before it is freed.
    const freeDisk = () => [1, 2].forEach(() => limitFiles(monitor.processes.map(({ pid }) => pid), "unlimited"));
    // Skip a minute first: a connection that breaks every few seconds backs off for minutes, and the run would be spent
    // waiting.
    const aMinuteLater = (cause) => {
      clock.set(Date.now() + 61_000);
      return delay(200).then(cause);
    };
    Object.assign(this, { random, kills, gapMs });
    this.deadly = {
      "listener killed": () => withListener(kill),
      "disk full": () =>
        withListener(async (pid) => {
          limitFiles([pid], 1);
          await delay(some(800));
          freeDisk();
        }),
    };
    this.longFullDisk = async () => {
      const { supervisorPid, listenerPid } = await nova.statusWhen(({ state }) => state === "running");
      limitFiles([supervisorPid, listenerPid], 1);
      await delay(10_000);
      const { state, lastError } = await nova.status();
      if (state !== "recovering" || !/disk is full/.test(lastError)) this.unexplained.push(`${state} (${lastError})`);
      freeDisk();
    };
    const killAll = (test) => monitor.processes.filter(test).forEach(({ pid }) => kill(pid));
    const ofChildren = {
      "agent killed": () => withListener((leader) => killAll(({ pid, group }) => group === leader && pid !== leader)),
      "MCP server, ACP agent and call killed": () => killAll(({ command }) => CHILDREN.test(command)),
    };
    this.others = {
      ...kills !== "none" && ofChildren,
      "Gateway dropped": () => aMinuteLater(() => gateway.drop()),
      "Gateway silent": () => aMinuteLater(() => gateway.silence()),
      "resume refused": () => aMinuteLater(() => (gateway.forgetSessions(), gateway.drop())),
      "events repeated and reordered": async () => {
        const late = [];
        await during(gateway.withhold((name, data) => name === "MESSAGE_CREATE" && late.push(data)), 400);
        for (const { id, channel_id } of [...late.reverse(), ...late]) {
          // Nova may have deleted a message of its own meanwhile.
          const message = discord.channels.get(channel_id).findMessage(id);
          if (message) gateway.repeat(message);
        }
      },
      "429": () => during(discord.fault({ times: some(8) }, { rateLimit: { retryAfter: 0.3, scope: "user" } }), 1000),
      "5xx": () => during(discord.fault({ times: some(8) }, { status: 502 }), 1000),
      "send refused with 5xx": () => during(discord.fault({ ...SENDS, times: some(3) }, { status: 500 }), 1000),
      "send accepted and dropped": () => during(discord.fault({ ...SENDS, times: some(3) }, { drop: "after" }), 1000),
      "clock jumped": () => clock.jump(nova, Date.now() + some(300) * 1000),
      // A heartbeat notes the wrong time, and then requests come that only a catch-up can find.
      [WRONG_CLOCK]: async () => {
        clock.setError(CLOCK_ERRORS_MS[(this.counts[WRONG_CLOCK] - 1) % CLOCK_ERRORS_MS.length]);
        gateway.askForHeartbeat();
        await delay(300);
        await during(gateway.withhold((name) => name === "MESSAGE_CREATE"), 1000);
        await this.others["resume refused"]();
        await delay(1000);
        clock.setError(0);
      },
    };
  }

  async run(goesOn, progress) {
    this.history = [];
    while (goesOn()) {
      const until = performance.now() + this.gapMs * (0.5 + this.random());
      while (goesOn() && performance.now() < until) await delay(100);
      if (!goesOn()) return;
      const isDeadly = this.kills === "throughout" || (this.kills === "early" && progress() < 0.1);
      const [name, cause] = this.#choose(this.#number++, isDeadly);
      this.counts[name] = (this.counts[name] ?? 0) + 1;
      this.history.push(`${new Date(Date.now()).toISOString()} ${name}`);
      await cause();
    }
  }

  #choose(number, isDeadly) {
    // Even the shortest run gets a wrong clock and, unless it has no kills, a long full disk.
    if (number === 0) return [WRONG_CLOCK, this.others[WRONG_CLOCK]];
    if (number % LONG_FULL_DISK_EVERY === 1 && (isDeadly || (number === 1 && this.kills !== "none"))) {
      return [LONG_FULL_DISK, this.longFullDisk];
    }
    const kinds = Object.entries(isDeadly && this.random() < 0.4 ? this.deadly : this.others);
    // Each kind has its turn before any has another, so that a short run meets them all.
    const fewest = Math.min(...kinds.map(([name]) => this.counts[name] ?? 0));
    const choices = kinds.filter(([name]) => (this.counts[name] ?? 0) === fewest);
    return choices[Math.floor(this.random() * choices.length)];
  }
}

/** Limits the size of the files that processes may write. A limit of one byte acts as a full disk. */
function limitFiles(pids, bytes) {
  for (const pid of pids) spawnSync("prlimit", ["--pid", `${pid}`, `--fsize=${bytes}:unlimited`]);
}

function kill(pid) {
  try {
    Deno.kill(pid, "SIGKILL");
  } catch {
    // The process has just ended by itself.
  }
}

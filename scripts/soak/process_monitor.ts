import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

const TICKS_A_SECOND = 100;

const read = (pid, name) => {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
};

/** Watches the processes of one run, which it recognises by their temporary home. */
export class ProcessMonitor {
  /** Samples of the listener's memory, as `{ progress, mib }`. */
  memory = [];
  /** The commands that the program started with the token in their environment. */
  leaks = new Set();
  revivals = 0;
  listenerPids = new Set();
  /** The CPU time of each process when it was last seen, and the sum for those that have ended. */
  #ticks = new Map();
  #endedTicks = 0;

  constructor(nova, flags) {
    Object.assign(this, { nova, flags });
  }

  get processes() {
    return readdirSync("/proc").filter((name) => /^\d+$/.test(name))
      .map((pid) => ({ pid: Number(pid), environment: read(pid, "environ") }))
      .filter(({ environment }) => environment.includes(`HOME=${this.nova.home.path}\0`))
      .map((one) => {
        const stat = read(one.pid, "stat").split(") ").at(-1).split(" ").map(Number);
        const [parent, group, ticks] = [stat[1], stat[2], stat[11] + stat[12] || 0];
        return { ...one, parent, group, ticks, command: read(one.pid, "cmdline").replaceAll("\0", " ") };
      });
  }

  /** It is sampled, so it lacks each process's last half second. */
  get cpuSeconds() {
    return this.#ticks.values().reduce((sum, ticks) => sum + ticks, this.#endedTicks) / TICKS_A_SECOND;
  }

  start() {
    return this.nova.start(...this.flags);
  }

  /** Starts Nova again once the supervisor has given up, as a service manager would. */
  async #revive() {
    this.revivals++;
    // Discord may be out of reach just now, and then the next round tries again.
    await this.start().catch(() => {});
  }

  async watch(goesOn, progress) {
    for (; goesOn(); await delay(500)) {
      const { state, listenerPid } = await this.nova.status();
      if (state === "failed") await this.#revive();
      const [, kib] = /VmRSS:\s+(\d+)/.exec(read(listenerPid, "status")) ?? [];
      if (kib) this.memory.push({ progress: progress(), mib: kib / 1024 });
      if (listenerPid) this.listenerPids.add(listenerPid);
      const { processes } = this;
      this.#countCpu(processes);
      for (const { pid, parent, command } of processes) {
        // Between its fork and its exec, a child still shows its parent's environment and command. So the
        // environment is read again, after the command.
        const isOwn = parent === Deno.pid || / listen /.test(command);
        if (!isOwn && command && read(pid, "environ").includes(this.nova.bot.token)) this.leaks.add(command);
      }
    }
  }

  #countCpu(processes) {
    const now = new Map(processes.map(({ pid, ticks }) => [pid, Math.max(ticks, this.#ticks.get(pid) ?? 0)]));
    for (const [pid, ticks] of this.#ticks) if (!now.has(pid)) this.#endedTicks += ticks;
    this.#ticks = now;
  }
}

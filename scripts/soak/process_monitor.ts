import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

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

  constructor(nova, flags) {
    Object.assign(this, { nova, flags });
  }

  get processes() {
    return readdirSync("/proc").filter((name) => /^\d+$/.test(name))
      .map((pid) => ({ pid: Number(pid), environment: read(pid, "environ") }))
      .filter(({ environment }) => environment.includes(`HOME=${this.nova.home.path}\0`))
      .map((one) => {
        const [, parent, group] = read(one.pid, "stat").split(") ").at(-1).split(" ").map(Number);
        return { ...one, parent, group, command: read(one.pid, "cmdline").replaceAll("\0", " ") };
      });
  }

  start() {
    return this.nova.start(...this.flags);
  }

  /** Starts Nova again if the supervisor has given up, as a service manager would. */
  async revive() {
    if ((await this.nova.status()).state !== "failed") return;
    this.revivals++;
    // Discord may be out of reach just now, and then the next round tries again.
    await this.start().catch(() => {});
  }

  async watch(progress) {
    for (; progress() < 1; await delay(500)) {
      await this.revive();
      const { listenerPid } = await this.nova.status();
      const [, kib] = /VmRSS:\s+(\d+)/.exec(read(listenerPid, "status")) ?? [];
      if (kib) this.memory.push({ progress: progress(), mib: kib / 1024 });
      for (const { parent, environment, command } of this.processes) {
        // Between its fork and its exec, a child still shows its parent's environment and command.
        const isOwn = parent === Deno.pid || / listen /.test(command);
        if (!isOwn && command && environment.includes(this.nova.bot.token)) this.leaks.add(command);
      }
    }
  }
}

import { spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

const SENDS = { method: "POST", path: /\/messages$/ };

/** One fault after another, each over before the next begins. */
export class Faults {
  counts = {};

  constructor(nova, machine, clock, random) {
    const { discord, discord: { gateway } } = nova;
    const some = (most) => 1 + Math.floor(random() * most);
    const during = async (rule, ms) => {
      await delay(ms);
      rule.clear();
    };
    const withListener = async (work) => {
      const { listenerPid } = await nova.status();
      if (machine.processes.some(({ pid }) => pid === listenerPid)) await work(listenerPid);
    };
    // A connection that breaks every few seconds is left alone for minutes, and the run would be spent waiting.
    const aMinuteLater = (cause) => {
      clock.set(Date.now() + 61_000);
      return delay(200).then(cause);
    };
    this.random = random;
    this.deadly = {
      "listener killed": () => withListener(kill),
      "disk full": () =>
        withListener(async (pid) => {
          const limit = (bytes) => spawnSync("prlimit", ["--pid", `${pid}`, `--fsize=${bytes}:unlimited`]);
          limit(1);
          await delay(some(800));
          limit("unlimited");
        }),
    };
    this.others = {
      "agent killed": () =>
        withListener((leader) =>
          machine.processes.filter(({ pid, group }) => group === leader && pid !== leader).forEach(({ pid }) =>
            kill(pid)
          )
        ),
      "Gateway dropped": () => aMinuteLater(() => gateway.drop()),
      "Gateway silent": () => aMinuteLater(() => gateway.silence()),
      "resume refused": () => aMinuteLater(() => (gateway.forgetSessions(), gateway.drop())),
      "events repeated and reordered": async () => {
        const late = [];
        await during(gateway.withhold((name, data) => name === "MESSAGE_CREATE" && late.push(data)), 400);
        for (const { id, channel_id } of [...late.reverse(), ...late]) {
          gateway.repeat(discord.channels.get(channel_id).findMessage(id));
        }
      },
      "429": () => during(discord.fault({ times: some(8) }, { rateLimit: { retryAfter: 0.3, scope: "user" } }), 1000),
      "5xx": () => during(discord.fault({ times: some(8) }, { status: 502 }), 1000),
      "send refused with 5xx": () => during(discord.fault({ ...SENDS, times: some(3) }, { status: 500 }), 1000),
      "send accepted and dropped": () => during(discord.fault({ ...SENDS, times: some(3) }, { drop: "after" }), 1000),
      "clock jumped": () => clock.jump(nova, Date.now() + some(300) * 1000),
    };
  }

  async run(goesOn, isDeadly) {
    while (goesOn()) {
      await delay(1000 + this.random() * 2000);
      const kinds = Object.entries(isDeadly() && this.random() < 0.4 ? this.deadly : this.others);
      // Each kind has its turn before any has another, so that a short run meets them all.
      const fewest = Math.min(...kinds.map(([name]) => this.counts[name] ?? 0));
      const choices = kinds.filter(([name]) => (this.counts[name] ?? 0) === fewest);
      const [name, cause] = choices[Math.floor(this.random() * choices.length)];
      this.counts[name] = (this.counts[name] ?? 0) + 1;
      await cause();
    }
  }
}

function kill(pid) {
  try {
    Deno.kill(pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}

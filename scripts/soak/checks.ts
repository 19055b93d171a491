import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as delay } from "node:timers/promises";
import { median } from "../bench/report.ts";

const MAX_GROWTH = 0.1;

/** Adds up what the checks of each part find. */
export class Checks {
  /** How often each feature has worked. A run fails if one never has. */
  counts = {};
  remarks = {};
  failures = {};
  #searchedUntil = 0;

  constructor(nova, monitor, faults) {
    Object.assign(this, { nova, monitor, faults });
  }

  get isSound() {
    return Object.values(this.failures).every((found) => found.length === 0);
  }

  add({ counts = {}, remarks = {}, failures = {} }) {
    for (const [sums, more] of [[this.counts, counts], [this.remarks, remarks]]) {
      for (const [what, count] of Object.entries(more)) sums[what] = (sums[what] ?? 0) + count;
    }
    for (const [what, found] of Object.entries(failures)) {
      this.failures[what] = [...this.failures[what] ?? [], ...found];
    }
  }

  /** Each feature's `check` gets the database, and the meter's rows of this part. */
  checkPart({ next }, features) {
    {
      using database = new DatabaseSync(join(this.nova.folder, "nova.sqlite"), { readOnly: true, timeout: 5000 });
      database.exec("BEGIN");
      const calls = database.prepare("SELECT * FROM meter_calls WHERE id > ?").all(next.meterRow ?? 0);
      next.meterRow = calls.at(-1)?.id ?? next.meterRow;
      for (const feature of features) this.add(feature.check(database, calls));
    }
    this.#checkLogAndFiles();
  }

  /** After Nova has been stopped. */
  async checkEnd({ checksMemory }) {
    const { monitor, faults } = this;
    this.#checkLogAndFiles();
    for (let tries = 0; tries < 20 && monitor.processes.length > 0; tries++) await delay(250);
    const failures = {
      "Full disks that status did not explain": faults.unexplained,
      "Places with the token": monitor.leaks,
      "Processes left behind": monitor.processes.map(({ command }) => command),
      "Never exercised": Object.keys(this.counts).filter((what) => this.counts[what] === 0),
    };
    if (faults.kills === "none") failures["Restarts with no kill"] = [...monitor.listenerPids].slice(1);
    if (checksMemory) {
      const [early, middle, late] = [[0.25, 0.5], [0.5, 0.75], [0.75, 1]].map(([from, to]) =>
        median(monitor.memory.filter(({ progress }) => progress >= from && progress <= to).map(({ mib }) => mib))
      );
      console.log(
        `In the last three quarters the listener took ${[early, middle, late].map(Math.round).join(", ")} MiB.`,
      );
      failures["Growth of the listener's memory"] = late > early * (1 + MAX_GROWTH)
        ? [`${Math.round(late - early)} MiB`]
        : [];
    }
    this.add({ failures });
  }

  print() {
    for (const [what, count] of Object.entries({ ...this.counts, ...this.remarks })) console.log(`  ${count} ${what}`);
    for (const [what, found] of Object.entries(this.failures)) {
      console.log(`${what}: ${[...new Set(found)].slice(0, 20).join(", ") || "none"}`);
    }
    if (!this.isSound) this.#keepEvidence();
  }

  /** A failure may take hours to come again, so all that could explain it is kept. */
  #keepEvidence() {
    const { discord, log, folder } = this.nova;
    const kept = Deno.makeTempDirSync({ prefix: "soak-failure-" });
    const messages = [...discord.channels.values()].flatMap(({ messages }) => messages).sort((a, b) => a.at - b.at)
      .map(({ id, at, channel, author, nonce, content }) =>
        JSON.stringify([new Date(at), id, channel.name ?? "DM", author.username, nonce, content])
      );
    writeFileSync(join(kept, "messages.jsonl"), messages.join("\n"));
    writeFileSync(join(kept, "listener.log"), log);
    writeFileSync(join(kept, "faults.log"), this.faults.history.join("\n"));
    cpSync(folder, join(kept, "data"), { recursive: true });
    const warnings = log.split("\n").filter((line) => !/ info /.test(line));
    console.log(`\nThe listener's last warnings:\n${warnings.slice(-30).join("\n")}`);
    console.log(`The last part's messages, faults and log, and Nova's data, are in ${kept}.`);
  }

  /** Reads only the files that have changed since the last time. */
  #checkLogAndFiles() {
    const { home, bot, log } = this.nova;
    const since = this.#searchedUntil;
    // The test's clock is ahead of the files'.
    this.#searchedUntil = performance.timeOrigin + performance.now() - 60_000;
    const hasToken = (path) => {
      try {
        const stats = statSync(path);
        return stats.isFile() && stats.mtimeMs >= since && readFileSync(path).includes(bot.token);
      } catch (error) {
        if (error.code !== "ENOENT") throw error;
      }
    };
    const files = readdirSync(home.path, { recursive: true }).map((name) => join(home.path, name));
    this.add({
      failures: {
        "Crashes that were no kill": log.match(/discord-nova crashed.*/g) ?? [],
        "Places with the token": [...files.filter(hasToken), ...log.includes(bot.token) ? ["the log"] : []],
      },
    });
  }
}

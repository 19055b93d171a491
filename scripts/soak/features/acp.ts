import { fileURLToPath } from "node:url";
import { doubled } from "../part.ts";

const REQUESTS_PER_TASK = 60;
/** A binary fraction, so that the session's running total is exact. */
const DOLLARS = 0.03125;
/** Any line that is not small print. */
const OUTCOME = /^(?!-# )./m;

export const acpAgent = (tasksPath) => ({
  command: Deno.execPath(),
  args: [
    "run",
    "-q",
    "--no-config",
    "--allow-write",
    fileURLToPath(import.meta.resolve("../acp_agent.js")),
    tasksPath,
    `${DOLLARS}`,
  ],
});

/** Coding turns of an ACP agent, one at a time. None may be run twice, since a turn changes files. */
export class Acp {
  untold = [];

  constructor(nova, part) {
    Object.assign(this, { nova, part });
  }

  /** Before the faults begin. */
  async prepare() {
    const { nova, part } = this;
    Deno.writeTextFileSync(nova.services.tasksPath, "");
    await part.ask(nova.rooms.code, "code attach");
  }

  run() {
    const { nova: { rooms }, part } = this;
    return part.every(REQUESTS_PER_TASK, async () => {
      const name = part.name("a");
      if (!await part.ask(rooms.code, `build ${name}`, ({ content }) => OUTCOME.test(content))) this.untold.push(name);
    }, () => this.#built.length > 0);
  }

  check(_, calls) {
    const given = Deno.readTextFileSync(this.nova.services.tasksPath).match(/a\d+/g) ?? [];
    const built = this.#built;
    const costs = calls.filter(({ service, source }) => service === "builder" && source === "service");
    const paid = costs.reduce((sum, { cost }) => sum + cost, 0) / (DOLLARS * 100_000);
    return {
      counts: { "ACP turns": built.length },
      failures: {
        "ACP turns neither answered nor reported": this.untold,
        "ACP turns run or answered twice": [...doubled(given), ...doubled(built)],
        "Calls that the meter has wrong": Number.isInteger(paid) && paid >= built.length && paid <= given.length
          ? []
          : [`${paid} ACP turns, of ${given.length} begun and ${built.length} answered`],
      },
    };
  }

  get #built() {
    return this.part.said(this.nova.rooms.code, /(?<=Built )a\d+/g);
  }
}

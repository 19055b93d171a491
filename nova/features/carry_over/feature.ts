import { basename, join } from "node:path";
import * as z from "zod";
import { atomically } from "../../../host/database.ts";
import { oldFilesOf } from "../../../host/listener/old_files.ts";
import { conversationSchema } from "../../../host/settings.ts";
import { messageOf, UserError } from "../../../host/user_error.ts";
import { parseUserJson, readUserFile } from "../../../host/user_files.ts";
import { validate } from "../../../host/validate.ts";
import { shorten } from "../../../mcp/results/size.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { type Nova, ownersZone } from "../../core/environment.ts";
import { Records } from "../../core/store/store.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { readOldSchedule } from "./old_schedule.ts";

const fileSchema = z.object({
  version: z.literal(1),
  ownerUserId: z.string().optional(),
  schedules: z.array(z.unknown()),
});

/** Takes over what discord-mcp 2.11 stored, and only ever reads its files. */
export function carryOverFeature({ nova, courier }: Parts): Feature {
  return {
    start: () =>
      atomically(nova.database, () => {
        const report = new CarryOver(nova).run();
        if (report) courier.write(crypto.randomUUID(), { text: shorten(report, 8000) });
      }),
  };
}

/** Each thing is taken once and each problem told once, so a file that has been mended is read at the next start. */
class CarryOver {
  readonly #taken: string[] = [];
  readonly #problems: string[] = [];

  constructor(private readonly nova: Nova) {}

  /** Gives what the owner should be told, if anything. */
  run(): string {
    const { configuration, firstAccountId } = this.nova.plan;
    const { conversations, schedules, digests } = oldFilesOf(configuration, firstAccountId);
    this.#attempt(conversations, () => this.#readConversations(conversations));
    for (const path of configuration.settings.reminders ? [schedules, digests] : []) {
      this.#attempt(path, () => this.#readSchedules(path, path === digests));
    }
    const counts = [...Map.groupBy(this.#taken, (what) => what)].map(([what, { length }]) => `${length} ${what}(s)`);
    return [
      counts.length > 0 && `I carried over from discord-mcp: ${counts.join(", ")}. Its files are as they were.`,
      this.#problems.length > 0 && "I could not read these of discord-mcp's. Mend them, and restart me:",
      ...this.#problems.map((problem) => `- ${problem}`),
    ].filter(Boolean).join("\n");
  }

  #readConversations(folder: string): void {
    const { plan: { firstAccountId, agents }, settings } = this.nova;
    const codex = agents.backEnds[agents.usual.agent]?.backend === "codex" && agents.usual.agent;
    for (const { name } of Deno.readDirSync(folder)) {
      const [, account, channelId] = /^(.+)-(\d{17,20})\.json$/.exec(name) ?? [];
      if (account !== firstAccountId || !channelId) continue;
      this.#attempt(name, () =>
        this.#once(`conversation ${channelId}`, () => {
          const given = Object.entries(validate(z.looseObject({}), readJson(join(folder, name)), name));
          const old = validate(conversationSchema, Object.fromEntries(given.filter(([, one]) => one !== null)), name);
          const { model, reasoningEffort: effort, serviceTier: tier, ...limits } = old;
          // 2.11's models and efforts are Codex's.
          settings.change(channelId, {
            ...limits,
            ...codex && { effort, tier, choice: model ? { agent: codex, model } : undefined },
          });
          this.#taken.push("conversation setting");
        }));
    }
  }

  #readSchedules(path: string, isDigest: boolean): void {
    const stored = readJson(path);
    if (stored === undefined) return;
    const { ownerUserId = this.nova.ownerId, schedules } = validate(fileSchema, stored, path);
    if (ownerUserId !== this.nova.ownerId) {
      throw new UserError(
        `${path} belongs to another owner, ${ownerUserId}. If that is you, set ownerId in nova.json.`,
      );
    }
    const ids = new Set<string>();
    for (const [index, entry] of schedules.entries()) {
      const where = `Entry ${index + 1} of ${isDigest ? "digests" : "schedules"}/${basename(path)}`;
      this.#attempt(where, () => {
        const schedule = readOldSchedule(entry, isDigest, ownersZone(this.nova), where);
        if (ids.has(schedule.id)) throw new UserError(`${where}: an earlier entry has the same id.`);
        ids.add(schedule.id);
        this.#once(`schedule ${schedule.id}`, () => {
          new Records<Schedule>(this.nova, "schedules").save(schedule);
          this.#taken.push(schedule.pendingDelivery ? `halted ${schedule.kind}` : schedule.kind);
        });
      });
    }
  }

  #attempt(where: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return;
      const problem = error instanceof UserError ? error.message : `${where}: ${messageOf(error)}`;
      this.#once(`problem ${problem}`, () => {
        this.#problems.push(problem);
        this.nova.log.warn("not carried over", { problem });
      });
    }
  }

  #once(key: string, work: () => void): void {
    const { database } = this.nova;
    if (database.prepare("SELECT 1 FROM carried_over WHERE key = ?").get(key)) return;
    work();
    database.prepare("INSERT INTO carried_over VALUES (?)").run(key);
  }
}

function readJson(path: string): unknown {
  const text = readUserFile(path);
  return text === undefined ? undefined : parseUserJson(text, path) ?? null;
}

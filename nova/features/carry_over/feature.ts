import { join } from "node:path";
import * as z from "zod";
import { conversationSchema } from "../../../host/settings.ts";
import { messageOf, UserError } from "../../../host/user_error.ts";
import { validate } from "../../../host/validate.ts";
import { shorten } from "../../../mcp/results/size.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { OLD_DATA, type OldDataReader, readOldJson } from "../../api/services/old_data.ts";
import { joinLines } from "../../api/wording.ts";
import type { CarryOverSettings } from "./manifest.ts";

/** Imports the data of discord-mcp 2.11 at each start, and tells the owner what was imported. */
export function open(context: FeatureContext<CarryOverSettings>): Feature {
  return {
    start: () =>
      context.store.transaction(() => {
        const report = new CarryOver(context).run();
        if (report) context.messenger.notifications.add(crypto.randomUUID(), { text: shorten(report, 8000) });
      }),
  };
}

/** Imports each item once and reports each problem once, so a file that has been fixed is read at the next start. */
class CarryOver implements OldDataReader {
  readonly #imported: string[] = [];
  readonly #problems: string[] = [];

  constructor(private readonly context: FeatureContext<CarryOverSettings>) {}

  /** Runs the import. Returns the report for the owner, which is empty if there is nothing to tell. */
  run(): string {
    const { settings: { folder }, services } = this.context;
    this.attempt(folder, () => this.#readConversations(folder));
    services.get(OLD_DATA)?.(this);
    const counts = [...Map.groupBy(this.#imported, (what) => what)].map(([what, { length }]) => `${length} ${what}(s)`);
    return joinLines(
      counts.length > 0 && `I carried over from discord-mcp: ${counts.join(", ")}. Its files are as they were.`,
      this.#problems.length > 0 && "I could not read these of discord-mcp's. Mend them, and restart me:",
      ...this.#problems.map((problem) => `- ${problem}`),
    );
  }

  #readConversations(folder: string): void {
    const { settings: { accountId }, models: { plan: agents }, conversations } = this.context;
    const codex = agents.backEnds[agents.usual.agent]?.backend === "codex" && agents.usual.agent;
    for (const { name } of Deno.readDirSync(folder)) {
      const [, account, channelId] = /^(.+)-(\d{17,20})\.json$/.exec(name) ?? [];
      if (account !== accountId || !channelId) continue;
      this.attempt(name, () =>
        this.once(`conversation ${channelId}`, () => {
          const given = Object.entries(validate(z.looseObject({}), readOldJson(join(folder, name)), name));
          const old = validate(conversationSchema, Object.fromEntries(given.filter(([, one]) => one !== null)), name);
          const { model, reasoningEffort: effort, serviceTier: tier, ...limits } = old;
          // Version 2.11's models and efforts are Codex's, so they are kept only if Codex is the default back end.
          conversations.changeSettings(channelId, {
            ...limits,
            ...codex && { effort, tier, choice: model ? { agent: codex, model } : undefined },
          });
          return "conversation setting";
        }));
    }
  }

  attempt(where: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return;
      const problem = error instanceof UserError ? error.message : `${where}: ${messageOf(error)}`;
      this.#ifNew(`problem ${problem}`, () => {
        this.#problems.push(problem);
        this.context.log.warn("not carried over", { problem });
      });
    }
  }

  once(key: string, take: () => string): void {
    this.#ifNew(key, () => this.#imported.push(take()));
  }

  #ifNew(key: string, work: () => void): void {
    const { database } = this.context.store;
    if (database.prepare("SELECT 1 FROM carried_over WHERE key = ?").get(key)) return;
    work();
    database.prepare("INSERT INTO carried_over VALUES (?)").run(key);
  }
}

import type { Command } from "../../api/command.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { BINDING_COMMANDS } from "./commands/binding.ts";
import { SESSION_COMMANDS } from "./commands/session.ts";
import { taskCommands } from "./commands/tasks.ts";
import { TERMINAL_COMMANDS } from "./commands/terminal.ts";
import { handoffsFeature } from "./handoffs/feature.ts";
import { today, whyMissing } from "./sessions.ts";
import { Studio } from "./studio.ts";

/** How often it looks for the end of a day or of an elevation, for idle processes, and for turns to retry. */
const CHECK_EVERY_MS = 30_000;
const OFF = "Coding is off: `coding.workspaces` is not set in nova.json.";

/** Codex and Claude Code sessions in the owner's workspaces, and handoffs to them. */
export function codingFeatures(parts: Parts): Feature[] {
  const { plan: { coding }, log, clock } = parts.nova;
  const studio = coding && new Studio(parts, coding);
  const commands = [...BINDING_COMMANDS, ...SESSION_COMMANDS, ...taskCommands(studio), ...TERMINAL_COMMANDS].map((
    command,
  ): Command => ({
    ...command,
    ways: ["text", "own"],
    anywhere: true,
    off: studio ? undefined : OFF,
    run: (call) => studio ? command.run(call, studio) : { text: OFF },
  }));
  const sessions: Feature = !studio ? { commands } : {
    commands,
    desk: studio,
    describe: () => ({ coding: { turns: studio.turns.all().length, processes: studio.pool.size } }),
    start() {
      studio.turns.recover();
      clock.every(CHECK_EVERY_MS, () => studio.wake());
      for (const workspace of coding.workspaces) {
        const text = whyMissing(workspace);
        if (!text) continue;
        log.warn("workspace missing", { id: workspace.id });
        // One letter a day, however often it restarts.
        parts.courier.write(`${workspace.id} missing ${today(parts.nova)}`, { text });
      }
    },
    stop: () => studio.pool.closeAll(),
    wake: () => studio.wake(),
  };
  return [sessions, handoffsFeature(parts, studio)];
}

import { messageOf, UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { CommandDependencies } from "./dependencies.ts";

/** It has no `tool` surface, so that no model can have a file that it may have written widen the sandbox. */
export function reloadCommand(core: CommandDependencies): Command {
  return {
    name: "reload",
    description: "Read nova.json again, once the work under way has ended",
    surfaces: ["text", "slash"],
    anywhere: true,
    async run({ id, isPublic, guildId, context: { listener } }) {
      await listener.reload({ tellsOwner: true }).catch((error) => {
        if (!isPublic) throw error;
        // The reason names this machine's paths.
        core.messenger.notifications.add(`${id} reload`, { text: messageOf(error), isFixedText: true });
        throw new UserError("Not reloaded, so the running settings stay. Your DM says why.");
      });
      const length = core.queue.turnsToFinish.length + Number(core.queue.isFeatureBusy());
      const when = length === 0
        ? "Reloading."
        : `I will reload when the ${length > 1 ? `${length} requests under way have` : "request under way has"} ended.`;
      const where = guildId ? " I will tell you in your DM how it went." : "";
      return { text: when + where, isToldAnyway: length === 0 && !guildId };
    },
  };
}

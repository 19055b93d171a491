import { conflictsIn, type FormAction } from "../../../api/dashboard.ts";
import { runCommand } from "../../../api/views/commands.ts";
import { countOf } from "../../../api/wording.ts";
import type { MemoryContext } from "../api/part.ts";
import { bulletsIn } from "../notes/markdown.ts";
import { memoryFileOf } from "../notes/memory_file.ts";
import { EVERYWHERE, placeOf } from "../notes/note.ts";

/**
 * Replaces one memory.md, unless it is no longer the text that the form was loaded with. That text goes with what was
 * typed, where a version in a hidden field would be renewed by the browser's Back, and let the save through.
 */
export function notesAction(context: MemoryContext): FormAction {
  return {
    path: "/notes",
    async run(form, { loaded }) {
      const { text, everywhere } = form;
      if (text === undefined) return { ok: true, text: "Nothing was changed." };
      const channelId = form.channelId || await context.owner.directChannelId();
      const { guild_id: guildId } = await context.discord.bot.cached.channel(channelId);
      const file = memoryFileOf(context, everywhere === "true" ? EVERYWHERE : placeOf({ channelId, guildId }));
      const { text: current, version } = file.whole();
      // A script that does not say what it has read may only fill an empty file.
      const before = loaded?.text ?? "";
      const conflict = conflictsIn(form, { text: before }, { text: context.host.redact(current) });
      if (conflict) return { ok: false, text: describeChange(before, current), conflict };

      const command = context.commands.list().find(({ name }) => name === "edit-memory");
      if (!command) throw new Error("edit-memory is not a registered command");
      const fields = { text, version, everywhere };
      const reply = await runCommand(context, command, { actor: context.owner, channelId, guildId, fields });
      return { ok: !reply.failed, text: reply.text };
    },
  };
}

function describeChange(before: string, current: string): string {
  const [old, present] = [new Set(bulletsIn(before)), new Set(bulletsIn(current))];
  const [added, removed] = [present.difference(old).size, old.difference(present).size];
  const changes = [added > 0 && `${countOf(added, "note")} added`, removed > 0 && `${countOf(removed, "note")} removed`]
    .filter(Boolean).join(", ");
  return `These notes have changed since you opened them${changes && ` (${changes})`}, so nothing was saved.`;
}

import { purgeErased } from "../../../../host/database.ts";
import { UserError } from "../../../../host/user_error.ts";
import { isOwner } from "../../../api/actor.ts";
import type { MemoryAction, MemoryContext, MemoryPart } from "../api/part.ts";

const WHAT = "all your notes with their history, the log of what you have said to me, and all that I made from those";
const WHAT_STAYS = "What is posted in Discord stays, and so do members' own exchanges.";
/** Well under the 10 MiB that any bot may upload, even at three bytes for each character. */
const MAX_FILE_LENGTH = 3_000_000;

/** The actions that reach every part of memory, and the command behind the button that confirms a wipe. */
export function wholeMemoryPart(context: MemoryContext, parts: MemoryPart[]): MemoryPart {
  const actions = actionsFor(context, parts);
  const commands = actions.filter(({ name }) => name === "wipe").map(({ description, run }) => (
    { name: "nova memory wipe", description, surfaces: [], run }
  ));
  return { actions, commands };
}

function actionsFor(context: MemoryContext, parts: MemoryPart[]): MemoryAction[] {
  return [
    {
      name: "export",
      description: "Send you all of it as Markdown, in your DM",
      async run({ id, guildId, isPublic }) {
        const sections = (await Promise.all(parts.map((part) => part.exportMarkdown?.() ?? [])))
          .flatMap((some) => [...some]);
        if (sections.length === 0) return { text: "I remember nothing of yours." };
        const files = inFiles(["# Nova's memory", ...sections]);
        const channelId = await context.owner.directChannelId();
        for (const [index, text] of files.entries()) {
          const [label, suffix] = files.length > 1
            ? [`, part ${index + 1} of ${files.length}`, `-${index + 1}`]
            : ["", ""];
          await context.messenger.post(`export-${id}-${index}`, channelId, {
            text: `Your memory${label}:`,
            file: { name: `nova-memory${suffix}.md`, text },
          });
        }
        return { text: "I have sent it to your DM.", isToldAnyway: !guildId && !isPublic };
      },
    },
    {
      name: "wipe",
      argument: "[confirm]",
      description: "Erase all of it, for good",
      async run({ value }) {
        if (value.toLowerCase() !== "confirm") {
          if (value) {
            throw new UserError("`nova memory wipe` erases everything. To erase a part, use `forget <words>`.");
          }
          return {
            text: `This erases ${WHAT}, for good. ${WHAT_STAYS} \`nova memory export\` gives you a copy first.`,
            buttons: [{ label: "Erase it all", command: "nova memory wipe", value: "confirm" }],
          };
        }
        const { conversations, store, owner } = context;
        const channelId = await owner.directChannelId();
        conversations.drop(({ actor }) => isOwner(actor));
        // The DM's latest messages would otherwise be shown to the next agent session.
        conversations.reset({ actor: owner, channelId });
        store.transaction(() => parts.forEach((part) => part.wipe?.()));
        if (!purgeErased(store.database)) {
          throw new UserError("I have erased it, but another program holds a copy open. Close that, and wipe again.");
        }
        return { text: `I have erased ${WHAT}. ${WHAT_STAYS}` };
      },
    },
  ];
}

/** Joins sections into as few texts as Discord will take. */
function inFiles(sections: string[]): string[] {
  const files: string[] = [];
  for (const section of sections) {
    const isFull = (files.at(-1)?.length ?? Infinity) + section.length > MAX_FILE_LENGTH;
    files.push(`${isFull ? "" : `${files.pop()}\n`}${section.trimEnd()}\n`);
  }
  return files;
}

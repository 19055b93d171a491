import { Eraser } from "../../../archive/eraser.ts";
import { ArchiveFile, withArchiveErrors } from "../../../archive/file.ts";
import { ForgottenIds } from "../../../archive/forgotten.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { archiveFolder } from "../../../host/folders.ts";
import { UserError } from "../../../host/user_error.ts";
import { principalOf } from "../../api/actor.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import type { CommunityCommand, CommunityContext } from "./context.ts";

const WHAT = "your notes, your card, your conversations with me, your words in calls, your songs, " +
  "your kept questions, your waiting proposals and any messages of yours in my archive";
const WHAT_STAYS = "What is posted in Discord stays, and so do the moderators' records.";
/** Erasing blocks the listener for a moment, so one person may not repeat it at will. */
const MAX_ERASURES_PER_HOUR = 3;

export function forgetMeCommand(): CommunityCommand {
  const erasures = new SlidingWindow(HOUR_MS);
  return {
    name: "forget-me",
    description: "Erase what Nova keeps about you, in every server",
    level: "anyone",
    options: [{ name: "confirm", description: "It cannot be undone", type: "Boolean" }],
    async run({ context, actor: { id, kind }, given }) {
      if (kind === "owner") {
        throw new UserError("As my owner, use `discord-nova archive forget --user`, and `nova help` for the rest.");
      }
      if (given.confirm !== "true") {
        return { text: `This erases ${WHAT}, for good. ${WHAT_STAYS} Use it with \`confirm: True\`.` };
      }
      const until = erasures.fullUntil(id, MAX_ERASURES_PER_HOUR);
      if (until) {
        throw new UserError(
          `You have asked ${MAX_ERASURES_PER_HOUR} times in an hour, so I erased nothing now. Try again ${
            waitEndTag(until, "R")
          }.`,
        );
      }
      erasures.add(id);

      context.conversations.drop(({ actor }) => principalOf(actor).id === id);
      context.store.eraseUser(id);
      await eraseFromArchive(context, id);
      return { text: `I have erased ${WHAT}. ${WHAT_STAYS}` };
    },
  };
}

async function eraseFromArchive({ host, log }: CommunityContext, userId: string): Promise<void> {
  const { settings, folders } = host.configuration;
  if (!settings.archive) return;
  try {
    const folder = archiveFolder(folders);
    withArchiveErrors(() => new ForgottenIds(folder, "users").add([userId]));
    using file = ArchiveFile.forWriting(folder);
    await new Eraser(file).user(userId);
    file.flush();
  } catch (cause) {
    log.warn("a member was not erased from the archive", { userId });
    throw new UserError("I have erased the rest, but could not reach my archive. Try again, or tell my owner.", {
      cause,
    });
  }
}

import { Eraser } from "../../../archive/eraser.ts";
import { ArchiveFile, withArchiveErrors } from "../../../archive/file.ts";
import { ForgottenIds } from "../../../archive/forgotten.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { atomically } from "../../../host/database.ts";
import { archiveFolder } from "../../../host/folders.ts";
import { UserError } from "../../../host/user_error.ts";
import { wake } from "../../core/runtime/parts.ts";
import type { Nova } from "../../core/environment.ts";
import { elevationsAskedBy } from "./elevate.ts";
import { Knowledge } from "./knowledge.ts";
import { Profiles } from "./profiles.ts";
import type { ServerCommand } from "../../api/server_command.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";

const WHAT = "your notes, your conversations with me, your waiting proposals and any messages of yours in my archive";
const WHAT_STAYS = "What is posted in Discord stays, and so do the moderators' records.";
/** Each holds the listener up for a moment. */
const ERASURES_AN_HOUR = 3;
const erasures = new SlidingWindow(HOUR_MS);

export const FORGET_ME: ServerCommand = {
  name: "forget-me",
  description: "Erase what Nova keeps about you, in every server",
  level: "anyone",
  options: [{ name: "confirm", description: "It cannot be undone", type: "Boolean" }],
  async run(call) {
    const { nova, person: { id, isOwner }, queue, given } = call;
    const { database, community, inbox } = nova;
    if (isOwner) {
      throw new UserError("As my owner, use `discord-nova archive forget --user`, and `nova help` for the rest.");
    }
    if (given.confirm !== "true") {
      return { text: `This erases ${WHAT}, for good. ${WHAT_STAYS} Use it with \`confirm: True\`.` };
    }

    if (!erasures.take(id, ERASURES_AN_HOUR)) throw new UserError("I have just done that. Try again in an hour.");
    for (const proposal of elevationsAskedBy(id, call)) call.approvals.decline(proposal.id);
    queue.dismiss(id, () => true);
    atomically(database, () => {
      new Profiles(database).erase(id);
      new Knowledge(database).forgetProposer(id);
      inbox.forgetAsker(id);
      database.prepare("DELETE FROM dashboard_sessions WHERE user_id = ?").run(id);
      database.prepare("DELETE FROM conversation_settings WHERE key LIKE ?").run(`% ${id}`);
      for (const guildId of community.guildIds) community.elevations.end(guildId, id);
    });
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    wake(call);
    await eraseFromArchive(nova, id);
    return { text: `I have erased ${WHAT}. ${WHAT_STAYS}` };
  },
};

async function eraseFromArchive(
  { plan: { configuration: { settings, folders } }, log }: Nova,
  userId: string,
): Promise<void> {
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

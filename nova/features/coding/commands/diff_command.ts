import { UserError } from "../../../../host/user_error.ts";
import type { CommandCall, Reply } from "../../../api/command.ts";
import type { Button } from "../../../api/messenger.ts";
import { nearest } from "../../../api/nearest.ts";
import { plainText } from "../../../api/plain_text.ts";
import { DASHBOARD_LINKS } from "../../../api/services/dashboard_links.ts";
import { asCodeList } from "../../../api/wording.ts";
import { openCheckout } from "../checkout/checkout.ts";
import { type CodeCommand, describeSetup, memberOf, sessionOf } from "../running/code_command.ts";
import { chooseFiles, diffPagePath, diffStart, readDiff } from "../diff/diff.ts";
import { diffMessage, type FileDiff } from "../diff/text.ts";
import { PLAIN_DIFF } from "../checkout/git.ts";
import type { CodingService } from "../running/service.ts";
import { MAX_SUGGESTION_LENGTH, PATH_ARGUMENT, readTypedPath } from "./typed_path.ts";

const TOO_LARGE = "The patch is over 8 MiB, which is too much to show. `code diff <path>` shows a part.";
/** The value of a button that asks for a session's diff, or for its patch as a file. */
const PRESSED = /^(session:\S+)(?: patch:(.*))?$/s;

export function diffCommand(coding: CodingService): CodeCommand {
  return {
    name: "code diff",
    description: "Show the changes since the session began",
    level: "elevated",
    hasLastingButtons: true,
    argument: {
      ...PATH_ARGUMENT,
      async suggest(call) {
        const session = sessionOf({ ...call, value: "" }, coding);
        if (!session.nativeId || !isOwn(call, coding)) return [];
        const checkout = await openCheckout({ ...session, folder: "" }, coding.sessions);
        const { git } = checkout;
        // Unlike a whole diff, these read no new file, and Discord asks at every key.
        const lists = await Promise.all([
          git.list("diff", ...PLAIN_DIFF, "--relative", "--name-only", "-z", await diffStart(session, checkout), "--"),
          git.list("ls-files", "-z", "--others", "--exclude-standard"),
        ]);
        return lists.flat().filter(({ length }) => length <= MAX_SUGGESTION_LENGTH);
      },
    },
    run: (call) => showDiff(call, coding),
  };
}

function isOwn(call: CommandCall, coding: CodingService): boolean {
  const member = memberOf(call);
  return !member || coding.admits(call.channelId ?? "", member);
}

async function showDiff(call: CommandCall, coding: CodingService): Promise<Reply> {
  if (!isOwn(call, coding)) throw new UserError("You have no session here.");
  const { id, channelId, guildId, context: { conversations, messenger, services } } = call;
  // Only the owner may name a session, or a member could read any other's changes.
  const [, named = "", patchOf] = !memberOf(call) && PRESSED.exec(call.value) || [];
  const session = sessionOf({ ...call, value: named }, coding);
  const written = named ? patchOf ?? "" : readTypedPath(call.value);
  let all: FileDiff[] = [];
  const choose = (found: FileDiff[]): string[] => chooseFiles(all = found, session, written);
  const { files, patch } = await readDiff(session, coding, written ? choose : undefined);
  if (!guildId) conversations.exposeDirect("project");
  if (files.length === 0 && all.length === 0) return { text: "Nothing has changed." };
  if (files.length === 0) {
    const near = nearest(written.slice(-100), all.map(({ path }) => path), 3);
    throw new UserError(`Nothing has changed in ${plainText(written, 200)}. The nearest changes: ${asCodeList(near)}.`);
  }

  const heading = `The changes of ${describeSetup(session)}`;
  const { text, isWhole } = diffMessage(heading, files);
  const file = patch === undefined ? undefined : { name: "changes.diff", text: patch };
  const link = !session.memberId && await services.get(DASHBOARD_LINKS)?.linkTo(diffPagePath(session.id, written));
  // The dashboard may be on an address that a phone cannot reach.
  const button: Button = {
    label: "Attach the patch",
    command: "code diff",
    value: `session:${session.id} patch:${written}`,
  };
  const rest = isWhole
    ? ""
    : !file
    ? TOO_LARGE
    : `${link ? `[The dashboard](<${link}>)` : "The patch"} has it all. \`code diff <path>\` shows a part.`;
  const notice = patchOf !== undefined && file
    ? { text: `${heading}:`, file }
    : { text: `${text}\n${rest}`.trim(), ...link && file ? { buttons: [button] } : !isWhole && { file } };
  messenger.notifications.add(`${id} diff`, { channelId, ...notice });
  return { text: "The changes are in the channel.", isToldAnyway: true };
}

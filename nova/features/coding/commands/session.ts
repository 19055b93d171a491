import { join, relative, resolve } from "node:path";
import { expandHome } from "../../../../host/folders.ts";
import { isWithin } from "../../../../host/roots.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Invocation, Reply } from "../../../api/command.ts";
import { commandsOf, listCommands } from "../../../core/commands/registry.ts";
import { diffSince } from "../changes.ts";
import { folderIn, openCheckout } from "../checkout.ts";
import type { Studio } from "../studio.ts";
import { type CodeCommand, describeSeat, memberOf, readModel, sessionOf, unquote } from "./code_command.ts";
import { taskNamed } from "./tasks.ts";

/** The commands that act on the session in this place. */
export const SESSION_COMMANDS: CodeCommand[] = [
  {
    name: "code new",
    description: "Start a fresh session here; the files stay",
    usage: "code new",
    argument: { name: "session", looksLike: /^session(:\S+)?$/i },
    options: [],
    run: renew,
  },
  { name: "code clear", description: "Start today's session afresh", run: renew },
  {
    name: "code model",
    description: "Show or change the session's model",
    argument: { name: "name" },
    run(call, studio) {
      const session = sessionOf({ ...call, value: "" }, studio);
      const model = call.value ? readModel(call.value) : session.model;
      studio.sessions.change(session.id, { model });
      return { text: `${call.value ? "From the next turn: " : ""}${describeSeat({ ...session, model })}.` };
    },
  },
  {
    name: "code cd",
    description: "Show or change the folder, inside the workspace",
    argument: { name: "folder", looksLike: /^(\S+|".*"|“.*”|'.*'|‘.*’|\S*\/.*)$/, isFreeText: true },
    async run(call, studio) {
      const session = sessionOf({ ...call, value: "" }, studio);
      const written = unquote(call.value);
      if (!written) return { text: `${describeSeat(session)}.` };
      studio.assertIdle(session);
      const { root } = await openCheckout({ ...session, folder: "" }, studio.sessions);
      const asTyped = resolve(root, session.folder, expandHome(written, call.nova.plan.configuration.folders.home));
      // "/" is the top of the workspace.
      const path = /^(\/|~$|~\/)/.test(written) && !isWithin(root, asTyped)
        ? join(root, written.replace(/^~/, ""))
        : asTyped;
      const folder = relative(root, folderIn(root, path));
      studio.sessions.change(session.id, { folder });
      return { text: `${describeSeat({ ...session, folder })}.` };
    },
  },
  {
    name: "code diff",
    description: "Attach the changes since the session began",
    level: "elevated",
    async run(call, studio) {
      assertOwn(call, studio);
      const { channelId, id, courier, nova } = call;
      const session = sessionOf(call, studio);
      const diff = await diffSince(session.base, await openCheckout({ ...session, folder: "" }, studio.sessions));
      if (!diff) return { text: "Nothing has changed." };
      const file = { name: "changes.diff", text: nova.redact(diff) };
      if (!call.guildId) nova.sources.add("project");
      courier.write(`${id} diff`, { channelId, text: `The changes of ${describeSeat(session)}:`, file });
      return { text: "Attached.", isToldAnyway: true };
    },
  },
  {
    name: "code stop",
    description: "Stop the work here, and drop what is waiting",
    usage: "code stop [task:<name>]",
    argument: { name: "task", looksLike: /^(task: *)?\S*[^\s?]$/i },
    options: [{ name: "task", description: "Only this task" }],
    level: "elevated",
    run(call, studio) {
      assertOwn(call, studio);
      const { channelId = "", value, fields } = call;
      const [, turnId] = /^turn:(.+)$/.exec(value) ?? [];
      const task = `${fields.task ?? value}`;
      if (!turnId && task && studio.binding(channelId).mode !== "tasks") {
        throw new UserError("This place has no tasks. `code stop` alone stops its work.");
      }
      const only = !turnId && task && taskNamed({ ...call, value: task }, studio).id;
      const stopped = turnId || only
        ? studio.turns.stop(({ id, sessionId }) => id === turnId || sessionId === only)
        : studio.stop(channelId);
      return { text: stopped > 0 ? "Stopping." : "There is nothing to stop." };
    },
  },
  {
    name: "code help",
    description: "List the commands for coding sessions",
    run: ({ nova }) => ({ text: listCommands(commandsOf(nova).filter(({ name }) => name.startsWith("code "))) }),
  },
];

function assertOwn(call: Invocation, studio: Studio): void {
  const member = memberOf(call);
  if (member && !studio.admits(call.channelId ?? "", member)) throw new UserError("You have no session here.");
}

async function renew(call: Invocation, studio: Studio): Promise<Reply> {
  const session = sessionOf(call, studio);
  studio.assertIdle(session);
  studio.sessions.renew(session, call.id);
  await studio.pool.close(session.id);
  return { text: `Your next message starts a fresh session of ${describeSeat(session)}.` };
}

import { join, relative, resolve } from "node:path";
import { redactorFor } from "../../../host/redact.ts";
import { isWithin } from "../../../host/roots.ts";
import type { Invocation, Reply } from "../../controls/command.ts";
import { commandsOf, listCommands } from "../../controls/table.ts";
import { diffSince } from "../changes.ts";
import { folderIn, openCheckout } from "../checkout.ts";
import { taskId } from "../sessions.ts";
import type { Studio } from "../studio.ts";
import { type CodeCommand, describeSeat, readModel, sessionOf } from "./code_command.ts";

/** The commands that act on the session in this place. */
export const SESSION_COMMANDS: CodeCommand[] = [
  {
    name: "code new",
    description: "Start a fresh session here; the files stay",
    usage: "code new",
    argument: { name: "session", looksLike: /^session:\S+$/ },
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
    argument: { name: "folder", looksLike: /^(\S+|".*"|“.*”|\S*\/.*)$/, isFreeText: true },
    async run(call, studio) {
      const session = sessionOf({ ...call, value: "" }, studio);
      const written = call.value.replace(/^["“`](.*)["”`]$/, "$1");
      if (!written) return { text: `${describeSeat(session)}.` };
      studio.assertIdle(session);
      const { root } = await openCheckout({ ...session, folder: "" }, studio.sessions);
      const asTyped = resolve(root, session.folder, written);
      // "/" is the top of the workspace.
      const path = /^[/~]/.test(written) && !isWithin(root, asTyped) ? join(root, written.replace(/^~/, "")) : asTyped;
      const folder = relative(root, folderIn(root, path));
      studio.sessions.change(session.id, { folder });
      return { text: `${describeSeat({ ...session, folder })}.` };
    },
  },
  {
    name: "code diff",
    description: "Attach the changes since the session began",
    async run(call, studio) {
      const { channelId, id, courier, nova } = call;
      const session = sessionOf(call, studio);
      const diff = await diffSince(session.base, await openCheckout({ ...session, folder: "" }, studio.sessions));
      if (!diff) return { text: "Nothing has changed." };
      const file = { name: "changes.diff", text: redactorFor(nova.plan.configuration.credentials)(diff) };
      if (!call.guildId) nova.sources.add("project");
      courier.write(`${id} diff`, { channelId, text: `The changes of ${describeSeat(session)}:`, file });
      return { text: "Attached.", isToldAnyway: true };
    },
  },
  {
    name: "code stop",
    description: "Stop the work here, and drop what is waiting",
    usage: "code stop [task:<name>]",
    argument: { name: "task", looksLike: /^(task|turn):\S+$/i },
    options: [{ name: "task", description: "Only this task" }],
    run({ channelId = "", value, fields }, studio) {
      const [, turnId] = /^turn:(.+)$/.exec(value) ?? [];
      const task = `${fields.task ?? value}`.toLowerCase().replace(/^task:/, "");
      const only = !turnId && task && taskId(studio.binding(channelId).workspaceId, task);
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

async function renew(call: Invocation, studio: Studio): Promise<Reply> {
  const session = sessionOf(call, studio);
  studio.assertIdle(session);
  studio.sessions.renew(session, call.id);
  await studio.pool.close(session.id);
  return { text: `Your next message starts a fresh session of ${describeSeat(session)}.` };
}

import { UserError } from "../../../host/user_error.ts";
import { isAtLeast } from "../../api/actor.ts";
import { type CanRead, visibilityFor } from "../../api/channel_visibility.ts";
import type { CommandOption, Reply } from "../../api/command.ts";
import { plainText } from "../../api/plain_text.ts";
import { withLines } from "../../api/server_command.ts";
import { MODERATION } from "../../api/services/moderation.ts";
import type { CommunityCall, CommunityCommand, CommunityContext } from "./context.ts";
import { Knowledge, MAX_TITLE_LENGTH, type Procedure, readable } from "./knowledge.ts";
import { refreshProcedures, searchProcedures } from "./knowledge_search.ts";

const MAX_LISTED = 25;
const NUMBER: CommandOption = { name: "number", description: "The procedure's", type: "Integer", required: true };

export const KNOWLEDGE_COMMANDS: CommunityCommand[] = [
  {
    name: "knowledge search",
    description: "Find this server's procedures",
    level: "member",
    options: [{ name: "words", description: "By default, all are listed" }],
    run: async (call) =>
      list(call, await searchProcedures(call.context, call.guildId, call.given.words ?? ""), "I know of none."),
  },
  {
    name: "knowledge show",
    description: "Show a procedure",
    level: "member",
    options: [NUMBER],
    async run(call) {
      const procedure = await find(call);
      return { text: `${lineOf(procedure)}\n>>> ${procedure.steps}` };
    },
  },
  {
    name: "knowledge propose",
    description: "Propose a procedure, for the moderators to approve",
    level: "member",
    hasForm: true,
    options: [
      { name: "title", description: "What it is for", required: true },
      { name: "steps", description: "How it is done; \\n starts a line", required: true },
    ],
    run({ context, guildId, channelId, actor, given: { title = "", steps = "" } }) {
      return {
        text: proposeProcedure(context, guildId, {
          title,
          steps: withLines(steps, { channelId }),
          channelId: channelId || null,
          proposerId: actor.id,
        }),
      };
    },
  },
  {
    name: "knowledge waiting",
    description: "List the proposals",
    level: "moderator",
    run: (call) =>
      list(
        call,
        knowledgeOf(call).all(call.guildId).filter(({ isApproved }) => !isApproved),
        "None is waiting.",
      ),
  },
  {
    name: "knowledge approve",
    description: "Approve a proposal",
    level: "moderator",
    options: [NUMBER, {
      name: "everywhere",
      description: "Also for those who cannot see the channel that it came from",
      type: "Boolean",
    }],
    async run(call) {
      const { id, channelId: source } = await find(call);
      const channelId = call.given.everywhere === "true" ? null : source;
      knowledgeOf(call).approve(id, channelId);
      refreshProcedures(call.context);
      return { text: `Approved, for ${channelId ? `those who can read <#${channelId}>` : "every member"}.` };
    },
  },
  {
    name: "knowledge remove",
    description: "Remove a procedure, or turn a proposal down",
    level: "moderator",
    options: [NUMBER],
    async run(call) {
      const { id, title } = await find(call);
      knowledgeOf(call).remove(id);
      refreshProcedures(call.context);
      return { text: `Removed ${plainText(title, MAX_TITLE_LENGTH)}.` };
    },
  },
];

/** Stores a proposal and tells the server's staff of it. Gives the reply for its proposer. */
export function proposeProcedure(
  { store, services }: CommunityContext,
  guildId: string,
  procedure: Omit<Procedure, "id" | "isApproved">,
): string {
  const id = new Knowledge(store.database).propose(guildId, procedure);
  // The title is left out, since the log channel's readers may be unable to see the channel that it came from.
  const text = `Procedure ${id} is waiting for approval. \`/knowledge show number:${id}\` shows it.`;
  services.get(MODERATION)?.notifyStaff(guildId, `procedure ${id}`, text);
  return `Proposed as number ${id}. It is used once a moderator approves it.`;
}

function knowledgeOf({ context }: CommunityCall): Knowledge {
  return new Knowledge(context.store.database);
}

function canReadFor({ context, actor, channelId }: CommunityCall): Promise<CanRead> {
  return visibilityFor(context.discord.bot, actor, channelId);
}

async function list(call: CommunityCall, procedures: Procedure[], otherwise: string): Promise<Reply> {
  const found = await readable(procedures, await canReadFor(call));
  const more = found.length > MAX_LISTED ? [`-# And ${found.length - MAX_LISTED} more.`] : [];
  return { text: [...found.slice(0, MAX_LISTED).map((one) => `- ${lineOf(one)}`), ...more].join("\n") || otherwise };
}

/** The procedure that the `number` option names. A waiting one is seen only by staff and by its proposer. */
async function find(call: CommunityCall): Promise<Procedure> {
  const { guildId, actor, given } = call;
  const seesWaiting = actor.kind === "owner" || isAtLeast(actor.level, "moderator");
  const matching = knowledgeOf(call).all(guildId).filter(({ id, isApproved, proposerId }) =>
    `${id}` === given.number && (isApproved || seesWaiting || proposerId === actor.id)
  );
  const [procedure] = await readable(matching, await canReadFor(call));
  if (procedure) return procedure;
  throw new UserError("There is no such procedure that you can see.");
}

function lineOf({ id, title, isApproved, proposerId, channelId }: Procedure): string {
  const origin = isApproved ? "" : ` (waiting, from <@${proposerId}>${channelId ? ` in <#${channelId}>` : ""})`;
  return `\`${id}\` ${plainText(title, MAX_TITLE_LENGTH)}${origin}`;
}

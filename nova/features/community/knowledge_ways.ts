import { Routes } from "discord-api-types/v10";
import * as z from "zod";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Option } from "../../api/command.ts";
import { type Action, defineAction, type Venue } from "../../core/chat/conversation_tools.ts";
import { say } from "../../core/messaging/notices.ts";
import { plain } from "../../core/chat/step_words.ts";
import type { Nova } from "../../core/environment.ts";
import { Knowledge, MAX_STEPS_LENGTH, MAX_TITLE_LENGTH, type Procedure, readable } from "./knowledge.ts";
import { isAtLeast } from "../../api/actor.ts";
import { type ServerCall, type ServerCommand, withLines } from "../../api/server_command.ts";
import { sightOf } from "../../api/channel_visibility.ts";

const SHOWN_TO_MODEL = 5;
const LISTED = 25;
const NUMBER: Option = { name: "number", description: "The procedure's", type: "Integer", required: true };

/** The knowledge base as the model has it. */
export function knowledgeActions(nova: Nova): Action[] {
  const isOffered = ({ guildId }: Venue): boolean => nova.community.of(guildId) !== undefined;
  return [
    defineAction({
      name: "nova_search_knowledge",
      description: "Search this server's approved procedures. Do so before you explain how something is done here.",
      input: z.strictObject({ query: z.string().max(500) }),
      limit: 5,
      level: "member",
      isOffered,
      step: ({ query }) => `Looked for '${plain(query)}' in the knowledge base`,
      async run({ query }, { request: { guildId = "" }, reader, job }) {
        const canRead = (id: string): Promise<boolean> =>
          reader.applyGuard(Routes.channelMessages(id), []).then(() => true, (error) => ignoreFailure(error) ?? false);
        const found = (await readable(new Knowledge(nova.database).search(guildId, query), canRead)).slice(
          0,
          SHOWN_TO_MODEL,
        );
        job.conversation.links.learn(found);
        return {
          text: JSON.stringify({ procedures: found.map(({ id, title, steps }) => ({ number: id, title, steps })) }),
        };
      },
    }),
    defineAction({
      name: "nova_propose_knowledge",
      description: "Propose a procedure that others here will need too. It is used only once a moderator approves it.",
      input: z.strictObject({
        title: z.string().trim().max(MAX_TITLE_LENGTH),
        steps: z.string().trim().max(MAX_STEPS_LENGTH),
      }),
      limit: 1,
      level: "member",
      isOffered,
      run(input, { request: { guildId = "", channelId, asker } }) {
        return { text: propose(nova, guildId, { ...input, channelId, proposerId: asker?.id ?? nova.ownerId }) };
      },
    }),
  ];
}

export const KNOWLEDGE_COMMANDS: ServerCommand[] = [
  {
    name: "knowledge search",
    description: "Find this server's procedures",
    level: "member",
    options: [{ name: "words", description: "By default, all are listed" }],
    run: (call) =>
      list(call, new Knowledge(call.nova.database).search(call.guildId, call.given.words ?? ""), "I know of none."),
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
    options: [
      { name: "title", description: "What it is for", required: true },
      { name: "steps", description: "How it is done; \\n starts a line", required: true },
    ],
    run({ nova, guildId, channelId, person, given: { title = "", steps = "" } }) {
      return {
        text: propose(nova, guildId, {
          title,
          steps: withLines(steps, { channelId }),
          channelId: channelId || null,
          proposerId: person.id,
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
        new Knowledge(call.nova.database).all(call.guildId).filter(({ isApproved }) => !isApproved),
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
      new Knowledge(call.nova.database).approve(id, channelId);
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
      new Knowledge(call.nova.database).remove(id);
      return { text: `Removed ${plain(title, MAX_TITLE_LENGTH)}.` };
    },
  },
];

function propose(nova: Nova, guildId: string, procedure: Omit<Procedure, "id" | "isApproved">): string {
  const id = new Knowledge(nova.database).propose(guildId, procedure);
  const { logChannel } = nova.community.of(guildId) ?? {};
  // Not its title: the log's readers may be unable to see where it came from.
  const text = `Procedure ${id} is waiting for approval. \`/knowledge show number:${id}\` shows it.`;
  if (logChannel) say(nova, `procedure ${id}`, logChannel, { kind: "notice", slot: 0, text }).catch(() => {});
  return `Proposed as number ${id}. It is used once a moderator approves it.`;
}

async function list(call: ServerCall, procedures: Procedure[], otherwise: string): Promise<{ text: string }> {
  const found = await readable(procedures, await sightOf(call));
  const more = found.length > LISTED ? [`-# And ${found.length - LISTED} more.`] : [];
  return { text: [...found.slice(0, LISTED).map((one) => `- ${lineOf(one)}`), ...more].join("\n") || otherwise };
}

async function find(call: ServerCall): Promise<Procedure> {
  const { nova, guildId, person, given } = call;
  const seesWaiting = person.isOwner || isAtLeast(person.level, "moderator");
  const matching = new Knowledge(nova.database).all(guildId).filter(({ id, isApproved, proposerId }) =>
    `${id}` === given.number && (isApproved || seesWaiting || proposerId === person.id)
  );
  const [procedure] = await readable(matching, await sightOf(call));
  if (procedure) return procedure;
  throw new UserError("There is no such procedure that you can see.");
}

function lineOf({ id, title, isApproved, proposerId, channelId }: Procedure): string {
  const origin = isApproved ? "" : ` (waiting, from <@${proposerId}>${channelId ? ` in <#${channelId}>` : ""})`;
  return `\`${id}\` ${plain(title, MAX_TITLE_LENGTH)}${origin}`;
}
